"""The two layers that turn the transformer's features into a logit."""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from .dino import FEATURES, Linear

HIDDEN, BATCH, EPOCHS, RATE = 256, 256, 4, 1e-3
# A few close-ups are gone through more often, or the head would hardly move.
LEAST_STEPS = 300


class Head(nn.Module):
    """It learns on features of unit spread, as measured on `sample`."""

    spread: Tensor
    mean: Tensor

    def __init__(self, sample: Tensor, start: list[Linear], dropout: float) -> None:
        super().__init__()
        spread, mean = torch.std_mean(sample, dim=0, correction=0)
        self.register_buffer("spread", spread + 0.02)
        self.register_buffer("mean", mean)
        self.widen, self.narrow = nn.Linear(FEATURES, HIDDEN), nn.Linear(HIDDEN, 1)
        self.dropout = nn.Dropout(dropout)
        earlier = [start[0].after(self.spread, mean), start[1]] if start else []
        for layer, begun in zip((self.widen, self.narrow), earlier, strict=False):
            layer.load_state_dict({"weight": begun.weights, "bias": begun.bias})

    def forward(self, features: Tensor) -> Tensor:
        hidden = self.widen(self.dropout((features - self.mean) / self.spread))
        logits: Tensor = self.narrow(self.dropout(nn.functional.gelu(hidden, approximate="tanh")))
        return logits[:, 0]

    def layers(self) -> list[Linear]:
        """The scaling is inside the first."""
        trained = (self.widen, self.narrow)
        widen, narrow = (Linear(layer.weight.detach(), layer.bias.detach()) for layer in trained)
        return [widen.after(1 / self.spread, -self.mean / self.spread), narrow]


def fit_head(features: Tensor, is_person: Tensor, start: list[Linear]) -> list[Linear]:
    head = Head(features, start, dropout=0.5)
    epochs = max(EPOCHS, LEAST_STEPS // math.ceil(len(features) / BATCH))
    orders = [torch.randperm(len(features)) for _ in range(epochs)]
    batches = [batch for order in orders for batch in torch.split(order, BATCH)]
    optimizer = torch.optim.AdamW(head.parameters(), RATE / (5 if start else 1), weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, len(batches))
    for batch in batches:
        loss = binary_cross_entropy_with_logits(head(features[batch]), is_person[batch])
        optimizer.zero_grad()
        torch.autograd.backward(loss)
        optimizer.step()
        schedule.step()
    return head.layers()
