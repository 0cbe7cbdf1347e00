"""Quantization-aware fine-tuning: the int8 network learns to answer as the float one does."""

import logging
import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, max_pool2d

from .draw.basics import Array
from .networks import Conv, Network, to_input
from .quantize import INPUT_GRID, MAX_WEIGHT, Grid, QuantizedConv, folded, within_narrow_sums

log = logging.getLogger(__name__)
BATCH = 24
# In steps of a weight's own grid, and of its output's.
WEIGHT_RATE, BIAS_RATE = 0.004, 0.003


def _rounded(values: Tensor) -> Tensor:
    """With the gradient of no rounding at all."""
    return values + (values.round() - values).detach()


def _snapped(grid: Grid, values: Tensor) -> Tensor:
    return _rounded((values / grid.scale).clamp(-grid.zero, grid.high - grid.zero)) * grid.scale


class _Student(nn.Module):
    """One int8 convolution, with its weights free to move between the steps of their grid."""

    def __init__(self, step: Conv, layer: QuantizedConv, input_scale: float) -> None:
        super().__init__()
        self.layer, self.stride, self.padding = layer, step.conv.stride, step.conv.padding
        self.scales = torch.from_numpy(layer.weight_scales)
        self.sum_scales = self.scales * input_scale
        exact = folded(step).weight.detach() / self.scales[:, None, None, None]
        self.weights = nn.Parameter(exact)
        self.shift = nn.Parameter(torch.zeros(len(self.scales)))

    def _bias(self) -> Tensor:
        return (
            torch.from_numpy(self.layer.bias) * self.sum_scales
            + self.shift * self.layer.output.scale
        )

    def _whole_weights(self) -> Tensor:
        return _rounded(self.weights.clamp(-MAX_WEIGHT, MAX_WEIGHT))

    def forward(self, source: Tensor, skip: Tensor | None) -> Tensor:
        weights = self._whole_weights() * self.scales[:, None, None, None]
        value = conv2d(source, weights, self._bias(), self.stride, self.padding)
        if skip is not None and self.layer.before_add:
            value = _snapped(self.layer.before_add, value) + skip
        return _snapped(self.layer.output, value)

    @torch.no_grad()
    def settle(self) -> QuantizedConv:
        """Rounds the weights and the bias for good, so that what is scored is what is exported."""
        weights = within_narrow_sums(self._whole_weights().numpy(), self.layer.weights)
        bias = (self._bias() / self.sum_scales).round().numpy().astype(np.int32)
        self.layer = replace(self.layer, weights=weights, bias=bias)
        self.weights.copy_(torch.from_numpy(weights))
        self.shift.zero_()
        return self.layer


def _students(network: Network, layers: list[QuantizedConv | None]) -> list[_Student | None]:
    students: list[_Student | None] = []
    grids = [INPUT_GRID]
    for step, layer in zip(network.steps, layers, strict=True):
        if layer and isinstance(step, Conv):
            students.append(_Student(step, layer, grids[step.source].scale))
        else:
            students.append(None)
        grids.append(layer.output if layer else grids[-1])
    return students


def _error(network: Network, students: list[_Student | None], pictures: Array) -> Tensor:
    """Against the float network, and weighted to where it may see someone."""
    values = [to_input(pictures)]
    with torch.no_grad():
        wanted: Tensor = network(values[0])
    for step, student in zip(network.steps, students, strict=True):
        if student and isinstance(step, Conv):
            values.append(student(values[step.source], values[step.skip] if step.skip else None))
        else:
            values.append(max_pool2d(values[-1], 3, 2, 1))
    weight = (wanted[:, :1] + 3).sigmoid()
    squares: Tensor = (values[-1] - wanted).square()
    return (weight * (3 * squares[:, :1] + squares[:, 1:].mean(1, True))).sum() / (4 * weight.sum())


def tuned(
    network: Network, layers: list[QuantizedConv | None], sample: Callable[[int], Array], steps: int
) -> list[QuantizedConv | None]:
    """`layers`, or a version that is closer to `network` on pictures that it has not seen."""
    if not steps:
        return layers
    students, unseen = _students(network, layers), sample(16 * BATCH)
    with torch.no_grad():
        before = float(_error(network, students, unseen))
    convs = [student for student in students if student]
    groups = [
        {"params": [conv.weights for conv in convs], "lr": WEIGHT_RATE},
        {"params": [conv.shift for conv in convs], "lr": BIAS_RATE},
    ]
    optimizer = torch.optim.Adam(groups, eps=1e-12)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
    for _ in range(steps):
        optimizer.zero_grad()
        torch.autograd.backward(_error(network, students, sample(BATCH)))
        optimizer.step()
        schedule.step()
    results = [student.settle() if student else None for student in students]
    with torch.no_grad():
        after = float(_error(network, students, unseen))
    log.info("int8 is %.3f from float, and %.3f once tuned", math.sqrt(before), math.sqrt(after))
    return results if after < before else layers
