"""The two networks, as flat lists of the steps that sarspot's int8 path fuses.

Each cell has a logit, then the box (see `encode_boxes`). A second look may add more.
"""

from typing import Self, cast

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torchvision.models import resnet50

from .draw.basics import Array

STRIDE_PX = 8
CROP_PX = 64
CELL_VALUES, APPEARANCE_VALUES, DIRECTIONS = 5, 27, 16
# A second look that works with a judge gives them all, in that order.
ALL_VALUES = CELL_VALUES + APPEARANCE_VALUES + DIRECTIONS
DETR_REPOSITORY, DETR_PREFIX = "facebook/detr-resnet-50", "model.backbone.conv_encoder.model."
# Up to the end of the second stage's first block. They have learnt from far more already.
FROZEN_STEPS = 16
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
    def __init__(self, steps: list[nn.Module], frozen: int = 0) -> None:
        super().__init__()
        self.steps = nn.ModuleList(steps)
        self.freeze(frozen)
        self.to(memory_format=torch.channels_last)  # type: ignore[call-overload]

    def freeze(self, count: int) -> None:
        """Keeps the first `count` steps as they are."""
        self.frozen = count
        self.steps[:count].requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        self.steps[: self.frozen].eval()
        return self

    def with_widths(self, widths: list[int]) -> "Network":
        """Untrained, and with these counts of channels in the input and each step's output."""
        steps: list[nn.Module] = []
        for index, step in enumerate(self.steps, start=1):
            if isinstance(step, Conv):
                wide, has_norm = step.conv, isinstance(step.norm, nn.BatchNorm2d)
                channels = widths[index + step.source], widths[index]
                shape = wide.kernel_size[0], wide.stride[0], int(wide.padding[0])
                conv = nn.Conv2d(*channels, *shape, bias=not has_norm)
                norm = nn.BatchNorm2d(widths[index]) if has_norm else nn.Identity()
                step = Conv(conv, norm, step.relu, step.source, step.skip)
            steps.append(step)
        return Network(steps)

    @property
    def head(self) -> nn.Conv2d:
        return cast(Conv, self.steps[-1]).conv

    def widen_head(self, values: int) -> None:
        """Adds untrained outputs after the present ones, until there are `values`."""
        old = self.head
        new = _head(old.in_channels, old.kernel_size[0], max(values, old.out_channels), 0.0)
        for grown, earlier in zip(new.parameters(), old.parameters(), strict=True):
            grown.data[: len(earlier)] = earlier.data
        self.steps[-1] = new

    def values(self, pixels: Tensor, is_rough: bool = False) -> list[Tensor]:
        """`pixels`, and then each step's output. Rough ones are quicker, in bfloat16."""
        values = [pixels.to(next(self.parameters()).device)]
        with torch.autocast("cpu", torch.bfloat16, enabled=is_rough and HAS_BFLOAT16):
            for step in self.steps:
                values.append(step(values))
        return values

    def forward(self, pixels: Tensor) -> Tensor:
        """From `to_input` to [batch, values, rows, columns]."""
        return self.values(pixels, is_rough=self.training)[-1].float()

    def cells(self, picture: Array) -> Tensor:
        """[5, rows, columns], for one uint8 picture."""
        cells: Tensor = self(to_input(picture[None]))[0]
        return cells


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


def decode_boxes(values: Array, anchors: Array) -> tuple[Array, Array]:
    """The centres and sizes that `encode_boxes` turned into `values`."""
    centres = anchors + values[..., :2] * OFFSET_UNIT_PX
    return centres, SIZE_BASE_PX * np.exp(values[..., 2:4] * SIZE_UNIT)


def _head(channels: int, kernel_px: int, values: int, prior_logit: float) -> Conv:
    conv = nn.Conv2d(channels, values, kernel_px)
    nn.init.normal_(conv.weight, std=0.01 / kernel_px)
    conv.bias = nn.Parameter(torch.tensor([prior_logit] + [0] * (values - 1)))
    return Conv(conv, nn.Identity(), relu=False)


def _plain(inputs: int, outputs: int, stride: int, skip: int | None = None) -> Conv:
    conv = nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False)
    return Conv(conv, nn.BatchNorm2d(outputs), skip=skip)


def first_pass(is_grey: bool) -> Network:
    """Six dense 3x3 layers; each cell sees 55 px, centred on pixel `STRIDE_PX` times its index."""
    widths = [3, 16, 16, 32, 48, 48, 48] if is_grey else [3, 16, 32, 32, 64, 64, 64]
    layers = zip(widths[:-1], widths[1:], [2, 2, 1, 2, 1, 1], strict=True)
    return Network([*(_plain(*layer) for layer in layers), _head(widths[-1], 1, CELL_VALUES, -4.0)])


def night_look() -> Network:
    """A small residual network. Thermal people have too few pixels to need a large one."""
    steps: list[nn.Module] = [_plain(3, 32, 2)]
    for inputs, outputs in ((32, 32), (32, 64), (64, 96)):
        steps += [_plain(inputs, outputs, 2), _plain(outputs, outputs, 1)]
        steps.append(_plain(outputs, outputs, 1, skip=-2))
    return Network([*steps, _head(96, CROP_PX // 16, CELL_VALUES, 0.0)])


def second_look(pretrained: bool) -> Network:
    """The ResNet-50 inside DETR, which has seen COCO's people, cut short in its third stage."""
    resnet = resnet50()
    if pretrained:
        saved = load_file(hf_hub_download(DETR_REPOSITORY, "model.safetensors"))
        names = (name for name in resnet.state_dict() if DETR_PREFIX + name in saved)
        resnet.load_state_dict({name: saved[DETR_PREFIX + name] for name in names}, strict=False)
    steps: list[nn.Module] = [Conv(resnet.conv1, resnet.bn1), Pool()]
    for block in [*resnet.layer1, *resnet.layer2, *resnet.layer3[:4]]:
        steps += [Conv(block.conv1, block.bn1), Conv(block.conv2, block.bn2)]
        source, skip = -1, -3
        if block.downsample:
            steps.append(Conv(block.downsample[0], block.downsample[1], relu=False, source=-3))
            source, skip = -2, -1
        steps.append(Conv(block.conv3, block.bn3, source=source, skip=skip))
    steps.append(Conv(nn.Conv2d(1024, 128, 1, bias=False), nn.BatchNorm2d(128)))
    steps.append(_head(128, CROP_PX // 16, CELL_VALUES, 0.0))
    return Network(steps, frozen=FROZEN_STEPS if pretrained else 0)
