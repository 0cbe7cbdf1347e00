"""Renders a solid made of spheres, lit by sun and sky, with the shadow it casts."""

from dataclasses import dataclass, field, replace

import cv2
import numba
import numpy as np

from .basics import GAMMA, SPRITE_PX, Array, Rng, Sprite, hsv, make_sprite, noise, rotation

SUPERSAMPLE = 2
# A longer shadow leaves every crop that the networks see.
SHADOW_REACH_PX = 34
OBLIQUE_SHARE = 0.35


@dataclass(frozen=True)
class Material:
    """A colour, an optional second one in stripes or patches, and how creased the surface is."""

    colour: Array
    creases: float = 0.0
    second: Array | None = None
    stripes_per_m: float = 0.0


@dataclass
class Solid:
    """Spheres in metres, z up. A person's `spine` points from the hips to the head."""

    centres: list[Array] = field(default_factory=list)
    radii: list[float] = field(default_factory=list)
    material_of: list[int] = field(default_factory=list)
    materials: list[Material] = field(default_factory=list)
    spine: Array = field(default_factory=lambda: np.zeros(3))

    def material(self, material: Material) -> int:
        self.materials.append(material)
        return len(self.materials) - 1

    def ball(self, centre: Array, radius: float, material: int) -> None:
        self.centres.append(centre)
        self.radii.append(radius)
        self.material_of.append(material)

    def limb(self, start: Array, end: Array, radii: tuple[float, float], material: int) -> None:
        steps = max(2, int(np.linalg.norm(end - start) / (0.55 * min(radii))) + 1)
        for t in np.linspace(0, 1, steps):
            self.ball(start + t * (end - start), radii[0] + t * (radii[1] - radii[0]), material)


@numba.njit(cache=True)  # type: ignore[untyped-decorator,unused-ignore]
def nearest_spheres(centres: Array, radii: Array, size: int) -> tuple[Array, Array]:
    """Looking down z, in pixels: the height of the top surface and which sphere owns it."""
    top = np.full((size, size), -1e6, np.float32)
    owner = np.full((size, size), -1, np.int32)
    for i in range(len(radii)):
        cx, cy, cz = centres[i]
        r = radii[i]
        for y in range(max(0, int(cy - r)), min(size, int(cy + r) + 2)):
            for x in range(max(0, int(cx - r)), min(size, int(cx + r) + 2)):
                inside = r * r - (x - cx) ** 2 - (y - cy) ** 2
                if inside > 0 and cz + np.sqrt(inside) > top[y, x]:
                    top[y, x] = cz + np.sqrt(inside)
                    owner[y, x] = i
    return top, owner


def _shadowed(points: Array, centres: Array, radii: Array, to_sun: Array, slack_px: float) -> Array:
    """Which `points` the spheres hide from the sun. `to_sun` turns z towards it."""
    centres = centres @ to_sun.T
    corner = centres.min(axis=0) - radii.max() - 1
    size = int((centres - corner)[:, :2].max() + radii.max() + 3)
    top, _ = nearest_spheres(centres - corner, radii, size)
    seen = points @ to_sun.T - corner
    x, y = (np.clip(seen[..., axis] + 0.5, 0, size - 1).astype(np.int32) for axis in (0, 1))
    return np.asarray(top[y, x] > seen[..., 2] + slack_px)


def _albedo(rng: Rng, solid: Solid, material_at: Array, points_m: Array, patches: Array) -> Array:
    albedo = np.array([m.colour for m in solid.materials])[material_at]
    for index, material in enumerate(solid.materials):
        if material.second is None:
            continue
        if material.stripes_per_m:
            across = rng.standard_normal(3)
            phase = points_m @ (across / np.linalg.norm(across)) * material.stripes_per_m
            marked = phase % 1 < rng.uniform(0.15, 0.5)
        else:
            marked = patches * rng.choice([-1, 1]) > rng.uniform(0.2, 1.1)
        albedo[(material_at == index) & marked] = material.second
    return np.asarray(albedo)


def any_view(rng: Rng, is_level: bool) -> Array:
    """Looks from above or from a slant. A slanting view that `is_level` has the sky at its top."""
    if rng.random() < OBLIQUE_SHARE:
        roll_deg = rng.normal(0, 6) if is_level else rng.uniform(0, 360)
        view = rotation(2, roll_deg) @ rotation(0, rng.uniform(35, 80))
    else:
        view = rotation(2, rng.uniform(0, 360)) @ rotation(0, min(55, abs(rng.normal(0, 26))))
    return np.asarray(view @ rotation(2, rng.uniform(0, 360)))


