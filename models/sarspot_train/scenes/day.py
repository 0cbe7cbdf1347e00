"""Scenes by daylight."""

import cv2
import numpy as np

from ..draw.basics import Array, Sprite, log_uniform
from ..draw.bushes import hide
from ..draw.camera import choose_exposure, photograph, recorded, tinted
from ..draw.decoys import cut_blob, draw_litter
from ..draw.pasting import Box, paste
from ..grounds import Ground, longest_sides, touch_any
from .base import Labelled, Scene, Scenes, Spot

# Part of these is lost in the ground's own grass or leaves.
SUNKEN_SHARE = 0.14
# Half of anyone shorter is a speck.
LEAST_HIDDEN_SHARE_OF_USUAL = 0.55
SILHOUETTE_SHARE = 0.12


class DayScenes(Scenes):
    cut_out_share, most_pasted = 0.45, 5

    def _lit(self, scene: Scene, ground: Ground) -> None:
        if ground.is_grey:
            scene.picture = tinted(self.rng, scene.picture)
        if not self.is_natural:
            scene.picture = self._recoloured(scene.picture)
            scene.exposure = choose_exposure(self.rng, float(scene.picture.mean()))

    def _recoloured(self, ground: Array) -> Array:
        """Gives it other soil and other light."""
        rng = self.rng
        if rng.random() < 0.5:
            return ground
        brightness = float(ground.mean()) + 0.02
        gain = (rng.uniform(0.25, 0.7) / brightness) ** rng.random()
        gains = gain * np.exp(rng.normal(0, 0.09, 3))
        if rng.random() < 0.3:
            gains *= np.array([1.15, 1.0, 0.8]) ** rng.uniform(0.3, 1.5)
        return cv2.transform(ground, np.diag(gains))

    def _paste_person(self, scene: Scene, sprite: Sprite, centre: Array) -> Box | None:
        rng, white = self.rng, 1 / max(scene.exposure, 1)
        dimming = rng.uniform(0.03, 0.4) if rng.random() < SILHOUETTE_SHARE else 1
        return paste(rng, scene.picture, sprite, centre, SUNKEN_SHARE, white, dimming)

    def _any_decoy(self, longest_px: float) -> Sprite:
        rng, sprites, roll = self.rng, self.stock.sprites, self.rng.random()
        if roll < 0.25 and sprites.things:
            return self._any_of(sprites.things, longest_px)
        if roll < 0.65:
            return self._any_of(sprites.decoys, longest_px)
        if roll < 0.75:
            return self._any_of([draw_litter(rng)], longest_px * rng.uniform(0.5, 1))
        return self._any_of([cut_blob(rng, self._texture(40) * rng.uniform(0.8, 1.5))], longest_px)

    def _paste_decoy(self, scene: Scene, centre: Array, longest_px: float) -> None:
        """It is pasted exactly as a person is, so that "pasted" never means "person"."""
        for _ in range(3):
            if self._paste_person(scene, self._any_decoy(longest_px), centre):
                return

    def _texture(self, size_px: int) -> Array:
        """Gives the rougher of two pieces of bare ground, or noise if there is none."""
        rng, bare = self.rng, self.stock.bare_grounds

        def piece() -> Array:
            ground = bare[rng.integers(len(bare))]
            centre, zoom = rng.random(2) * ground.size, log_uniform(rng, 0.4, 1)
            crop = ground.crop(rng, centre, size_px, zoom, upright=False)
            return crop.picture if crop else piece()

        if not bare:
            return rng.random((size_px, size_px, 3), np.float32)
        return max(piece(), piece(), key=lambda picture: abs(np.diff(picture[::2, ::2, 1])).mean())

    def hide(self, scene: Scene, box: Box) -> Box:
        return hide(self.rng, scene.picture, box, self._texture(len(scene.picture))) or box

    def _zoom_on(self, ground: Ground, box: Array, size_px: int) -> float:
        # Any smaller, and most of the crop would be mirror images.
        least = min(size_px / ground.size.min(), 1)
        return float(np.clip(self._person_px() / longest_sides(box), least, 1.2))

    def exposed(self, scene: Scene, least_quality: int) -> Array:
        if self.is_natural:
            return recorded(self.rng, scene.picture, least_quality)
        return photograph(self.rng, scene.picture, scene.exposure, least_quality)

    def scene(self, size_px: int, spot: Spot | None) -> Labelled:
        scene = self._peopled(size_px, spot, 1)
        self._hide_one(scene)
        return self.exposed(scene, least_quality=72), *self._labels(scene, 1)

    def _hide_one(self, scene: Scene) -> None:
        """A bush may come before a lone person, or before bare ground."""
        rng, length_px = self.rng, min(self._person_px(), len(scene.picture) / 2)
        corner = rng.uniform(0, len(scene.picture) - length_px, 2)
        boxes = np.array([*scene.boxes, np.r_[corner, corner + length_px]])
        chosen = int(rng.integers(len(boxes)))
        box, others = boxes[chosen], np.delete(boxes[:-1], slice(chosen, chosen + 1), axis=0)
        reach = longest_sides(box) * np.array([-1, -1, 1, 1]) / 2
        is_large = longest_sides(box) > LEAST_HIDDEN_SHARE_OF_USUAL * self.recipe.person_px[1]
        if is_large and not touch_any(others, (box + reach)[None]).any():
            left = self.hide(scene, tuple(box))
            if chosen < len(scene.boxes):
                scene.boxes[chosen] = left
