"""Squares round one candidate, as the second look and the judge are given them."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from .cut_outs import boxed
from .draw.basics import Array, Rng, Sprite, log_uniform, pick
from .draw.props import draw_prop
from .grounds import centres_of, longest_sides, touch_any
from .scenes import GROUP_SHARE, MAX_TRIES, NO_USABLE_GROUND, Scene, Scenes, Spot
from .stages import kept
from .stock import Stock
from .train_first_pass import turned

# As src/detect/cascade/close_up.rs evens out a square's light, in levels of a byte.
MEAN_LEVEL, SPREAD, LEAST_SPREAD = 116, 60, 16
HARDER_SHARE = 0.25
# A photo is shrunk no further than this. Thermal people have few pixels to begin with.
LEAST_ZOOM, LEAST_THERMAL_ZOOM = 0.08, 0.8
# Half of anyone shorter is a speck.
LEAST_HIDDEN_PX = 25
HARDSHIPS = {"none": 46, "hidden": 40, "soft": 9, "cut off": 5}
# A thermal frame is small, so more of its candidates are at an edge.
NIGHT_HARDSHIPS = {"none": 86, "cut off": 14}
# These keep the photo's own light and colours.
NATURAL_SHARE = 0.5
# Of the squares with nobody in them.
DECOY_SHARE, NIGHT_DECOY_SHARE, THING_SHARE = 0.38, 0.36, 0.07
# So many of the decoys have a person beside them.
BYSTANDER_SHARE = 0.15


@dataclass(frozen=True)
class CloseUp:
    """A uint8 square at a camera's resolution, and its person's box in shares of the side.

    `up` points from the hips to the head, and is zero where that is not known.
    """

    picture: Array
    box: Array | None
    up: Array
    # Where it was taken, if that fooled the first pass.
    spot: Spot | None = None


def evened(picture: Array, side_px: int, head_deg: float = 0) -> Array:
    """Resized, and with the same brightness and contrast whatever the light or haze.

    It is turned so that what lay `head_deg` clockwise from its top is at the top.
    """
    smoothing = cv2.INTER_AREA if len(picture) > side_px else cv2.INTER_LINEAR
    picture = cv2.resize(picture, (side_px, side_px), interpolation=smoothing)
    if head_deg:
        turn = cv2.getRotationMatrix2D(((side_px - 1) / 2,) * 2, float(head_deg), 1)
        picture = cv2.warpAffine(picture, turn, (side_px,) * 2, borderMode=cv2.BORDER_REFLECT_101)
    means, spreads = cv2.meanStdDev(picture)
    gain = SPREAD / (float(np.sqrt(np.square(spreads).mean())) + LEAST_SPREAD)
    # Each channel is stretched about its own mean, or a green field would turn lurid.
    offsets = MEAN_LEVEL + (means - means.mean()) - gain * means
    return cv2.transform(picture, np.c_[gain * np.eye(3), offsets])


class CloseUps:
    def __init__(self, scenes: Scenes, spots: list[Spot], harder: Sequence[Spot] = ()) -> None:
        """`spots` fooled the first pass, worst first, and `harder` ones the second look too."""
        self.scenes, self.spots, self.harder, self.rng = scenes, spots, harder, scenes.rng
        self.recipe, self.is_thermal = scenes.recipe, scenes.recipe.grey

    def hard_spot(self) -> Spot | None:
        """The worse a spot fooled the first pass, the more often it comes up."""
        if self.rng.random() < HARDER_SHARE * min(len(self.harder) / 500, 1):
            return self.harder[int(self.rng.integers(len(self.harder)))]
        return self.spots[int(len(self.spots) * self.rng.random() ** 2.5)] if self.spots else None

    def _length_px(self) -> float:
        return float(np.exp(self.rng.triangular(*np.log(self.recipe.close_up_px))))

    def _side_px(self, length_px: float) -> int:
        return round(self.recipe.context * length_px + self.recipe.margin_px)

    def _framing(self, length_px: float) -> tuple[int, float]:
        """The square's side and the photo's zoom, for a box that is `length_px` long there."""
        zoom = max(self._length_px() / length_px, LEAST_THERMAL_ZOOM * self.is_thermal)
        zoom = min(zoom, log_uniform(self.rng, 0.85, 1.25))
        return self._side_px(length_px * zoom), zoom

    def _misjudged(self, size: Array) -> tuple[Array, float]:
        """How far off the first pass might put a box's centre, and how long it might make it."""
        shift = self.rng.normal(0, 0.07 * size + 0.02 * size.max() + 0.3)
        return shift, float(
            size.max() * np.exp(self.rng.normal(0, 0.12 if self.is_thermal else 0.2))
        )

    def _real_person(self) -> Scene | None:
        ground, box = self.scenes.random_person()
        shift, length_px = self._misjudged(box[2:] - box[:2])
        side_px, zoom = self._framing(length_px)
        centre, reach = centres_of(box) + shift, side_px / zoom / 2
        inside = np.minimum(centre + reach, ground.size) - np.maximum(centre - reach, 0)
        is_mostly_mirrored = inside.prod() < 0.55 * (2 * reach) ** 2
        if zoom < LEAST_ZOOM or (is_mostly_mirrored and not self.is_thermal):
            return None
        scene = self.scenes.crop(ground, centre, side_px, zoom)
        if not scene or not scene.boxes:
            return None
        boxes = np.array(scene.boxes)
        misfit = np.hypot(*(centres_of(boxes) - side_px / 2).T)
        misfit += abs(longest_sides(boxes) - length_px * zoom) / 2
        scene.boxes.append(scene.boxes.pop(misfit.argmin()))
        # Someone who is wider than tall may be lying or bending.
        scene.up = scene.up * (box[3] - box[1] > box[2] - box[0])
        return scene

    def _pasted(self, is_person: bool) -> Scene | None:
        """People stand on hard ground too, or the ground alone would give the answer away."""
        rng, scenes, length_px = self.rng, self.scenes, self._length_px()
        shift, judged_px = self._misjudged(np.full(2, 0.8 * length_px))
        side_px = self._side_px(judged_px / 0.8)
        spot = self.hard_spot() if rng.random() < (0.35 if self.is_thermal else 0.6) else None
        if spot and self.is_thermal:
            spot = replace(spot, zoom=1)
        scene = scenes.background(spot, side_px, side_px)
        centre = side_px / 2 + shift
        if scene.boxes or scene.ignored:
            return None
        if rng.random() < 0.15:
            scenes.place_decoy(scene, centre + scenes.aside(length_px), 1.5 * length_px)
        if not is_person:
            scenes.place_decoy(scene, centre, length_px * log_uniform(rng, 0.9, 1.4))
            if rng.random() < BYSTANDER_SHARE:
                # Someone at the square's edge is another candidate.
                aside_px = side_px / 2.4 if self.is_thermal else 1.05 * length_px
                scenes.place_person(scene, centre + scenes.aside(aside_px), length_px)
            return scene
        if rng.random() < GROUP_SHARE:
            beside = centre + scenes.aside(length_px * rng.uniform(0.3, 0.9))
            scenes.place_person(scene, beside, length_px)
        return scene if scenes.place_person(scene, centre, length_px) else None

    def _ground(self, spot: Spot | None) -> Scene | None:
        rng, spot = self.rng, spot or self.scenes.random_spot()
        shift, length_px = self._misjudged(
            np.full(2, max(spot.side_px, 10) if spot.side_px else self._length_px())
        )
        side_px, zoom = self._framing(length_px)
        ground = self.scenes.stock.grounds[spot.ground]
        scene = self.scenes.crop(ground, spot.centre + shift * rng.random(), side_px, zoom)
        margin_px = 1 if self.is_thermal else side_px / 6
        return (
            scene if scene and not scene.has_person_at(np.full(2, side_px / 2), margin_px) else None
        )

    def _half_hidden(self, scene: Scene, has_person: bool) -> Scene:
        """Puts something in front, and closes in on what is left in view."""
        side_px = len(scene.picture)
        length_px = (side_px - self.recipe.margin_px) / self.recipe.context
        sizes = length_px * self.rng.permutation([1, self.rng.uniform(0.35, 1)])
        box = scene.boxes[-1] if has_person else tuple(np.r_[-sizes, sizes] / 2 + side_px / 2)
        if longest_sides(np.array(box)) < LEAST_HIDDEN_PX:
            return scene
        left = np.array(self.scenes.hide(scene, box))
        if tuple(left) == box:
            return scene
        # The first pass draws its box somewhere between the part and the whole.
        shift, length_px = self._misjudged(left[2:] - left[:2])
        closer_px = min(self._side_px(length_px * self.rng.uniform(1, 1.25)), side_px)
        corner = np.clip(centres_of(left) + shift - closer_px / 2, 0, side_px - closer_px)
        x, y = corner.astype(int)
        picture = scene.picture[y : y + closer_px, x : x + closer_px].copy()
        return replace(scene, picture=picture, boxes=[tuple(left - [x, y, x, y])])

    def _finished(self, scene: Scene, has_person: bool) -> CloseUp:
        # More than one of these hardships would leave nothing to see.
        rng, hardship = self.rng, pick(self.rng, NIGHT_HARDSHIPS if self.is_thermal else HARDSHIPS)
        if hardship == "hidden":
            scene = self._half_hidden(scene, has_person)
        if hardship == "soft":
            # Soft video has less detail than it has pixels.
            blur_px = len(scene.picture) * rng.uniform(0.008, 0.02)
            scene.picture = cv2.GaussianBlur(scene.picture, (0, 0), blur_px)
        picture = self.scenes.exposed(scene, least_quality=50)
        if hardship == "cut off":
            # sarspot repeats the edge pixels where a square leaves the photo.
            cut = int(rng.integers(1, len(picture) // 2 - 1))
            edge = np.rot90(picture, int(rng.integers(4)))
            edge[:cut] = edge[cut]
        boxes = np.reshape(scene.boxes[-1:] if has_person else [], (-1, 4))
        if self.is_thermal:
            picture, boxes = turned(rng, picture, boxes, self.recipe.upright_share)
        up = scene.up * (has_person and not self.is_thermal)
        return CloseUp(picture, boxes[0] / len(picture) if has_person else None, up)

    def person(self) -> CloseUp:
        self.scenes.is_natural = self.rng.random() < NATURAL_SHARE
        is_real = self.rng.random() < self.scenes.stock.real_people_share
        for _ in range(MAX_TRIES):
            if scene := self._real_person() if is_real else self._pasted(is_person=True):
                return self._finished(scene, has_person=True)
        raise ValueError(NO_USABLE_GROUND)

    def _thing(self) -> Spot:
        """Something that the labels name, such as a car or a dog."""
        things = self.scenes.stock.things
        index, box = things[self.rng.integers(len(things))]
        return Spot(index, centres_of(box), 1, float(longest_sides(box)) * self.rng.uniform(0.6, 1))

    def nobody(self) -> CloseUp:
        """A decoy, a labelled thing, or a spot that fooled the first pass."""
        self.scenes.is_natural = self.rng.random() < NATURAL_SHARE
        stock, roll = self.scenes.stock, self.rng.random()
        decoy_share = NIGHT_DECOY_SHARE if self.is_thermal else DECOY_SHARE
        for attempt in range(MAX_TRIES):
            spot = None
            if roll < decoy_share and stock.sprites.decoys:
                scene = self._pasted(is_person=False)
            elif attempt > 20:
                scene = self._ground(self.scenes.random_spot())
            else:
                is_thing = roll > 1 - THING_SHARE * min(len(stock.things) / 200, 1)
                scene = self._ground(spot := self._thing() if is_thing else self.hard_spot())
            if scene:
                return replace(self._finished(scene, has_person=False), spot=spot)
        raise ValueError(NO_USABLE_GROUND)

    def mixed(self, count: int) -> list[CloseUp]:
        """People and others by turns, so that any run of them has its share of both."""
        return [
            self.person() if index % 8 in (0, 3, 6) else self.nobody() for index in range(count)
        ]


def with_more_decoys(rng: Rng, stock: Stock, spots: list[Spot], run: Path) -> Stock:
    """Adds drawn props, and the very things that fooled the first pass, cut out of their photos.

    Otherwise anything that stood out from plain ground would be taken for a person.
    """

    def make() -> tuple[list[Sprite], list[Sprite]]:
        count, lifted = len(stock.sprites.figures) // 2, []
        on_photos = (spot for spot in spots if spot.ground < stock.real_count and spot.side_px > 30)
        for spot in itertools.islice(on_photos, 2 * count):
            ground, halves = stock.grounds[spot.ground], spot.side_px * rng.uniform(0.35, 0.6, 2)
            box = np.r_[spot.centre - halves, spot.centre + halves]
            if not ground.is_grey and not touch_any(box[None], ground.people)[0]:
                lifted += boxed(rng, ground, box[None], 2, standing_share=0.5)
        return [draw_prop(rng) for _ in range(count)], lifted

    if stock.recipe.grey or not stock.sprites.figures:
        return stock
    (props, lifted), stocked = kept(run / "decoys.pickle", make), stock.sprites
    sprites = replace(stocked, decoys=stocked.decoys + props, things=stocked.things * 3 + lifted)
    return replace(stock, sprites=sprites)
