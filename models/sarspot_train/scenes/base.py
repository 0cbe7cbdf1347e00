"""How a scene is laid out, by day or by night."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace

import numpy as np

from ..draw.basics import Array, Rng, Sprite, flipped, log_uniform, resized
from ..draw.pasting import Box
from ..grounds import Ground, centres_of, longest_sides
from ..stock import Stock

GROUP_SHARE = 0.2
MAX_TRIES = 1000
NO_USABLE_GROUND = "nearly all of the photos are covered by labels or `difficult` boxes; add others"


# This is a picture, its people's boxes, and boxes to ignore.
Labelled = tuple[Array, Array, Array]


@dataclass(frozen=True)
class Spot:
    """A square on one of the stock's grounds, in its pixels, and the zoom to see it at."""

    ground: int
    centre: Array
    zoom: float
    side_px: float = 0


@dataclass
class Scene:
    """Nothing is learnt where the `ignored` people are. `up` is that of the last of the `boxes`."""

    picture: Array
    boxes: list[Box]
    ignored: list[Box]
    up: Array = field(default_factory=lambda: np.zeros(2))
    # What is pasted must show at this exposure by day, and through this noise by night.
    exposure: float = 1
    grain: float = 0
    is_town: bool = False

    def has_person_at(self, point: Array, margin_px: float) -> bool:
        x, y = point
        return any(
            left - margin_px < x < right + margin_px and top - margin_px < y < bottom + margin_px
            for left, top, right, bottom in self.boxes + self.ignored
        )


