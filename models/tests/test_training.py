"""Tiny trainings, from a labelled folder to a model that sarspot runs."""

import json
import sqlite3
from pathlib import Path

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from sarspot_train import folders, networks, run, train_second_look
from sarspot_train.__main__ import main
from sarspot_train.close_ups import evened
from sarspot_train.cut_outs import outlined_people
from sarspot_train.directions import direction_loss, likeliest_deg
from sarspot_train.draw.terrain import draw_terrain
from sarspot_train.grounds import Ground
from sarspot_train.judge import training as judge_training
from sarspot_train.judge.graph import judge_onnx, read_judge
from sarspot_train.program import sarspot
from sarspot_train.recipes import RGB
from sarspot_train.retinanet.network import MEAN, STD, RetinaNet, anchors
from sarspot_train.warm_start import load_export
from torchvision.ops import box_convert, box_iou

MODELS = Path(__file__).parent.parent
DEMO = MODELS / "demo"
SCENE = cv2.imread(str(DEMO / "synthetic-scene.jpg"))
PEOPLE = [person["box"] for person in json.loads((DEMO / "truth.jsonl").read_text())["detections"]]
BRIEFLY = ["--first-steps", 2, "--second-steps", 2, "--rounds", 1, "--tuning-steps", 0]


@pytest.fixture(autouse=True)
def _few_samples(monkeypatch):
    monkeypatch.setattr(run.Run, "sample_size", 60)


def train(folder, *options):
    main(["train", *map(str, [folder, "--device", "cpu", *options])])


def found(photo, model, out, *options):
    sarspot("scan", photo, "--out", out, "--model", model, *options)
    return json.loads((out / "detections.jsonl").read_text())["detections"]


def as_yolo(folder, picture, suffix=".jpg"):
    for part in ("images", "labels"):
        (folder / part).mkdir(parents=True)
    cv2.imwrite(str(folder / f"images/scene{suffix}"), picture)
    rows = box_convert(torch.tensor(PEOPLE) / torch.tensor([1920, 1080] * 2), "xyxy", "cxcywh")
    np.savetxt(folder / "labels/scene.txt", np.c_[np.zeros(len(rows)), rows], "%g")
    return folder


