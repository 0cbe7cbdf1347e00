"""What the second look learns: to tell people from what fooled the first pass, and tight boxes.

Where there is a judge, the second look also learns its scores and how things look to it.
"""

import logging
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, mse_loss, smooth_l1_loss

from .close_ups import CloseUp, CloseUps, evened
from .draw.basics import Array, Rng
from .fitting import Fitter
from .networks import (
    APPEARANCE_VALUES,
    CELL_VALUES,
    CROP_PX,
    FROZEN_STEPS,
    Network,
    encode_boxes,
    second_look,
    to_input,
)
from .run import Run
from .scenes import Scenes, Spot
from .stock import Stock
from .warm_start import fits, load_export

log = logging.getLogger(__name__)
BATCH, LESSONS = 32, 14
BOX_WEIGHT, THERMAL_BOX_WEIGHT, APPEARANCE_WEIGHT = 0.1, 0.5, 0.5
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


def _pictures(close_ups: list[CloseUp]) -> Array:
    return np.stack([evened(own.picture, CROP_PX) for own in close_ups])


def sample_close_ups(stock: Stock, spots: list[Spot], rng: Rng, count: int) -> Array:
    return _pictures(CloseUps(Scenes(stock, rng), spots).mixed(count))


def second_look_loss(
    network: Network, stock: Stock, spots: list[Spot], lessons: Lessons | None, seed: int
) -> Callable[[int], Tensor]:
    """The loss at each step."""
    harder: deque[Spot] = deque(maxlen=KEPT_SPOTS)

    def loss_at(step: int) -> Tensor:
        rng = np.random.default_rng([seed, step])
        taught = rng.integers(len(lessons.close_ups), size=LESSONS) if lessons else np.zeros(0, int)
        batch = [lessons.close_ups[at] for at in taught] if lessons else []
        batch += CloseUps(Scenes(stock, rng), spots, harder).mixed(BATCH - len(batch))
        output = network(to_input(_pictures(batch))).flatten(1).cpu()
        logits = output[:, 0]
        fooling = (
            own.spot for own, logit in zip(batch, logits, strict=True) if logit > FOOLING_LOGIT
        )
        harder.extend(filter(None, fooling))

        is_person = torch.tensor([own.box is not None for own in batch])
        boxes = np.array([own.box for own in batch if own.box is not None]) * CROP_PX
        wanted = torch.from_numpy(encode_boxes(boxes, np.full(2, CROP_PX / 2)))
        loss = smooth_l1_loss(output[is_person, 1:CELL_VALUES], wanted, beta=0.5)
        loss = loss * (THERMAL_BOX_WEIGHT if stock.recipe.grey else BOX_WEIGHT)
        labels = is_person.float()
        if lessons:
            labels[:LESSONS] = labels[:LESSONS].lerp(lessons.scores[taught], JUDGE_SHARE)
            appearances = output[:LESSONS, CELL_VALUES:]
            loss = loss + APPEARANCE_WEIGHT * mse_loss(appearances, lessons.appearances[taught])
        return loss + binary_cross_entropy_with_logits(logits, labels)

    return loss_at


def exported_second_look(
    model: Path, stock: Stock, run: Run, spots: list[Spot], least_values: int
) -> Network | None:
    """`None` if the model's second look has other layers than this package trains."""
    path = model / "second-look.onnx"
    for own in (CELL_VALUES + APPEARANCE_VALUES, CELL_VALUES):
        if own >= least_values and fits(network := second_look(False, own), path):
            rng = np.random.default_rng(run.seed)
            load_export(network, path, sample_close_ups(stock, spots, rng, run.sample_size))
            return network
    return None


def _starting_network(stock: Stock, run: Run, spots: list[Spot], values: int) -> Network:
    torch.manual_seed(run.seed)
    if not run.start_from:
        return second_look(run.pretrained, values)
    if network := exported_second_look(run.start_from, stock, run, spots, values):
        network.freeze(FROZEN_STEPS)
        return network
    log.warning("%s has another kind of second look, so DETR's is taken", run.start_from)
    return second_look(True, values)


def second_look_fitter(
    stock: Stock, run: Run, spots: list[Spot], lessons: Lessons | None, steps: int
) -> Fitter[Network]:
    """Ready for `train_until`, with `second_look_loss`."""
    values = CELL_VALUES + (APPEARANCE_VALUES if lessons else 0)
    network = _starting_network(stock, run, spots, values).to(run.device)
    return Fitter(network, steps, 2e-4, run.folder / "second-look.pt", head=network.steps[-2:])
