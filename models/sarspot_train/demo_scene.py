"""Draws the scenes of `sarspot demo` and `sarspot check`. No real photo goes into them."""

import json
from pathlib import Path

import cv2
import numpy as np

from .draw.basics import Array, Rng, Sprite, log_uniform, resized
from .draw.decoys import draw_decoy
from .draw.figures import draw_figure
from .draw.pasting import Box, box_round, overlap, paste
from .draw.terrain import draw_terrain
from .draw.warmth import as_night_ground, draw_warm_figure

NAME = "synthetic-scene.jpg"
WIDTH_PX, HEIGHT_PX = 1920, 1080
PLACES = [(310, 260), (1490, 210), (930, 560), (420, 850), (1630, 820)]
DECOYS = 6
NIGHT_WIDTH_PX, NIGHT_HEIGHT_PX = 640, 512
NIGHT_PLACES = [(130, 110), (480, 150), (250, 330), (540, 410)]


def _plain_figure(rng: Rng) -> Sprite:
    """Large and bright enough for someone who opens the scene to check the result by eye."""
    while True:
        figure = resized(draw_figure(rng), rng.uniform(24, 34))
        colours = figure.layers[figure.layers[..., 3] > 0.9, :3]
        if len(colours) and np.ptp(colours, axis=1).mean() > 0.2:
            return figure


def draw_demo_scene(folder: Path, seed: int) -> None:
    """Writes the picture and its `truth.jsonl`."""
    rng = np.random.default_rng(seed)
    ground = draw_terrain(rng, "scrub", (HEIGHT_PX, WIDTH_PX)).astype(np.float32) / 255
    # Sprites have only enough detail for the half-size picture.
    plain = cv2.resize(ground, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    peopled = plain.copy()
    for _ in range(DECOYS):
        decoy = resized(draw_decoy(rng), log_uniform(rng, 10, 60))
        paste(rng, peopled, decoy, rng.random(2) * plain.shape[1::-1], 0)
    people = []
    for place in PLACES:
        while not (box := paste(rng, peopled, _plain_figure(rng), np.array(place) / 2, 0)):
            pass
        people.append((2 * box[0], 2 * box[1], 2 * box[2], 2 * box[3]))
    scene = ground + cv2.resize(peopled - plain, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    _write(folder, scene[..., ::-1], people)


def draw_night_scene(folder: Path, seed: int) -> None:
    """Its people stand in the open, so that any thermal model should find them."""
    rng = np.random.default_rng(seed)
    terrain = draw_terrain(rng, "scrub", (2 * NIGHT_HEIGHT_PX, 2 * NIGHT_WIDTH_PX))
    scene, people = as_night_ground(rng, terrain, 2)[..., 0] / 700 + 0.18, []
    for place in NIGHT_PLACES:
        while True:
            figure = resized(draw_warm_figure(rng, {"standing": 1}), rng.uniform(22, 28))
            ground, layers, corner = overlap(scene, figure, np.array(place))
            if layers.shape[0] > 1.8 * layers.shape[1] and layers[..., 0].mean() > 0.4:
                break
        ground += layers[..., 0] * 0.6
        people.append(box_round(layers[..., 3] > 0.3, corner))
    _write(folder, cv2.GaussianBlur(scene, (0, 0), 0.6), people)


def _write(folder: Path, scene: Array, people: list[Box]) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    picture = np.clip(scene * 255, 0, 255).astype(np.uint8)
    cv2.imwrite(str(folder / NAME), picture, [cv2.IMWRITE_JPEG_QUALITY, 80])
    truth = {"frame": NAME, "width": scene.shape[1], "height": len(scene), "labels": "synthetic"}
    detections = [{"label": "person", "box": list(map(int, box))} for box in people]
    (folder / "truth.jsonl").write_text(json.dumps(truth | {"detections": detections}) + "\n")
