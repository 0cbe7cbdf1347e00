"""sarspot on other people's graphs, against ONNX Runtime and their makers' own decoding."""

import json
from functools import cache

import cv2
import detectors
import numpy as np
import pytest
import torch
from detectors import CLASSES, SCENE
from onnxruntime import quantization
from sarspot_train.program import sarspot
from torchvision.ops import box_iou, clip_boxes_to_image

NAMES = ["yolo_v5", "yolo_v8", "yolo_11", "ssd", "retinanet"]
LISTED_BOXES = 60


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    @cache
    def build(name):
        torch.manual_seed(0)
        detector, path = getattr(detectors, name)(), tmp_path_factory.mktemp(name) / "float.onnx"
        detector.export(path)
        return detector, path

    return build


def quantized(detector, path, name, **options):
    class Samples(quantization.CalibrationDataReader):
        rest = iter(detector.samples())

        def get_next(self):
            return next(({"images": pixels} for pixels in self.rest), None)

    quantization.quantize_static(path, path.with_name(name), Samples(), **options)
    return path.with_name(name)


def scan(folder, manifest, photo=SCENE[:64, :64]):
    (folder / "model.toml").write_text(manifest)
    cv2.imwrite(str(folder / "photo.png"), photo[..., ::-1])
    sarspot("scan", folder / "photo.png", "--out", folder / "out", "--model", folder, "--merge=nms")
    return json.loads((folder / "out/detections.jsonl").read_text())["detections"]


def assert_agrees(detector, path, folder, score_tolerance, least_iou, **changes):
    """On a photo of two tiles that share 64 px."""
    width, height = detector.network["tile_px"]
    photo, lefts = SCENE[450:, 780:][:height, : 2 * width - 64], (0, width - 64)
    tiles = [detector.boxes(path, photo[:, left:][:, :width]) for left in lefts]
    boxes = torch.cat(
        [
            tile_boxes + torch.tensor([x, 0] * 2)
            for (tile_boxes, _), x in zip(tiles, lefts, strict=True)
        ]
    )
    boxes = clip_boxes_to_image(boxes, photo.shape[:2])
    scores = torch.cat([tile_scores for _, tile_scores in tiles])
    threshold = float(scores[:, list(CLASSES)].min(1).values.topk(LISTED_BOXES).values[-1])
    assert 0.01 < threshold < 0.99
    found = scan(folder, detector.manifest(str(path), threshold, **changes), photo)
    assert {detection["label"] for detection in found} == set(CLASSES.values())
    for number, label in CLASSES.items():
        ours = [detection for detection in found if detection["label"] == label]
        our_boxes = torch.tensor([detection["box"] for detection in ours])
        overlaps = box_iou(our_boxes, boxes).nan_to_num()
        # Edges are written to a tenth of a pixel, which a tiny box's IoU would show.
        same = (overlaps > least_iou) | (torch.cdist(our_boxes, boxes, p=np.inf) < 0.1)
        errors = (
            torch.tensor([detection["score"] for detection in ours])[:, None] - scores[:, number]
        ).abs()
        assert (same & (errors < score_tolerance)).any(1).all(), "a box is not one of theirs"
        clear = (scores[:, number] > threshold + score_tolerance) & (
            (boxes[:, 2:] - boxes[:, :2]).min(1).values > 4
        )
        assert clear.any()
        assert (overlaps[:, clear] > 0.4).any(0).all(), "one of their boxes is lost"


@pytest.mark.parametrize("name", NAMES)
def test_a_float_graph_gives_the_boxes_that_onnx_runtime_does(name, exported, tmp_path):
    assert_agrees(*exported(name), tmp_path, score_tolerance=1e-3, least_iou=0.98)


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[] if name == "yolo_v8" else pytest.mark.slow) for name in NAMES],
)
def test_a_quantized_graph_does_too(name, exported, tmp_path):
    detector, path = exported(name)
    int8 = quantized(detector, path, "int8.onnx", op_types_to_quantize=["Conv"], per_channel=True)
    assert_agrees(detector, int8, tmp_path, score_tolerance=0.05, least_iou=0.7)


