"""Things with parts, drawn exactly as figures are: bikes, animals, cars, signs and boats.

Axes: x along, y across, z up, in metres from the ground.
"""

import numpy as np

from .basics import Array, Rng, Sprite, hsv, log_uniform, pick
from .decoys import any_paint
from .solids import Material, Solid, render


def _at(x: float, y: float, z: float) -> Array:
    return np.array([x, y, z])


def _dark(rng: Rng, solid: Solid) -> int:
    return solid.material(Material(hsv(220, rng.uniform(0, 0.3), rng.uniform(0.06, 0.25)), 0.3))


def _wheel(solid: Solid, hub: Array, radius: float, tyre: float, material: int) -> None:
    for angle in np.arange(0, 6.3, 0.7 * tyre / radius):
        solid.ball(hub + (radius - tyre) * _at(np.cos(angle), 0, np.sin(angle)), tyre, material)


def _bike(rng: Rng, solid: Solid) -> None:
    has_engine, dark = rng.random() < 0.75, _dark(rng, solid)
    body = solid.material(Material(any_paint(rng), 0.3, any_paint(rng)))
    steel = solid.material(Material(hsv(0, 0, rng.uniform(0.4, 1)), 0.8, hsv(0, 0, 0.1)))
    tube = 0.06 if has_engine else 0.025
    stem, saddle = _at(0.4, 0, 1), _at(-0.3, 0, 0.8)
    for x, top in ((0.68, stem), (-0.68, saddle)):
        _wheel(solid, _at(x, 0, 0.32), 0.32, tube, dark)
        solid.limb(_at(x, 0, 0.32), top, (tube, tube), steel)
    solid.limb(stem - _at(0, 0.35, 0), stem + _at(0, 0.35, 0), (0.025, 0.025), dark)
    solid.limb(stem - _at(0, 0, 0.15), _at(-0.1, 0, 0.35), (tube, tube), body)
    solid.limb(saddle, _at(0.3, 0, 0.82), (tube, rng.uniform(1, 3) * tube), body)
    if has_engine:
        solid.limb(_at(-0.1, 0, 0.82), _at(-0.6, 0, 0.86), (0.11, 0.11), dark)
        solid.limb(_at(-0.3, 0, 0.68), _at(-0.9, 0, 0.8), (0.13, 0.07), body)
        solid.ball(_at(0.55, 0, 0.9), rng.uniform(0.08, 0.18), body)
        for _ in range(8):
            solid.ball(rng.normal([0, 0, 0.42], [0.18, 0.06, 0.06]), 0.1, steel)
        if rng.random() < 0.3:
            solid.ball(_at(-0.85, 0, 1.05), 0.18, dark)


def _animal(rng: Rng, solid: Solid) -> None:
    def coat() -> Array:
        return hsv(rng.uniform(15, 45), rng.uniform(0, 0.6), rng.uniform(0.1, 0.95))

    fur = solid.material(Material(coat(), 0.25, coat() if rng.random() < 0.25 else None))
    girth, legs = rng.uniform(0.17, 0.33), rng.uniform(0.3, 0.75) * (rng.random() < 0.8)
    rump, chest = _at(-0.38, 0, legs + girth), _at(0.38, 0, legs + girth)
    solid.limb(rump, chest, (girth, girth), fur)
    head = chest + _at(rng.uniform(0.3, 0.5), rng.normal(0, 0.1), rng.uniform(-legs, 0.45))
    solid.limb(chest, head, (0.7 * girth, 0.1), fur)
    solid.limb(head, head + _at(0.22, 0, -0.1), (0.11, 0.06), fur)
    solid.limb(rump, rump + _at(-girth - 0.15, 0, rng.uniform(-0.3, 0.1)), (0.05, 0.03), fur)
    for hip in (end + _at(0, side * girth / 2, 0) for end in (rump, chest) for side in (-1, 1)):
        solid.limb(hip, hip * [1, 1, 0] + _at(rng.normal(0, 0.1), 0, 0), (0.09, 0.035), fur)


def _car(rng: Rng, solid: Solid) -> None:
    body, glass = solid.material(Material(any_paint(rng), 0.05)), _dark(rng, solid)
    back, front, roof = rng.uniform(-1.8, -1), rng.uniform(0.3, 0.9), rng.uniform(1.2, 1.6)
    for y in np.linspace(-0.6, 0.6, 7):
        solid.limb(_at(-1.85, y, 0.6), _at(1.85, y, 0.52), (0.35, 0.3), body)
        solid.limb(_at(back, 0.8 * y, 1), _at(front, 0.8 * y, 1), (0.33, 0.33), glass)
        solid.limb(
            _at(back + 0.2, 0.8 * y, roof), _at(front - 0.3, 0.8 * y, roof), (0.2, 0.2), body
        )
    lamp = solid.material(Material(hsv(0, 0.85, 0.6)))
    for side in (-1, 1):
        solid.ball(_at(-2.05, 0.65 * side, 0.75), 0.13, lamp)
        for x in (-1.25, 1.25):
            solid.ball(_at(x, 0.72 * side, 0.32), 0.32, glass)


def _sign(rng: Rng, solid: Solid) -> None:
    """A post with a plate, a lamp or a parasol; or a bollard, a bin or a cone."""
    stripes = log_uniform(rng, 1, 5) * (rng.random() < 0.5)
    face = solid.material(Material(any_paint(rng), 0.1, any_paint(rng), stripes))
    roll, top = rng.random(), _at(0, 0, rng.uniform(0.8, 2.5))
    if roll < 0.35:
        radius = log_uniform(rng, 0.08, 0.4)
        solid.limb(_at(0, 0, 0), top * 0.6, (radius, radius * rng.uniform(0.3, 1)), face)
        return
    solid.limb(_at(0, 0, 0), top, (0.04, 0.04), solid.material(Material(any_paint(rng))))
    if roll < 0.5:
        solid.limb(top, top + _at(rng.uniform(0, 0.7), 0, 0.1), (0.05, 0.14), face)
        return
    size, is_round = rng.uniform(0.25, 0.7, 2), rng.random() < 0.5
    for u, v in np.mgrid[-1:1:15j, -1:1:15j].reshape(2, -1).T:
        if roll > 0.85 and u * u + v * v <= 1:
            solid.ball(top + _at(u, v, -0.3 * (u * u + v * v)), 0.11, face)
        elif roll <= 0.85 and (u * u + v * v <= 1 or not is_round):
            solid.ball(top + _at(u * size[0], 0, v * size[1]), 0.06, face)


def _boat(rng: Rng, solid: Solid) -> None:
    hull = solid.material(
        Material(any_paint(rng), 0.1, any_paint(rng) if rng.random() < 0.5 else None)
    )
    inside, beam = solid.material(Material(any_paint(rng), 0.5)), rng.uniform(0.25, 0.9)
    for x in np.linspace(-1.6, 2, 40):
        half = beam * (1 - (x / 2) ** 2) ** 0.6
        solid.limb(_at(x, -half, 0.1), _at(x, half, 0.1), (0.14, 0.14), inside)
        for side in (-1, 1):
            solid.ball(_at(x, side * half, 0.22), 0.15, hull)


PROPS = {"bike": _bike, "animal": _animal, "car": _car, "sign": _sign, "boat": _boat}
SHARES = {"bike": 25, "animal": 17, "car": 20, "sign": 30, "boat": 8}


def draw_prop(rng: Rng) -> Sprite:
    solid = Solid()
    PROPS[pick(rng, SHARES)](rng, solid)
    return render(rng, solid)
