"""Real exports of each family, with seeded weights and no manifest, against ONNX Runtime."""

import json
import shutil
from functools import cache

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
import torch
from detectors import SCENE
from sarspot_train.program import sarspot
from torchvision.ops import box_convert, box_iou, clip_boxes_to_image

MANY = {0: "bird's nest", 1: "Person", 2: "rucksack"}
WIDE, SQUARE = (192, 256), (192, 192)
# Each has its maker's design, its classes and the exporter's options.
ULTRALYTICS = {
    "yolo11-one": ("yolo11n", {0: "item"}, {}),
    "yolo11-many": ("yolo11n", MANY, {}),
    "yolo11-segments": ("yolo11n-seg", MANY, {}),
    "yolo11-poses": ("yolo11n-pose", {0: "person"}, {}),
    "yolo11-nms": ("yolo11n", MANY, {"nms": True}),
    "yolo26-plain": ("yolo26n", MANY, {}),
    "yolo26-one": ("yolo26n", {0: "human"}, {"nms": False}),
    "yolo26-many": ("yolo26n", MANY, {"nms": False}),
    "yolo26-any-size": ("yolo26n", MANY, {"nms": False, "dynamic": True}),
    "rt-detr": ("rtdetr-l", MANY, {}),
}
COMPARED_BOXES = 20


def photo_of(size):
    return SCENE[450:, 780:][: size[0], : size[1]]


def enliven(module, size):
    """Untrained, the signal would die away, and every score would be the same."""
    for name, layer in module.named_modules():
        if isinstance(layer, torch.nn.BatchNorm2d):
            layer.momentum, layer.eps = 1.0, 0.1
            torch.nn.init.constant_(layer.weight, 0.5)
            torch.nn.init.constant_(layer.bias, 1.0)
        elif isinstance(layer, torch.nn.Conv2d) and layer.weight.requires_grad:
            torch.nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")
        is_scoring = "cv3" in name or "score_head" in name
        if (
            is_scoring
            and isinstance(layer, torch.nn.Conv2d | torch.nn.Linear)
            and layer.bias is not None
        ):
            torch.nn.init.zeros_(layer.bias)
    pixels = torch.from_numpy(photo_of(size) / 255).float().permute(2, 0, 1)
    with torch.no_grad():
        module.train().predict(torch.stack([pixels, pixels.flip(2)]))


def by_ultralytics(folder, design, names, options):
    from ultralytics import RTDETR, YOLO

    model = (RTDETR if design.startswith("rtdetr") else YOLO)(f"{design}.yaml")
    model.model = type(model.model)(f"{design}.yaml", nc=len(names), verbose=False)
    model.model.names, model.model.task = names, model.task
    model.model.args, model.model.pt_path = {"imgsz": 640, "data": None}, str(folder / "best.pt")
    enliven(model.model, WIDE)
    return model.export(format="onnx", imgsz=WIDE, simplify=False, **options)


def by_rf_detr(folder, classes):
    from rfdetr import RFDETRNano

    model = RFDETRNano(pretrain_weights=None, num_classes=classes, resolution=192, device="cpu")
    for name, weights in model.model.model.named_parameters():
        if "class_embed" in name and name.endswith("bias"):
            torch.nn.init.zeros_(weights)
    return model.export(output_dir=str(folder), verbose=False)


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    @cache
    def build(name):
        torch.manual_seed(0)
        folder = tmp_path_factory.mktemp(name)
        if name == "rf-detr-unnamed":
            graph = onnx.load(build("rf-detr"))
            del graph.metadata_props[:]
            onnx.save(graph, folder / "best.onnx")
        elif name == "rf-detr":
            shutil.move(by_rf_detr(folder, 90), folder / "best.onnx")
        else:
            by_ultralytics(folder, *ULTRALYTICS[name])
        return folder / "best.onnx"

    return build


def their_people(name, path):
    """Gives corners and scores, read as each maker's own predictor reads them."""
    is_rf = name.startswith("rf-detr")
    height, width = SQUARE if is_rf else WIDE
    pixels = photo_of((height, width)) / 255
    pixels = (pixels - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225] if is_rf else pixels
    session = onnxruntime.InferenceSession(path)
    feed = {session.get_inputs()[0].name: pixels.astype(np.float32).transpose(2, 0, 1)[None]}
    rows, *others = (torch.from_numpy(output[0]) for output in session.run(None, feed))
    shares = torch.tensor([width, height] * 2)
    if is_rf:
        return box_convert(rows * shares, "cxcywh", "xyxy"), others[0][:, 1].sigmoid()
    person = int(ULTRALYTICS[name][1] is MANY)
    if rows.shape[1] != 6:
        return box_convert(rows.T[:, :4], "cxcywh", "xyxy"), rows.T[:, 4 + person]
    rows = rows[rows[:, 5] == person]
    is_detr = name == "rt-detr"
    return box_convert(rows[:, :4] * shares, "cxcywh", "xyxy") if is_detr else rows[:, :4], rows[
        :, 4
    ]


def scan(folder, model, size, *options):
    cv2.imwrite(str(folder / "photo.png"), photo_of(size)[..., ::-1])
    sarspot("scan", folder / "photo.png", "--out", folder / "out", "--model", model, *options)
    return json.loads((folder / "out/detections.jsonl").read_text())["detections"]


@pytest.mark.parametrize(
    "name", [*sorted(set(ULTRALYTICS) - {"yolo11-nms"}), "rf-detr", "rf-detr-unnamed"]
)
def test_an_export_needs_no_manifest_and_gives_onnx_runtimes_people(name, exported, tmp_path):
    size = SQUARE if name.startswith("rf-detr") else WIDE
    boxes, scores = their_people(name, exported(name))
    boxes = clip_boxes_to_image(boxes, size)
    found = scan(tmp_path, exported(name), size, "--merge=nms")
    assert {detection["label"] for detection in found} == {"person"}
    found = sorted(found, key=lambda detection: -detection["score"])[:COMPARED_BOXES]
    ours, our_scores = (torch.tensor([each[key] for each in found]) for key in ("box", "score"))
    is_same = (torch.cdist(ours, boxes, p=np.inf) < 0.3) & (
        (our_scores[:, None] - scores).abs() < 2e-3
    )
    assert len(found) >= 5 and is_same.any(1).all(), "a box is not one of theirs"
    clear = (scores > our_scores[-1] + 2e-3) & ((boxes[:, 2:] - boxes[:, :2]).min(1).values > 4)
    assert clear.any()
    assert (box_iou(ours, boxes[clear]) > 0.4).any(0).all(), "one of their boxes is lost"


def test_an_export_with_nms_inside_is_refused_with_the_remedy(exported, tmp_path):
    with pytest.raises(ValueError, match="without `nms=True`"):
        scan(tmp_path, exported("yolo11-nms"), WIDE)


def manifest_for(path, kind, person):
    return f"""format = 4
        name = "ours"
        input = {{ scale = 1, ground_cm_per_px = [1, 4] }}
        network = {{ file = "{path}", tile_px = [192, 192], overlap_px = 64 }}
        head = {{ kind = "{kind}", fractions = true, classes = {{ {person} = "person" }} }}
        thresholds = {{ alert = 0.5, list = 0.1 }}"""


def test_a_model_whose_boxes_are_misread_is_refused_before_it_finds_nobody(exported, tmp_path):
    (tmp_path / "model.toml").write_text(manifest_for(exported("rf-detr"), "retinanet", 1))
    with pytest.raises(ValueError, match=r"would find nobody.*rf-detr"):
        scan(tmp_path, tmp_path, SQUARE)
