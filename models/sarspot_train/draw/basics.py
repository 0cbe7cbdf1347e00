"""Types, colours and noise that every part of the generator shares.

Pictures are float32 RGB, gamma-encoded, with white at 1. Under a pure power law a change of light
is still a plain multiplication, so nothing is converted back to linear.
"""

import colorsys
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Rng = np.random.Generator
GAMMA = 2.2
# The longer side of a sprite as it is made. It is resized as it is pasted.
SPRITE_PX = 48


@dataclass(frozen=True)
class Sprite:
    """A thing to paste. `layers` is [h, w, 5]: premultiplied RGB, coverage, cast shadow.

    `up` points from a person's hips to their head. It is shorter where that is hard to tell.
    """

    layers: Array
    box: tuple[int, int, int, int]
    up: tuple[float, float] = (0, 0)


def make_sprite(rgb: Array, coverage: Array, shadow: Array, shrink: float) -> Sprite:
    """Shrinks a supersampled drawing and trims it to what it touches."""
    parts = [part.astype(np.float32) for part in (rgb * coverage[..., None], coverage, shadow)]
    zoom = 1 / shrink
    layers = np.dstack(
        [cv2.resize(p, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA) for p in parts]
    )
    x, y, w, h = cv2.boundingRect((layers[..., 3:].max(axis=2) > 0.02).astype(np.uint8))
    layers = layers[y : y + h, x : x + w]
    x, y, w, h = cv2.boundingRect((layers[..., 3] > 0.3 * layers[..., 3].max()).astype(np.uint8))
    return Sprite(layers.astype(np.float16), (x, y, x + w, y + h))


def resized(sprite: Sprite, longest_px: float) -> Sprite:
    left, top, right, bottom = sprite.box
    zoom = longest_px / max(right - left, bottom - top, 1)
    shape = np.array(sprite.layers.shape[1::-1])
    width, height = np.maximum(shape * zoom, 1).round().astype(int)
    layers = sprite.layers.astype(np.float32)
    smoothing = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
    parts = (layers[..., :4], layers[..., 4])
    layers = np.dstack(
        [cv2.resize(part, (width, height), interpolation=smoothing) for part in parts]
    )
    left, top, right, bottom = np.round(sprite.box * np.tile([width, height] / shape, 2))
    return Sprite(layers, (int(left), int(top), int(right), int(bottom)), sprite.up)


def flipped(rng: Rng, sprite: Sprite) -> Sprite:
    """Gives the sprite or its mirror image."""
    if rng.random() < 0.5:
        return sprite
    (left, top, right, bottom), (x, y), width = sprite.box, sprite.up, sprite.layers.shape[1]
    return Sprite(sprite.layers[:, ::-1], (width - right, top, width - left, bottom), (-x, y))


def log_uniform(rng: Rng, low: float, high: float) -> float:
    return float(low * (high / low) ** rng.random())


def pick(rng: Rng, shares: Mapping[str, float]) -> str:
    """One key, with odds in proportion to its share."""
    edges = np.cumsum(list(shares.values()))
    return list(shares)[int(np.searchsorted(edges, rng.random() * edges[-1]))]


def hsv(hue_deg: float, saturation: float, value: float) -> Array:
    return np.array(colorsys.hsv_to_rgb(hue_deg % 360 / 360, saturation, value), np.float32)


def noise(rng: Rng, height: int, width: int, cell_px: float, stretch: float = 1.0) -> Array:
    """Smooth noise of about unit spread, with blobs `cell_px` tall and `stretch` times as wide."""
    shape = (int(height / cell_px) + 2, int(width / (cell_px * stretch)) + 2)
    coarse = rng.standard_normal(shape, dtype=np.float32)
    return cv2.resize(coarse, (width, height), interpolation=cv2.INTER_CUBIC)


def fractal_noise(rng: Rng, height: int, width: int, cell_px: float, falloff: float = 0.6) -> Array:
    """Octaves of `noise` from `cell_px` down to a pixel, each `falloff` as strong as the last."""
    total = np.zeros((height, width), np.float32)
    weight = 1.0
    while cell_px >= 1.5:
        total += weight * noise(rng, height, width, cell_px)
        cell_px, weight = cell_px / 2.1, weight * falloff
    return total / float(total.std() + 1e-6)


def rotation(axis: int, angle_deg: float) -> Array:
    """The right-handed 3x3 rotation about x (0), y (1) or z (2)."""
    cos, sin = np.cos(np.radians(angle_deg)), np.sin(np.radians(angle_deg))
    a, b = (axis + 1) % 3, (axis + 2) % 3
    matrix = np.eye(3)
    matrix[a, a], matrix[a, b], matrix[b, a], matrix[b, b] = cos, -sin, sin, cos
    return matrix


def stone_colour(rng: Rng) -> Array:
    """Limestone, sandstone, red earth or dark rock."""
    if rng.random() < 0.35:
        return hsv(rng.uniform(0, 360), rng.uniform(0, 0.08), rng.uniform(0.4, 0.9))
    return hsv(rng.uniform(14, 45), rng.uniform(0.1, 0.5), rng.uniform(0.45, 0.92))


def leaf_colour(rng: Rng) -> Array:
    """Mostly green, sometimes dry or autumn leaves."""
    hue = rng.uniform(55, 125) if rng.random() < 0.85 else rng.uniform(10, 55)
    return hsv(hue, rng.uniform(0.3, 0.75), rng.uniform(0.3, 0.75))
