"""What the first pass learns: a centre heat map with boxes."""

from collections import deque
from collections.abc import Callable

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, smooth_l1_loss

from .draw.basics import Array, Rng
from .networks import STRIDE_PX, Network, encode_boxes, to_input
from .scenes import Scenes, Spot
from .stock import Stock

SCENE_PX = 112
BATCH = 32
FRESH_DRAWN_SCENES = 8
KEPT_SCENES = 20_000
CELLS = SCENE_PX // STRIDE_PX
ANCHORS = np.dstack(np.meshgrid(np.arange(CELLS), np.arange(CELLS))) * STRIDE_PX


def turned(rng: Rng, picture: Array, boxes: Array, upright: bool) -> tuple[Array, Array]:
    """One of a scene's eight flips and quarter turns, or of the two that leave it `upright`."""
    for _ in range(2):
        if rng.random() < 0.5:
            picture = cv2.flip(picture, 1)
            boxes = boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [SCENE_PX, 0, SCENE_PX, 0]
        if upright:
            return picture, boxes
        picture, boxes = cv2.transpose(picture), boxes[:, [1, 0, 3, 2]]
    if rng.random() < 0.5:
        return cv2.transpose(picture), boxes[:, [1, 0, 3, 2]]
    return picture, boxes


def targets(boxes: Array) -> Array:
    """[5, rows, columns]: a bell round each person that is 1 in the nearest cell, then the box."""
    target = np.zeros((CELLS, CELLS, 5), np.float32)
    for box in boxes:
        centre, spread = (box[:2] + box[2:]) / 2, np.maximum((box[2:] - box[:2]) / 3.5, 5.5)
        bell = np.exp(-0.5 * (((ANCHORS - centre) / spread) ** 2).sum(axis=2))
        if bell.max() > 0.3:
            bell /= bell.max()
        nearest = bell > target[..., 0]
        target[nearest] = np.dstack([bell, encode_boxes(box, ANCHORS)])[nearest]
    return target.transpose(2, 0, 1)


def heat_map_loss(output: Tensor, target: Tensor) -> Tensor:
    """CenterNet's focal loss, plus a box loss near each centre."""
    logit, bell = output[:, 0], target[:, 0]
    score, centres = logit.sigmoid(), bell == 1
    hits = -((1 - score) ** 2 * logsigmoid(logit))[centres].sum()
    alarms = -((1 - bell) ** 4 * score**2 * logsigmoid(-logit)).sum()
    near = bell * (bell > 0.4)
    box_error = smooth_l1_loss(output[:, 1:], target[:, 1:], reduction="none").mean(dim=1)
    boxes = (box_error * near).sum() / (near.sum() + 1)
    return (hits + alarms) / (centres.sum() + 1) + 0.35 * boxes


def first_pass_loss(
    network: Network, stock: Stock, spots: list[Spot], seed: int
) -> Callable[[int], Tensor]:
    """The loss at each step. Half of the scenes have one of `spots` in view."""
    # Drawing a scene costs more than learning from it, so each is used several times, turned.
    fresh = FRESH_DRAWN_SCENES if stock.figures else BATCH // 2
    kept: deque[tuple[Array, Array]] = deque(maxlen=KEPT_SCENES)

    def loss_at(step: int) -> Tensor:
        rng = np.random.default_rng([seed, step])
        scenes = Scenes(stock, rng)
        for index in range(fresh if len(kept) > 50 * BATCH else BATCH):
            is_hard = spots and index % (2 if stock.figures else 4) == 1
            kept.append(
                scenes.scene(SCENE_PX, spots[rng.integers(len(spots))] if is_hard else None)
            )
        chosen = [kept[index] for index in rng.integers(len(kept), size=BATCH)]
        batch = (turned(rng, *scene, stock.recipe.upright_share > 0) for scene in chosen)
        pictures, boxes = zip(*batch, strict=True)
        output = network(to_input(np.stack(pictures))).cpu()
        return heat_map_loss(output, torch.from_numpy(np.stack([targets(b) for b in boxes])))

    return loss_at
