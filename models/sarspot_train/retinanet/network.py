"""RetinaNet (Lin et al., 2017): a ResNet, a feature pyramid, and two heads shared by its levels."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, relu

DEPTHS = (18, 34, 50, 101, 152)
STRIDES_PX = (8, 16, 32, 64, 128)
# The AIR authors' anchors for small objects: half the usual size as well, and more shapes.
ANCHOR_SCALES = (0.5, 1.0)
ANCHOR_RATIOS = (0.33, 0.5, 1.0, 2.0, 3.0)
ANCHORS_A_CELL = len(ANCHOR_SCALES) * len(ANCHOR_RATIOS)
# Padded convolutions centre cell `i` on pixel `i` times the stride.
ANCHOR_OFFSET = 0.0
MEAN = (123.675, 116.28, 103.53)
STD = (58.395, 57.12, 57.375)
PRIOR_SCORE = 0.01
HEAD_LAYERS = 4


def anchor_sizes(stride_px: int) -> list[tuple[float, float]]:
    sides = [4 * stride_px * scale for scale in ANCHOR_SCALES]
    shapes = [(side, math.sqrt(ratio)) for ratio in ANCHOR_RATIOS for side in sides]
    return [(round(side / root, 2), round(side * root, 2)) for side, root in shapes]


def anchors(height_px: int, width_px: int) -> Tensor:
    """[n, 4] centres and sizes, in the order of the network's outputs."""
    levels = []
    for stride in STRIDES_PX:
        ys, xs = (torch.arange(0, length, stride).float() for length in (height_px, width_px))
        centres = torch.cartesian_prod(ys, xs).flip(1)[:, None] + ANCHOR_OFFSET * stride
        sizes = torch.tensor(anchor_sizes(stride)).expand(len(centres), -1, -1)
        levels.append(torch.cat([centres.expand_as(sizes), sizes], 2).flatten(0, 1))
    return torch.cat(levels)


def _head(width: int, values: int, bias: float) -> nn.Sequential:
    layers: list[nn.Module] = []
    for _ in range(HEAD_LAYERS):
        conv = nn.Conv2d(width, width, 3, padding=1)
        nn.init.kaiming_normal_(conv.weight)
        layers += [conv, nn.ReLU()]
    last = nn.Conv2d(width, ANCHORS_A_CELL * values, 3, padding=1)
    nn.init.normal_(last.weight, std=0.003)
    last.bias = nn.Parameter(torch.full((ANCHORS_A_CELL * values,), bias))
    return nn.Sequential(*layers, last)


class RetinaNet(nn.Module):
    """`width` is the channels of the pyramid and the heads; the paper has 256."""

    def __init__(self, depth: int, width: int, pretrained: bool) -> None:
        import timm  # Slow to import.

        super().__init__()
        self.resnet = timm.create_model(
            f"resnet{depth}.a1_in1k", pretrained, features_only=True, out_indices=(2, 3, 4)
        )
        channels = [count * (4 if depth >= 50 else 1) for count in (128, 256, 512)]
        self.laterals = nn.ModuleList(nn.Conv2d(count, width, 1) for count in channels)
        self.smoothers = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in channels)
        self.sixth = nn.Conv2d(channels[-1], width, 3, 2, 1)
        self.seventh = nn.Conv2d(width, width, 3, 2, 1)
        self.box_head = _head(width, 4, 0.0)
        self.score_head = _head(width, 1, math.log(PRIOR_SCORE / (1 - PRIOR_SCORE)))
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def pyramid(self, pixels: Tensor) -> list[Tensor]:
        stages = self.resnet(pixels)
        merged = [lateral(stage) for lateral, stage in zip(self.laterals, stages, strict=True)]
        for finer in (1, 0):
            rows, columns = merged[finer].shape[2:]
            doubled = interpolate(merged[finer + 1], scale_factor=2.0)
            merged[finer] = merged[finer] + doubled[:, :, :rows, :columns]
        levels = [smooth(level) for smooth, level in zip(self.smoothers, merged, strict=True)]
        sixth = self.sixth(stages[-1])
        return [*levels, sixth, self.seventh(relu(sixth))]

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """From normalised [batch, 3, rows, columns] to offsets [batch, n, 4] and logits."""
        levels = self.pyramid(pixels)

        def for_each_anchor(head: nn.Module, values: int) -> Tensor:
            maps = (head(level).permute(0, 2, 3, 1) for level in levels)
            return torch.cat([level.reshape(pixels.shape[0], -1, values) for level in maps], 1)

        return for_each_anchor(self.box_head, 4), for_each_anchor(self.score_head, 1)
