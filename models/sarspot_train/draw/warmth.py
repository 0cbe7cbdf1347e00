"""People, cattle and bushes as a thermal camera sees them, and how they go into a grey scene.

A warm sprite's colours are all its warmth, from 0 for the ground's to 1 for bare skin's.
"""

from collections.abc import Mapping

import cv2
import numpy as np

from .basics import SPRITE_PX, Array, Rng, Sprite, fractal_noise, make_sprite, noise, rotation
from .figures import SKIN, any_body
from .solids import SUPERSAMPLE, Material, Solid, any_view, nearest_spheres

# Someone who has been lost for hours is seldom on their feet.
POSES = {"standing": 28, "bending": 4, "sitting": 13, "crouching": 5, "lying": 33, "curled": 17}


def _warm_sprite(warmth: Array, coverage: Array, shrink: float) -> Sprite:
    return make_sprite(np.dstack([warmth] * 3), coverage, np.zeros_like(coverage), shrink)


def _rendered(rng: Rng, solid: Solid, warmths: Array) -> Sprite:
    """`warmths` has one for each of the solid's materials."""
    centres = np.array(solid.centres) @ any_view(rng, is_level=True).T
    radii = np.array(solid.radii)
    low, high = (centres - radii[:, None]).min(axis=0), (centres + radii[:, None]).max(axis=0)
    scale, size = SUPERSAMPLE * SPRITE_PX / (high - low)[:2].max(), SUPERSAMPLE * (SPRITE_PX + 4)
    _, owner = nearest_spheres((centres - (low + high) / 2) * scale + size / 2, radii * scale, size)
    warmth = warmths[np.array(solid.material_of)[owner]].astype(np.float32)
    # Clothes are warm where they touch the body, and cold where they hang loose.
    folds = noise(rng, size, size, scale * rng.uniform(0.08, 0.3)) * rng.uniform(0.03, 0.22)
    warmth = cv2.blur(np.clip(warmth + folds * (1.2 - warmth), 0, 1), (3, 3))
    return _warm_sprite(warmth, (owner >= 0).astype(np.float32), SUPERSAMPLE)


def draw_warm_figure(rng: Rng, poses: Mapping[str, float] = POSES) -> Sprite:
    body, clothes = any_body(rng, poses), rng.uniform(0.3, 1)
    warmths = np.clip(clothes + rng.normal(0, 0.16, len(body.materials)), 0.1, 1)
    warmths[SKIN] = 1
    return _rendered(rng, body, warmths)


def as_warm(rng: Rng, cut_out: Sprite) -> Sprite:
    """A real person's outline, in which light and dark cloth stand for warm and cool."""
    layers = cut_out.layers.astype(np.float32)
    coverage = layers[..., 3]
    shade = layers[..., :3] @ rng.normal(0, 1, 3) / (coverage + 0.01)
    shade = (shade - shade[coverage > 0.3].mean()) / (shade[coverage > 0.3].std() + 0.02)
    warmth = np.clip(rng.uniform(0.6, 0.9) + shade * rng.uniform(0.05, 0.22), 0.1, 1)
    return _warm_sprite(warmth, coverage, 1)


def draw_cattle(rng: Rng) -> Sprite:
    """A cow or a horse that stands, grazes or lies."""
    solid, girth, length = Solid(), rng.uniform(0.29, 0.42), rng.uniform(0.45, 0.62)
    hide, bare = (solid.material(Material(np.ones(3))) for _ in range(2))
    rump, chest = np.array([0, -length, 0]), np.array([0, length, 0])
    solid.limb(rump, np.zeros(3), (0.85 * girth, girth), hide)
    solid.limb(np.zeros(3), chest, (girth, 0.75 * girth), hide)
    ahead = rotation(2, rng.normal(0, 25)) @ rotation(0, rng.uniform(-55, 25))
    poll = chest + ahead @ np.array([0, rng.uniform(0.5, 0.7), 0])
    solid.limb(chest, poll, (0.6 * girth, 0.12), hide)
    solid.limb(poll, poll + ahead @ np.array([0, 0.3, -0.2]), (0.14, 0.08), bare)
    is_lying = rng.random() < 0.3
    for side in (-1, 1):
        solid.limb(poll, poll + ahead @ np.array([0.22 * side, 0, 0.05]), (0.05, 0.035), hide)
        for end in (rump, chest):
            top = end + np.array([0.5 * girth * side, 0, -0.5 * girth])
            leg = [0.4, 0.2, -0.1] if is_lying else [0, rng.normal(0, 0.12), -0.8]
            solid.limb(top, top + np.array(leg), (0.1, 0.05), bare)
    return _rendered(rng, solid, np.array([rng.uniform(0.7, 1), 1]))


def draw_warm_patch(rng: Rng) -> Sprite:
    """A bush, a rock or bare earth that has kept the day's heat."""
    size = SUPERSAMPLE * SPRITE_PX
    across = np.linspace(-1, 1, size, dtype=np.float32)
    x, y = rotation(2, rng.uniform(0, 180))[:2, :2] @ np.reshape(
        np.meshgrid(across, across), (2, -1)
    )
    rim = 1 - np.hypot(x, y * rng.uniform(1, 2.6)).reshape(size, size) / 0.7
    rough = fractal_noise(rng, size, size, rng.uniform(14, 40), rng.uniform(0.35, 0.7))
    coverage = np.clip((rim + rough * rng.uniform(0.08, 0.3) + 0.2) * rng.uniform(1.5, 8), 0, 1)
    coverage[size // 2, size // 2] = 1
    grain = fractal_noise(rng, size, size, rng.uniform(6, 25)) * rng.uniform(0.02, 0.2)
    return _warm_sprite(np.clip(0.8 + grain, 0, 1), coverage * (rim > -0.4), SUPERSAMPLE)


def as_night_ground(rng: Rng, photo: Array, shrink: float) -> Array:
    """Makes thermal ground of a daylight photo's textures.

    Pale stones and litter are toned down. At night they would be the very spots to look at.
    """
    photo = cv2.resize(photo, None, fx=1 / shrink, fy=1 / shrink, interpolation=cv2.INTER_AREA)
    mix = (0.33 + rng.normal(0, 0.25, 3)) * rng.choice([-1, 1])
    grey = cv2.GaussianBlur(photo @ mix.astype(np.float32), (0, 0), rng.uniform(0.4, 1.3))
    broad = cv2.blur(cv2.blur(grey, (31, 31)), (31, 31))
    most = 2.6 * np.sqrt(cv2.blur(np.square(grey - broad), (91, 91))) + 0.1
    grey = broad + most * np.tanh((grey - broad) / most)
    grey = (grey - grey.mean()) * rng.uniform(18, 36) / (grey.std() + 1) + 110
    return np.asarray(cv2.cvtColor(np.clip(grey, 0, 255).astype(np.uint8), cv2.COLOR_GRAY2RGB))
