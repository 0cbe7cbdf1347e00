"""A photo or a generated terrain, with its people, and the crops that training takes from it."""

from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from .draw.basics import Array, Rng

# A coarser copy of the picture is used if it needs enlarging by no more than this.
MAX_ENLARGEMENT = 1.15
LEVELS = 5
SHEAR = 0.05
# A person who fills this share of a photo and is cut off by its edge is a face or a chest.
PORTRAIT_SHARE = 0.02
LEAST_PERSON_PX = 6


def no_boxes() -> Array:
    return np.zeros((0, 4))


def longest_sides(boxes: Array) -> Array:
    return np.asarray((boxes[..., 2:] - boxes[..., :2]).max(axis=-1))


def centres_of(boxes: Array) -> Array:
    return np.asarray((boxes[..., :2] + boxes[..., 2:]) / 2)


def touch_any(boxes: Array, others: Array) -> Array:
    low, high = others[:, None, :2], others[:, None, 2:]
    return np.asarray(((low < boxes[:, 2:]) & (boxes[:, :2] < high)).all(axis=2).any(axis=0))


@dataclass(frozen=True)
class Crop:
    """`others` are people who are no examples, and `up` points to the top of the photo."""

    picture: Array
    people: Array
    others: Array
    up: Array


@dataclass(frozen=True)
class Ground:
    """A uint8 RGB photo from the `source`th folder. Boxes are [n, 4], in its pixels.

    `things` are labelled as something other than people, and `outlines` are polygons round people.
    """

    photo: Array
    source: int = -1
    people: Array = field(default_factory=no_boxes)
    off_limits: Array = field(default_factory=no_boxes)
    things: Array = field(default_factory=no_boxes)
    outlines: list[list[Array]] = field(default_factory=list)

    @cached_property
    def levels(self) -> list[Array]:
        """The photo at full size, half size and so on."""
        levels = [self.photo]
        for _ in range(LEVELS - 1):
            half = cv2.resize(levels[-1], None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
            levels.append(half)
        return levels

    @cached_property
    def size(self) -> Array:
        return np.array(self.photo.shape[1::-1], float)

    @cached_property
    def is_grey(self) -> bool:
        return bool(np.ptp(self.levels[2], axis=2).max() < 8)

    @cached_property
    def is_example(self) -> Array:
        """For each person, whether a drone could see anyone so. The rest are not learnt from."""
        is_cut_off = ((self.people[:, :2] < 3) | (self.people[:, 2:] > self.size - 3)).any(axis=1)
        shares = (self.people[:, 2:] - self.people[:, :2]).prod(axis=1) / self.size.prod()
        is_portrait = is_cut_off & (shares > PORTRAIT_SHARE)
        return np.asarray(~is_portrait & (longest_sides(self.people) >= LEAST_PERSON_PX))

    def zoomed(self, zoom: float) -> Array:
        smoothing = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        return cv2.resize(self.photo, None, fx=zoom, fy=zoom, interpolation=smoothing)

    def _turn(self, rng: Rng, zoom: float, upright: bool) -> Array:
        turn = cv2.getRotationMatrix2D((0, 0), 0 if upright else rng.uniform(0, 360), zoom)[:, :2]
        skew = np.eye(2) + rng.uniform(-SHEAR, SHEAR, (2, 2))
        return np.asarray(skew @ turn * [rng.choice([-1, 1]), 1])

    def _mirrored(self, centre: Array, reach: float) -> Array:
        """The mirror images of the people, past each edge that is within `reach`."""
        boxes = self.people
        for axis in range(2):
            length, edges = self.size[axis], [axis, axis + 2]
            first, last = (int((centre[axis] + way * reach) // length) for way in (-1, 1))
            copies = [boxes]
            for tile in (tile for tile in range(first, last + 1) if tile):
                mirrored_edges = length - boxes[:, edges[::-1]] if tile % 2 else boxes[:, edges]
                copies.append(boxes.copy())
                copies[-1][:, edges] = mirrored_edges + tile * length
            boxes = np.concatenate(copies)
        return boxes[len(self.people) :]

    def crop(
        self, rng: Rng, centre: Array, size_px: int, zoom: float, upright: bool
    ) -> Crop | None:
        """Cuts a square that is skewed, perhaps mirrored, and turned unless it is `upright`.

        The photo is mirrored past its edges. A crop that touches a region to ignore is `None`.
        """
        turn = self._turn(rng, zoom, upright)
        reach = abs(turn[0]).sum() * size_px / (2 * zoom**2)
        near = (self.off_limits[:, :2] < centre + reach) & (self.off_limits[:, 2:] > centre - reach)
        if near.all(axis=1).any():
            return None
        shift = size_px / 2 - turn @ centre
        level = int(np.clip(np.log2(MAX_ENLARGEMENT / zoom), 0, LEVELS - 1))
        from_level = turn * 2**level
        picture = cv2.warpAffine(
            self.levels[level],
            # OpenCV counts from the middle of the first pixel, and boxes from its corner.
            np.c_[from_level, shift + from_level.sum(axis=1) / 2 - 0.5],
            (size_px, size_px),
            flags=cv2.INTER_CUBIC if zoom * 2**level < 1.3 else cv2.INTER_LINEAR,
            borderMode=cv2.BORDER_REFLECT,
        )

        def in_view(boxes: Array) -> Array:
            middles = centres_of(boxes) @ turn.T + shift
            # A person fills a box about as an ellipse does, so its corners are not turned with it.
            halves = np.sqrt(np.square(boxes[:, 2:] - boxes[:, :2]) @ np.square(turn).T) / 2
            boxes = np.c_[middles - halves, middles + halves]
            return np.asarray(boxes[((boxes[:, :2] < size_px) & (boxes[:, 2:] > 0)).all(axis=1)])

        people, others = self.people, self.people
        if len(self.people):
            people = in_view(self.people[self.is_example])
            others = in_view(np.r_[self.people[~self.is_example], self._mirrored(centre, reach)])
        return Crop(picture.astype(np.float32) / 255, people, others, -turn[:, 1] / zoom)
