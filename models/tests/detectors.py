"""Other people's detectors, built by their own code with seeded weights, and exported to ONNX."""

import json
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
import onnxruntime
import torch
import torchvision.models.detection as detection
from torchvision.ops import box_convert

SCENE = cv2.imread(
    str(Path(__file__).parents[1] / "demo/synthetic-scene.jpg"), cv2.IMREAD_COLOR_RGB
)
CLASSES = {1: "person", 2: "rucksack"}
IMAGENET = {"mean": [123.675, 116.28, 103.53], "std": [58.395, 57.12, 57.375]}


@dataclass
class Detector:
    """`decode` is its makers' way from outputs to corners [n, 4] and scores [n, classes]."""

    module: torch.nn.Module
    decode: object
    network: dict
    head: dict

    def pixels(self, tile):
        tile = tile[..., ::-1] if self.network.get("bgr") else tile
        scaled = (tile - np.array(self.network.get("mean", 0))) / self.network.get("std", 255)
        return scaled.astype(np.float32).transpose(2, 0, 1)[None].copy()

    def samples(self):
        width, height = self.network["tile_px"]
        return [
            self.pixels(SCENE[top:, left:][:height, :width])
            for left, top in ((800, 420), (180, 130))
        ]

    def export(self, path):
        self.module.eval()
        torch.onnx.export(
            self.module,
            (torch.from_numpy(self.samples()[0]),),
            path,
            input_names=["images"],
            opset_version=13,
            dynamo=False,
        )

    def enliven(self, whole):
        """Untrained, the signal would die away. Kept near linear, rounding does not grow either."""
        for layer in whole.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum, layer.eps = 1.0, 0.1
                torch.nn.init.constant_(layer.weight, 0.5)
                torch.nn.init.constant_(layer.bias, 1.0)
            elif isinstance(layer, torch.nn.Conv2d) and layer.weight.requires_grad:
                torch.nn.init.kaiming_normal_(layer.weight, nonlinearity="linear")
                if layer.bias is not None:
                    torch.nn.init.zeros_(layer.bias)
        with torch.no_grad():
            self.module.train()(torch.from_numpy(np.concatenate(self.samples())))
        return self

    def boxes(self, path, tile):
        options = onnxruntime.SessionOptions()
        # Its fused int8 kernels can saturate on CPUs without VNNI.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
        session = onnxruntime.InferenceSession(path, options)
        outputs = session.run(None, {"images": self.pixels(tile)})
        return self.decode(*(torch.from_numpy(output[0]) for output in outputs))

    def manifest(self, file, threshold, **changes):
        def value(setting):
            if isinstance(setting, dict):
                return "{" + ", ".join(f"{key} = {value(setting[key])}" for key in setting) + "}"
            return (
                f"[{', '.join(map(value, setting))}]"
                if isinstance(setting, list)
                else json.dumps(setting)
            )

        tables = {
            "format": 2,
            "name": "theirs",
            "input": {"scale": 1, "ground_cm_per_px": [1, 4]},
            "network": {"file": file, "overlap_px": 64} | self.network,
            "head": {"classes": CLASSES} | self.head,
            "thresholds": {"alert": threshold, "list": threshold},
        }
        for table, keys in changes.items():
            tables[table] |= keys
        return "".join(f"{key} = {value(setting)}\n" for key, setting in tables.items())


def yolo_v5():
    import yolov5
    from yolov5.models.yolo import DetectionModel

    model = DetectionModel(str(Path(yolov5.__file__).with_name("models") / "yolov5n.yaml"), nc=3)
    model.model[-1].export, model.model[-1].inplace = True, False

    def decode(rows):
        return box_convert(rows[:, :4], "cxcywh", "xyxy"), rows[:, 5:] * rows[:, 4:5]

    return Detector(model, decode, {"tile_px": [256, 192]}, {"kind": "yolov5"}).enliven(model)


def _ultralytics(name):
    from ultralytics.nn.tasks import DetectionModel

    model = DetectionModel(f"{name}n.yaml", nc=3, verbose=False)
    model.model[-1].export, model.model[-1].format = True, "onnx"

    def decode(columns):
        return box_convert(columns.T[:, :4], "cxcywh", "xyxy"), columns.T[:, 4:]

    return Detector(model, decode, {"tile_px": [256, 192]}, {"kind": name}).enliven(model)


def yolo_v8():
    return _ultralytics("yolov8")


def yolo_11():
    return _ultralytics("yolo11")


class _RawHeads(torch.nn.Module):
    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, pixels):
        outputs = self.model.head(list(self.model.backbone(pixels).values()))
        return outputs["cls_logits"], outputs["bbox_regression"]


def _torchvision(model, kind, network, offset, activation):
    side = network["tile_px"][0]
    images = detection.image_list.ImageList(torch.zeros(1, 3, side, side), [(side, side)])
    maps = list(model.eval().backbone(images.tensors).values())
    anchors = model.anchor_generator(images, maps)[0]
    levels, rest = [], anchors
    for level, count in zip(maps, model.anchor_generator.num_anchors_per_location(), strict=True):
        sizes = (rest[:count, 2:] - rest[:count, :2]).tolist()
        levels.append(
            {"stride_px": round(side / level.shape[3], 2), "offset": offset, "sizes_px": sizes}
        )
        rest = rest[count * level.shape[2] * level.shape[3] :]

    def decode(logits, offsets):
        return model.box_coder.decode_single(offsets, anchors), activation(logits)

    head = {"kind": kind, "anchors": levels}
    return Detector(_RawHeads(model), decode, network, head).enliven(model)


def ssd():
    model = detection.ssdlite320_mobilenet_v3_large(weights_backbone=None, num_classes=3)
    network = {"tile_px": [320, 320], "mean": [127.5] * 3, "std": [127.5] * 3}
    return _torchvision(model, "ssd", network, 0.5, lambda logits: logits.softmax(1))


def retinanet():
    backbone = detection.backbone_utils.resnet_fpn_backbone(
        backbone_name="resnet18",
        weights=None,
        norm_layer=torch.nn.BatchNorm2d,
        trainable_layers=5,
        returned_layers=[2, 3, 4],
        extra_blocks=detection.retinanet.LastLevelP6P7(256, 256),
    )
    model = detection.RetinaNet(backbone, num_classes=3)
    network = {"tile_px": [128, 128], "bgr": True} | IMAGENET
    detector = _torchvision(model, "retinanet", network, 0, torch.sigmoid)
    with torch.no_grad():
        model.head.regression_head.bbox_reg.weight *= 0.3
    return detector
