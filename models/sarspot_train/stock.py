"""Everything that scenes are made from. What is drawn is kept in the run's folder."""

import logging
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from .cut_outs import STANDING_SHARE, boxed, outlined_people
from .draw.basics import Array, Rng, Sprite, pick
from .draw.decoys import draw_decoy, strewn
from .draw.figures import draw_figure
from .draw.marks import draw_mark
from .draw.terrain import KINDS, draw_terrain
from .draw.warmth import as_night_ground, as_warm, draw_cattle, draw_warm_figure, draw_warm_patch
from .grounds import Ground, longest_sides, touch_any
from .recipes import Recipe
from .stages import kept

log = logging.getLogger(__name__)
TERRAIN_PX = 1024
GENERATED_GROUND_SHARE, GENERATED_NIGHT_SHARE = 0.25, 0.35
MOST_GRABBED = 400
LEAST_THING_PX = 16
# GrabCut is reliable only on a lone person of a fair size, on plain ground.
LEAST_GRABBED_PERSON_PX = 55
# Among colour photos, thermal frames teach shapes from the air but nothing about colour.
GREY_WEIGHT = 0.05
# A folder's share grows more slowly than its size, so that a small one is still heard.
FOLDER_POWER = 0.7
# Thermal frames with people in them are mostly of towns, and those who are lost are elsewhere.
PEOPLED_NIGHT_WEIGHT = 0.15
# Where most people are this much taller than wide, a folder's photos have the sky at the top.
UPRIGHT_ASPECT = 1.3


@dataclass(frozen=True)
class Sprites:
    figures: list[Sprite] = field(default_factory=list)
    cut_outs: list[Sprite] = field(default_factory=list)
    decoys: list[Sprite] = field(default_factory=list)
    things: list[Sprite] = field(default_factory=list)
    marks: list[Sprite] = field(default_factory=list)


@dataclass(frozen=True)
class Stock:
    """`grounds` holds `real_count` photos, then generated terrain."""

    recipe: Recipe
    grounds: list[Ground]
    real_count: int
    sprites: Sprites

    @cached_property
    def people(self) -> list[tuple[Ground, Array]]:
        return [
            (ground, box) for ground in self.grounds for box in ground.people[ground.is_example]
        ]

    @cached_property
    def things(self) -> list[tuple[int, Array]]:
        """Each with its ground's index."""
        listed = ((at, box) for at, ground in enumerate(self.grounds) for box in ground.things)
        return [(at, box) for at, box in listed if longest_sides(box) >= LEAST_THING_PX]

    @cached_property
    def real_people_share(self) -> float:
        """A few real people, shown too often, would be learnt by heart."""
        share = min(len(self.people) / 2000, self.recipe.most_real_share)
        return share if self.sprites.figures else 1.0

    @cached_property
    def bare_grounds(self) -> list[Ground]:
        labels = (
            (ground, (ground.people, ground.things, ground.off_limits)) for ground in self.grounds
        )
        return [
            ground for ground, boxes in labels if not any(map(len, boxes)) and not ground.is_grey
        ]

    @cached_property
    def upright_sources(self) -> set[int]:
        sources = np.array([ground.source for ground, _ in self.people])
        is_tall = np.array(
            [box[3] - box[1] > UPRIGHT_ASPECT * (box[2] - box[0]) for _, box in self.people]
        )
        return {source for source in set(sources) if is_tall[sources == source].mean() > 0.55}

    def _odds(self, grounds: list[Ground], weights: Array) -> Array:
        """In proportion to `weights` within each folder."""
        if not self.recipe.grey:
            weights = weights * [GREY_WEIGHT if ground.is_grey else 1 for ground in grounds]
        sources = np.array([ground.source for ground in grounds])
        odds = weights * np.bincount(sources, weights)[sources] ** (FOLDER_POWER - 1)
        return np.asarray(odds / odds.sum())

    @cached_property
    def people_odds(self) -> Array:
        """Cumulative. One of a crowd counts for less, and so does a person of a few pixels."""
        grounds = [ground for ground, _ in self.people]
        weights = np.ones(len(grounds))
        if not self.recipe.grey:
            sides_px = longest_sides(np.array([box for _, box in self.people]))
            weights = np.minimum(sides_px / 40, 1) / np.sqrt(
                [len(ground.people) for ground in grounds]
            )
        return np.cumsum(self._odds(grounds, weights))

    @cached_property
    def ground_odds(self) -> Array:
        """Cumulative, and by area."""
        areas = np.array([ground.size.prod() for ground in self.grounds])
        if self.recipe.grey:
            areas *= [PEOPLED_NIGHT_WEIGHT if len(ground.people) else 1 for ground in self.grounds]
        real = self._odds(self.grounds[: self.real_count], areas[: self.real_count])
        generated = areas[self.real_count :] / max(areas[self.real_count :].sum(), 1)
        share = GENERATED_NIGHT_SHARE if self.recipe.grey else GENERATED_GROUND_SHARE
        odds = np.r_[real * (1 - share), generated * share]
        return np.asarray(np.cumsum(odds) / odds.sum())


