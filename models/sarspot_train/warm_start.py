"""Loads an exported network back into a trainable one, to go on from a shipped model."""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import Tensor, nn

from .draw.basics import Array
from .networks import CELL_VALUES, Conv, Network, to_input

# Behind a batch norm, the size of the weights sets only how fast they learn.
WEIGHT_RMS = 0.15


def convolutions_in(path: Path) -> list[list[Tensor]]:
    """The weights and bias of each convolution, in real numbers."""
    graph = onnx.load(path).graph
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    for node in graph.node:
        if node.op_type == "DequantizeLinear" and node.input[0] in values:
            whole, scales = values[node.input[0]], values[node.input[1]]
            values[node.output[0]] = (whole.T * scales).T
    convolutions = (node for node in graph.node if node.op_type == "Conv")
    return [
        [torch.from_numpy(values[name].astype(np.float32)) for name in node.input[1:]]
        for node in convolutions
    ]


def _widths(network: Network, convolutions: list[list[Tensor]]) -> list[int] | None:
    """Their counts of channels, if they are those of `network` in all else."""
    shapes = [weights.shape for weights, _ in convolutions]
    expected = [step.conv.weight.shape for step in network.steps if isinstance(step, Conv)]
    if [shape[2:] for shape in shapes] != [shape[2:] for shape in expected]:
        return None
    widths, unread = [expected[0][1]], iter(shapes)
    for index, step in enumerate(network.steps, start=1):
        if not isinstance(step, Conv):
            widths.append(widths[-1])
            continue
        filters, inputs = next(unread)[:2]
        if inputs != widths[index + step.source]:
            return None
        widths.append(filters)
    return widths if widths[-1] >= CELL_VALUES else None


def fits(network: Network, path: Path) -> bool:
    return _widths(network, convolutions_in(path)) is not None


@torch.no_grad()
def load_export(network: Network, path: Path, pictures: Array) -> None:
    """Makes `network` compute what the ONNX file does, with as many channels as that has.

    An export has its batch norms folded away. They come back with the statistics of `pictures`,
    and with a scale and shift that undo them.
    """
    convolutions = convolutions_in(path)
    widths = _widths(network, convolutions)
    if widths is None:
        raise ValueError(
            f"{path} has other layers than this package trains; leave out --start-from"
        )
    network.steps = network.with_widths(widths).steps
    network.freeze(network.frozen)
    network.eval()
    outputs = [to_input(pictures)]
    for step in network.steps:
        if isinstance(step, Conv):
            weights, bias = convolutions.pop(0)
            load_convolution(step, weights, bias, outputs[step.source])
        outputs.append(step(outputs))
    network.train()


def load_convolution(step: Conv, weights: Tensor, bias: Tensor, sample: Tensor) -> None:
    """Makes the step's convolution and norm together compute these. `sample` is its input."""
    if isinstance(step.norm, nn.BatchNorm2d):
        _unfold(step.conv, step.norm, weights, bias, sample)
    else:
        step.conv.load_state_dict({"weight": weights, "bias": bias})


def _unfold(
    conv: nn.Conv2d, norm: nn.BatchNorm2d, weights: Tensor, bias: Tensor, sample: Tensor
) -> None:
    gains = weights.square().mean(dim=(1, 2, 3)).sqrt().clamp(min=1e-6) / WEIGHT_RMS
    conv.weight.copy_(weights / gains[:, None, None, None])
    variance, mean = torch.var_mean(conv(sample), dim=(0, 2, 3))
    state = {
        "running_mean": mean,
        "running_var": variance,
        "weight": gains * (variance + norm.eps).sqrt(),
        "bias": bias + gains * mean,
    }
    norm.load_state_dict(state, strict=False)
