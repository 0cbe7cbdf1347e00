"""What the first pass learns: a centre heat map with boxes."""

from collections import deque
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import logsigmoid, smooth_l1_loss

from .draw.basics import Array, Rng
from .fitting import Fitter
from .mining import mine_spots
from .networks import STRIDE_PX, Network, encode_boxes, first_pass, to_input
from .run import Run
from .scenes import Labelled, Spot, scenes_of
from .stages import kept
from .stock import Stock
from .warm_start import load_export

SCENE_PX = 112
BATCH = 32
FRESH_SCENES = 8
KEPT_SCENES = 12_000
# Spots are kept for this many searches.
MINING_MEMORY = 3
CELLS = SCENE_PX // STRIDE_PX
ANCHORS = np.dstack(np.meshgrid(np.arange(CELLS), np.arange(CELLS))) * STRIDE_PX


def turned(rng: Rng, picture: Array, boxes: Array, upright_share: float) -> tuple[Array, Array]:
    """One of a square's eight flips and quarter turns, or of the two that leave it upright."""
    side_px, is_upright = len(picture), rng.random() < upright_share
    for _ in range(2):
        if rng.random() < 0.5:
            picture = cv2.flip(picture, 1)
            boxes = boxes[:, [2, 1, 0, 3]] * [-1, 1, -1, 1] + [side_px, 0, side_px, 0]
        if is_upright:
            return picture, boxes
        picture, boxes = cv2.transpose(picture), boxes[:, [1, 0, 3, 2]]
    if rng.random() < 0.5:
        return cv2.transpose(picture), boxes[:, [1, 0, 3, 2]]
    return picture, boxes


def targets(boxes: Array, ignored: Array) -> Array:
    """[rows, columns, 6]: a bell round each person that is 1 in the nearest cell, the box, and
    whether an alarm there is false."""
    target = np.zeros((CELLS, CELLS, 6), np.float32)
    anchors = ANCHORS[:, :, None]
    inside = (ignored[:, :2] - 4 < anchors) & (anchors < ignored[:, 2:] + 4)
    target[..., 5] = ~np.asarray(inside.all(axis=3)).any(axis=2)
    if len(boxes):
        centres = (boxes[:, :2] + boxes[:, 2:]) / 2
        spreads = np.maximum((boxes[:, 2:] - boxes[:, :2]) / 3.5, 5.5)
        bells = np.exp(-0.5 * (((anchors - centres) / spreads) ** 2).sum(axis=3))
        tops = bells.max(axis=(0, 1))
        bells /= np.where(tops > 0.3, tops, 1)
        target[..., 0] = bells.max(axis=2)
        target[..., 1:5] = encode_boxes(boxes[bells.argmax(axis=2)], ANCHORS)
    return target


def heat_map_loss(output: Tensor, target: Tensor) -> Tensor:
    """CenterNet's focal loss, plus a box loss near each centre."""
    logit, bell = output[:, 0], target[:, 0]
    score, centres = logit.sigmoid(), bell == 1
    hits = -((1 - score) ** 2 * logsigmoid(logit))[centres].sum()
    alarms = -(target[:, 5] * (1 - bell) ** 4 * score**2 * logsigmoid(-logit)).sum()
    near = bell * (bell > 0.4)
    box_error = smooth_l1_loss(output[:, 1:], target[:, 1:5], reduction="none").mean(dim=1)
    boxes = (box_error * near).sum() / (near.sum() + 1)
    return (hits + alarms) / (centres.sum() + 1) + 0.5 * boxes


def _varied(rng: Rng, picture: Array, is_grey: bool) -> Array:
    """So that a scene that is used again is never quite the same."""
    if is_grey:
        return 255 - picture if rng.random() < 0.1 else picture
    saturation, contrast = np.exp(rng.normal(0, [0.2, 0.12]))
    mix = saturation * np.eye(3) + (1 - saturation) / 3
    mix *= contrast * np.exp(rng.normal(0, 0.03, (3, 1)))
    return cv2.transform(picture, np.c_[mix, np.full(3, 40 * (1 - contrast))])


def scene_batches(stock: Stock, spots: list[Spot]) -> Callable[[Rng], tuple[Array, Tensor]]:
    """Pictures and their targets. A quarter of the scenes have one of `spots` in view."""
    # Drawing a scene costs as much as learning from it, so each is used several times.
    pool: deque[Labelled] = deque(maxlen=KEPT_SCENES)

    def batch(rng: Rng) -> tuple[Array, Tensor]:
        scenes = scenes_of(stock, rng)
        for index in range(FRESH_SCENES if len(pool) > 40 * BATCH else BATCH):
            spot = spots[rng.integers(len(spots))] if spots and index % 4 == 1 else None
            pool.append(scenes.scene(SCENE_PX, spot))
        pictures, wanted = [], []
        for picture, people, ignored in (pool[at] for at in rng.integers(len(pool), size=BATCH)):
            picture, boxes = turned(
                rng, picture, np.r_[people, ignored], stock.recipe.upright_share
            )
            pictures.append(_varied(rng, picture, stock.recipe.grey))
            wanted.append(targets(boxes[: len(people)], boxes[len(people) :]))
        return np.stack(pictures), torch.from_numpy(np.stack(wanted)).permute(0, 3, 1, 2)

    return batch


def first_pass_loss(
    network: Network, stock: Stock, spots: list[Spot], seed: int
) -> Callable[[int], Tensor]:
    """The loss at each step."""
    batch = scene_batches(stock, spots)

    def loss_at(step: int) -> Tensor:
        pictures, wanted = batch(np.random.default_rng([seed, step]))
        return heat_map_loss(network(to_input(pictures)).cpu(), wanted)

    return loss_at


def sample_scenes(stock: Stock, rng: Rng, count: int) -> Array:
    scenes = scenes_of(stock, rng)
    return np.stack([scenes.scene(SCENE_PX, None)[0] for _ in range(count)])


def train_first_pass(stock: Stock, run: Run, steps: int) -> tuple[Network, list[Spot]]:
    """The network, and the spots that fool it, worst first."""
    torch.manual_seed(run.seed)
    network = first_pass(stock.recipe.grey)
    if run.start_from:
        sample = sample_scenes(stock, np.random.default_rng(run.seed), run.sample_size)
        load_export(network, run.start_from / "first-pass.onnx", sample)
    rate = 1.5e-3 if run.start_from else 8e-3
    fitter = Fitter(network.to(run.device), steps, rate, run.folder / "first-pass.pt", True)
    searches: list[list[Spot]] = []
    for number in range(0 if run.start_from else 1, run.rounds + 1):
        last = steps * number // run.rounds
        spots = [spot for search in searches[-MINING_MEMORY:] for spot in search]
        fitter.train_until(last, first_pass_loss(network, stock, spots, run.seed))
        # The last search is also the second look's, and so the widest.
        megapixels = stock.recipe.mined_megapixels * (2 if number == run.rounds else 1)
        rng = np.random.default_rng([run.seed, last])
        mine = partial(mine_spots, rng, fitter.averaged.cells, stock, megapixels)
        searches.append(kept(run.folder / f"spots-{last}.pickle", mine))
    return fitter.averaged, searches[-1]
