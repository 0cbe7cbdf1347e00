"""Draws the scene of `sarspot demo`. No real photo goes into it."""

import json
from pathlib import Path

import cv2
import numpy as np

from .draw.basics import Rng, Sprite, log_uniform, resized
from .draw.decoys import draw_decoy
from .draw.figures import draw_figure
from .draw.pasting import paste
from .draw.terrain import draw_terrain

NAME = "synthetic-scene.jpg"
WIDTH_PX, HEIGHT_PX = 1920, 1080
PLACES = [(310, 260), (1490, 210), (930, 560), (420, 850), (1630, 820)]
DECOYS = 6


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
        people.append({"label": "person", "box": [2 * edge for edge in box]})
    scene = ground + cv2.resize(peopled - plain, None, fx=2, fy=2, interpolation=cv2.INTER_CUBIC)
    bgr = np.clip(scene[..., ::-1] * 255, 0, 255).astype(np.uint8)
    folder.mkdir(parents=True, exist_ok=True)
    cv2.imwrite(str(folder / NAME), bgr, [cv2.IMWRITE_JPEG_QUALITY, 80])
    truth = {"frame": NAME, "width": WIDTH_PX, "height": HEIGHT_PX, "labels": "synthetic"}
    (folder / "truth.jsonl").write_text(json.dumps(truth | {"detections": people}) + "\n")
