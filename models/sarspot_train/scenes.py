"""Training pictures, at the size that the networks see."""

from dataclasses import dataclass

import cv2
import numpy as np

from .draw.basics import Array, Rng, Sprite, log_uniform
from .draw.camera import choose_exposure, photograph, thermograph
from .draw.decoys import cut_blob, draw_litter
from .draw.pasting import Box, paste
from .grounds import Ground
from .stock import Stock

HIDDEN_SHARE = 0.28
GROUP_SHARE = 0.2
SAMPLE_PICTURES = 384
MAX_TRIES = 1000
NO_USABLE_GROUND = "nearly all of the photos are covered by labels or `difficult` boxes; add others"


@dataclass(frozen=True)
class Spot:
    """A place on one of the stock's grounds, in network pixels, and the zoom to see it at."""

    ground: int
    centre: Array
    zoom: float


@dataclass
class _Scene:
    picture: Array
    boxes: list[Box]
    exposure: float

    def has_person_at(self, point: Array, margin_px: float) -> bool:
        x, y = point
        return any(
            left - margin_px < x < right + margin_px and top - margin_px < y < bottom + margin_px
            for left, top, right, bottom in self.boxes
        )


class Scenes:
    def __init__(self, stock: Stock, rng: Rng) -> None:
        self.stock, self.rng, self.recipe = stock, rng, stock.recipe

    def _random_spot(self) -> Spot:
        rng, stock = self.rng, self.stock
        index = int(np.searchsorted(stock.ground_odds[:-1], rng.random()))
        centre = rng.uniform(0.04, 0.96, 2) * stock.grounds[index].size
        if not stock.figures:
            return Spot(index, centre, log_uniform(rng, *self.recipe.zooms))
        return Spot(index, centre, log_uniform(rng, 0.55, 2.4 if index < stock.real_count else 1.5))

    def _crop(self, ground: Ground, centre: Array, size_px: int, zoom: float) -> _Scene | None:
        upright = self.rng.random() < self.recipe.upright_share
        crop = ground.crop(self.rng, centre, size_px, zoom, upright)
        if crop is None:
            return None
        picture = crop[0] if self.recipe.grey else self._recoloured(crop[0])
        exposure = choose_exposure(self.rng, float(picture.mean()))
        return _Scene(picture, [tuple(box) for box in crop[1]], exposure)

    def _background(self, spot: Spot | None, size_px: int, jitter_px: float) -> _Scene:
        rng = self.rng
        for _ in range(MAX_TRIES):
            spot = spot or self._random_spot()
            centre = spot.centre + rng.uniform(-jitter_px, jitter_px, 2) / spot.zoom
            zoom = spot.zoom * log_uniform(rng, 0.85, 1.18)
            if scene := self._crop(self.stock.grounds[spot.ground], centre, size_px, zoom):
                return scene
            spot = None
        raise ValueError(NO_USABLE_GROUND)

    def _recoloured(self, ground: Array) -> Array:
        """Other soil and other light, before anyone is pasted on."""
        rng = self.rng
        if rng.random() < 0.5:
            return ground
        brightness = float(ground.mean()) + 0.02
        gain = (rng.uniform(0.25, 0.65) / brightness) ** rng.random()
        gains = gain * np.exp(rng.normal(0, 0.09, 3))
        if rng.random() < 0.3:
            gains *= np.array([1.15, 1.0, 0.8]) ** rng.uniform(0.3, 1.5)
        return cv2.transform(ground, np.diag(gains))

    def _place(self, scene: _Scene, sprites: list[Sprite], centre: Array) -> Box | None:
        for _ in range(4 if sprites else 0):
            sprite = sprites[self.rng.integers(len(sprites))]
            white = 1 / max(scene.exposure, 1)
            if box := paste(self.rng, scene.picture, sprite, centre, HIDDEN_SHARE, white):
                return box
        return None

    def _place_figure(self, scene: _Scene, centre: Array) -> Box | None:
        if box := self._place(scene, self.stock.figures, centre):
            scene.boxes.append(box)
        return box

    def _place_decoy(self, scene: _Scene, centre: Array) -> None:
        rng = self.rng
        # It could cover a real person, whose label would then be wrong.
        if not self.stock.decoys or scene.boxes:
            return
        roll, zoom = rng.random(), self.recipe.drawing_zoom
        if roll < 0.6:
            self._place(scene, self.stock.decoys, centre)
        elif roll < 0.82:
            self._place(scene, [draw_litter(rng, zoom)], centre)
        elif not (other := self._background(None, int(rng.integers(14, 48) * zoom), 0)).boxes:
            self._place(scene, [cut_blob(rng, other.picture * rng.uniform(0.8, 1.5))], centre)

    def _real_people(self, size_px: int, jitter_px: float, share: float = 1) -> _Scene | None:
        rng, people = self.rng, self.stock.people
        if not people or rng.random() > share * self.stock.real_people_share:
            return None
        ground, box = people[rng.integers(len(people))]
        zoom = log_uniform(rng, *self.recipe.zooms)
        centre = (box[:2] + box[2:]) / 2 + rng.uniform(-jitter_px, jitter_px, 2) / zoom
        return self._crop(ground, centre, size_px, zoom)

    def _aside(self, distance_px: tuple[float, float]) -> Array:
        bearing = self.rng.uniform(0, 6.3)
        distance = self.rng.uniform(*distance_px) * self.recipe.drawing_zoom
        return np.asarray(distance * np.array([np.cos(bearing), np.sin(bearing)]))

    def _exposed(self, scene: _Scene) -> Array:
        if self.recipe.grey:
            return thermograph(self.rng, scene.picture)
        return photograph(self.rng, scene.picture, scene.exposure)

    def scene(self, size_px: int, spot: Spot | None) -> tuple[Array, Array]:
        """A picture with a few people and decoys, and the people's boxes. `spot` is in view."""
        rng = self.rng
        scene = None if spot else self._real_people(size_px, size_px / 2.5, share=0.85)
        if scene is None:
            scene = self._background(spot, size_px, size_px / 3)
            for _ in range(rng.poisson(0.8)):
                self._place_decoy(scene, rng.uniform(0, size_px, 2))
            centre = rng.uniform(0, size_px, 2)
            for _ in range(rng.choice([0, 1, 2, 3, 4], p=[0.2, 0.2, 0.25, 0.2, 0.15])):
                beside = centre + self._aside((16, 34))
                centre = beside if rng.random() < GROUP_SHARE else rng.uniform(-6, size_px + 6, 2)
                if not scene.has_person_at(centre, 2):
                    self._place_figure(scene, centre)
        return self._exposed(scene), np.reshape(scene.boxes, (-1, 4))

    def _centred_on(self, subject: str, size_px: int, spot: Spot | None) -> _Scene | None:
        """A "person" is the scene's last box."""
        rng, middle = self.rng, np.full(2, size_px / 2)
        if subject == "person" and (scene := self._real_people(size_px, 4.5)):
            scene.boxes.sort(key=lambda b: -np.hypot(b[0] + b[2] - size_px, b[1] + b[3] - size_px))
            return scene if scene.boxes else None
        scene = self._background(spot, size_px, 4 if subject == "ground" else size_px / 2)
        if scene.has_person_at(middle, 0):
            return None
        if rng.random() < 0.1:
            self._place_decoy(scene, middle + self._aside((22, 40)))
        if subject == "decoy":
            self._place_decoy(scene, middle + rng.normal(0, 5, 2))
        elif subject == "person":
            if rng.random() < GROUP_SHARE:
                self._place_figure(scene, middle + self._aside((14, 40)))
            if not self._place_figure(scene, middle + rng.normal(0, 3.5, 2)):
                return None
        return scene

    def close_up(self, size_px: int, spot: Spot | None, subject: str) -> tuple[Array, Box | None]:
        """A picture centred on a "person", a "decoy" or bare "ground", and the person's box."""
        rng = self.rng
        attempts = (
            self._centred_on(subject, size_px, None if n else spot) for n in range(MAX_TRIES)
        )
        scene = next(filter(None, attempts), None)
        if scene is None:
            raise ValueError(NO_USABLE_GROUND)
        picture = self._exposed(scene)
        if rng.random() < 0.08:
            # sarspot repeats the edge pixels where a crop leaves the photo.
            cut = int(rng.integers(4, size_px // 2 - 1))
            edge = np.rot90(picture, int(rng.integers(4)))
            edge[:cut] = edge[cut]
        return picture, scene.boxes[-1] if subject == "person" else None

    def sample_scenes(self, size_px: int, count: int = SAMPLE_PICTURES) -> Array:
        """By default, enough pictures to measure the first pass's activations on."""
        return np.stack([self.scene(size_px, None)[0] for _ in range(count)])

    def sample_close_ups(self, size_px: int, count: int = SAMPLE_PICTURES) -> Array:
        """By default, enough pictures to measure the second look's activations on."""
        subjects = (("person", "decoy", "ground")[index % 3] for index in range(count))
        return np.stack([self.close_up(size_px, None, subject)[0] for subject in subjects])