class Scenes(ABC):
    # Of the people who are pasted, if there are enough cut-outs.
    cut_out_share: float
    # In one of the first network's scenes.
    most_pasted: int

    def __init__(self, stock: Stock, rng: Rng) -> None:
        self.stock, self.rng, self.recipe = stock, rng, stock.recipe
        # While this is set, a photo keeps its own light.
        self.is_natural = False

    @abstractmethod
    def _lit(self, scene: Scene, ground: Ground) -> None:
        """Gives a fresh crop of `ground` another light, before anything is pasted on it."""

    @abstractmethod
    def _paste_person(self, scene: Scene, sprite: Sprite, centre: Array) -> Box | None:
        """Changes nothing if the person would not show."""

    @abstractmethod
    def _paste_decoy(self, scene: Scene, centre: Array, longest_px: float) -> None: ...

    @abstractmethod
    def _zoom_on(self, ground: Ground, box: Array, size_px: int) -> float:
        """Chooses the zoom for a scene round a real person."""

    @abstractmethod
    def exposed(self, scene: Scene, least_quality: int) -> Array:
        """Gives the uint8 picture that a camera takes."""

    @abstractmethod
    def scene(self, size_px: int, spot: Spot | None) -> Labelled:
        """Gives a picture as the first network sees it. `spot` is in view."""

    def hide(self, scene: Scene, box: Box) -> Box:
        """Puts something in front of the box, if it can, and gives what is left in view."""
        return box

    def _drawn_from(self, cumulative_odds: Array) -> int:
        return int(np.searchsorted(cumulative_odds[:-1], self.rng.random()))

    def random_spot(self) -> Spot:
        index = self._drawn_from(self.stock.ground_odds)
        centre = self.rng.uniform(0.04, 0.96, 2) * self.stock.grounds[index].size
        return Spot(
            index, centre, log_uniform(self.rng, *self.recipe.zooms) / max(self.recipe.scale, 1)
        )

    def random_person(self) -> tuple[Ground, Array]:
        return self.stock.people[self._drawn_from(self.stock.people_odds)]

    def _person_px(self) -> float:
        least, usual, most = np.log(self.recipe.person_px)
        return float(np.exp(self.rng.triangular(least, usual, most)))

    def crop(self, ground: Ground, centre: Array, size_px: int, zoom: float) -> Scene | None:
        rng = self.rng
        is_upright = self.recipe.upright_share > 0 and (len(ground.people) or rng.random() < 0.5)
        crop = ground.crop(rng, centre, size_px, zoom, bool(is_upright))
        if crop is None:
            return None
        scene = Scene(crop.picture, list(map(tuple, crop.people)), list(map(tuple, crop.others)))
        if ground.source in self.stock.upright_sources:
            scene.up = crop.up
        self._lit(scene, ground)
        return scene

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

    def _any_of(self, sprites: list[Sprite], longest_px: float) -> Sprite:
        return flipped(self.rng, resized(sprites[self.rng.integers(len(sprites))], longest_px))

    def place_person(self, scene: Scene, centre: Array, longest_px: float) -> Box | None:
        sprites = self.stock.sprites
        # A few cut-outs, shown too often, would be learnt by heart.
        is_real = self.rng.random() < self.cut_out_share * min(len(sprites.cut_outs) / 2000, 1)
        chosen = sprites.cut_outs if is_real else sprites.figures
        for _ in range(4 if chosen else 0):
            sprite = self._any_of(chosen, longest_px)
            if box := self._paste_person(scene, sprite, centre):
                scene.boxes.append(box)
                scene.up = np.array(sprite.up)
                return box
        return None

    def place_decoy(self, scene: Scene, centre: Array, longest_px: float) -> None:
        # It could cover a real person, whose label would then be wrong.
        if self.stock.sprites.decoys and not scene.has_person_at(centre, longest_px / 2):
            self._paste_decoy(scene, centre, longest_px)

    def aside(self, distance_px: float) -> Array:
        bearing = self.rng.uniform(0, 6.3)
        return np.asarray(distance_px * np.array([np.cos(bearing), np.sin(bearing)]))

    def _round_a_real_person(self, size_px: int, enlargement: float) -> Scene | None:
        rng = self.rng
        if not self.stock.people or rng.random() > 0.85 * self.stock.real_people_share:
            return None
        for _ in range(10):
            ground, box = self.random_person()
            zoom = self._zoom_on(ground, box, size_px)
            if enlargement * zoom * longest_sides(box) < self.recipe.person_px[2]:
                break
        centre = centres_of(box) + rng.uniform(-0.4, 0.4, 2) * size_px / zoom
        inset = np.minimum(0.42 * size_px / zoom, ground.size / 2)
        return self.crop(ground, np.clip(centre, inset, ground.size - inset), size_px, zoom)

    def _peopled(self, size_px: int, spot: Spot | None, enlargement: float) -> Scene:
        """Gives a scene with a few people and decoys, which is still to be enlarged so much."""
        rng = self.rng
        if scene := None if spot else self._round_a_real_person(size_px, enlargement):
            return scene
        spot = spot and replace(spot, zoom=spot.zoom / enlargement)
        scene = self.background(spot, size_px, size_px / 3)
        for _ in range(rng.poisson(1.2)):
            longest_px = self._person_px() * log_uniform(rng, 0.8, 2) / enlargement
            self.place_decoy(scene, rng.uniform(0, size_px, 2), longest_px)
        centre, longest_px = rng.uniform(0, size_px, 2), self._person_px()
        for _ in range(rng.integers(self.most_pasted + 1)):
            if rng.random() < GROUP_SHARE:
                centre = centre + self.aside(longest_px * rng.uniform(0.35, 1) / enlargement)
            else:
                centre, longest_px = rng.uniform(-2, size_px + 2, 2), self._person_px()
            if not scene.has_person_at(centre, 1):
                self.place_person(scene, centre, longest_px / enlargement)
        return scene

    def _labels(self, scene: Scene, enlargement: float) -> tuple[Array, Array]:
        boxes, ignored = (
            enlargement * np.reshape(boxes, (-1, 4)) for boxes in (scene.boxes, scene.ignored)
        )
        # Another scale of the search finds those of other sizes.
        least_px, _, most_px = self.recipe.person_px
        fits = (longest_sides(boxes) > 0.8 * least_px) & (longest_sides(boxes) < 1.2 * most_px)
        return boxes[fits], np.r_[ignored, boxes[~fits]]
