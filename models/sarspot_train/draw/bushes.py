"""Puts a bush, a rock or branches in front of something that is in a scene already."""

import cv2
import numpy as np

from .basics import Array, Rng, leaf_colour, log_uniform, noise
from .cover import any_kind, cover
from .pasting import Box, box_round

# A bush reaches at most this many times the length of what it hides from that thing's middle.
MOST_REACH = 1.3


def _lit(rng: Rng, texture: Array, brightness: float) -> Array:
    """Mostly as leaves, and about as bright as the scene."""
    mean = texture.mean(axis=(0, 1)) + 0.02
    colour = leaf_colour(rng) if rng.random() < 0.55 else mean
    colour = colour * (brightness * log_uniform(rng, 0.45, 1.2) / colour.mean()) ** rng.random()
    contrast = log_uniform(rng, 0.9, 2)
    return cv2.transform(texture, np.c_[np.diag(contrast * colour / mean), colour * (1 - contrast)])


def hide(rng: Rng, scene: Array, box: Box, texture: Array) -> Box | None:
    """Paints in place with `texture`, which is as large as the scene. Gives what is left in view.

    Nobody's outline is known here, so an ellipse in the box stands for it.
    """
    (left, top, right, bottom), (ys, xs) = box, np.ogrid[: scene.shape[0], : scene.shape[1]]
    xs, ys = xs + 0.5 - (left + right) / 2, ys + 0.5 - (top + bottom) / 2
    width, height = max(right - left, 1), max(bottom - top, 1)
    figure = (2 * xs / width) ** 2 + (2 * ys / height) ** 2 < 1
    if figure.sum() < 20:
        return None
    kind, length_px = any_kind(rng), max(width, height)
    mask = cover(rng, kind, figure, rng.uniform(*((0.3, 0.62) if kind == "edge" else (0.12, 0.32))))
    ragged = 0.1 * noise(rng, scene.shape[0], scene.shape[1], max(2, length_px / 10))
    inside = rng.uniform(0.6, MOST_REACH) - np.hypot(xs, ys) / length_px + ragged
    mask *= np.clip(inside * length_px / 2 + 0.5, 0, 1)
    if rng.random() < 0.5:
        shift = np.c_[np.eye(2), rng.normal(0, 0.06 * length_px, 2)]
        shadow = cv2.blur(cv2.warpAffine(mask, shift, mask.shape[::-1]), (3, 3))
        scene *= 1 - rng.uniform(0.2, 0.6) * shadow[..., None]
    scene += mask[..., None] * (_lit(rng, texture, float(scene.mean())) - scene)
    return box_round(figure & (mask < 0.5), np.zeros(2, int))
