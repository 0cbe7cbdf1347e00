"""Reads labelled folders into memory, whatever their format and size."""

import hashlib
import json
import logging
from pathlib import Path

import cv2
import numpy as np

from .draw.basics import Array, Rng
from .grounds import Ground, longest_sides
from .program import Frame, labelled_photos
from .recipes import Recipe

log = logging.getLogger(__name__)
# 6 GB. Past it, each photo gives a chip round each person, and its share of other chips.
MAX_MEGAPIXELS = 1500
CHIP_PX = 640
LEAST_PHOTO_PX = 32
# At night a smaller animal is the same warm blob as a person, so nothing is learnt from it.
LEAST_WARM_THING_PX = 30


def _stretched(counts: Array) -> Array:
    """As src/imaging/thermal.rs turns 16-bit grey into a picture."""
    least, cool, warm, most = np.quantile(np.r_[counts[counts > 0], 1], [1e-4, 0.01, 0.99, 0.9999])
    reach = 2 * max(warm - cool, 1)
    black, white = max(least, cool - reach), min(most, warm + reach)
    return np.asarray(np.clip((counts - black) * 255 / max(white - black, 1), 0, 255).round())


def _read_photo(path: str, grey: bool) -> Array:
    photo = cv2.imread(path, cv2.IMREAD_COLOR_RGB | cv2.IMREAD_ANYDEPTH)
    if photo is None or min(photo.shape[:2]) < LEAST_PHOTO_PX:
        raise ValueError(f"{path} is unreadable or tiny; move it and its labels out of the folder")
    if photo.dtype != np.uint8:
        is_grey = (photo == photo[..., :1]).all()
        photo = (_stretched(photo) if is_grey else photo // 256).astype(np.uint8)
    if grey:
        return cv2.cvtColor(cv2.cvtColor(photo, cv2.COLOR_RGB2GRAY), cv2.COLOR_GRAY2RGB)
    return photo


def _boxes(frame: Frame, difficult: bool) -> Array:
    people = (found for found in frame["detections"] if found["label"] == "person")
    listed = [found["box"] for found in people if found.get("difficult", False) == difficult]
    boxes = np.reshape(listed, (-1, 4))
    return np.asarray(boxes[(boxes[:, 2:] > boxes[:, :2]).all(axis=1)])


def _things(frame: Frame) -> Array:
    others = [found["box"] for found in frame["detections"] if found["label"] != "person"]
    return np.reshape(others, (-1, 4))


def _outlines(folder: Path) -> dict[Path, list[list[Array]]]:
    """The polygons round each photo's people. Only a `truth.jsonl` can hold them."""
    file = folder / "truth.jsonl" if folder.is_dir() else folder
    if file.suffix != ".jsonl" or not file.exists():
        return {}
    lines = file.read_text("utf-8-sig", "replace").splitlines()
    return {
        (file.parent / frame["frame"]).resolve(): [
            [np.reshape(part, (-1, 2)) for part in found["outline"]]
            for found in frame["detections"]
            if found.get("outline") and found["label"] == "person" and not found.get("difficult")
        ]
        for frame in (json.loads(line) for line in lines if '"outline"' in line)
    }


def _chip_corners(rng: Rng, size: Array, people: Array, megapixels: float) -> Array:
    spare = max(1, int(megapixels * 1e6 / CHIP_PX**2) - len(people))
    centres = np.r_[(people[:, :2] + people[:, 2:]) / 2, rng.random((spare, 2)) * size]
    corners = np.clip(centres - CHIP_PX / 2, 0, np.maximum(size - CHIP_PX, 0))
    return np.unique(corners.astype(int), axis=0)


def _within(boxes: Array, corner: Array) -> Array:
    moved = boxes - np.tile(corner, 2)
    return np.asarray(moved[((moved[:, :2] < CHIP_PX) & (moved[:, 2:] > 0)).all(axis=1)])


def training_frames(
    folders: list[Path], validation: Path | None, classes: list[str]
) -> list[Frame]:
    """The photos in `folders`, less any that will be scored on."""

    def by_path(folder: Path) -> dict[Path, Frame]:
        return {Path(frame["frame"]).resolve(): frame for frame in labelled_photos(folder, classes)}

    listed: dict[Path, Frame] = {}
    for source, folder in enumerate(folders):
        photos, outlines = by_path(folder), _outlines(folder)
        for path, frame in sorted(photos.items()):
            listed[path] = frame | {"source": source, "outlines": outlines.get(path, [])}
    held_out = by_path(validation) if validation else {}
    if validation and not any(len(_boxes(frame, difficult=False)) for frame in held_out.values()):
        raise ValueError(f"{validation} has no people to score on; name their class with --class")
    frames = [frame for path, frame in listed.items() if path not in held_out]
    if not frames:
        raise ValueError("every photo is in --validate too; give other photos as --data")
    if len(frames) < len(listed):
        log.warning("%d photos are in --validate too, and left out", len(listed) - len(frames))
    others = {found["label"] for frame in frames for found in frame["detections"]} - {"person"}
    if others:
        log.warning("not taken as people: %s; --class NAME adds one", ", ".join(sorted(others)))
    people = sum(len(_boxes(frame, difficult=False)) for frame in frames)
    log.info("training on %d photos with %d people", len(frames), people)
    return frames


def fingerprint(frames: list[Frame]) -> str:
    """Changes with any photo or label, and not when the folders are moved."""

    def digest(frame: Frame) -> bytes:
        labels = json.dumps(frame["detections"], sort_keys=True).encode()
        return hashlib.sha256(Path(frame["frame"]).read_bytes() + labels).digest()

    return hashlib.sha256(b"".join(sorted(map(digest, frames)))).hexdigest()


def read_grounds(rng: Rng, frames: list[Frame], recipe: Recipe) -> list[Ground]:
    megapixels = sum(frame["width"] * frame["height"] for frame in frames) / 1e6
    grounds = []
    for frame in frames:
        photo = _read_photo(frame["frame"], recipe.grey)
        people, off_limits = _boxes(frame, difficult=False), _boxes(frame, difficult=True)
        things = _things(frame)
        is_blob = recipe.grey & (longest_sides(things) < LEAST_WARM_THING_PX)
        off_limits = np.r_[off_limits, things[is_blob]]
        if megapixels <= MAX_MEGAPIXELS:
            labels = people, off_limits, things[~is_blob], frame["outlines"]
            grounds.append(Ground(photo, frame["source"], *labels))
            continue
        size = np.array(photo.shape[1::-1])
        for corner in _chip_corners(rng, size, people, MAX_MEGAPIXELS / len(frames)):
            chip = photo[corner[1] :, corner[0] :][:CHIP_PX, :CHIP_PX].copy()
            boxes = _within(people, corner), _within(off_limits, corner)
            grounds.append(Ground(chip, frame["source"], *boxes))
    return grounds
