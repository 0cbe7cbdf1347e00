"""Makes copies of labelled photos: spoilt, turned, shifted, or with everyone half behind a bush.

It shares no code with training, whose own bushes would flatter the model.
"""

import json
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from common import REPOSITORY
from numpy.typing import NDArray

Picture = NDArray[Any]
Rng = np.random.Generator
# It takes and gives a picture with its boxes, as [people, 4].
Change = Callable[[Rng, Picture, Picture], tuple[Picture, Picture]]
# Nothing is ever trained on these photos.
LEAF_PHOTOS = REPOSITORY.parent / "shared/data/flight"
LEAF_PX, LEAVES_A_PHOTO = 256, 6


def of_pixels(change: Callable[[Picture], Picture]) -> Change:
    return lambda _, picture, boxes: (change(picture), boxes)


def exposed(factor: float) -> Callable[[Picture], Picture]:
    """As if `factor` times the light had reached the sensor, through the sRGB curve."""
    level = np.arange(256) / 255
    light = factor * np.where(level <= 0.04045, level / 12.92, ((level + 0.055) / 1.055) ** 2.4)
    level = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return lambda picture: cv2.LUT(picture, np.clip(255 * level + 0.5, 0, 255).astype(np.uint8))


def recompressed(picture: Picture) -> Picture:
    jpeg = cv2.imencode(".jpg", picture, [cv2.IMWRITE_JPEG_QUALITY, 60])[1]
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))


def flattened(picture: Picture) -> Picture:
    """About as ffmpeg's `eq=contrast=0.55:saturation=0.45` does."""
    planes = cv2.cvtColor(picture, cv2.COLOR_BGR2YCrCb)
    gains = np.array([0.55, 0.45, 0.45])
    planes = cv2.transform(planes, np.c_[np.diag(gains), 128 * (1 - gains)])
    return cv2.cvtColor(planes, cv2.COLOR_YCrCb2BGR)


def turned(picture: Picture, boxes: Picture, degrees: float) -> tuple[Picture, Picture]:
    """The picture grows to hold all of it, and its new corners have the mean colour."""
    turn, size = cv2.getRotationMatrix2D((0, 0), degrees, 1)[:, :2], np.array(picture.shape[1::-1])
    grown = np.round(abs(turn) @ size)
    shift = (grown - turn @ size) / 2
    # OpenCV counts from the middle of the first pixel, and boxes from its corner.
    matrix = np.c_[turn, shift + turn.sum(axis=1) / 2 - 0.5]
    width, height = grown.astype(int)
    picture = cv2.warpAffine(
        picture, matrix, (width, height), None, cv2.INTER_CUBIC, borderValue=cv2.mean(picture)
    )
    middles = (boxes[:, :2] + boxes[:, 2:]) / 2 @ turn.T + shift
    halves = np.sqrt(np.square(boxes[:, 2:] - boxes[:, :2]) @ np.square(turn).T) / 2
    return picture, np.c_[middles - halves, middles + halves]


def shifted(rng: Rng, picture: Picture, boxes: Picture) -> tuple[Picture, Picture]:
    """It is mirrored too. Nothing is harder to see, so the change in a figure is its noise."""
    left, top = rng.integers(1, 16, 2)
    boxes = boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [picture.shape[1], 0] * 2
    return picture[top:, ::-1][:, left:].copy(), boxes - [left, top] * 2


