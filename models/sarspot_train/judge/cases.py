"""What the judge is shown: close-ups that the second look would pass on, turned as it says."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..close_ups import CloseUp, CloseUps, evened
from ..directions import likeliest_deg
from ..draw.basics import Array, Rng
from ..networks import DIRECTIONS, Network, to_input
from ..scenes import Spot, scenes_of
from ..stock import Stock
from ..train_second_look import pictures_of
from .dino import SIDE_PX

BATCH, PEOPLE, DRAWN = 32, 14, 56
# The second look passes on nobody who scores far below this.
HOPELESS_LOGIT = -2.0
# The larger this is, the more often easy ground is shown beside what fooled the second look.
EVENNESS = 1.5


@dataclass(frozen=True)
class Cases:
    """`pictures` are the `close_ups` at the judge's size, with any head at the top."""

    close_ups: list[CloseUp]
    pictures: Array

    @property
    def is_person(self) -> Tensor:
        return torch.tensor([close_up.box is not None for close_up in self.close_ups]).float()


@torch.no_grad()
def draw_cases(stock: Stock, spots: list[Spot], look: Network, rng: Rng) -> Cases:
    """Gives `BATCH` of them."""
    drawn = CloseUps(scenes_of(stock, rng), spots).mixed(DRAWN)
    answers = look(to_input(pictures_of(drawn))).flatten(1).cpu()
    logits, is_person = (
        answers[:, 0].numpy(),
        np.array([close_up.box is not None for close_up in drawn]),
    )
    worth = np.where(is_person, 2 * np.minimum(logits - HOPELESS_LOGIT, 0), logits / EVENNESS)
    order = np.argsort(-worth - rng.gumbel(size=DRAWN))
    chosen = np.r_[order[is_person[order]][:PEOPLE], order[~is_person[order]][: BATCH - PEOPLE]]
    heads_deg = likeliest_deg(answers[:, -DIRECTIONS:])
    pictures = [evened(drawn[at].picture, SIDE_PX, heads_deg[at]) for at in chosen]
    return Cases([drawn[at] for at in chosen], np.stack(pictures))
