"""Teaches the transformer's later blocks, by a change of low rank to each of their matrices.

That costs a third less than changing every weight, and keeps more of what DINOv2 knows.
"""

from collections.abc import Callable
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from ..draw.basics import Array
from ..fitting import Fitter
from .cases import Cases
from .dino import Linear, Transformer, pooling
from .head import Head

ADAPTED_LAYERS, RANK = 4 * 6, 16
RATE, DROPOUT = 6e-4, 0.3


class Adapted(nn.Module):
    def __init__(self, transformer: Transformer, start: list[Linear], sample: Array) -> None:
        """`start` is an earlier head, if there is one."""
        super().__init__()
        self.transformer, self.layers = transformer, transformer.layers[-ADAPTED_LAYERS:]
        shapes = [layer.weights.shape for layer in self.layers]
        self.downs = nn.ParameterList(
            torch.randn(RANK, inputs) / inputs**0.5 for _, inputs in shapes
        )
        self.ups = nn.ParameterList(torch.zeros(outputs, RANK) for outputs, _ in shapes)
        # Each output changes in proportion to its own weights, whose sizes differ a thousandfold.
        self.sizes = [layer.weights.norm(dim=1, keepdim=True) for layer in self.layers]
        with torch.no_grad():
            self.head = Head(self._features(sample), start, DROPOUT)

    def _apply_layer(self, layer: Linear, values: Tensor) -> Tensor:
        if layer not in self.layers:
            return layer(values)
        at = self.layers.index(layer)
        change: Tensor = values @ self.downs[at].T @ (self.sizes[at] * self.ups[at]).T
        return layer(values).add_(change)

    def _features(self, pictures: Array) -> Tensor:
        tokens = self.transformer.tokens(pictures, self._apply_layer)
        return (torch.from_numpy(pooling()) @ tokens).flatten(1)

    def forward(self, pictures: Array) -> Tensor:
        logits: Tensor = self.head(self._features(pictures))
        return logits

    @torch.no_grad()
    def merged(self) -> Transformer:
        parts = zip(self.layers, self.sizes, self.ups, self.downs, strict=True)
        changed = [
            Linear(linear.weights + size * up @ down, linear.bias)
            for linear, size, up, down in parts
        ]
        kept = self.transformer.layers[:-ADAPTED_LAYERS]
        return Transformer.of(self.transformer.places, kept + changed)


def adapt(
    judge: Adapted, is_new: bool, cases_at: Callable[[int], Cases], steps: int, checkpoint: Path
) -> Adapted:
    """A head that `is_new` learns faster than the blocks do."""
    fitter = Fitter(judge, steps, RATE, checkpoint, head=judge.head if is_new else None)

    def loss_at(step: int) -> Tensor:
        cases = cases_at(step)
        return binary_cross_entropy_with_logits(judge(cases.pictures), cases.is_person)

    fitter.train_until(steps, loss_at)
    return fitter.averaged
