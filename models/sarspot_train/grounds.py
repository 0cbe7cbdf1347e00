"""A photo or a generated terrain, with its people, and the crops that training takes from it."""

from dataclasses import dataclass

import cv2
import numpy as np

from .draw.basics import Array, Rng

# A coarser copy of the picture is used if it needs enlarging by no more than this.
MAX_ENLARGEMENT = 1.15
SHEAR = 0.05


@dataclass(frozen=True)
class Ground:
    """Boxes are [n, 4] in network pixels, of which there are `scale` to a pixel of the photo.

    `levels` are the uint8 RGB picture at full, half and quarter size.
    """

    levels: list[Array]
    scale: float
    people: Array
    off_limits: Array

    @staticmethod
    def of(photo: Array, scale: float, people: Array, off_limits: Array) -> "Ground":
        """From boxes in the photo's pixels."""
        levels = [photo]
        for _ in range(2):
            levels.append(
                cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            )
        return Ground(levels, scale, people * scale, off_limits * scale)

    @staticmethod
    def empty(photo: Array, scale: float) -> "Ground":
        return Ground.of(photo, scale, np.zeros((0, 4)), np.zeros((0, 4)))

    @property
    def size(self) -> Array:
        return np.asarray(np.multiply(self.levels[0].shape[1::-1], self.scale))

    def zoomed(self, zoom: float) -> Array:
        factor = self.scale * zoom
        smoothing = cv2.INTER_AREA if factor < 1 else cv2.INTER_LINEAR
        return cv2.resize(self.levels[0], None, fx=factor, fy=factor, interpolation=smoothing)

    def _turn(self, rng: Rng, zoom: float, upright: bool) -> Array:
        # Turning by any angle would loosen the boxes of real people.
        degrees = 90.0 * rng.integers(4) if len(self.people) else rng.uniform(0, 360)
        turn = cv2.getRotationMatrix2D((0, 0), 0 if upright else degrees, zoom)[:, :2]
        skew = np.eye(2) + rng.uniform(-SHEAR, SHEAR, (2, 2))
        return np.asarray(skew @ turn * [rng.choice([-1, 1]), 1])

    def crop(
        self, rng: Rng, centre: Array, size_px: int, zoom: float, upright: bool
    ) -> tuple[Array, Array] | None:
        """A randomly turned float crop and its people, unless it touches a region to ignore."""
        turn = self._turn(rng, zoom, upright)
        reach = abs(turn[0]).sum() * size_px / (2 * zoom**2)
        near = (self.off_limits[:, :2] < centre + reach) & (self.off_limits[:, 2:] > centre - reach)
        if near.all(axis=1).any():
            return None
        shift = size_px / 2 - turn @ centre
        level = int(np.clip(np.log2(MAX_ENLARGEMENT / (zoom * self.scale)), 0, 2))
        from_level = turn * self.scale * 2**level
        picture = cv2.warpAffine(
            self.levels[level],
            # OpenCV counts from the middle of the first pixel, and boxes from its corner.
            np.c_[from_level, shift + from_level.sum(axis=1) / 2 - 0.5],
            (size_px, size_px),
            flags=cv2.INTER_CUBIC if level else cv2.INTER_LINEAR,
            # A mirror would make a second person, with no label.
            borderMode=cv2.BORDER_REPLICATE if len(self.people) else cv2.BORDER_REFLECT,
        )
        corners = self.people.reshape(-1, 2, 2)
        middles = corners.mean(axis=1) @ turn.T + shift
        halves = (corners[:, 1] - corners[:, 0]) @ (abs(turn) * (abs(turn) > zoom / 2)).T / 2
        boxes = np.c_[middles - halves, middles + halves]
        in_view = ((boxes[:, :2] < size_px) & (boxes[:, 2:] > 0)).all(axis=1)
        return picture.astype(np.float32) / 255, boxes[in_view]
