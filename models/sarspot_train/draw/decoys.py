"""Things that are pasted like people but are not, so that "pasted" never means "person"."""

import cv2
import numpy as np

from .basics import (
    SPRITE_PX,
    Array,
    Rng,
    Sprite,
    hsv,
    leaf_colour,
    log_uniform,
    make_sprite,
    noise,
    pick,
    resized,
    stone_colour,
)
from .pasting import paste
from .solids import Material, Solid, render

KINDS = {"boulders": 30, "logs": 12, "bush": 13, "object": 25, "car": 15, "frame": 10}


def _of_spheres(rng: Rng, kind: str) -> Solid:
    solid = Solid()
    if kind == "boulders":
        colour = stone_colour(rng)
        for _ in range(rng.integers(1, 5)):
            stone = solid.material(Material(colour * rng.uniform(0.7, 1.1), rng.uniform(0.1, 0.6)))
            centre = rng.normal(0, [0.22, 0.14, 0.03])
            for _ in range(rng.integers(2, 14)):
                solid.ball(centre + rng.normal(0, 0.07, 3), rng.uniform(0.05, 0.17), stone)
    elif kind == "logs":
        bark = solid.material(Material(stone_colour(rng) * rng.uniform(0.4, 1), 0.4))
        fork = np.zeros(3)
        for _ in range(rng.integers(1, 6)):
            tip, radius = fork + rng.normal(0, [0.5, 0.5, 0.2]), log_uniform(rng, 0.02, 0.13)
            solid.limb(fork, tip, (radius, 0.7 * radius), bark)
            fork = fork + rng.random() * (tip - fork)
    elif kind == "frame":
        # Benches, tables, barriers and lamp posts: bars at right angles.
        paint, size = solid.material(Material(any_paint(rng))), rng.uniform(0.15, 0.9, 3)
        for _ in range(rng.integers(1, 5)):
            start, radius = rng.choice([-1, 0, 1], 3) * size, log_uniform(rng, 0.03, 0.08)
            along, across = np.eye(3)[rng.permutation(3)[:2]]
            for slat in range(rng.integers(1, 5)):
                end = start + slat * 2 * radius * across
                solid.limb(end, end - 2 * along * size, (radius, radius), paint)
    else:
        leaves = solid.material(Material(leaf_colour(rng), 0.7, leaf_colour(rng)))
        for _ in range(rng.integers(30, 200)):
            solid.ball(rng.normal(0, [0.2, 0.16, 0.18]), rng.uniform(0.03, 0.08), leaves)
    return solid


def any_paint(rng: Rng) -> Array:
    saturation = rng.uniform(0.3, 0.9) if rng.random() < 0.45 else rng.uniform(0, 0.15)
    return hsv(rng.uniform(0, 360), saturation, rng.uniform(0.15, 1))


def _slab(canvas: Array, colour: Array, centre: Array, size: Array, corner_px: float) -> None:
    """Paints a rounded rectangle on an RGBA canvas."""
    ys, xs = np.ogrid[: canvas.shape[0], : canvas.shape[1]]
    past_x = np.maximum(abs(xs - centre[0]) - size[0] / 2 + corner_px, 0)
    past_y = np.maximum(abs(ys - centre[1]) - size[1] / 2 + corner_px, 0)
    canvas[past_x**2 + past_y**2 <= corner_px**2] = (*colour, 1)


def _paint_car(rng: Rng, canvas: Array, paint: Array, length: float) -> None:
    middle = np.full(2, len(canvas) / 2)

    def part(colour: Array, at: tuple[float, float], size: tuple[float, float], r: float) -> None:
        _slab(canvas, colour, middle + length * np.array(at), length * np.array(size), r * length)

    # Seen at a slant, what is higher lies further to one side.
    lean, dark = rng.normal(0, 0.035), np.full(3, rng.uniform(0.05, 0.2))
    glass = hsv(215, rng.uniform(0.1, 0.5), rng.uniform(0.08, 0.45))
    for x in (-0.3, 0.3):
        part(dark, (x, -lean), (0.15, 0.42), 0.02)
    part(paint * 0.7, (0, -lean / 2), (1, 0.42), 0.12)
    part(paint, (0, 0), (0.97, 0.39), rng.uniform(0.06, 0.14))
    for y in (-1, 1):
        part(hsv(0, 0.8, 0.6), (0.46, 0.14 * y), (0.04, 0.09), 0.01)
        part(np.full(3, rng.uniform(0.3, 1)), (-0.44, 0.14 * y), (0.07, 0.07), 0.02)
        part(paint if rng.random() < 0.5 else dark, (-0.14, 0.22 * y), (0.03, 0.06), 0.01)
    roof = rng.uniform(0.2, 0.5)
    part(glass, (0.08, lean / 2), (roof + 0.25, 0.35 + abs(lean)), 0.07)
    part(paint * 1.1, (0.1, lean), (roof, 0.29), 0.03)
    if rng.random() < 0.35:
        part(glass, (0.14 - roof / 3, lean), (0.09, 0.19), 0.01)
    if rng.random() < 0.25:
        part(dark + paint * rng.uniform(0, 0.5), (0.33, 0), (0.28, 0.33), 0.01)
    for _ in range(rng.integers(0, 7)):
        glint = np.full(3, 1.4) if rng.random() < 0.6 else paint * rng.uniform(0.5, 1.5) + 0.1
        at = rng.uniform(-0.45, 0.45), rng.uniform(-0.17, 0.17)
        part(glint, at, (rng.uniform(0.02, 0.12), rng.uniform(0.01, 0.05)), 0.005)


