"""Training pictures: real photos, with people and decoys pasted on them, through a camera."""

from dataclasses import dataclass

import cv2
import numpy as np

from .draw.basics import Array, Rng, Sprite, log_uniform, resized
from .draw.camera import choose_exposure, photograph, recorded, thermograph, tinted
from .draw.decoys import cut_blob, draw_litter
from .draw.pasting import Box, paste
from .grounds import Ground, centres_of, longest_sides
from .stock import Stock

HIDDEN_SHARE = 0.28
GROUP_SHARE = 0.2
CUT_OUT_SHARE = 0.45
SILHOUETTE_SHARE = 0.07
MAX_TRIES = 1000
NO_USABLE_GROUND = "nearly all of the photos are covered by labels or `difficult` boxes; add others"


@dataclass(frozen=True)
class Spot:
    """A square on one of the stock's grounds, in its pixels, and the zoom to see it at."""

    ground: int
    centre: Array
    zoom: float
    side_px: float = 0


@dataclass
class Scene:
    """Nothing is learnt where the `ignored` people are."""

    picture: Array
    boxes: list[Box]
    ignored: list[Box]
    exposure: float

    def has_person_at(self, point: Array, margin_px: float) -> bool:
        x, y = point
        return any(
            left - margin_px < x < right + margin_px and top - margin_px < y < bottom + margin_px
            for left, top, right, bottom in self.boxes + self.ignored
        )


