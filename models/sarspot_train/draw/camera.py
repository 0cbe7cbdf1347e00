"""What lens, sensor and encoder do to a scene. Applied after pasting, so it hides the seams."""

import cv2
import numpy as np

from .basics import Array, Rng, log_uniform, noise

JPEG_QUALITY = cv2.IMWRITE_JPEG_QUALITY
# Most cameras are set to white-hot, so a dark spot is less often a person than a bright one.
BLACK_HOT_SHARE = 0.35


def _blur(rng: Rng, picture: Array) -> Array:
    roll = rng.random()
    if roll < 0.2:
        streak = np.zeros((7, 7), np.float32)
        for x, y in np.linspace(-1, 1, 9)[:, None] * rng.uniform(-1.7, 1.7, 2):
            streak[round(3 + y), round(3 + x)] += 1 / 9
        return cv2.filter2D(picture, -1, streak)
    if roll < 0.45:
        return cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.4, 1.0))
    if roll < 0.75:
        amount = rng.uniform(0.2, 1.0)
        return cv2.addWeighted(
            picture, 1 + amount, cv2.GaussianBlur(picture, (0, 0), 1), -amount, 0
        )
    return picture


def _compressed(rng: Rng, picture: Array, least_quality: int) -> Array:
    roll = rng.random()
    if roll > 0.42:
        return picture
    # WebP is a key frame of VP8, so it smears as video does.
    suffix, flag = (".webp", cv2.IMWRITE_WEBP_QUALITY) if roll < 0.07 else (".jpg", JPEG_QUALITY)
    encoded = cv2.imencode(
        suffix, picture[..., ::-1], [flag, int(rng.integers(least_quality, 98))]
    )[1]
    return np.asarray(cv2.imdecode(encoded, cv2.IMREAD_COLOR_RGB))


def _digitised(rng: Rng, picture: Array, most_grain: float) -> Array:
    grain = rng.standard_normal((*picture.shape[:2], 1), dtype=np.float32)
    noisy = 255 * picture + grain * log_uniform(rng, 0.3, most_grain)
    return np.asarray(np.clip(noisy, 0, 255).astype(np.uint8))


def _part_shaded(rng: Rng, scene: Array) -> Array:
    """Something out of sight hides the sun from part of the scene, and leaves the blue sky."""
    edge = noise(rng, scene.shape[0], scene.shape[1], rng.uniform(15, 70)) * rng.uniform(2, 10)
    shade = np.array([0.85, 0.95, 1.1], np.float32) * rng.uniform(0.3, 0.6)
    return np.asarray(scene * (1 + np.clip(edge, 0, 1)[..., None] * (shade - 1)))


def _bloomed(rng: Rng, picture: Array) -> Array:
    """Burnt-out highlights bleed into their surroundings, most of all in violet."""
    excess = np.clip(picture.min(axis=2) - 0.95, 0, 0.5)
    glow = cv2.GaussianBlur(excess, (0, 0), rng.uniform(0.6, 1.6))[..., None]
    tint = np.array([rng.uniform(0.5, 1), rng.uniform(0.1, 0.7), 1], np.float32)
    return np.asarray(picture + glow * tint * rng.uniform(0.3, 2))


def choose_exposure(rng: Rng, brightness: float) -> float:
    """Mostly about right; sometimes far too dark, or bright enough to burn out."""
    roll = rng.random()
    if roll < 0.14:
        return rng.uniform(0.08, 0.22) / max(brightness, 0.2)
    if roll < 0.34:
        return min(rng.uniform(0.5, 0.95) / (brightness + 0.02), 2.5)
    return float(np.exp(rng.normal(0, 0.25)))


def recorded(rng: Rng, scene: Array, least_quality: int) -> Array:
    """A uint8 picture of a float scene, as a good camera would take it."""
    return _compressed(rng, _digitised(rng, _blur(rng, scene), 1.5), least_quality)