@cache
def _leaves() -> list[Picture]:
    """Gives the greenest and roughest squares of each photo."""

    def leafiness(square: Picture) -> float:
        blue, green, red = square.mean(axis=(0, 1))
        return float((2 * green - red - blue) * abs(np.diff(square[::4, ::4, 1] / 1)).mean())

    leaves: list[Picture] = []
    for path in sorted(LEAF_PHOTOS.glob("*.JPG")):
        photo = np.asarray(cv2.imread(str(path)))
        corners = np.ndindex(len(photo) // LEAF_PX, photo.shape[1] // LEAF_PX)
        squares = [photo[y * LEAF_PX :, x * LEAF_PX :][:LEAF_PX, :LEAF_PX] for y, x in corners]
        leaves += [square.copy() for square in sorted(squares, key=leafiness)[-LEAVES_A_PHOTO:]]
    return leaves


def _put_bush(rng: Rng, picture: Picture, box: Picture, toward: Picture, in_view: Picture) -> None:
    """Its ragged edge runs across the middle of the box, and hides the end that is `toward`.

    It goes behind whatever `in_view` marks.
    """
    sizes, middle = box[2:] - box[:2], (box[:2] + box[2:]) / 2
    radius = 0.6 * sizes.max()
    centre = middle + toward * radius
    (left, top), side = (centre - 1.3 * radius).astype(int), int(2.6 * radius) + 1
    ys, xs = np.ogrid[:side, :side]
    ragged = cv2.resize(rng.normal(0, 0.07, (22, 22)), (side, side), interpolation=cv2.INTER_CUBIC)
    inside = radius * (1 + ragged) - np.hypot(xs + left - centre[0], ys + top - centre[1])
    leaves = _leaves()[rng.integers(len(_leaves()))]
    leaves = cv2.resize(leaves, (max(side, LEAF_PX // 2),) * 2, interpolation=cv2.INTER_AREA)
    window = np.s_[max(top, 0) : max(top + side, 0), max(left, 0) : max(left + side, 0)]
    under = picture[window]
    part = np.s_[max(-top, 0) :, max(-left, 0) :], np.s_[: len(under), : under.shape[1]]
    share = (np.clip(inside + 0.5, 0, 1)[part[0]][part[1]] * ~in_view[window])[..., None]
    under[:] = under * (1 - share) + leaves[part[0]][part[1]] * share


def half_hidden(rng: Rng, picture: Picture, boxes: Picture) -> tuple[Picture, Picture]:
    """In a group, nobody's bush hides the half of another that is meant to show."""
    picture, in_view = picture.copy(), np.zeros(picture.shape[:2], np.uint8)
    ends = rng.choice([-1, 1], (len(boxes), 1))
    towards = ends * np.eye(2)[(boxes[:, 2:] - boxes[:, :2]).argmax(axis=1)]
    for box, toward in zip(boxes, towards, strict=True):
        sizes = box[2:] - box[:2]
        middle = (box[:2] + box[2:]) / 2 - toward * sizes / 3
        cv2.ellipse(in_view, (tuple(middle), tuple(sizes * (1 - 0.45 * abs(toward))), 0), (1,), -1)
    for box, toward in zip(boxes, towards, strict=True):
        _put_bush(rng, picture, box, toward, in_view > 0)
    return picture, boxes


CHANGES: dict[str, Change] = {
    "turned by any angle": lambda rng, picture, boxes: turned(picture, boxes, rng.uniform(0, 360)),
    "turned a quarter": lambda _, picture, boxes: turned(picture, boxes, -90),
    "half behind bushes": half_hidden,
    "mirrored and shifted": shifted,
    "half the light": of_pixels(exposed(0.5)),
    "double the light": of_pixels(exposed(2)),
    "haze": of_pixels(lambda picture: cv2.convertScaleAbs(picture, alpha=0.55, beta=0.45 * 215)),
    "a flat colour profile": of_pixels(flattened),
    "3 px of motion blur": of_pixels(lambda picture: cv2.blur(picture, (3, 1))),
    "JPEG quality 60": of_pixels(recompressed),
}


def read_truth(folder: Path) -> list[Any]:
    return [json.loads(line) for line in (folder / "truth.jsonl").read_text().splitlines()]


def changed(change: Change, source: Path, frame: Any, seed: int) -> tuple[Picture, list[Any]]:
    """Gives one photo's copy and its labels. Regions to ignore get no bush, and move with it."""
    labels, picture = frame["detections"], np.asarray(cv2.imread(str(source / frame["frame"])))
    moving = [label for label in labels if change is not half_hidden or not label.get("difficult")]
    boxes = np.reshape([label["box"] for label in moving], (-1, 4)).astype(float)
    picture, boxes = change(np.random.default_rng(seed), picture, boxes)
    moved = [label | {"box": box} for label, box in zip(moving, boxes.tolist(), strict=True)]
    return picture, moved + [label for label in labels if label not in moving]


def write_copies(change: Change, source: Path, folder: Path) -> list[Any]:
    """Gives the truth for the copies in `folder`."""
    truth = []
    for seed, frame in enumerate(read_truth(source)):
        (picture, labels), name = changed(change, source, frame, seed), f"{frame['frame']}.tiff"
        cv2.imwrite(str(folder / name), picture, [cv2.IMWRITE_TIFF_COMPRESSION, 1])
        truth.append({"frame": name, "detections": labels})
    return truth