class Scenes:
    def __init__(self, stock: Stock, rng: Rng) -> None:
        self.stock, self.rng, self.recipe = stock, rng, stock.recipe
        # While this is set, a colour photo keeps its own light.
        self.is_natural = False

    def _drawn_from(self, cumulative_odds: Array) -> int:
        return int(np.searchsorted(cumulative_odds[:-1], self.rng.random()))

    def random_spot(self) -> Spot:
        index = self._drawn_from(self.stock.ground_odds)
        centre = self.rng.uniform(0.04, 0.96, 2) * self.stock.grounds[index].size
        return Spot(index, centre, log_uniform(self.rng, *self.recipe.zooms))

    def random_person(self) -> tuple[Ground, Array]:
        return self.stock.people[self._drawn_from(self.stock.people_odds)]

    def _person_px(self) -> float:
        least, usual, most = np.log(self.recipe.person_px)
        return float(np.exp(self.rng.triangular(least, usual, most)))

    def crop(self, ground: Ground, centre: Array, size_px: int, zoom: float) -> Scene | None:
        rng = self.rng
        # Sprites stand upright, and whole scenes are turned later.
        crop = ground.crop(rng, centre, size_px, zoom, len(ground.people) > 0 or rng.random() < 0.5)
        if crop is None:
            return None
        picture, people, ignored = crop
        if not self.recipe.grey:
            picture = tinted(rng, picture) if ground.is_grey else picture
            picture = picture if self.is_natural else self._recoloured(picture)
        exposure = 1 if self.is_natural else choose_exposure(rng, float(picture.mean()))
        return Scene(picture, list(map(tuple, people)), list(map(tuple, ignored)), exposure)

    def background(self, spot: Spot | None, size_px: int, jitter_px: float) -> Scene:
        rng = self.rng
        for _ in range(MAX_TRIES):
            spot = spot or self.random_spot()
            centre = spot.centre + rng.uniform(-jitter_px, jitter_px, 2) / spot.zoom
            zoom = spot.zoom * log_uniform(rng, 0.85, 1.18)
            if scene := self.crop(self.stock.grounds[spot.ground], centre, size_px, zoom):
                return scene
            spot = None
        raise ValueError(NO_USABLE_GROUND)

    def _recoloured(self, ground: Array) -> Array:
        """Other soil and other light, before anyone is pasted on."""
        rng = self.rng
        if rng.random() < 0.5:
            return ground
        brightness = float(ground.mean()) + 0.02
        gain = (rng.uniform(0.25, 0.7) / brightness) ** rng.random()
        gains = gain * np.exp(rng.normal(0, 0.09, 3))
        if rng.random() < 0.3:
            gains *= np.array([1.15, 1.0, 0.8]) ** rng.uniform(0.3, 1.5)
        return cv2.transform(ground, np.diag(gains))

    def _place(self, scene: Scene, sprites: list[Sprite], centre: Array, px: float) -> Box | None:
        rng = self.rng
        for _ in range(4 if sprites else 0):
            sprite = resized(sprites[rng.integers(len(sprites))], px)
            white = 1 / max(scene.exposure, 1)
            dimming = rng.uniform(0.03, 0.3) if rng.random() < SILHOUETTE_SHARE else 1
            if box := paste(rng, scene.picture, sprite, centre, HIDDEN_SHARE, white, dimming):
                return box
        return None

    def place_person(self, scene: Scene, centre: Array, longest_px: float) -> Box | None:
        sprites = self.stock.sprites
        # A few cut-outs, shown too often, would be learnt by heart.
        is_real = self.rng.random() < CUT_OUT_SHARE * min(len(sprites.cut_outs) / 2000, 1)
        chosen = sprites.cut_outs if is_real else sprites.figures
        if box := self._place(scene, chosen, centre, longest_px):
            scene.boxes.append(box)
        return box

    def place_decoy(self, scene: Scene, centre: Array, longest_px: float) -> None:
        rng, sprites = self.rng, self.stock.sprites
        # It could cover a real person, whose label would then be wrong.
        if not sprites.decoys or scene.has_person_at(centre, longest_px / 2):
            return
        roll = rng.random()
        if roll < 0.25 and sprites.things:
            self._place(scene, sprites.things, centre, longest_px)
        elif roll < 0.65:
            self._place(scene, sprites.decoys, centre, longest_px)
        elif roll < 0.75:
            self._place(scene, [draw_litter(rng)], centre, longest_px * rng.uniform(0.5, 1))
        elif not (other := self.background(None, 40, 0)).boxes + other.ignored:
            blob = cut_blob(rng, other.picture * rng.uniform(0.8, 1.5))
            self._place(scene, [blob], centre, longest_px)

    def aside(self, distance_px: float) -> Array:
        bearing = self.rng.uniform(0, 6.3)
        return np.asarray(distance_px * np.array([np.cos(bearing), np.sin(bearing)]))

    def exposed(self, scene: Scene, least_quality: int) -> Array:
        if self.recipe.grey:
            return thermograph(self.rng, scene.picture)
        if self.is_natural:
            return recorded(self.rng, scene.picture, least_quality)
        return photograph(self.rng, scene.picture, scene.exposure, least_quality)

    def _round_a_real_person(self, size_px: int) -> Scene | None:
        rng = self.rng
        if not self.stock.people or rng.random() > 0.85 * self.stock.real_people_share:
            return None
        for _ in range(10):
            ground, box = self.random_person()
            zoom = log_uniform(rng, *self.recipe.zooms)
            if not self.recipe.grey:
                # Any smaller, and most of the crop would be mirror images.
                least = min(size_px / ground.size.min(), 1)
                zoom = float(np.clip(self._person_px() / longest_sides(box), least, 1.2))
            if zoom * longest_sides(box) < self.recipe.person_px[2]:
                break
        centre = centres_of(box) + rng.uniform(-0.4, 0.4, 2) * size_px / zoom
        inset = np.minimum(0.42 * size_px / zoom, ground.size / 2)
        return self.crop(ground, np.clip(centre, inset, ground.size - inset), size_px, zoom)

    def scene(self, size_px: int, spot: Spot | None) -> tuple[Array, Array, Array]:
        """A picture with a few people and decoys, the people's boxes, and boxes to ignore.

        `spot` is in view.
        """
        rng = self.rng
        scene = None if spot else self._round_a_real_person(size_px)
        if scene is None:
            scene = self.background(spot, size_px, size_px / 3)
            for _ in range(rng.poisson(1.2)):
                longest_px = self._person_px() * log_uniform(rng, 0.8, 2)
                self.place_decoy(scene, rng.uniform(0, size_px, 2), longest_px)
            centre, longest_px = rng.uniform(0, size_px, 2), self._person_px()
            for _ in range(rng.integers(6)):
                if rng.random() < GROUP_SHARE:
                    centre = centre + self.aside(longest_px * rng.uniform(0.35, 1))
                else:
                    centre, longest_px = rng.uniform(-2, size_px + 2, 2), self._person_px()
                if not scene.has_person_at(centre, 1):
                    self.place_person(scene, centre, longest_px)
        boxes = np.reshape(scene.boxes, (-1, 4))
        # Another scale of the search finds those of other sizes.
        least_px, _, most_px = self.recipe.person_px
        fits = (longest_sides(boxes) > 0.8 * least_px) & (longest_sides(boxes) < 1.2 * most_px)
        ignored = np.r_[np.reshape(scene.ignored, (-1, 4)), boxes[~fits]]
        return self.exposed(scene, least_quality=72), boxes[fits], ignored
