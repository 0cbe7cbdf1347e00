"""Puts a sprite into a scene: lit like the ground, with its shadow, sometimes half hidden."""

import cv2
import numpy as np

from .basics import Array, Rng, Sprite, log_uniform, noise
from .cover import any_kind, cover

Box = tuple[float, float, float, float]

# Below this contrast nobody could see the figure, and learning it would teach noise.
LEAST_CONTRAST = 0.3
SHADOW_TINT = np.array([1.0, 0.98, 0.9], np.float32)


def overlap(scene: Array, sprite: Sprite, centre: Array) -> tuple[Array, Array, Array]:
    """The part of the scene under a sprite, its layers there, and the corner of that part."""
    layers, (left, top, right, bottom) = sprite.layers, sprite.box
    x, y = round(centre[0] - (left + right) / 2), round(centre[1] - (top + bottom) / 2)
    x0, y0 = max(x, 0), max(y, 0)
    ground = scene[y0 : max(y + layers.shape[0], 0), x0 : max(x + layers.shape[1], 0)]
    rows, columns = ground.shape[:2]
    layers = layers[y0 - y : y0 - y + rows, x0 - x : x0 - x + columns].astype(np.float32, order="C")
    return ground, layers, np.array([x0, y0])


def box_round(shown: Array, corner: Array) -> Box:
    left, top, width, height = cv2.boundingRect(shown.astype(np.uint8))
    x, y = corner
    return (x + left, y + top, x + left + width, y + top + height)


def paste(
    rng: Rng,
    scene: Array,
    sprite: Sprite,
    centre: Array,
    hidden_share: float,
    white: float = 1,
    dimming: float = 1,
) -> Box | None:
    """Pastes in place and returns the box, or changes nothing if the sprite would not show.

    The camera will burn out whatever is brighter than `white`. A low `dimming` makes a silhouette.
    """
    ground, layers, corner = overlap(scene, sprite, centre)
    rows, columns = ground.shape[:2]
    if layers[..., 3].size == 0 or (layers[..., 3] > 0.3).sum() < 6:
        return None
    if rng.random() < 0.6:
        layers = cv2.GaussianBlur(layers, (3, 3), rng.uniform(0.3, 0.6))
    if rng.random() < hidden_share and layers[..., 3].max() > 0.3:
        hidden = cover(rng, any_kind(rng), layers[..., 3] > 0.3, rng.uniform(0.1, 0.6))
        layers[..., :4] *= 1 - hidden[..., None]
        layers[..., 4] *= rng.random()
    coverage = layers[..., 3]
    solid = coverage > 0.5
    if solid.sum() < 5:
        return None

    mean, spread = (np.ravel(value) for value in cv2.meanStdDev(ground))
    brightness = float(mean.mean() + 0.7 * spread.mean()) + 0.02
    light = min(brightness**0.8 * log_uniform(rng, 1.3, 2.9), rng.uniform(1.15, 2.0))
    if brightness > 0.5 and rng.random() < 0.25:
        # White cloth in the sun is far brighter than any ground, and burns out.
        light = rng.uniform(1.7, 2.4)
    tint = ((mean + 0.05) / (mean.mean() + 0.05)) ** rng.uniform(0, 0.25)
    figure = layers[..., :3] * (dimming * light * tint).astype(np.float32)
    if rng.random() < 0.2:
        dapple = np.clip(2 * noise(rng, rows, columns, rng.uniform(4, 16)) + 0.8, 0, 1)
        figure *= (0.45 + 0.55 * dapple)[..., None]
    figure += coverage[..., None] * (mean * rng.uniform(0, 0.18)).astype(np.float32)
    # Ground that is already in shade cannot lose the sun again.
    sunlit = np.clip(ground[..., 1:2] / float(mean[1] + 0.01), 0, 1)
    shaded = ground * (1 - layers[..., 4:] * sunlit * rng.uniform(0.35, 0.8) * SHADOW_TINT)
    result = shaded * (1 - coverage[..., None]) + figure

    difference = np.minimum(result[solid], white) - np.minimum(mean, white)
    colourfulness = difference.max(axis=1) - difference.min(axis=1)
    contrast = np.quantile(abs(difference).max(axis=1) + colourfulness, 0.7)
    # A small figure shows by its colour alone; a large one has a shape too.
    shape_bonus = float(np.clip((solid.sum() / 200) ** 0.3, 0.65, 1.9))
    if contrast * shape_bonus < LEAST_CONTRAST * (min(brightness, white) + 0.1) + spread.mean():
        return None
    ground[:] = result
    return box_round(coverage > 0.3, corner)