def scene_in_squares(side_px):
    squares = SCENE[:1024:2, :1024:2, ::-1].reshape(512 // side_px, side_px, -1, side_px, 3)
    return squares.transpose(0, 2, 1, 3, 4).reshape(-1, side_px, side_px, 3)


@pytest.mark.parametrize(
    ("file", "network", "side_px"),
    [
        ("first-pass.onnx", networks.first_pass(is_grey=False), 128),
        ("second-look.onnx", networks.second_look(pretrained=False), 64),
        ("../thermal/second-look.onnx", networks.night_look(), 64),
    ],
)
def test_a_shipped_network_loads_back_for_training(file, network, side_px):
    pictures, path = scene_in_squares(side_px), MODELS / "rgb" / file
    load_export(network, path, pictures)
    with torch.no_grad():
        trainable = network(networks.to_input(pictures)).permute(0, 2, 3, 1).numpy()
    shipped = onnxruntime.InferenceSession(path).run(None, {"pixels": pictures >> 1})[0]
    assert abs(trainable - shipped).mean() < 0.1 * shipped.std()


def test_the_shipped_judge_loads_back_whole():
    path = MODELS / "rgb/judge.onnx"
    assert judge_onnx(*read_judge(onnx.load(path))) == path.read_bytes()


def test_an_outline_lifts_its_person_off_the_photo(tmp_path):
    photo = np.full((300, 300, 3), (0, 255, 0), np.uint8)
    corners = [[150, 80], [180, 220], [120, 220]]
    cv2.imwrite(str(tmp_path / "a.png"), cv2.fillPoly(photo, [np.array(corners)], (0, 0, 0)))
    person = {
        "label": "person",
        "box": [120, 80, 180, 220],
        "outline": [np.ravel(corners).tolist()],
    }
    (tmp_path / "truth.jsonl").write_text(json.dumps({"frame": "a.png", "detections": [person]}))
    rng = np.random.default_rng(0)
    (ground,) = folders.read_grounds(rng, folders.training_frames([tmp_path], None, []), RGB)
    sprites = outlined_people(rng, ground, 10)
    assert len(sprites) == 10
    for layers in (sprite.layers.astype(float) for sprite in sprites):
        assert layers[..., 3].sum() > 200 and layers[..., :3].sum() < 0.1 * layers[..., 3].sum()


def test_a_mirror_image_of_a_person_is_never_taught_as_ground():
    photo = np.zeros((100, 120, 3), np.uint8)
    cv2.circle(photo, (100, 20), 9, (255, 255, 255), -1)
    ground = Ground(photo, people=np.array([[90.0, 10, 110, 30]]))
    for seed in range(30):
        rng = np.random.default_rng(seed)
        crop = ground.crop(rng, rng.uniform(0, 100, 2), 200, 1, upright=False)
        picture, people, ignored = crop.picture, crop.people, crop.others
        assert len(ignored)
        for left, top, right, bottom in np.clip(np.r_[people, ignored] + [-3, -3, 4, 4], 0, 200):
            picture[int(top) : int(bottom), int(left) : int(right)] = 0
        assert picture.max() < 0.5


@pytest.mark.parametrize("scale", [0.5, 1.0, 2.0])
def test_a_crops_boxes_stay_on_their_people_at_any_angle(scale):
    photo = np.zeros((400, 600, 3), np.uint8)
    ys, xs = np.ogrid[-199.5:200, -299.5:300]
    photo[(xs / 12) ** 2 + (ys / 20) ** 2 < 1] = 255
    # As a lens would, or the sampling of a perfect edge would move the middle more than any fault.
    photo = cv2.GaussianBlur(photo, (0, 0), 1.5)
    ground = Ground(photo, people=np.array([[288.0, 180, 312, 220]]))
    for seed in range(50):
        rng = np.random.default_rng(seed)
        centre = np.array([300, 200]) + rng.uniform(-9, 9, 2)
        zoom = scale * rng.uniform(0.5, 1.5)
        crop = ground.crop(rng, centre, int(130 * scale), zoom, upright=False)
        (box,), mass = crop.people, cv2.moments(crop.picture[..., 0])
        middle = np.array([mass["m10"], mass["m01"]]) / mass["m00"] + 0.5
        assert abs(middle - (box[:2] + box[2:]) / 2).max() < 0.2
        # An ellipse is four of its standard deviations across.
        sizes = 4 * np.sqrt([mass["mu20"], mass["mu02"]]) / mass["m00"] ** 0.5
        assert sizes == pytest.approx(box[2:] - box[:2], rel=0.15)


def test_a_close_up_that_is_turned_by_its_label_has_the_head_at_the_top():
    photo = np.zeros((200, 200, 3), np.uint8)
    photo[80:120, 94:106], photo[80:90, 94:106] = 90, 255
    ground = Ground(photo, people=np.array([[94.0, 80, 106, 120]]))
    for seed in range(30):
        crop = ground.crop(np.random.default_rng(seed), np.array([100, 100]), 70, 1, upright=False)
        logits = torch.zeros(1, networks.DIRECTIONS, requires_grad=True)
        direction_loss(logits, crop.up[None]).backward()
        (head_deg,) = likeliest_deg((logits.grad.max() - logits.grad + 1e-9).log())
        turned = evened((255 * crop.picture.clip(0, 1)).astype(np.uint8), 70, head_deg)[..., 0]
        y, x = np.argwhere(turned > 0.9 * turned.max()).mean(axis=0)
        assert abs(x - 34.5) < 2.5 and y < 25


def test_a_set_too_large_for_memory_keeps_every_person(monkeypatch):
    monkeypatch.setattr(folders, "MAX_MEGAPIXELS", 1)
    frames = folders.training_frames([DEMO], None, [])
    chips = folders.read_grounds(np.random.default_rng(0), frames, RGB)
    assert all(chip.levels[0].shape == (640, 640, 3) for chip in chips)
    seen = {
        chip.levels[0][top:bottom, left:right].tobytes()
        for chip in chips
        for left, top, right, bottom in chip.people.astype(int)
    }
    assert {SCENE[t:b, x0:x1, ::-1].tobytes() for x0, t, x1, b in PEOPLE} <= seen


def test_a_fine_tuning_is_validated_resumed_and_checked(tmp_path, monkeypatch, capsys):
    terrain, people, folder = (
        tmp_path / "terrain",
        as_yolo(tmp_path / "yolo", SCENE),
        tmp_path / "run",
    )
    terrain.mkdir()
    cv2.imwrite(str(terrain / "a.jpg"), draw_terrain(np.random.default_rng(0), "scrub", (600, 800)))
    (terrain / "truth.jsonl").write_text('{"frame": "a.jpg", "detections": []}\n')
    options = ["--data", terrain, "--data", people, "--start-from", MODELS / "rgb"]
    options += ["--validate", DEMO, "--figures", 40, "--name", 'the "north" team']
    options += ["--first-steps", 4, "--second-steps", 5, "--rounds", 2, "--tuning-steps", 2]
    options += ["--judge-crops", 128, "--blend", 0.5]
    # The transformer then learns from two batches.
    monkeypatch.setattr(judge_training, "LEAST_HEAD_CLOSE_UPS", 64)

    def interrupt(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(run, "score", interrupt)
        train(folder, *options)
    assert torch.load(folder / "second-look.pt")["step"] == 4
    train(folder, *options)
    # Round 1 was not done again.
    stages = [line.split(":")[0] for line in (folder / "validation.txt").read_text().splitlines()]
    assert stages == ["at the end, float", "at the end, int8"]
    for form in ("int8", "float"):
        scores = sarspot("eval", "--truth", DEMO, "--model", folder / form, "--json")
        assert json.loads(scores)["ap"] > 0.9
    before, after = (
        read_judge(onnx.load(model / "judge.onnx"))[0].layers
        for model in (MODELS / "rgb", folder / "int8")
    )
    assert (before[1].weights == after[1].weights).all()
    assert torch.load(folder / "judge.pt")["network"]["ups.0"].any()

    with pytest.raises(SystemExit):
        train(folder, "--data", people, "--recipe", "thermal")
    assert "was begun with --recipe rgb" in capsys.readouterr().err
    with pytest.raises(SystemExit):
        train(folder, *options, "--data", as_yolo(tmp_path / "new", SCENE[:, ::-1]))
    assert "was begun with other --data" in capsys.readouterr().err


def test_a_thermal_training_on_16_bit_frames_is_seeded(tmp_path):
    counts = 29_000 + cv2.cvtColor(SCENE, cv2.COLOR_BGR2GRAY).astype(np.uint16)
    data = as_yolo(tmp_path / "data", counts[::2, ::2], ".png")
    options = ["--data", data, "--recipe", "thermal", "--start-from", MODELS / "thermal"]
    options += ["--figures", 30, "--daylight", DEMO]
    for name in "ab":
        train(tmp_path / name, *options, *BRIEFLY)
    for file in ("model.toml", "first-pass.onnx", "second-look.onnx"):
        assert (tmp_path / "a/int8" / file).read_bytes() == (
            tmp_path / "b/int8" / file
        ).read_bytes()
    assert "grey = true" in (tmp_path / "a/int8/model.toml").read_text()


def test_a_fine_tuning_finds_what_the_model_had_missed(tmp_path):
    # Its people are hollow boxes, which the shipped model takes for lettering.

    def site(folder, seed):
        rng, lines = np.random.default_rng(seed), []
        folder.mkdir()
        for number in range(3):
            picture, people = rng.normal(90, 4, (256, 320)).astype(np.uint8), []
            for x, y in np.array([[50, 60], [170, 70], [90, 180], [250, 170]]) + rng.integers(
                20, size=(4, 2)
            ):
                cv2.rectangle(picture, (x, y), (x + 14, y + 22), 240, 2)
                people.append(
                    {"label": "person", "box": [int(edge) for edge in (x, y, x + 15, y + 23)]}
                )
            cv2.imwrite(str(folder / f"{number}.png"), picture)
            lines.append(json.dumps({"frame": f"{number}.png", "detections": people}) + "\n")
        (folder / "truth.jsonl").write_text("".join(lines))
        return folder

    def recall(model):
        options = "--model", model, "--threshold", "0.5", "--rank", "peak", "--json"
        return json.loads(sarspot("eval", "--truth", unseen, *options))["recall"]

    seen, unseen = site(tmp_path / "seen", 0), site(tmp_path / "unseen", 1)
    options = ["--data", seen, "--recipe", "thermal", "--start-from", MODELS / "thermal"]
    options += ["--figures", 0, *BRIEFLY, "--first-steps", 100, "--second-steps", 100]
    train(tmp_path / "run", *options)
    assert recall("thermal") < 0.3 and recall(tmp_path / "run/int8") > 0.8


def test_training_stretches_16_bits_as_sarspot_does(tmp_path):
    counts = 29_000 + 3 * cv2.cvtColor(SCENE, cv2.COLOR_BGR2GRAY)[::2, ::2].astype(np.uint16)
    counts[:4], counts[-1] = 0, 60_000
    cv2.imwrite(str(deep := tmp_path / "deep.png"), counts)
    cv2.imwrite(str(tmp_path / "seen.png"), folders._read_photo(str(deep), grey=True))
    ours, theirs = (
        found(tmp_path / f"{name}.png", "thermal", tmp_path / name, "--threshold", "0.01")
        for name in ("deep", "seen")
    )
    assert ours and ours == theirs


def test_what_a_team_dismisses_scores_lower_in_its_next_model(tmp_path):
    photo, mission = DEMO / "synthetic-scene.jpg", tmp_path / "mission"
    before = [box for box in found(photo, "rgb", mission) if box["alert"]]
    with sqlite3.connect(mission / "mission.db") as database:
        for alert in before:
            verdict = "dismissed" if alert is before[0] else "confirmed"
            database.execute(
                "INSERT INTO statements (alert_id, given_s, verdict, reason) VALUES (?, 0, ?, ?)",
                (alert["alert_id"], verdict, "not-a-person" if alert is before[0] else None),
            )
    sarspot("dataset", mission, "--out", tmp_path / "verdicts")
    options = ["--data", tmp_path / "verdicts", "--start-from", MODELS / "rgb", "--figures", 0]
    train(
        tmp_path / "run",
        *options,
        *BRIEFLY,
        "--first-steps",
        30,
        "--second-steps",
        30,
        "--judge-crops",
        200,
    )
    after = found(photo, tmp_path / "run/int8", tmp_path / "again")
    overlaps = box_iou(*(torch.tensor([box["box"] for box in all_]) for all_ in (before, after)))
    peaks = ((overlaps > 0) * torch.tensor([box["peak"] for box in after])).amax(1)
    # It was the strongest of the five.
    assert peaks[0] < 0.5 < peaks[1:].min()


def test_a_model_of_format_2_can_still_be_fine_tuned(tmp_path, monkeypatch):
    # Its second look has other layers, and would begin again from a download.
    def without_download(pretrained):
        network = networks.second_look(False)
        if pretrained:
            sample = SCENE[:1024, :64].reshape(16, 64, 64, 3)
            load_export(network, MODELS / "rgb/second-look.onnx", sample)
        return network

    monkeypatch.setattr(train_second_look, "second_look", without_download)
    earlier = MODELS.parent / "tests/fixtures/model-2"
    options = ["--data", DEMO, "--start-from", earlier, "--figures", 0, "--judge-crops", 0]
    train(tmp_path, *options, *BRIEFLY)
    picture = {"pixels": SCENE[None, ::2, ::2, ::-1] >> 1}
    before, after = (
        onnxruntime.InferenceSession(model / "first-pass.onnx").run(None, picture)[0][..., 0]
        for model in (earlier, tmp_path / "int8")
    )
    assert np.corrcoef(before.ravel(), after.ravel())[0, 1] > 0.9


def test_retinanet_trains_and_sarspot_reads_its_anchors_as_training_does(tmp_path):
    options = ["--recipe", "retinanet", "--width", 16, "--tile", 128, "--steps", 4, "--rounds", 2]
    small = as_yolo(tmp_path / "data", SCENE[::3, ::3])
    train(tmp_path / "run", "--data", small, "--figures", 0, "--random-start", *options)
    model = tmp_path / "run/float"
    manifest = (model / "model.toml").read_text().replace("[2050, 1550]", "[270, 210]")
    (model / "model.toml").write_text(manifest)
    tile = SCENE[450:660, 800:1070]
    cv2.imwrite(str(tmp_path / "tile.png"), tile)
    pixels = ((tile[..., ::-1] - MEAN) / STD).astype(np.float32).transpose(2, 0, 1)[None]
    outputs = onnxruntime.InferenceSession(model / "retinanet.onnx").run(None, {"pixels": pixels})
    (offsets, logits), priors = (
        (torch.from_numpy(output[0]) for output in outputs),
        anchors(210, 270),
    )
    centres, sizes = (
        priors[:, :2] + offsets[:, :2] * priors[:, 2:],
        priors[:, 2:] * offsets[:, 2:].exp(),
    )
    boxes = box_convert(torch.cat([centres, sizes], 1), "cxcywh", "xyxy")
    boxes = boxes.clamp(torch.zeros(4), torch.tensor([270.0, 210] * 2))
    ours = found(tmp_path / "tile.png", model, tmp_path / "out", "--merge=nms", "--threshold=0.001")
    assert len(ours) > 100
    distances = torch.cdist(torch.tensor([box["box"] for box in ours]), boxes, p=np.inf)
    errors = (torch.tensor([box["score"] for box in ours])[:, None] - logits.sigmoid().T).abs()
    assert ((distances < 0.1) & (errors < 1e-5)).any(1).all()


def test_the_papers_resnet_152_gives_an_answer_for_each_anchor():
    with torch.no_grad():
        offsets, logits = RetinaNet(152, 256, pretrained=False).eval()(torch.zeros(1, 3, 100, 70))
    assert (offsets.shape[1:], logits.shape[1]) == (anchors(100, 70).shape, offsets.shape[1])


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--data", DEMO, "--validate", DEMO], "every photo is in --validate too"),
        (["--data", MODELS / "rgb"], "holds no labels"),
        (["--data", DEMO, "--device", "abacus"], "cannot train on abacus"),
        (["--data", DEMO, "--figures", 0, "--start-from", MODELS / "demo"], "first-pass.onnx"),
    ],
)
def test_a_mistake_is_named(options, cause, tmp_path, capsys):
    with pytest.raises(SystemExit):
        train(tmp_path, *options)
    assert cause in capsys.readouterr().err