def _strewn_terrain(rng: Rng, empty: list[Ground], decoys: list[Sprite]) -> Array:
    """Ground covered in decoys, so that mining finds which parts of them look like people."""
    if not empty:
        return strewn(rng, draw_terrain(rng, "paving", (TERRAIN_PX, TERRAIN_PX)), decoys)
    photo = empty[rng.integers(len(empty))].photo
    top, left = (rng.integers(length - TERRAIN_PX + 1) for length in photo.shape[:2])
    return strewn(rng, photo[top:, left:][:TERRAIN_PX, :TERRAIN_PX], decoys)


def _cut_out(rng: Rng, real: list[Ground], count: int) -> tuple[list[Sprite], list[Sprite]]:
    """People and things."""
    coloured = [ground for ground in real if not ground.is_grey]
    people = [
        person for ground in coloured for person in outlined_people(rng, ground, count // 250 + 1)
    ]
    with_outlines = {ground.source for ground in coloured if ground.outlines}
    alone = [
        ground
        for ground in coloured
        if ground.source not in with_outlines and len(ground.people) == 1
    ]
    for ground in alone[:: len(alone) // MOST_GRABBED + 1]:
        boxes = ground.people[longest_sides(ground.people) >= LEAST_GRABBED_PERSON_PX]
        people += boxed(rng, ground, boxes, count // 1500 + 1, standing_share=0)
    furnished = [ground for ground in coloured if len(ground.things)]
    things: list[Sprite] = []
    for ground in furnished[:: len(furnished) // MOST_GRABBED + 1]:
        boxes = ground.things[~touch_any(ground.things, ground.people)]
        things += boxed(rng, ground, boxes, count // 800 + 1, STANDING_SHARE)
    return people, things


def _draw(rng: Rng, real: list[Ground], count: int) -> tuple[list[Array], Sprites]:
    log.info("drawing %d figures, with decoys and terrain", count)
    cut_outs, things = _cut_out(rng, real, count)
    figures = [draw_figure(rng) for _ in range(count)]
    decoys = [draw_decoy(rng) for _ in range(count // 3 + 1)]
    shape = (TERRAIN_PX, TERRAIN_PX)
    terrains = [draw_terrain(rng, pick(rng, KINDS), shape) for _ in range(count // 60 + 1)]
    large = (ground for ground in real if ground.size.min() >= TERRAIN_PX)
    empty = [ground for ground in large if not len(ground.people) + len(ground.off_limits)]
    terrains += [_strewn_terrain(rng, empty, decoys + things) for _ in range(count // 200)]
    return terrains, Sprites(figures, cut_outs, decoys, things)


def _draw_night(rng: Rng, daylight: list[Ground], count: int) -> tuple[list[Array], Sprites]:
    log.info("drawing %d warm figures, with decoys and terrain", count)
    outlined = (
        person for ground in daylight for person in outlined_people(rng, ground, count // 750 + 1)
    )
    sprites = Sprites(
        figures=[draw_warm_figure(rng) for _ in range(count)],
        cut_outs=[as_warm(rng, person) for person in outlined],
        decoys=[draw_warm_patch(rng) for _ in range(count // 3 + 1)],
        things=[draw_cattle(rng) for _ in range(count // 6 + 1)],
        marks=[draw_mark(rng) for _ in range(count // 3 + 1)],
    )
    shape = (TERRAIN_PX, TERRAIN_PX)
    photos = [draw_terrain(rng, pick(rng, KINDS), shape) for _ in range(count // 150 + 1)]
    large = (ground for ground in daylight if ground.size.min() >= TERRAIN_PX)
    photos += [
        ground.photo for ground in large if not len(ground.people) + len(ground.off_limits)
    ] * 3
    return [as_night_ground(rng, photo, rng.uniform(1.7, 4)) for photo in photos], sprites


def gather_stock(
    rng: Rng, recipe: Recipe, real: list[Ground], daylight: list[Ground], figures: int, run: Path
) -> Stock:
    """A grey recipe takes outlines and textures from the `daylight` photos."""
    if not figures:
        if not any(ground.is_example.any() for ground in real):
            raise ValueError("the labels hold no people; name their class with --class")
        return Stock(recipe, real, len(real), Sprites())
    draw = partial(_draw_night, rng, daylight) if recipe.grey else partial(_draw, rng, real)
    terrains, sprites = kept(run / "sprites.pickle", partial(draw, figures))
    return Stock(recipe, real + [Ground(terrain) for terrain in terrains], len(real), sprites)