class Wrapped(torch.nn.Module):
    """A network with more steps round it, which are exported with it."""

    def __init__(self, network, around):
        super().__init__()
        self.network, self.around = network, around

    def forward(self, pixels):
        return self.around(self.network, pixels)


def test_a_graph_may_take_bytes_with_the_channels_last(exported, tmp_path):
    floats, _ = exported("yolo_v8")

    from_bytes = Wrapped(
        floats.module, lambda run, pixels: run(pixels.permute(0, 3, 1, 2).float() / 255)
    )
    detector = detectors.Detector(from_bytes, floats.decode, floats.network, floats.head)
    detector.pixels = lambda tile: tile[None].copy()
    detector.export(tmp_path / "bytes.onnx")
    assert_agrees(detector, tmp_path / "bytes.onnx", tmp_path, score_tolerance=1e-3, least_iou=0.98)


def test_an_ssd_with_its_decoding_inside_needs_no_anchors(exported, tmp_path):
    raw, _ = exported("ssd")

    def decoded(run, pixels):
        corners, scores = raw.decode(*(output[0] for output in run(pixels)))
        return corners[None] / 320, scores[None]

    head = {"kind": "ssd", "fractions": True, "probabilities": True}
    detector = detectors.Detector(
        Wrapped(raw.module, decoded), lambda b, s: (b * 320, s), raw.network, head
    )
    detector.export(tmp_path / "ssd.onnx")
    assert_agrees(detector, tmp_path / "ssd.onnx", tmp_path, score_tolerance=1e-3, least_iou=0.98)


@pytest.mark.parametrize(
    ("name", "changes", "cause"),
    [
        ("yolo_v8", {"network": {"tile_px": [640, 640]}}, r"it takes \[1, 3, 192, 256\]"),
        ("yolo_v8", {"head": {"kind": "yolov5"}}, r"gives \[\[1, 7, 1008\]\].*5 \+ classes"),
        ("yolo_v5", {"head": {"kind": "yolov8"}}, r"4 \+ classes"),
        ("yolo_v5", {"head": {"kind": "ssd"}}, r"\[1, boxes, 4\]"),
        ("yolo_v8", {"head": {"classes": {3: "dog"}}}, "it has 3 classes"),
        ("yolo_v8", {"head": {"fractions": True}}, "do not spread over the tile"),
        ("ssd", {"head": {"probabilities": True}}, "not from 0 to 1"),
        ("ssd", {"head": {"anchors": []}}, "do not spread over the tile"),
        (
            "ssd",
            {"head": {"anchors": [{"stride_px": 8, "offset": 0, "sizes_px": [[9, 9]]}]}},
            "describes 1600",
        ),
    ],
)
def test_a_manifest_that_does_not_fit_is_refused_with_the_cause(
    name, changes, cause, exported, tmp_path
):
    detector, path = exported(name)
    with pytest.raises(ValueError, match=cause):
        scan(tmp_path, detector.manifest(str(path), 0.5, **changes))
    assert not (tmp_path / "out").exists()


@pytest.mark.slow
def test_a_yolo_whose_scores_were_quantized_away_is_refused(exported, tmp_path):
    """Its boxes and scores share one output, so one step of it is more than any score."""
    detector, path = exported("yolo_v8")
    int8 = quantized(detector, path, "all-int8.onnx")
    with pytest.raises(ValueError, match=r"scores are all 0\.0"):
        scan(tmp_path, detector.manifest(str(int8), 0.5))


def test_an_operator_that_tract_lacks_is_named(exported, tmp_path):
    detector, path = exported("retinanet")
    form = quantization.QuantFormat.QOperator
    int8 = quantized(
        detector, path, "operators.onnx", quant_format=form, op_types_to_quantize=["Add"]
    )
    with pytest.raises(ValueError, match=r"operator QLinearAdd.*QDQ"):
        scan(tmp_path, detector.manifest(str(int8), 0.5))
