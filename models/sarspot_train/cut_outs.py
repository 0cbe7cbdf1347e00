"""Real people and things as sprites, so that they can be seen on other ground than their own."""

from dataclasses import replace

import cv2
import numpy as np

from .draw.basics import SPRITE_PX, Array, Rng, Sprite, log_uniform, make_sprite
from .grounds import Ground, longest_sides

LEAST_PX = 30
GRAB_MARGIN_PX = 16
STANDING_SHARE = 0.6


def _is_whole(ground: Ground, box: Array) -> bool:
    inside = (box[:2] > 2).all() and (box[2:] < ground.size - 2).all()
    return bool(inside and longest_sides(box) >= LEAST_PX)


def _patch(ground: Ground, box: Array, margin_px: int) -> tuple[Array, Array]:
    """The box and a margin, at twice a sprite's size, and the affine map to it."""
    zoom = 2 * SPRITE_PX / float(longest_sides(box))
    level = int(np.clip(np.log2(1.3 / zoom), 0, len(ground.levels) - 1))
    shift = margin_px - box[:2] * zoom
    width, height = ((box[2:] - box[:2]) * zoom).astype(int) + 2 * margin_px
    step = zoom * 2**level
    patch = cv2.warpAffine(
        ground.levels[level],
        np.c_[np.eye(2) * step, shift + step / 2 - 0.5],
        (width, height),
        flags=cv2.INTER_CUBIC,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return patch, np.c_[np.eye(2) * zoom, shift - 0.5]


def _along_outline(ground: Ground, outline: list[Array]) -> Array | None:
    """RGB and coverage."""
    corners = np.concatenate(outline)
    box = np.r_[corners.min(axis=0), corners.max(axis=0)]
    width, height = box[2:] - box[:2]
    filled = max(cv2.contourArea(part.astype(np.float32)) for part in outline) / (
        width * height + 1
    )
    # A wide outline is mostly an arm, a full one a face, and a thin one a sliver behind something.
    is_figure = height > 0.8 * width and 0.22 < filled < (0.85 if height > 1.7 * width else 0.62)
    if not (is_figure and _is_whole(ground, box)):
        return None
    patch, to_patch = _patch(ground, box, 2)
    coverage = np.zeros(patch.shape[:2], np.uint8)
    polygons = [(part @ to_patch[:, :2] + to_patch[:, 2]).round() for part in outline]
    cv2.fillPoly(coverage, [polygon.astype(np.int32) for polygon in polygons], 1)
    return np.dstack([patch / 255, cv2.erode(coverage, np.ones((2, 2), np.uint8))])


def _by_colour(ground: Ground, box: Array) -> Array | None:
    """RGB and coverage, as GrabCut tells the box's content from its surroundings."""
    if not _is_whole(ground, box) or (box[2:] - box[:2]).min() < 0.15 * longest_sides(box):
        return None
    patch, _ = _patch(ground, box, GRAB_MARGIN_PX)
    labels = np.zeros(patch.shape[:2], np.uint8)
    width, height = np.subtract(patch.shape[1::-1], 2 * GRAB_MARGIN_PX)
    rectangle = (GRAB_MARGIN_PX - 2, GRAB_MARGIN_PX - 2, width + 4, height + 4)
    cv2.setRNGSeed(0)
    models = np.zeros((1, 65)), np.zeros((1, 65))
    cv2.grabCut(patch, labels, rectangle, *models, 2, cv2.GC_INIT_WITH_RECT)
    coverage = cv2.erode(labels % 2, np.ones((2, 2), np.uint8))
    is_plausible = 0.2 < coverage.sum() / (width * height) < 0.9
    return np.dstack([patch / 255, coverage]) if is_plausible else None


def _posed(rng: Rng, layers: Array, standing_share: float) -> Sprite:
    """It stands with a shadow from its feet, or lies. It is any way up, and may change colours."""
    layers = layers.astype(np.float32)
    if rng.random() < 0.22:
        rgb = layers[..., rng.permutation(3)] ** log_uniform(rng, 0.7, 1.6)
        grey = rgb.mean(axis=2, keepdims=True)
        layers[..., :3] = grey + (rgb - grey) * rng.uniform(0.2, 1.4)
    side, is_standing = 6 * SPRITE_PX, rng.random() < standing_share
    foot = np.array([layers.shape[1] / 2, layers.shape[0]])
    # From above, a standing person looks shorter.
    shape = np.diag([rng.uniform(0.85, 1.1), rng.uniform(0.7, 1.05)])
    turn = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), 1)[:, :2] @ shape

    def warped(picture: Array, matrix: Array, shift: Array | float = 0) -> Array:
        return cv2.warpAffine(
            picture, np.c_[matrix, side / 2 - matrix @ foot + shift], (side, side)
        )

    coverage = np.ascontiguousarray(layers[..., 3])
    if is_standing:
        cast = np.array(
            [[1, rng.uniform(-1.1, 1.1)], [0, rng.choice([-1, 1]) * rng.uniform(0.1, 0.6)]]
        )
        shadow = warped(coverage, turn @ cast) * rng.random() ** 0.5 * (rng.random() < 0.6)
    else:
        shadow = warped(coverage, turn, rng.uniform(-9, 9, 2))
    layers = warped(layers, turn)
    sprite = make_sprite(layers[..., :3], layers[..., 3], cv2.GaussianBlur(shadow, (0, 0), 1.5), 2)
    x, y = -turn[:, 1] / shape[1, 1]
    return replace(sprite, up=(x, y))


def outlined_people(rng: Rng, ground: Ground, copies: int) -> list[Sprite]:
    cut = (_along_outline(ground, outline) for outline in ground.outlines)
    whole = [layers for layers in cut if layers is not None]
    return [_posed(rng, layers, STANDING_SHARE) for layers in whole for _ in range(copies)]


def boxed(
    rng: Rng, ground: Ground, boxes: Array, copies: int, standing_share: float
) -> list[Sprite]:
    """Gives whatever GrabCut can lift out of `boxes`. Which way up that is, nobody knows."""
    cut = [layers for box in boxes if (layers := _by_colour(ground, box)) is not None]
    posed = (_posed(rng, layers, standing_share) for layers in cut for _ in range(copies))
    return [replace(sprite, up=(0, 0)) for sprite in posed]
