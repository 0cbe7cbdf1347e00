"""Muon: momentum whose every direction is given the same length. It suits a small, new network."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

MOMENTUM = 0.95
# A polynomial that, applied five times, takes every singular value close to 1.
NEWTON_SCHULZ = 3.4445, -4.775, 2.0315


def _orthogonalised(matrix: Tensor) -> Tensor:
    first, third, fifth = NEWTON_SCHULZ
    matrix = matrix / (matrix.square().sum().sqrt() + 1e-12)
    for _ in range(5):
        square = matrix @ matrix.T
        matrix = first * matrix + (third * square + fifth * square @ square) @ matrix
    return matrix


class Muon(torch.optim.Optimizer):
    """For convolutions, which PyTorch's own does not take. A rate means what it does to AdamW."""

    def __init__(self, filters: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(filters, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weights in group["params"]:
                mean = self.state[weights].setdefault("mean", torch.zeros_like(weights))
                mean.lerp_(weights.grad, 1 - MOMENTUM)
                change = _orthogonalised(weights.grad.lerp(mean, MOMENTUM).flatten(1))
                rate = group["lr"] * 0.2 * max(change.shape) ** 0.5
                weights.mul_(1 - group["lr"] * group["weight_decay"])
                weights.sub_(change.view(weights.shape), alpha=rate)