def render(rng: Rng, solid: Solid) -> Sprite:
    """Draws `solid` by daylight, any way up."""
    centres, radii = np.array(solid.centres), np.array(solid.radii)
    centres[:, 2] -= (centres[:, 2] - radii).min()
    view = any_view(rng, is_level=False)
    centres = centres @ view.T
    low, high = (centres - radii[:, None]).min(axis=0), (centres + radii[:, None]).max(axis=0)
    extent_m = (high - low)[:2].max()
    scale = SUPERSAMPLE * SPRITE_PX / extent_m
    sunny = rng.random() < 0.6
    size = int(extent_m * scale) + 2 * SUPERSAMPLE * (SHADOW_REACH_PX if sunny else 5)
    origin = size / 2 - scale * (low + high) / 2
    centres, radii = centres * scale + origin, radii * scale

    top, owner = nearest_spheres(centres, radii, size)
    covered = owner >= 0
    ys, xs = np.nonzero(covered)
    points, owners = np.stack([xs, ys, top[covered]], axis=1), owner[covered]
    material_at = np.array(solid.material_of)[owners]
    creases = np.array([m.creases for m in solid.materials])[material_at]
    crease_px = max(1.5, scale * rng.uniform(0.03, 0.07))
    bumps = np.stack([noise(rng, size, size, crease_px, s)[covered] for s in (2.5, 0.7, 1)], axis=1)
    # Cloth hangs smoothly over the spheres, so each is partly lit as its surroundings slope.
    floor = np.where(covered, top, top[covered].min() - 0.05 * scale).astype(np.float32)
    weight = cv2.GaussianBlur(covered.astype(np.float32), (0, 0), 0.03 * scale) + 1e-6
    slope_y, slope_x = np.gradient(cv2.GaussianBlur(floor * covered, (0, 0), 0.03 * scale) / weight)
    draped = np.stack([-slope_x[covered], -slope_y[covered], np.ones(len(xs))], axis=1)
    draped /= np.linalg.norm(draped, axis=1, keepdims=True)
    normals = (points - centres[owners]) / radii[owners, None]
    normals += (draped - normals) * rng.random() + bumps * creases[:, None]
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)

    up = view[:, 2]
    sunken = (cv2.GaussianBlur(floor, (0, 0), 0.06 * scale) - floor)[covered] / (0.12 * scale)
    sky = (0.6 + 0.4 * normals @ up) * (1 - 0.6 * np.clip(sunken, 0, 1))
    light = sky[:, None] * hsv(220, rng.uniform(0, 0.4), 1)
    coverage = covered.astype(np.float32)
    shadow = cv2.GaussianBlur(coverage, (0, 0), 0.08 * scale) * rng.uniform(0.1, 0.7)
    if sunny:
        to_sun = rotation(0, rng.uniform(15, 68)) @ rotation(2, rng.uniform(0, 360)) @ view.T
        lit = ~_shadowed(points, centres, radii, to_sun, 0.04 * scale + 1)
        sun = np.clip(normals @ to_sun[2], 0, 1) * lit
        light = light * rng.uniform(0.1, 0.4) + sun[:, None] * hsv(40, rng.uniform(0, 0.2), 1.15)
        gy, gx = np.mgrid[:size, :size]
        gz = origin[2] - ((gx - origin[0]) * up[0] + (gy - origin[1]) * up[1]) / up[2]
        rough = noise(rng, size, size, 0.15 * scale) * rng.uniform(0, 0.05) * scale
        cast = _shadowed(np.dstack([gx, gy, gz + rough]), centres, radii, to_sun, 0)
        shadow = np.maximum(shadow, cv2.GaussianBlur(cast.astype(np.float32), (0, 0), 1.0))

    patches = noise(rng, size, size, max(2, scale * rng.uniform(0.06, 0.25)))[covered]
    albedo = _albedo(rng, solid, material_at, points / scale, patches)
    albedo *= 1 + 0.2 * (creases * bumps[:, 2])[:, None]
    rgb = np.zeros((size, size, 3), np.float32)
    rgb[covered] = albedo * np.maximum(light, 0.01) ** (1 / GAMMA)
    x, y, _ = view @ solid.spine
    return replace(make_sprite(rgb, coverage, shadow, SUPERSAMPLE), up=(x, y))
