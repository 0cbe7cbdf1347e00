"""What a narrowed network learns: to answer as the wide one does."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from ..draw.basics import Array, Rng
from ..networks import CELL_VALUES, Conv, Network, to_input
from ..scenes import Spot
from ..stock import Stock
from ..train_first_pass import heat_map_loss, scene_batches

# A box and an appearance matter less than the logit does.
BOX_CONCERN, APPEARANCE_CONCERN = 0.3, 0.3
# Below about this logit, a cell of the first pass is never looked at again.
LEAST_TELLING_LOGIT = -2.5
BATCH = 32


def concern(cells: Tensor) -> Tensor:
    """How much an error in each of [batch, values, rows, columns] matters."""
    each = torch.full([cells.shape[1], 1, 1], APPEARANCE_CONCERN, device=cells.device)
    each[0], each[1:CELL_VALUES] = 1, BOX_CONCERN
    is_map = cells[0, 0].numel() > 1
    return each * (2 * (cells[:, :1] - LEAST_TELLING_LOGIT)).sigmoid().sqrt() if is_map else each


def answer_error(given: Tensor, wanted: Tensor) -> Tensor:
    """Something that only one of the two sees matters as much as something that both do."""
    weights = concern(torch.maximum(given.detach(), wanted)).square().expand_as(given)
    return (weights * (given - wanted).square()).sum() / weights[:, 0].sum()


def first_pass_imitation(
    wide: Network, narrow: Network, stock: Stock, spots: list[Spot], seed: int
) -> Callable[[int], Tensor]:
    """The loss at each step. The labels count too, since this network has only ever had those."""
    batch = scene_batches(stock, spots)

    def loss_at(step: int) -> Tensor:
        pictures, labels = batch(np.random.default_rng([seed, step]))
        pixels = to_input(pictures)
        with torch.no_grad():
            wanted = wide.values(pixels, is_rough=True)[-1].float()
        given = narrow(pixels)
        return heat_map_loss(given, labels) + answer_error(given, wanted)

    return loss_at


def second_look_imitation(
    wide: Network,
    narrow: Network,
    kept: list[Tensor],
    sample: Callable[[Rng, int], Array],
    seed: int,
) -> Callable[[int], Tensor]:
    """The loss at each step.

    The ends of some residual blocks are imitated too. They hold what the wide network learnt
    before it met these pictures, which is what serves on other ground.
    """
    steps = enumerate(wide.steps, start=1)
    ends = [index for index, step in steps if isinstance(step, Conv) and step.skip is not None]
    ends = ends[::-4]

    def loss_at(step: int) -> Tensor:
        pixels = to_input(sample(np.random.default_rng([seed, step]), BATCH))
        with torch.no_grad():
            wanted = wide.values(pixels, is_rough=True)
        # One batch's own statistics would add more error than there is to remove.
        given = narrow.eval().values(pixels, is_rough=True)
        loss = answer_error(given[-1].float(), wanted[-1].float())
        for index in ends:
            theirs = wanted[index].permute(0, 2, 3, 1)[..., kept[index]].permute(0, 3, 1, 2)
            error = (given[index] - theirs).square().mean() / theirs.square().mean()
            loss = loss + error / len(ends)
        return loss

    return loss_at
