"""Turns a trained network into int8 layers, calibrated on pictures like those it was trained on."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import conv2d, max_pool2d
from torch.nn.utils.fusion import fuse_conv_bn_eval

from .draw.basics import Array
from .networks import PIXEL_SCALE, PIXEL_ZERO, Conv, Network, to_input

# Seven bits keep every product exact on every CPU; see docs/design.md.
MAX_ACTIVATION = 127
MAX_WEIGHT = 127
OUTPUT_LIMIT = 14.0
MAX_BIAS = 2**28
# CPUs without a dot product sum runs of four-byte groups in 16 bits. Coarser weights allow longer
# runs, which are faster; a layer gives up at most this factor of its precision for them.
NARROW_RUNS = (12, 9, 6, 4, 3, 2)
MAX_COARSENING = 2.0
NARROW_SUM_LIMIT = 32767 // MAX_ACTIVATION


@dataclass(frozen=True)
class Grid:
    """Byte `q`, from 0 to `high`, stands for `(q - zero) * scale`."""

    scale: float
    zero: int
    high: int

    def snap(self, values: Tensor) -> Tensor:
        steps = (values / self.scale).round().clamp(-self.zero, self.high - self.zero)
        return steps * self.scale


INPUT_GRID = Grid(PIXEL_SCALE, PIXEL_ZERO, MAX_ACTIVATION)


@dataclass(frozen=True)
class QuantizedConv:
    """`before_add` is the grid of the convolution's own result where a residual follows."""

    weights: Array
    weight_scales: Array
    bias: Array
    before_add: Grid | None
    output: Grid


def folded(step: Conv) -> nn.Conv2d:
    """The step's convolution with its batch norm inside."""
    if isinstance(step.norm, nn.BatchNorm2d):
        return fuse_conv_bn_eval(step.conv, step.norm)
    return step.conv


def _best_grid(values: Tensor, signed: bool) -> Grid:
    """The range with the least squared error."""
    zero, high = (128, 255) if signed else (0, MAX_ACTIVATION)
    sample = values.flatten()[:: max(1, values.numel() // 1_000_000) | 1]
    largest = max(float(values.abs().max()), 1e-3)
    grids = [Grid(largest * 0.9**step / (high - zero), zero, high) for step in range(20)]
    return min(grids, key=lambda grid: float((grid.snap(sample) - sample).square().sum()))


def _lanes(weights: Array, run: int) -> Array:
    """[filter, run, group, lane, byte], with zeros for padding."""
    filters, _, rows, _ = weights.shape
    by_row = weights.transpose(0, 2, 3, 1).reshape(filters, rows, -1)
    groups = np.pad(by_row, ((0, 0), (0, 0), (0, -by_row.shape[2] % 4))).reshape(filters, -1, 4)
    runs = np.pad(groups, ((0, 0), (0, -groups.shape[1] % run), (0, 0)))
    return runs.reshape(filters, -1, run, 2, 2)


def _worst_lane_sums(weights: Array, run: int) -> Array:
    """For each filter, the most that one 16-bit lane could add up over `run` groups."""
    lanes = _lanes(weights, run)
    sums = [np.maximum(sign * lanes, 0).sum(axis=(2, 4)) for sign in (1, -1)]
    return np.asarray(np.max(sums, axis=(0, 2, 3)))


def within_narrow_sums(weights: Array, original: Array) -> Array:
    """Int8 `weights`, but `original` in any lane that would shorten the kernels' runs."""
    wide = original.astype(np.int32)
    fitting = (run for run in NARROW_RUNS if _worst_lane_sums(wide, run).max() <= NARROW_SUM_LIMIT)
    run = next(fitting, 1)
    lanes = _lanes(weights, run)
    sums = np.maximum(*(np.maximum(sign * lanes, 0).sum((2, 4), keepdims=True) for sign in (1, -1)))
    places = _lanes(np.arange(1, weights.size + 1).reshape(weights.shape), run)
    undone = places[(sums > NARROW_SUM_LIMIT) & (places > 0)] - 1
    result = weights.astype(np.int8, order="C")
    result.flat[undone] = original.flat[undone]
    return result


def quantize_weights(weights: Array, least_scales: Array) -> tuple[Array, Array]:
    """Int8 weights and a scale for each filter."""
    finest = np.maximum(abs(weights).max(axis=(1, 2, 3)) / MAX_WEIGHT, least_scales)
    run = 1
    scales = finest
    for longer in reversed(NARROW_RUNS):
        needed = np.maximum(finest, _worst_lane_sums(weights, longer) / NARROW_SUM_LIMIT)
        if np.median(needed / finest) <= MAX_COARSENING:
            run, scales = longer, needed
    while True:
        rounded = np.round(weights / scales[:, None, None, None])
        too_fine = _worst_lane_sums(rounded, run) > NARROW_SUM_LIMIT
        if not too_fine.any():
            return rounded.astype(np.int8), scales.astype(np.float32)
        scales = np.where(too_fine, scales * 1.01, scales)


@torch.no_grad()
def quantize(network: Network, pictures: Array) -> list[QuantizedConv | None]:
    """One entry a step, `None` for a pool.

    Each bias is corrected so that its channel keeps the mean that it has in floating point.
    """
    exact, snapped, grids = [to_input(pictures)], [to_input(pictures)], [INPUT_GRID]
    layers: list[QuantizedConv | None] = []
    for step in network.steps:
        if not isinstance(step, Conv):
            exact.append(step(exact))
            snapped.append(max_pool2d(snapped[-1], 3, 2, 1))
            grids.append(grids[-1])
            layers.append(None)
            continue
        conv, input_scale = folded(step), grids[step.source].scale
        wanted_means = conv(exact[step.source]).mean(dim=(0, 2, 3))
        least_scales = (4 * wanted_means.abs().numpy() + 1e-3) / (input_scale * MAX_BIAS)
        weights, scales = quantize_weights(conv.weight.numpy(), least_scales)
        real_weights = torch.from_numpy(weights * scales[:, None, None, None])
        value = conv2d(snapped[step.source], real_weights, None, conv.stride, conv.padding)
        bias = wanted_means - value.mean(dim=(0, 2, 3))
        value += bias[:, None, None]
        before_add = None
        if step.skip is not None:
            before_add = _best_grid(value, signed=True)
            value = before_add.snap(value) + snapped[step.skip]
        exact.append(step(exact))
        if step is network.steps[-1]:
            grid = Grid(OUTPUT_LIMIT / 127, 128, 255)
        else:
            grid = _best_grid(exact[-1], signed=not step.relu)
        snapped.append(grid.snap(value))
        grids.append(grid)
        whole_bias = np.round(bias.numpy() / (scales * input_scale)).astype(np.int32)
        layers.append(QuantizedConv(weights, scales, whole_bias, before_add, grid))
    return layers
