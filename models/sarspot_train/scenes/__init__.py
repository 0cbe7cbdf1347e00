"""Training pictures: real photos, with people and decoys pasted on them, through a camera."""

from ..draw.basics import Rng
from ..stock import Stock
from .base import GROUP_SHARE, MAX_TRIES, NO_USABLE_GROUND, Labelled, Scene, Scenes, Spot
from .day import DayScenes
from .night import NightScenes

__all__ = [
    "GROUP_SHARE",
    "MAX_TRIES",
    "NO_USABLE_GROUND",
    "Labelled",
    "Scene",
    "Scenes",
    "Spot",
    "scenes_of",
]


def scenes_of(stock: Stock, rng: Rng) -> Scenes:
    return NightScenes(stock, rng) if stock.recipe.grey else DayScenes(stock, rng)
