"""Jointed, dressed people. Body axes: x right, y forward, z up, in metres from the pelvis."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from .basics import Array, Rng, Sprite, hsv, log_uniform, pick, rotation
from .solids import Material, Solid, render

POSES = {"standing": 36, "bending": 8, "sitting": 20, "crouching": 8, "lying": 20, "curled": 10}
TOPS = {"white": 20, "black": 16, "grey": 10, "blue": 17, "red": 10, "bright": 10, "pale": 10,
        "earth": 10}  # fmt: skip
TROUSERS = {"black": 36, "blue": 30, "grey": 13, "earth": 11, "white": 4, "bright": 3, "red": 3}
SWIMWEAR_SHARE = 0.07
# This is the place of the skin among a body's materials.
SKIN = 0
DOWN = np.array([0.0, 0.0, -1.0])


@dataclass(frozen=True)
class Pose:
    """Angles in degrees. Pairs are left and right."""

    lean: float
    hips: Array
    knees: Array
    leg_spread: Array
    shoulders: Array
    elbows: Array
    arm_spread: Array
    whole_body: Array


def _pose(rng: Rng, poses: Mapping[str, float]) -> Pose:
    def pair(low: float, high: float) -> Array:
        return rng.uniform(low, high) + rng.normal(0, (high - low) / 5, 2)

    kind = pick(rng, poses)
    stride = rng.uniform(-30, 30) * np.array([1, -1])
    lean, hips, knees, whole_body = rng.uniform(-3, 15), stride, pair(0, 25), np.eye(3)
    shoulders, elbows, arm_spread = pair(-5, 35) - stride, pair(0, 100), pair(5, 28)
    if kind == "bending":
        lean, shoulders = rng.uniform(30, 85), pair(20, 90)
    elif kind == "sitting":
        lean, hips, shoulders = rng.uniform(-25, 35), pair(85, 135), pair(-25, 60)
        knees = (hips - 90) * 2 + (rng.uniform(50, 100) if rng.random() < 0.4 else 0)
    elif kind == "crouching":
        lean, hips, knees = rng.uniform(15, 55), pair(85, 120), pair(120, 150)
        shoulders = pair(30, 80)
    elif kind == "lying":
        hips, knees, shoulders = pair(0, 20), pair(0, 40), pair(-5, 20)
        arm_spread = np.array([log_uniform(rng, 6, 160), log_uniform(rng, 6, 160)])
        whole_body = rotation(0, 90) @ rotation(2, rng.choice([0, 180]) + rng.normal(0, 15))
    elif kind == "curled":
        lean, hips, knees, shoulders = (
            rng.uniform(0, 35),
            pair(15, 95),
            pair(20, 120),
            pair(20, 100),
        )
        whole_body = rotation(1, rng.choice([-90, 90]) + rng.normal(0, 10))
    leg_spread = pair(0, 32 if kind in ("sitting", "crouching") else 12)
    return Pose(lean, hips, knees, leg_spread, shoulders, elbows, arm_spread, whole_body)


def _dye(rng: Rng, shares: Mapping[str, float]) -> Array:
    hue, saturation, value = {
        "white": ((190, 290), (0, 0.1), (0.85, 1.0)),
        "black": ((190, 300), (0, 0.35), (0.08, 0.24)),
        "grey": ((180, 300), (0, 0.15), (0.28, 0.7)),
        "blue": ((198, 245), (0.25, 0.8), (0.22, 0.85)),
        "red": ((335, 370), (0.55, 0.9), (0.35, 0.95)),
        "bright": ((0, 360), (0.5, 0.95), (0.55, 1.0)),
        "pale": ((150, 370), (0.12, 0.4), (0.7, 1.0)),
        "earth": ((20, 130), (0.15, 0.5), (0.22, 0.65)),
    }[pick(rng, shares)]
    return hsv(rng.uniform(*hue), rng.uniform(*saturation), rng.uniform(*value))


def _cloth(rng: Rng, shares: Mapping[str, float], patterned: float) -> Material:
    second = _dye(rng, TOPS) if rng.random() < patterned else None
    stripes_per_m = log_uniform(rng, 1.5, 14) if rng.random() < 0.5 else 0
    return Material(_dye(rng, shares), rng.uniform(0.1, 0.45), second, stripes_per_m)


def _hair(rng: Rng) -> Material:
    if rng.random() < 0.2:
        return _cloth(rng, TOPS, 0.2)
    if rng.random() < 0.15:
        return Material(hsv(35, rng.uniform(0, 0.35), rng.uniform(0.5, 0.85)), 0.35)
    return Material(
        hsv(rng.uniform(10, 35), rng.uniform(0.15, 0.55), log_uniform(rng, 0.1, 0.5)), 0.4
    )


def _add_rucksack(rng: Rng, body: Solid, chest: Array, girth: float) -> None:
    pack = body.material(
        _cloth(rng, {"black": 4, "red": 2, "blue": 2, "bright": 1, "grey": 1}, 0.5)
    )
    radius = rng.uniform(0.08, 0.13)
    for x in (-0.06, 0.06):
        low, high = (np.array([x, -0.1 - radius, z]) for z in (0.15, rng.uniform(0.35, 0.5)))
        body.limb(chest @ low, chest @ high, (radius, radius), pack)
        for degrees in range(-30, 200, 12):
            around = rotation(0, degrees) @ np.array([2 * x, 0.1 * girth, 0])
            body.ball(chest @ (around + np.array([0, 0, 0.43])), 0.025, pack)


def _add_hat(rng: Rng, body: Solid, crown: Array, head: Array) -> None:
    """A cap's peak, or a brim all round."""
    cloth = body.material(_cloth(rng, TOPS, 0.1))
    body.ball(crown + head @ np.array([0, 0, 0.015]), 0.1, cloth)
    for degrees in range(-45, 50 if rng.random() < 0.6 else 315, 15):
        body.ball(crown + head @ rotation(2, degrees) @ np.array([0, 0.125, 0]), 0.04, cloth)


