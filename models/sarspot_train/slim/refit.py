"""Builds a network of fewer channels, in which each layer makes up for those that it lost."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, unfold

from ..draw.basics import Array
from ..networks import Conv, Network, to_input
from ..quantize import folded
from ..warm_start import load_convolution

BATCH = 64
# How many windows' worth of pull a weight has towards its earlier value.
PULL_WINDOWS = 30


def _fitted(conv: nn.Conv2d, inputs: Tensor, wanted: Tensor, earlier: Tensor) -> Tensor:
    """By least squares, as [filter, weight and then bias]."""
    products = torch.zeros(earlier.shape[1], earlier.shape[1], dtype=torch.double)
    targets = torch.zeros(earlier.shape[1], len(earlier), dtype=torch.double)
    for batch, outputs in zip(torch.split(inputs, BATCH), torch.split(wanted, BATCH), strict=True):
        windows = unfold(batch, conv.kernel_size, 1, int(conv.padding[0]), conv.stride)
        windows = pad(windows.transpose(1, 2).flatten(0, 1), (0, 1), value=1)
        products += windows.T @ windows
        targets += windows.T @ outputs.permute(0, 2, 3, 1).flatten(0, 2)
    pull = PULL_WINDOWS * products.diag().mean() / products[-1, -1]
    products += pull * torch.eye(len(products))
    fitted: Tensor = torch.linalg.solve(products, targets + pull * earlier.T.double())
    return fitted.T.float()


@torch.no_grad()
def narrowed(network: Network, kept: list[Tensor], pictures: Array) -> Network:
    """`kept` lists the channels of the input and of each step's output."""
    narrow = network.with_widths([len(channels) for channels in kept]).eval()
    wide_values, values = [to_input(pictures)], [to_input(pictures)]
    for index, (wide, step) in enumerate(zip(network.steps, narrow.steps, strict=True), start=1):
        if isinstance(wide, Conv) and isinstance(step, Conv):
            conv, channels = folded(wide), kept[index]
            wanted = conv(wide_values[wide.source])[:, channels]
            if step.skip is not None:
                wanted += wide_values[step.skip][:, channels] - values[step.skip]
            weights, bias = (parameter[channels] for parameter in conv.parameters())
            earlier = torch.cat(
                [weights[:, kept[index + step.source]].flatten(1), bias[:, None]], 1
            )
            fitted = _fitted(conv, values[step.source], wanted, earlier)
            weights = fitted[:, :-1].reshape(step.conv.weight.shape)
            load_convolution(step, weights, fitted[:, -1], values[step.source])
        wide_values.append(wide(wide_values))
        values.append(step(values))
    return narrow
