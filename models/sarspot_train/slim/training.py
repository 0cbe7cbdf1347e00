"""Narrows the first pass and the second look of a trained model, and teaches them again."""

import logging
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..close_ups import with_more_decoys
from ..draw.basics import Array, Rng
from ..export import Trained, export
from ..fitting import Fitter
from ..judge.training import FILE as JUDGE_FILE
from ..mining import mine_spots
from ..networks import Network, first_pass
from ..run import Amounts, Run
from ..scenes import Spot
from ..stages import kept
from ..stock import Stock
from ..train_first_pass import sample_scenes
from ..train_second_look import exported_second_look, sample_close_ups
from ..warm_start import load_export
from .channels import kept_channels
from .imitation import first_pass_imitation, second_look_imitation
from .refit import narrowed

log = logging.getLogger(__name__)
# Of the wide networks' multiply-adds, at most.
FIRST_PASS_SHARE, SECOND_LOOK_SHARE = 0.45, 0.5
BLENDED_SHARE = 0.25


def _narrowed(wide: Network, pictures: Array, share: float) -> tuple[Network, list[Tensor]]:
    torch.manual_seed(0)
    channels = kept_channels(wide, pictures, share)
    log.info("narrowed to %s channels", [len(layer) for layer in channels[1:]])
    return narrowed(wide, channels, pictures), channels


def slim_first_pass(
    wide: Network, stock: Stock, run: Run, spots: list[Spot], steps: int
) -> Network:
    """`spots` fooled the wide network. After each round, so do those that fool the narrow one."""
    pictures = sample_scenes(stock, np.random.default_rng(run.seed), 2 * run.sample_size)
    narrow, _ = _narrowed(wide, pictures, FIRST_PASS_SHARE)
    fitter = Fitter(narrow, steps, 6e-3, run.folder / "slim-first-pass.pt", with_muon=True)
    own_spots: list[Spot] = []
    for number in range(1, run.rounds + 1):
        last = steps * number // run.rounds
        loss_at = first_pass_imitation(wide, narrow, stock, spots + own_spots, run.seed)
        fitter.train_until(last, loss_at)
        if number < run.rounds:
            rng, megapixels = np.random.default_rng([run.seed, last]), stock.recipe.mined_megapixels
            mine = partial(mine_spots, rng, fitter.averaged.cells, stock, megapixels)
            own_spots += kept(run.folder / f"slim-spots-{last}.pickle", mine)
    return fitter.averaged


def _blended_close_ups(stock: Stock, spots: list[Spot], rng: Rng, count: int) -> Array:
    """A blend of two has no label, but it shows how the wide network treats doubtful things."""
    pictures = sample_close_ups(stock, spots, rng, count)
    shares = rng.uniform(0, 0.5, count) * (rng.random(count) < BLENDED_SHARE)
    others = pictures[rng.permutation(count)].astype(np.float32)
    return np.asarray(pictures + shares[:, None, None, None] * (others - pictures) + 0.5, np.uint8)


def slim_second_look(
    wide: Network, stock: Stock, run: Run, spots: list[Spot], steps: int
) -> Network:
    sample = partial(_blended_close_ups, stock, spots)
    pictures = sample(np.random.default_rng(run.seed), 2 * run.sample_size)
    make = partial(_narrowed, wide, pictures, SECOND_LOOK_SHARE)
    narrow, channels = kept(run.folder / "slim-second-look.pickle", make)
    fitter = Fitter(narrow, steps, 2.5e-4, run.folder / "slim-second-look.pt")
    fitter.train_until(steps, second_look_imitation(wide, narrow, channels, sample, run.seed))
    return fitter.averaged


def train_slim(stock: Stock, run: Run, model: Path, amounts: Amounts) -> None:
    """The judge of `model` is kept as it is."""
    wide = first_pass(stock.recipe.grey)
    pictures = sample_scenes(stock, np.random.default_rng(run.seed), run.sample_size)
    load_export(wide, model / "first-pass.onnx", pictures)
    rng, megapixels = np.random.default_rng(run.seed + 1), 2 * stock.recipe.mined_megapixels
    mine = partial(mine_spots, rng, wide.eval().cells, stock, megapixels)
    spots = kept(run.folder / "spots.pickle", mine)
    fuller = with_more_decoys(np.random.default_rng(run.seed), stock, spots, run.folder)
    wide_look = exported_second_look(model, fuller, run, spots)
    if wide_look is None:
        raise ValueError(f"{model} has another kind of second look; fine-tune it before --slim")
    judge = model / JUDGE_FILE
    trained = Trained(
        slim_first_pass(wide, stock, run, spots, amounts.first_steps),
        slim_second_look(wide_look.eval(), fuller, run, spots, amounts.second_steps),
        judge.read_bytes() if judge.exists() else None,
    )
    export(fuller, run, spots, trained, amounts.tuning_steps)
