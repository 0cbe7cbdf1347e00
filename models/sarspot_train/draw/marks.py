"""What a camera or a controller draws over its picture: text, logos, cross hairs and scales."""

import string

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from .basics import SPRITE_PX, Array, Rng, Sprite, make_sprite, pick

KINDS = {"text": 8, "logo": 4, "sight": 2}
# Marks are drawn this high, and then halved.
HEIGHT_PX = 2 * SPRITE_PX
ALPHABETS = string.ascii_uppercase, string.ascii_letters, 2 * string.digits + "...:-/mxC%°"


def _word(rng: Rng, least_letters: int) -> Array:
    letters = list(ALPHABETS[rng.integers(len(ALPHABETS))])
    text = "".join(rng.choice(letters, rng.integers(least_letters, 7)))
    page = Image.new("L", (8 * HEIGHT_PX, HEIGHT_PX))
    font, boldness_px = ImageFont.load_default(0.85 * HEIGHT_PX), int(7 * rng.random() ** 2)
    ImageDraw.Draw(page).text((8, -4), text, 255, font, stroke_width=boldness_px)
    slant = np.array([[rng.uniform(0.75, 1.3), -0.25 * (rng.random() < 0.25), 20], [0, 1, 0]])
    ink = cv2.warpAffine(np.array(page), slant, page.size)
    left, _, width, _ = cv2.boundingRect(ink)
    return ink[:, max(left - 6, 0) : left + width + 6]


def _emblem(rng: Rng) -> Array:
    """A star, a diamond, a ring or an icon, which is the same on both sides."""
    ink, middle = np.zeros((HEIGHT_PX, HEIGHT_PX), np.uint8), HEIGHT_PX // 2
    for level in (255, 0, 255)[: rng.integers(1, 4)]:
        corners = 2 * int(rng.choice([2, 3, 4, 5, 12]))
        angles = np.arange(corners) * 2 * np.pi / corners
        radii = np.resize([1, rng.uniform(0.35, 1)], corners) * rng.uniform(0.5, 0.95) * middle
        points = middle + (radii * [np.sin(angles) * rng.uniform(0.6, 1), np.cos(angles)]).T
        if level and rng.random() < 0.6:
            cv2.fillPoly(ink, [points.astype(np.int32)], level)
        else:
            cv2.polylines(ink, [points.astype(np.int32)], True, level, int(rng.integers(4, 12)))
    ink[middle - 3 : middle + 3, middle - 3 : middle + 3] = 255
    return ink


def _sight(rng: Rng) -> Array:
    ink, middle = np.zeros((HEIGHT_PX, HEIGHT_PX), np.uint8), HEIGHT_PX // 2
    thickness, gap = int(rng.integers(2, 6)), int(rng.integers(0, 22))
    ink[middle - thickness : middle + thickness] = 255
    ink[:, middle - gap : middle + gap] = 0
    if rng.random() < 0.4:
        cv2.circle(ink, (middle, middle), gap + 8, 255, 2 * thickness)
    return np.maximum(ink, ink.T)


def draw_mark(rng: Rng) -> Sprite:
    """It is white, and may have a dark rim."""
    kind = pick(rng, KINDS)
    if kind == "logo":
        ink = np.hstack([_emblem(rng), *([_word(rng, 3)] if rng.random() < 0.75 else [])])
    else:
        ink = _word(rng, 1) if kind == "text" else _sight(rng)
    white = np.pad(ink, 8).astype(np.float32) / 255
    coverage = cv2.dilate(white, np.ones((11, 11))) if rng.random() < 0.35 else white
    return make_sprite(np.dstack([white / (coverage + 1e-3)] * 3), coverage, 0 * white, 2)
