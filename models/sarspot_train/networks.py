"""The two networks, as flat lists of the steps that sarspot's int8 path fuses.

Both end in five channels a cell: a logit, then the box (see `encode_boxes`).
"""

import numpy as np
import torch
from torch import Tensor, nn

from .draw.basics import Array

STRIDE_PX = 8
CROP_PX = 64
# Pixels go in with 7 bits, centred and scaled about as ImageNet's were.
PIXEL_ZERO = 58
PIXEL_SCALE = 1 / (127 * 0.226)
# Box outputs are stretched to the logit's range, since all five share one quantization step.
OFFSET_UNIT_PX = 2.0
SIZE_UNIT = 0.2
SIZE_BASE_PX = 32.0
# Nearly doubles the speed of training; without the instructions it would be far slower.
HAS_BFLOAT16 = torch.cpu._is_avx512_bf16_supported()


class Conv(nn.Module):
    """Convolution, batch norm, optional residual add, optional ReLU.

    `source` and `skip` count back through earlier outputs: -1 is the previous step's.
    """

    def __init__(
        self,
        conv: nn.Conv2d,
        norm: nn.Module,
        relu: bool = True,
        source: int = -1,
        skip: int | None = None,
    ) -> None:
        super().__init__()
        self.conv, self.norm, self.relu, self.source, self.skip = conv, norm, relu, source, skip

    def forward(self, earlier: list[Tensor]) -> Tensor:
        value: Tensor = self.norm(self.conv(earlier[self.source]))
        if self.skip is not None:
            value = value + earlier[self.skip]
        return value.relu_() if self.relu else value


class Pool(nn.Module):
    """ResNet's 3x3 max pool of stride 2."""

    def forward(self, earlier: list[Tensor]) -> Tensor:
        return nn.functional.max_pool2d(earlier[-1], 3, 2, 1)


class Network(nn.Module):
    def __init__(self, steps: list[nn.Module]) -> None:
        super().__init__()
        self.steps = nn.ModuleList(steps)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def forward(self, pixels: Tensor) -> Tensor:
        """From `to_input` to [batch, 5, rows, columns]."""
        values = [pixels.to(next(self.parameters()).device)]
        with torch.autocast("cpu", torch.bfloat16, enabled=self.training and HAS_BFLOAT16):
            for step in self.steps:
                values.append(step(values))
        return values[-1].float()

    def heat(self, picture: Array) -> Tensor:
        """The logits for one uint8 picture."""
        logits: Tensor = self(to_input(picture[None]))[:, 0]
        return logits


def to_input(pictures: Array) -> Tensor:
    """From uint8 [batch, height, width, 3]."""
    return ((torch.from_numpy(pictures >> 1).float() - PIXEL_ZERO) * PIXEL_SCALE).permute(
        0, 3, 1, 2
    )


def encode_boxes(boxes: Array, anchors: Array) -> Array:
    """Centre offsets from `anchors` [..., 2] and log sizes, for `boxes` [..., 4]."""
    centres, sizes = (boxes[..., :2] + boxes[..., 2:]) / 2, boxes[..., 2:] - boxes[..., :2]
    offsets = (centres - anchors) / OFFSET_UNIT_PX
    log_sizes = np.broadcast_to(np.log(sizes / SIZE_BASE_PX) / SIZE_UNIT, offsets.shape)
    return np.concatenate([offsets, log_sizes], axis=-1).astype(np.float32)


def _head(channels: int, kernel_px: int, prior_logit: float) -> Conv:
    conv = nn.Conv2d(channels, 5, kernel_px)
    nn.init.normal_(conv.weight, std=0.01 / kernel_px)
    conv.bias = nn.Parameter(torch.tensor([prior_logit, 0, 0, 0, 0]))
    return Conv(conv, nn.Identity(), relu=False)


def first_pass() -> Network:
    """Six dense 3x3 layers; each cell sees 55 px, centred on pixel `STRIDE_PX` times its index."""
    layers = [(3, 16, 2), (16, 32, 2), (32, 32, 1), (32, 64, 2), (64, 64, 1), (64, 64, 1)]
    steps: list[nn.Module] = [
        Conv(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs))
        for inputs, outputs, stride in layers
    ]
    return Network([*steps, _head(64, 1, -4.0)])


def second_look(pretrained: bool) -> Network:
    """ResNet-18 cut after its third stage, for one `CROP_PX` crop."""
    import timm  # Slow to import, and only this network needs it.

    resnet = timm.create_model("resnet18.a1_in1k", pretrained=pretrained)
    parts = dict(resnet.named_modules())
    steps: list[nn.Module] = [Conv(parts["conv1"], parts["bn1"]), Pool()]
    for block in (f"layer{stage}.{index}" for stage in (1, 2, 3) for index in (0, 1)):
        steps.append(Conv(parts[f"{block}.conv1"], parts[f"{block}.bn1"]))
        source, skip = -1, -2
        if shortcut := parts.get(f"{block}.downsample"):
            steps.append(Conv(shortcut[0], shortcut[1], relu=False, source=-2))
            source, skip = -2, -1
        steps.append(Conv(parts[f"{block}.conv2"], parts[f"{block}.bn2"], source=source, skip=skip))
    return Network([*steps, _head(256, CROP_PX // 16, 0.0)])
