"""Chooses which channels of a network to keep, for a share of its multiply-adds."""

from collections import defaultdict

import torch
from torch import Tensor

from ..draw.basics import Array
from ..networks import Conv, Network, to_input
from .imitation import concern

# The kernels compute this many channels at once, so a part of a block saves nothing.
BLOCK_CHANNELS = 16
BATCH = 32
# Of the mean variance. It keeps a channel that never changes from making a matrix singular.
DAMPING = 1e-4


def _groups(network: Network) -> list[int]:
    """For the input and each step's output, the first value that must keep the same channels."""
    groups = [0]
    for step in network.steps:
        if not isinstance(step, Conv):
            groups.append(groups[-1])
        else:
            groups.append(len(groups) if step.skip is None else groups[step.skip])
    return groups


def _read_values(network: Network) -> set[int]:
    steps = enumerate(network.steps, start=1)
    return {index + step.source for index, step in steps if isinstance(step, Conv)}


def _statistics(network: Network, pictures: Array) -> tuple[dict[int, Tensor], dict[int, Tensor]]:
    """For each group, its channels' covariance, and how strongly the answer depends on each."""
    groups, read = _groups(network), sorted(_read_values(network) - {0})
    covariances: dict[int, Tensor] = defaultdict(lambda: torch.zeros(()))
    effects: dict[int, Tensor] = defaultdict(lambda: torch.zeros(()))
    for start in range(0, len(pictures), BATCH):
        values = network.values(to_input(pictures[start : start + BATCH]).requires_grad_())
        # With random signs, the squares of one gradient add up those of every output's.
        signs = torch.randn_like(values[-1]).sign()
        answer = (concern(values[-1].detach()) * signs * values[-1]).sum()
        gradients = torch.autograd.grad(answer, [values[index] for index in read])
        for index, gradient in zip(read, gradients, strict=True):
            group, rows = groups[index], values[index].detach().transpose(0, 1).flatten(1)
            covariances[group] = covariances[group] + rows.cov() / groups.count(group)
            effects[group] = effects[group] + gradient.square().sum(dim=(0, 2, 3))
    return covariances, effects


def _removals(covariance: Tensor, effects: Tensor) -> tuple[list[int], list[float]]:
    """The channels in the order in which to remove them, and the harm of each removal.

    What the others can predict of a channel is not lost with it.
    """
    damping = DAMPING * covariance.diag().mean() * torch.eye(len(covariance))
    inverse = torch.linalg.inv((covariance + damping).double())
    order: list[int] = []
    harms: list[float] = []
    for _ in range(len(effects)):
        each = effects / inverse.diag()
        each[order] = torch.inf
        order.append(channel := int(each.argmin()))
        harms.append(float(each[channel]))
        inverse = inverse - inverse[channel].outer(inverse[channel]) / inverse[channel, channel]
    return order, harms


def kept_channels(network: Network, pictures: Array, share: float) -> list[Tensor]:
    """For the input and each step's output."""
    groups, values = _groups(network), network.values(to_input(pictures[:1]))
    covariances, effects = _statistics(network, pictures)
    removals = {group: _removals(covariances[group], effects[group]) for group in effects}

    def multiply_adds(widths: dict[int, int]) -> int:
        return sum(
            values[index][0, 0].numel()
            * step.conv.weight[0, 0].numel()
            * widths[groups[index + step.source]]
            * widths[groups[index]]
            for index, step in enumerate(network.steps, start=1)
            if isinstance(step, Conv)
        )

    def narrower(group: int) -> dict[int, int]:
        return widths | {group: widths[group] - BLOCK_CHANNELS}

    def harm_for_saving(group: int) -> float:
        harm = sum(removals[group][1][-widths[group] :][:BLOCK_CHANNELS])
        return harm / (multiply_adds(widths) - multiply_adds(narrower(group)))

    widths = {group: values[group].shape[1] for group in groups}
    most = share * multiply_adds(widths)
    while multiply_adds(widths) > most:
        choices = [group for group in removals if widths[group] > BLOCK_CHANNELS]
        if not choices:
            break
        widths = narrower(min(choices, key=harm_for_saving))
    orders = {group: range(width) for group, width in widths.items()}
    kept = orders | {group: order[-widths[group] :] for group, (order, _) in removals.items()}
    return [torch.tensor(sorted(kept[group])) for group in groups]