def _manufactured(rng: Rng, kind: str) -> Sprite:
    """Cars, bins, signs, benches and posts: straight edges and flat paint."""
    length = 2 * (rng.uniform(55, 130) if kind == "car" else SPRITE_PX)
    side = int(1.3 * length) + 60
    canvas: Array = np.zeros((side, side, 4), np.float32)
    middle, paint = np.full(2, side / 2), any_paint(rng)
    if kind == "car":
        _paint_car(rng, canvas, paint, length)
    else:
        size = length * np.array([1, log_uniform(rng, 0.12, 1)])
        for part in range(rng.integers(1, 4)):
            offset = rng.choice([-0.5, 0, 0.5], 2) * size * (part > 0)
            _slab(canvas, paint, middle + offset, size, size[1] / 2 if rng.random() < 0.3 else 0.5)
            size = size * rng.uniform(0.4, 1, 2)
            paint = any_paint(rng) if rng.random() < 0.4 else paint * rng.uniform(0.6, 1.2)
    canvas[..., :3] *= 1 + rng.uniform(0.02, 0.12) * noise(rng, side, side, length / 5)[..., None]
    turn = cv2.getRotationMatrix2D((side / 2, side / 2), rng.uniform(0, 360), 1)
    canvas = cv2.warpAffine(canvas, turn, (side, side), flags=cv2.INTER_NEAREST)
    shadow = np.zeros((side, side), np.float32)
    for dx, dy in np.linspace(0, rng.uniform(-25, 25, 2) * rng.random(), 8).astype(int):
        shadow = np.maximum(shadow, np.roll(canvas[..., 3], (dy, dx), axis=(0, 1)))
    return make_sprite(canvas[..., :3], canvas[..., 3], shadow, 2)


def draw_decoy(rng: Rng) -> Sprite:
    kind = pick(rng, KINDS)
    if kind in ("object", "car"):
        return _manufactured(rng, kind)
    return render(rng, _of_spheres(rng, kind))


def cut_blob(rng: Rng, texture: Array) -> Sprite:
    """A square `texture` in a ragged outline."""
    size_px = len(texture)
    ys, xs = np.ogrid[-1 : 1 : size_px * 1j, -1 : 1 : size_px * 1j]
    outline = 0.7 - np.hypot(xs, ys * rng.uniform(1, 2))
    coverage = np.clip((outline + 0.15 * noise(rng, size_px, size_px, 6)) * 12, 0, 1)[..., None]
    layers = np.dstack([texture * coverage, coverage, np.roll(coverage, 2, axis=0)])
    return Sprite(layers, (0, 0, size_px, size_px))


def draw_litter(rng: Rng) -> Sprite:
    """A bag, a lid or a stone in the shade: smaller than most people, and of one colour."""
    size_px = 28
    colour = (
        any_paint(rng) if rng.random() < 0.5 else hsv(215, rng.uniform(0, 0.3), rng.uniform(0.5, 1))
    )
    creases = noise(rng, size_px, size_px, rng.uniform(2, 9)) * rng.uniform(0.03, 0.22)
    return cut_blob(rng, colour * (1 + creases[..., None]))


def strewn(rng: Rng, terrain: Array, decoys: list[Sprite]) -> Array:
    """A full-size uint8 `terrain` with decoys all over it."""
    scene = terrain.astype(np.float32) / 255
    for _ in range(scene.size // 75_000):
        decoy = resized(decoys[rng.integers(len(decoys))], log_uniform(rng, 25, 220))
        paste(rng, scene, decoy, rng.random(2) * scene.shape[1::-1], 0.1)
    return np.asarray(np.clip(scene * 255, 0, 255).astype(np.uint8))