def _add_bag(rng: Rng, body: Solid) -> None:
    """A bag or a jacket, carried or put down within reach."""
    cloth = body.material(_cloth(rng, TOPS, 0.4))
    middle = rotation(2, rng.uniform(0, 360)) @ np.array([rng.uniform(0.25, 0.42), 0, 0])
    for _ in range(8):
        body.ball(middle + rng.normal(0, 0.06, 3), rng.uniform(0.05, 0.11), cloth)


def any_body(rng: Rng, poses: Mapping[str, float]) -> Solid:
    body, pose, girth = Solid(), _pose(rng, poses), rng.uniform(0.8, 1.25)
    skin_value = rng.uniform(0.7, 0.95) if rng.random() < 0.8 else rng.uniform(0.3, 0.7)
    skin = body.material(
        Material(hsv(rng.uniform(8, 26), rng.uniform(0.2, 0.45), skin_value), 0.05)
    )
    top, trousers = (
        body.material(_cloth(rng, TOPS, 0.3)),
        body.material(_cloth(rng, TROUSERS, 0.05)),
    )
    shoes = body.material(_cloth(rng, {"white": 4, "black": 4, "grey": 2, "bright": 1}, 0))
    hair = body.material(_hair(rng))
    sleeves = top if rng.random() < 0.8 else body.material(_cloth(rng, TOPS, 0))
    if rng.random() < 0.1:
        sleeves = skin
    forearms = sleeves if rng.random() < 0.55 else skin
    thighs = trousers
    shins = trousers if rng.random() < 0.8 else skin
    if rng.random() < SWIMWEAR_SHARE:
        top = sleeves = forearms = thighs = shins = shoes = skin
    hem = rng.uniform(-0.35, 0) if rng.random() < 0.2 else 0.1

    chest = rotation(0, -pose.lean) @ rotation(2, rng.normal(0, 12))
    for x in np.linspace(-1, 1, 5):
        waist, collar = (
            np.array([(0.08 - 0.2 * hem) * x, 0, hem]),
            np.array([0.11 * x, 0, 0.44 - 0.02 * abs(x)]),
        )
        body.limb(chest @ waist, chest @ collar, (0.11 * girth, 0.1 * girth), top)
        body.ball(np.array([0.07 * x, 0, 0]), 0.11 * girth, trousers)
    head = chest @ rotation(2, rng.normal(0, 25)) @ rotation(0, -rng.uniform(-10, 40))
    neck = chest @ np.array([0, 0.01, 0.53])
    body.limb(neck, neck + head @ np.array([0, 0.025, 0.11]), (0.055, 0.088), skin)
    crown = neck + head @ np.array([0, rng.uniform(-0.025, 0.01), rng.uniform(0.11, 0.15)])
    body.ball(crown, rng.uniform(0.088, 0.11), top if rng.random() < 0.07 else hair)
    if rng.random() < 0.25:
        body.limb(crown, chest @ np.array([0, -0.1, rng.uniform(0.35, 0.5)]), (0.095, 0.06), hair)
    elif rng.random() < 0.15:
        _add_hat(rng, body, crown, head)
    if rng.random() < 0.12:
        _add_bag(rng, body)
    if rng.random() < 0.35:
        _add_rucksack(rng, body, chest, girth)

    for i, side in enumerate((-1, 1)):
        arm = chest @ rotation(0, pose.shoulders[i]) @ rotation(1, -side * pose.arm_spread[i])
        shoulder = chest @ np.array([0.19 * side, 0, 0.44])
        elbow = shoulder + 0.29 * arm @ DOWN
        forearm = (
            arm @ rotation(2, side * rng.uniform(-20, 70)) @ rotation(0, pose.elbows[i]) @ DOWN
        )
        body.limb(shoulder, elbow, (0.062 * girth, 0.05 * girth), sleeves)
        body.limb(elbow, elbow + 0.25 * forearm, (0.046 * girth, 0.036), forearms)
        body.limb(elbow + 0.27 * forearm, elbow + 0.34 * forearm, (0.036, 0.034), skin)

        thigh = rotation(0, pose.hips[i]) @ rotation(1, -side * pose.leg_spread[i])
        shin = thigh @ rotation(0, -pose.knees[i])
        hip = np.array([0.09 * side, 0, -0.04])
        knee = hip + 0.42 * thigh @ DOWN
        ankle = knee + 0.42 * shin @ DOWN
        body.limb(hip, knee, (0.088 * girth, 0.064 * girth), thighs)
        body.limb(knee, ankle, (0.06 * girth, 0.046), shins)
        body.limb(ankle, ankle + shin @ np.array([0.03 * side, 0.16, -0.04]), (0.05, 0.043), shoes)

    body.centres = list(np.array(body.centres) @ pose.whole_body.T)
    body.spine = pose.whole_body @ chest @ -DOWN
    return body


def draw_figure(rng: Rng) -> Sprite:
    return render(rng, any_body(rng, POSES))
