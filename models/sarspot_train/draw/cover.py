"""What hides part of a figure: the edge of a bush or a rock, thin branches, or leaves."""

import cv2
import numpy as np

from .basics import Array, Rng, log_uniform, noise, pick

KINDS = {"edge": 13, "branches": 4, "leaves": 3}


def any_kind(rng: Rng) -> str:
    return pick(rng, KINDS)


def _field(rng: Rng, kind: str, shape: tuple[int, int], length_px: float) -> Array:
    """The cover lies where this is highest. It changes by about 1 across a leaf."""
    rows, columns = shape
    leaf_px = max(1.5, length_px * log_uniform(rng, 0.04, 0.14))
    leaves = noise(rng, rows, columns, leaf_px)
    if kind == "leaves":
        return leaves + noise(rng, rows, columns, max(3, 0.35 * length_px))
    if kind == "branches":
        stretches = np.exp(rng.normal(0, 0.7, 2))
        ridges = [abs(noise(rng, rows, columns, 1 + 4 * leaf_px, stretch)) for stretch in stretches]
        return np.asarray(0.15 * leaves - 4 * np.minimum(*ridges))
    bearing, (ys, xs) = rng.uniform(0, 6.3), np.ogrid[:rows, :columns]
    slope = (xs * np.cos(bearing) + ys * np.sin(bearing)) * log_uniform(rng, 6, 30) / length_px
    return np.asarray(slope + leaves + noise(rng, rows, columns, max(3, 0.3 * length_px)))


def cover(rng: Rng, kind: str, figure: Array, hidden_share: float) -> Array:
    """Is 1 over `hidden_share` of the pixels where `figure` is true, and runs on past them."""
    length_px = max(cv2.boundingRect(figure.astype(np.uint8))[2:])
    field = _field(rng, kind, (figure.shape[0], figure.shape[1]), length_px)
    levels = np.sort(field[figure])
    edge = levels[int((1 - hidden_share) * (len(levels) - 1))]
    return np.asarray(np.clip((field - edge) * 3 + 0.5, 0, 1), np.float32)
