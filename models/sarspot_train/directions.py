"""Which way a person's head lies, as the second look learns it and as the judge is turned by it.

The look gives a logit for each direction, clockwise from the top of the close-up.
"""

import numpy as np
import torch
from torch import Tensor

from .draw.basics import Array
from .networks import DIRECTIONS

ANGLES = torch.arange(DIRECTIONS) * 2 * torch.pi / DIRECTIONS
UNITS = torch.stack([ANGLES.sin(), -ANGLES.cos()])
# A label spreads over about 17 degrees to each side, since few people stand quite straight.
CONCENTRATION = 12
# As in src/detect/cascade/direction.rs, so many neighbours on each side refine the likeliest.
NEIGHBOURS = 2


def direction_loss(logits: Tensor, ups: Array) -> Tensor:
    """Someone who is seen end-on has a short `up`, and counts for little."""
    vectors = torch.from_numpy(ups).float()
    lengths = vectors.norm(dim=1, keepdim=True)
    wanted = (CONCENTRATION * (vectors / (lengths + 1e-6)) @ UNITS).softmax(dim=1)
    errors = torch.nn.functional.kl_div(logits.log_softmax(dim=1), wanted, reduction="none")
    loss: Tensor = (errors * lengths.square()).sum() / (lengths.square().sum() + 1)
    return loss


def likeliest_deg(logits: Tensor) -> Array:
    steps = torch.arange(-NEIGHBOURS, NEIGHBOURS + 1)
    near = logits.argmax(dim=1, keepdim=True) + steps
    shares = logits.gather(1, near % DIRECTIONS).softmax(dim=1)
    return np.asarray((shares * near).sum(dim=1) * 360 / DIRECTIONS)