def photograph(rng: Rng, scene: Array, exposure: float, least_quality: int) -> Array:
    """A uint8 picture of a float scene, with random colour, blur, noise and compression."""
    if exposure > 0.8 and rng.random() < 0.08:
        scene = _part_shaded(rng, scene)
    if rng.random() < 0.5:
        scene = _bloomed(rng, scene * exposure) / exposure
    saturation, contrast = log_uniform(rng, 0.65, 1.45), log_uniform(rng, 0.8, 1.35)
    if rng.random() < 0.05:
        # Without colour, only the shape is left to learn.
        saturation = rng.uniform(0, 0.4)
    mix = saturation * np.eye(3) + (1 - saturation) * np.array([[0.3, 0.59, 0.11]])
    mix *= exposure * np.exp(rng.normal(0, 0.055, (3, 1)))
    offset = exposure * float(scene.mean()) * (1 - contrast) * 0.6
    picture = cv2.transform(_blur(rng, scene), np.c_[mix * contrast, np.full(3, offset)])
    if rng.random() < 0.12:
        # Haze, or a flat colour profile, draws everything towards a pale grey.
        clearness = rng.uniform(0.4, 0.8)
        picture = np.minimum(picture, 1) * clearness + rng.uniform(0.4, 0.8) * (1 - clearness)
    elif exposure > 1 and rng.random() < 0.15:
        # Darkened after it burnt out, so that white is not always 255.
        picture = np.minimum(picture, 1) * rng.uniform(0.45, 1)
    return _compressed(rng, _digitised(rng, picture, 3 * min(exposure, 1) ** 0.5), least_quality)


def tinted(rng: Rng, scene: Array) -> Array:
    """A grey scene between two colours, often with its dark and light changed over."""
    dark, light = rng.uniform(0, 0.12, 3), rng.uniform(0.7, 1, 3)
    start, end = (dark, light) if rng.random() < 0.4 else (light, dark)
    return cv2.transform(scene, np.c_[np.diag(end - start), start])


def thermal_optics(rng: Rng, grey: Array) -> Array:
    roll = rng.random()
    if roll < 0.15:
        return _blur(rng, grey)
    if roll < 0.4:
        return cv2.GaussianBlur(grey, (0, 0), rng.uniform(0.4, 1.3), sigmaY=rng.uniform(0.4, 1.3))
    if roll < 0.55:
        # Many cameras bring out detail, which leaves a dark rim round anything warm.
        amount, soft = rng.uniform(0.2, 0.9), cv2.GaussianBlur(grey, (0, 0), rng.uniform(1, 3))
        return cv2.addWeighted(grey, 1 + amount, soft, -amount, 0)
    return grey


def _sensor_noise(rng: Rng, rows: int, columns: int) -> Array:
    """It has about unit spread, from grain, blotches and stripes."""
    grain = noise(rng, rows, columns, rng.uniform(1, 2.2), log_uniform(rng, 0.7, 2))
    if rng.random() < 0.35:
        shape = (rows, 1) if rng.random() < 0.5 else (1, columns)
        return 0.7 * grain + rng.standard_normal(shape, np.float32) * rng.uniform(0.3, 1.1)
    return grain


def shown(rng: Rng, grey: Array) -> Array:
    """A uint8 picture of a float grey scene, on any curve, white-hot or black-hot."""
    levels = 255 * np.clip(grey, 0, 1) ** log_uniform(rng, 0.8, 1.25)
    if rng.random() < 0.08:
        # Undoing a palette leaves steps.
        step = rng.uniform(2, 4)
        levels = np.floor(levels / step) * step
    levels = 255 - levels if rng.random() < BLACK_HOT_SHARE else levels
    return np.asarray(cv2.cvtColor(levels.round().astype(np.uint8), cv2.COLOR_GRAY2RGB))


def thermograph(rng: Rng, scene: Array, grain: float, least_quality: int) -> Array:
    """The same, through another camera's sensor and encoder."""
    grey = scene + grain * _sensor_noise(rng, *scene.shape)
    if rng.random() < 0.05:
        grey[tuple(rng.integers(grey.shape, size=(rng.integers(1, 4), 2)).T)] = 1
    return _compressed(rng, shown(rng, grey), least_quality)
