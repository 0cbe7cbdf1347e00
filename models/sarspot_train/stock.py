"""Everything that scenes are made from. What is drawn is kept in the run's folder."""

import logging
import pickle
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from .cut_outs import cut_out_people
from .draw.basics import Array, Rng, Sprite, pick
from .draw.decoys import draw_decoy, strewn
from .draw.figures import draw_figure
from .draw.terrain import KINDS, draw_terrain
from .grounds import Ground
from .recipes import Recipe

log = logging.getLogger(__name__)
TERRAIN_PX = 1024
GENERATED_GROUND_SHARE = 0.4
MOST_CUT_OUT_PHOTOS = 300


@dataclass(frozen=True)
class Stock:
    """`grounds` holds `real_count` photos, then generated terrain."""

    recipe: Recipe
    grounds: list[Ground]
    real_count: int
    figures: list[Sprite]
    decoys: list[Sprite]

    @cached_property
    def people(self) -> list[tuple[Ground, Array]]:
        return [(ground, box) for ground in self.grounds for box in ground.people]

    @cached_property
    def real_people_share(self) -> float:
        """A few real people, shown too often, would be learnt by heart."""
        return min(len(self.people) / 2000, 0.6) if self.figures else 1.0

    @cached_property
    def ground_odds(self) -> Array:
        """Cumulative, and in proportion to area among the photos."""
        odds = np.array([ground.size.prod() for ground in self.grounds])
        real, generated = odds[: self.real_count], odds[self.real_count :]
        real *= (1 - GENERATED_GROUND_SHARE) / real.sum()
        generated *= GENERATED_GROUND_SHARE / max(generated.sum(), 1)
        return np.asarray(np.cumsum(odds) / odds.sum())


def _strewn_terrain(rng: Rng, real: list[Ground]) -> Array:
    """Ground covered in decoys, so that mining finds which parts of them look like people."""
    ground = real[rng.integers(len(real))]
    if min(ground.levels[0].shape[:2]) < TERRAIN_PX or len(ground.people) + len(ground.off_limits):
        return strewn(rng, draw_terrain(rng, "paving", (TERRAIN_PX, TERRAIN_PX)))
    top, left = (rng.integers(length - TERRAIN_PX + 1) for length in ground.levels[0].shape[:2])
    return strewn(rng, ground.levels[0][top:, left:][:TERRAIN_PX, :TERRAIN_PX])


def _draw(
    rng: Rng, real: list[Ground], count: int, zoom: float
) -> tuple[list[Array], list[Sprite], list[Sprite]]:
    log.info("drawing %d figures, with decoys and terrain", count)
    shape = (TERRAIN_PX, TERRAIN_PX)
    terrains = [draw_terrain(rng, pick(rng, KINDS), shape) for _ in range(count // 100 + 1)]
    large = [ground for ground in real if ground.levels[0].shape[0] >= TERRAIN_PX] or real
    terrains += [_strewn_terrain(rng, large) for _ in range(count // 400)]
    figures = [draw_figure(rng, zoom) for _ in range(count)]
    peopled = [ground for ground in real if len(ground.people)]
    for ground in peopled[:: len(peopled) // MOST_CUT_OUT_PHOTOS + 1]:
        figures += cut_out_people(rng, ground, count // 1500 + 1, zoom)
    return terrains, figures, [draw_decoy(rng, zoom) for _ in range(count // 4 + 1)]


def gather_stock(rng: Rng, recipe: Recipe, real: list[Ground], figures: int, run: Path) -> Stock:
    if not figures:
        if not any(len(ground.people) for ground in real):
            raise ValueError("the labels hold no people; name their class with --class")
        return Stock(recipe, real, len(real), [], [])
    kept = run / "drawn.pickle"
    if not kept.exists():
        partial = kept.with_suffix(".partial")
        partial.write_bytes(pickle.dumps(_draw(rng, real, figures, recipe.drawing_zoom)))
        partial.replace(kept)
    terrains, people, decoys = pickle.loads(kept.read_bytes())
    generated = [Ground.empty(terrain, recipe.scale) for terrain in terrains]
    return Stock(recipe, real + generated, len(real), people, decoys)
