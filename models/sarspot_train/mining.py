"""Finds the spots, away from any person, that a network most takes for people."""

from collections.abc import Callable

import cv2
import numpy as np
import torch
from torch import Tensor

from .draw.basics import Array, Rng, log_uniform
from .networks import STRIDE_PX
from .scenes import Spot
from .stock import Stock

SPOTS_PER_MEGAPIXEL = 100
CHIP_PIXELS, CHIP_COPIES = 100_000, 8
# Clear of a painted mark by more than half a training crop.
OFF_LIMITS_MARGIN_PX = 30


def _outside(centres: Array, boxes: Array, margin_px: float) -> Array:
    low, high = boxes[:, None, :2] - margin_px, boxes[:, None, 2:] + margin_px
    return np.asarray(centres[~((low < centres) & (centres < high)).all(axis=2).any(axis=0)])


@torch.no_grad()
def mine_spots(rng: Rng, heat_of: Callable[[Array], Tensor], stock: Stock) -> list[Spot]:
    """Searches the recipe's amount of ground, each piece at a zoom and brightness of its own.

    `heat_of` turns one uint8 picture into [1, rows, columns] logits, `STRIDE_PX` apart.
    """
    spots: list[Spot] = []
    megapixels = stock.recipe.mined_megapixels
    for index in rng.permutation(len(stock.grounds)):
        ground = stock.grounds[index]
        # Such as a dismissed alert: someone chose it, so it is always searched and counts for more.
        is_chip = ground.levels[0].size < 3 * CHIP_PIXELS
        if megapixels < 0 and not is_chip:
            continue
        zoom = log_uniform(rng, *((0.5, 1.7) if stock.figures else stock.recipe.zooms))
        picture = ground.zoomed(zoom)
        if stock.recipe.grey:
            picture = 255 - picture if rng.random() < 0.5 else picture
        else:
            picture = cv2.convertScaleAbs(
                picture, alpha=(130 / (picture.mean() + 5)) ** rng.random()
            )
        heat = heat_of(picture).cpu()
        peaks = heat == torch.nn.functional.max_pool2d(heat, 5, 1, 2)
        centres = peaks[0].nonzero().numpy()[:, ::-1] * STRIDE_PX / zoom
        centres = centres[np.argsort(-heat[peaks].numpy())]
        centres = _outside(centres, ground.off_limits, OFF_LIMITS_MARGIN_PX)
        centres = _outside(centres, ground.people, 4 / zoom)
        count = int(SPOTS_PER_MEGAPIXEL * ground.levels[1].size / 3e6) + 1
        spots += [Spot(int(index), centre, zoom) for centre in centres[:count]]
        spots += [
            Spot(int(index), centre, zoom) for centre in centres[: int(is_chip)]
        ] * CHIP_COPIES
        megapixels -= picture.size / 3e6
    return spots
