"""Real people as sprites, so that they can be seen on other ground than their own."""

import cv2
import numpy as np

from .draw.basics import Rng, Sprite, make_sprite
from .grounds import Ground


def cut_out_people(rng: Rng, ground: Ground, copies: int, zoom: float) -> list[Sprite]:
    """Real people lifted off their field by GrabCut, then turned, resized and recoloured."""
    sprites = []
    for left, top, right, bottom in (ground.people / ground.scale).astype(int):
        if min(left, top) < 20 or min(right - left, bottom - top) < 12:
            continue
        patch = ground.levels[0][top - 20 : bottom + 20, left - 20 : right + 20].copy()
        labels = np.zeros(patch.shape[:2], np.uint8)
        rectangle = (18, 18, right - left + 4, bottom - top + 4)
        models = np.zeros((1, 65)), np.zeros((1, 65))
        cv2.grabCut(patch, labels, rectangle, *models, 3, cv2.GC_INIT_WITH_RECT)
        coverage = cv2.erode((labels % 2).astype(np.float32), np.ones((2, 2), np.uint8))
        if not 0.15 < coverage.sum() / ((right - left) * (bottom - top)) < 0.8:
            continue
        for _ in range(copies):
            rgb = (patch[..., rng.permutation(3)] / 255) ** rng.uniform(0.9, 1.8)
            grey = rgb.mean(axis=2, keepdims=True)
            layers = np.dstack([grey + (rgb - grey) * rng.uniform(0.1, 1.2), coverage])
            turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)
            side = 2 * max(patch.shape)
            turn[:, 2] = side / 2 - turn[:, :2] @ np.array(patch.shape[1::-1]) / 2
            layers = cv2.warpAffine(layers.astype(np.float32), turn, (side, side))
            shadow = np.roll(layers[..., 3], tuple(rng.integers(-7, 8, 2)), axis=(0, 1))
            sprites.append(
                make_sprite(layers[..., :3], layers[..., 3], shadow, rng.uniform(1.3, 3.5) / zoom)
            )
    return sprites
