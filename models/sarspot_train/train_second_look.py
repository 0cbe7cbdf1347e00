"""What the second look learns: to tell people from what fooled the first pass, and tight boxes.

Where there is a judge, the second look also learns which way up to show it each close-up, and
then the judge's scores and how things look to it.
"""

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss, smooth_l1_loss

from .close_ups import CloseUp, CloseUps, evened
from .directions import direction_loss
from .draw.basics import Array, Rng
from .fitting import Fitter
from .networks import (
    ALL_VALUES,
    APPEARANCE_VALUES,
    CELL_VALUES,
    CROP_PX,
    DIRECTIONS,
    FROZEN_STEPS,
    Network,
    encode_boxes,
    night_look,
    second_look,
    to_input,
)
from .run import Run
from .scenes import Spot, scenes_of
from .stock import Stock
from .warm_start import fits, load_export

log = logging.getLogger(__name__)
BATCH, LESSONS = 32, 14
BOX_WEIGHT, THERMAL_BOX_WEIGHT, APPEARANCE_WEIGHT = 0.1, 0.3, 0.5
DIRECTION_WEIGHT = 0.3
# The judge's say in a lesson's label. It softens labels of people whom nobody could see.
JUDGE_SHARE = 0.5
# A spot that scores more than this comes up again.
FOOLING_LOGIT, KEPT_SPOTS = -1.5, 3000


@dataclass(frozen=True)
class Lessons:
    """Close-ups, with the judge's score of each, and its appearance as [n, APPEARANCE_VALUES]."""

    close_ups: list[CloseUp]
    scores: Tensor
    appearances: Tensor


def pictures_of(close_ups: list[CloseUp]) -> Array:
    return np.stack([evened(close_up.picture, CROP_PX) for close_up in close_ups])


def sample_close_ups(stock: Stock, spots: list[Spot], rng: Rng, count: int) -> Array:
    return pictures_of(CloseUps(scenes_of(stock, rng), spots).mixed(count))


def second_look_loss(
    network: Network, stock: Stock, spots: list[Spot], lessons: Lessons | None, seed: int
) -> Callable[[int], Tensor]:
    """The loss at each step."""
    harder: deque[Spot] = deque(maxlen=KEPT_SPOTS)

    def loss_at(step: int) -> Tensor:
        rng = np.random.default_rng([seed, step])
        taught = rng.integers(len(lessons.close_ups), size=LESSONS) if lessons else np.zeros(0, int)
        batch = [lessons.close_ups[at] for at in taught] if lessons else []
        batch += CloseUps(scenes_of(stock, rng), spots, harder).mixed(BATCH - len(batch))
        output = network(to_input(pictures_of(batch))).flatten(1).cpu()
        logits = output[:, 0]
        fooling = (
            close_up.spot
            for close_up, logit in zip(batch, logits, strict=True)
            if logit > FOOLING_LOGIT
        )
        harder.extend(filter(None, fooling))

        is_person = torch.tensor([close_up.box is not None for close_up in batch])
        boxes = np.array([close_up.box for close_up in batch if close_up.box is not None]) * CROP_PX
        wanted = torch.from_numpy(encode_boxes(boxes, np.full(2, CROP_PX / 2)))
        loss = smooth_l1_loss(output[is_person, 1:CELL_VALUES], wanted, beta=0.5)
        loss = loss * (THERMAL_BOX_WEIGHT if stock.recipe.grey else BOX_WEIGHT)
        if output.shape[1] == ALL_VALUES:
            ups = np.array([close_up.up for close_up in batch])
            loss = loss + DIRECTION_WEIGHT * direction_loss(output[:, -DIRECTIONS:], ups)
        labels = is_person.float()
        if lessons:
            labels[:LESSONS] = labels[:LESSONS].lerp(lessons.scores[taught], JUDGE_SHARE)
            appearances = output[:LESSONS, CELL_VALUES:][:, :APPEARANCE_VALUES]
            loss = loss + APPEARANCE_WEIGHT * mse_loss(appearances, lessons.appearances[taught])
        return loss + binary_cross_entropy_with_logits(logits, labels)

    return loss_at


def exported_second_look(model: Path, stock: Stock, run: Run, spots: list[Spot]) -> Network | None:
    """`None` if the model's second look has other layers than this package trains."""
    path = model / "second-look.onnx"
    for network in (night_look(), second_look(False)):
        if fits(network, path):
            rng = np.random.default_rng(run.seed)
            load_export(network, path, sample_close_ups(stock, spots, rng, run.sample_size))
            return network
    return None


def second_look_fitter(
    stock: Stock, run: Run, spots: list[Spot], has_judge: bool, steps: int
) -> Fitter[Network]:
    """Ready for `train_until`, with `second_look_loss`."""
    torch.manual_seed(run.seed)
    earlier = exported_second_look(run.start_from, stock, run, spots) if run.start_from else None
    if run.start_from and not earlier:
        log.warning("%s has another kind of second look, so a new one is begun", run.start_from)
    is_pretrained = run.pretrained or bool(run.start_from)
    network = earlier or (night_look() if stock.recipe.grey else second_look(is_pretrained))
    network.widen_head(ALL_VALUES if has_judge else CELL_VALUES)
    fitter = partial(
        Fitter, network.to(run.device), steps, checkpoint=run.folder / "second-look.pt"
    )
    if len(network.steps) < FROZEN_STEPS:
        return fitter(1e-3 if earlier else 4e-3, with_muon=True)
    if not earlier:
        return fitter(2e-4, head=network.steps[-2:])
    network.freeze(FROZEN_STEPS)
    # Loaded weights are larger than DETR's, so this changes them about as fast.
    return fitter(8e-4)
