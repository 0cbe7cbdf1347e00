"""Finds the spots, away from any person, that a network most takes for people."""

from collections.abc import Callable

import cv2
import numpy as np
import torch
from torch import Tensor

from .draw.basics import Array, Rng, log_uniform
from .draw.camera import BLACK_HOT_SHARE, tinted
from .grounds import Ground
from .networks import STRIDE_PX, decode_boxes
from .scenes import Spot
from .stock import GREY_WEIGHT, Stock

# Of the network's pixels.
SPOTS_PER_MEGAPIXEL = 120
# No photo gives more than this many times its share, so that one pattern cannot fill the list.
MOST_SHARES = 6
CHIP_PIXELS, CHIP_COPIES = 100_000, 8
LEAST_SIDE_PX = 32
# Clear of a painted mark by more than half a training crop.
OFF_LIMITS_MARGIN_PX = 30


def _clear_of(centres: Array, boxes: Array, margins_px: Array | float) -> Array:
    low, high = boxes[:, None, :2] - margins_px, boxes[:, None, 2:] + margins_px
    return np.asarray(~((low < centres) & (centres < high)).all(axis=2).any(axis=0))


def _seen(rng: Rng, ground: Ground, zoom: float, is_thermal: bool) -> Array:
    picture = ground.zoomed(zoom)
    if is_thermal:
        return 255 - picture if rng.random() < BLACK_HOT_SHARE else picture
    if ground.is_grey:
        picture = cv2.convertScaleAbs(tinted(rng, picture.astype(np.float32) / 255), alpha=255)
    return cv2.convertScaleAbs(picture, alpha=(130 / (picture.mean() + 5)) ** rng.random())


@torch.no_grad()
def mine_spots(
    rng: Rng, cells_of: Callable[[Array], Tensor], stock: Stock, megapixels: float
) -> list[Spot]:
    """Searches up to `megapixels`, each ground at a zoom and brightness of its own.

    `cells_of` turns one uint8 picture into [5, rows, columns], as the first pass does.
    """
    found: list[tuple[float, Spot]] = []
    chosen: list[Spot] = []
    searched = 0.0
    for index in map(int, rng.permutation(len(stock.grounds))):
        ground = stock.grounds[index]
        # Such as a dismissed alert: someone chose it, so it is always searched and counts for more.
        is_chip = ground.size.prod() < CHIP_PIXELS and not len(ground.people) + len(ground.things)
        is_aside = ground.is_grey and not stock.recipe.grey and rng.random() > 4 * GREY_WEIGHT
        if (searched > megapixels or is_aside) and not is_chip:
            continue
        zoom = max(log_uniform(rng, *stock.recipe.zooms), LEAST_SIDE_PX / ground.size.min())
        picture = _seen(rng, ground, zoom, stock.recipe.grey)
        cells = cells_of(picture).cpu()
        peaks = cells[0] == torch.nn.functional.max_pool2d(cells[:1], 5, 1, 2)[0]
        values = cells.permute(1, 2, 0)[peaks].numpy()
        anchors = peaks.nonzero().numpy()[:, ::-1] * STRIDE_PX
        centres, sizes = (lengths / zoom for lengths in decode_boxes(values[:, 1:], anchors))
        sides = sizes.max(axis=1)
        clear = _clear_of(centres, ground.off_limits, OFF_LIMITS_MARGIN_PX / zoom)
        # A thermal box must be tight, so there what lies just beside a person is worth learning.
        clear &= _clear_of(
            centres, ground.people, sides[:, None] * (0.1 if stock.recipe.grey else 0.4)
        )
        count = int(MOST_SHARES * SPOTS_PER_MEGAPIXEL * picture.size / 3e6) + 2
        best = [at for at in np.argsort(-values[:, 0]) if clear[at]][:count]
        scored = [(values[at, 0], Spot(index, centres[at], zoom, sides[at])) for at in best]
        found += scored
        chosen += [spot for _, spot in scored[: int(is_chip)]] * CHIP_COPIES
        searched += picture.size / 3e6
    found.sort(key=lambda pair: -pair[0])
    return chosen + [spot for _, spot in found[: int(SPOTS_PER_MEGAPIXEL * searched) + 1]]
