"""Scenes through a thermal camera.

Whatever is pasted gets its warmth as a multiple of the detail round it, so the networks learn what
stands out from its own ground, and no camera's gain.
"""

import cv2
import numpy as np

from ..draw.basics import Array, Sprite, log_uniform, pick, resized
from ..draw.camera import shown, thermal_optics, thermograph
from ..draw.cover import any_kind, cover
from ..draw.pasting import Box, box_round, overlap
from ..grounds import Ground
from .base import Labelled, Scene, Scenes, Spot

DECOYS = {"large": 22, "faint": 18, "many": 20, "cattle": 18, "mark": 55}
HIDDEN_SHARE = 0.36
# These scenes are seen as the search sees a frame once it has halved it.
HALVED_SHARE = 0.12
# These keep the frame's own contrast.
NATURAL_SHARE = 0.55
# Below these lengths a cow, or a warm bush, is the same blob as a person.
LEAST_CATTLE_PX, LEAST_LARGE_PX = 26, 32
BORDER_PX = 6
# A person of this many pixels shows at this many times the detail. A smaller one needs more.
PLAIN_AREA_PX, LEAST_PLAINNESS = 110, 3.3


class NightScenes(Scenes):
    cut_out_share, most_pasted = 0.3, 3

    def _lit(self, scene: Scene, ground: Ground) -> None:
        rng, grey = self.rng, scene.picture[..., 0]
        scene.is_town = len(ground.people) > 0
        if self.is_natural:
            scene.picture, scene.grain = grey.copy(), 0.002
            return
        has_people = bool(scene.boxes)
        gain = log_uniform(rng, 0.4 if has_people else 0.12, 1.25)
        level = rng.uniform(0.1, 0.6) if gain < 0.8 else grey.mean() + rng.normal(0, 0.05)
        scene.picture = ((grey - grey.mean()) * gain + level).astype(np.float32)
        scene.grain = log_uniform(rng, 0.002, 0.02 * gain if has_people else 0.025)
        if has_people and rng.random() < 0.2:
            scene.picture = cv2.GaussianBlur(scene.picture, (0, 0), rng.uniform(0.8, 1.7))

    def _detail(self, scene: Scene, centre: Array, longest_px: float) -> float:
        """Gives how much the ground near `centre` varies at a person's size, noise and all."""
        reach = int(longest_px + 16)
        x, y = np.clip(centre, 0, len(scene.picture) - 1).astype(int)
        near = scene.picture[max(y - reach, 0) : y + reach, max(x - reach, 0) : x + reach]
        detail = cv2.blur(near, (3, 3)) - cv2.blur(near, (reach, reach))
        return float(np.hypot(1.3 * abs(detail).mean(), 0.6 * scene.grain) + 0.006)

    def _warm(
        self, scene: Scene, sprite: Sprite, centre: Array, plainness: float, hidden_share: float = 0
    ) -> Box | None:
        """Pastes it so that a person of its size would just show at a `plainness` of 1."""
        rng, (left, top, right, bottom) = self.rng, sprite.box
        longest_px = max(right - left, bottom - top)
        # The blur needs room round the warmth and the coverage.
        layers = np.pad(sprite.layers[..., 2:4], [(BORDER_PX, BORDER_PX)] * 2 + [(0, 0)])
        bordered = Sprite(
            layers, (left + BORDER_PX, top + BORDER_PX, right + BORDER_PX, bottom + BORDER_PX)
        )
        ground, layers, corner = overlap(scene.picture, bordered, centre)
        if layers.size == 0 or (body := layers[..., 1] > 0.3).sum() < 5:
            return None
        if rng.random() < hidden_share:
            layers *= 1 - cover(rng, any_kind(rng), body, rng.uniform(0.2, 0.8))[..., None]
        in_view = layers[..., 1] > 0.3
        if in_view.sum() < max(5, 0.12 * (sprite.layers[..., 3] > 0.3).sum()):
            return None
        blur_px = log_uniform(rng, 0.45, min(2.2, 0.6 + longest_px / 11))
        warmth, coverage = cv2.split(cv2.GaussianBlur(layers, (0, 0), blur_px))
        least = LEAST_PLAINNESS * np.clip(PLAIN_AREA_PX / in_view.sum(), 0.7, 9) ** 0.35
        contrast = plainness * least * self._detail(scene, centre, longest_px)
        level = float(ground.mean())
        # A camera burns out what is far above its range, and cannot show what has no room in it.
        if contrast / plainness > 1.3 * (1 - level):
            return None
        contrast = min(contrast, rng.uniform(1, 1.7) * (1 - level))
        ground += coverage * (level - ground) + warmth * (contrast / (warmth.max() + 1e-3))
        return box_round(in_view, corner)

    def _plainness(self) -> float:
        return float(np.exp(2.3 * self.rng.random() ** 1.25))

    def _paste_person(self, scene: Scene, sprite: Sprite, centre: Array) -> Box | None:
        if scene.is_town:
            # A town is full of faint spots and scraps of warmth that are nobody.
            return self._warm(scene, sprite, centre, 2 * self._plainness())
        return self._warm(scene, sprite, centre, self._plainness(), HIDDEN_SHARE)

    def _paste_decoy(self, scene: Scene, centre: Array, longest_px: float) -> None:
        rng, sprites, kind = self.rng, self.stock.sprites, pick(self.rng, DECOYS)
        if kind == "mark":
            self._stamp(scene, centre, float(np.clip(longest_px * rng.uniform(0.7, 1.2), 10, 44)))
        elif kind == "cattle" and longest_px >= LEAST_CATTLE_PX:
            self._warm(scene, self._any_of(sprites.things, longest_px), centre, self._plainness())
        elif kind in ("large", "cattle") and longest_px >= LEAST_LARGE_PX:
            self._warm(scene, self._any_of(sprites.decoys, longest_px), centre, self._plainness())
        elif kind == "many":
            # One warm stone among many like it is not rare. Each raises the detail for the next.
            places = centre + rng.uniform(-1, 1, (rng.integers(5, 11), 2)) * (longest_px + 16)
            for place in (*places, centre):
                patch = self._any_of(sprites.decoys, longest_px * log_uniform(rng, 0.4, 1.2))
                if not scene.has_person_at(place, longest_px / 2):
                    self._warm(scene, patch, place, rng.uniform(0.5, 1))
        else:
            patch = self._any_of(sprites.decoys, longest_px)
            self._warm(scene, patch, centre, rng.uniform(0.3, 0.85))

    def _stamp(self, scene: Scene, centre: Array, height_px: float) -> None:
        """Draws a mark, with any part of it at `centre`."""
        rng, marks = self.rng, self.stock.sprites.marks
        mark = marks[rng.integers(len(marks))]
        left, top, right, bottom = mark.box
        width_px = height_px * (right - left) / (bottom - top)
        centre = centre + [rng.uniform(-0.5, 0.5) * max(width_px - 0.7 * height_px, 0), 0]
        if scene.has_person_at(centre, width_px / 2):
            return
        ground, layers, _ = overlap(scene.picture, resized(mark, max(width_px, height_px)), centre)
        opacity = min(rng.uniform(0.45, 1.6), 1)
        ground += opacity * (layers[..., 0] * rng.uniform(0.8, 1.1) - layers[..., 3] * ground)

    def _zoom_on(self, ground: Ground, box: Array, size_px: int) -> float:
        return float(np.exp(self.rng.triangular(*np.log([0.7, 1, 1.25]))))

    def exposed(self, scene: Scene, least_quality: int) -> Array:
        if self.is_natural and scene.is_town:
            return shown(self.rng, scene.picture)
        # A natural frame has been through its own lens, and what is drawn on it stays sharp.
        grey = scene.picture if self.is_natural else thermal_optics(self.rng, scene.picture)
        return thermograph(self.rng, grey, scene.grain, least_quality)

    def scene(self, size_px: int, spot: Spot | None) -> Labelled:
        """It is made in the sensor's own pixels, and then resized as the search resizes a frame."""
        is_halved = spot.zoom < 1 if spot else self.rng.random() < HALVED_SHARE
        sensor_px = round(size_px / self.recipe.scale * (2 if is_halved else 1))
        self.is_natural = self.rng.random() < NATURAL_SHARE
        scene = self._peopled(sensor_px, spot, size_px / sensor_px)
        smoothing = cv2.INTER_AREA if is_halved else cv2.INTER_LINEAR
        picture = self.exposed(scene, least_quality=50)
        picture = cv2.resize(picture, (size_px, size_px), interpolation=smoothing)
        return picture, *self._labels(scene, size_px / sensor_px)
