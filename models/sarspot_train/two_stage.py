"""Trains sarspot's own detector in rounds: first pass, mining, second look, validation."""

import numpy as np
import torch

from . import networks
from .export import export
from .fitting import Fitter
from .mining import mine_spots
from .run import Run
from .scenes import Scenes, Spot
from .stock import Stock
from .train_first_pass import SCENE_PX, first_pass_loss
from .train_second_look import second_look_loss
from .warm_start import load_export

# Spots are kept for this many searches.
MINING_MEMORY = 3


def train_two_stage(stock: Stock, run: Run, steps: tuple[int, int], tuning_steps: int) -> None:
    """`steps` are the first pass's and the second look's."""
    torch.manual_seed(run.seed)
    proposer, judge = networks.first_pass(), networks.second_look(run.pretrained)
    if run.start_from:
        scenes = Scenes(stock, np.random.default_rng(run.seed))
        load_export(proposer, run.start_from / "first-pass.onnx", scenes.sample_scenes(SCENE_PX))
        close_ups = scenes.sample_close_ups(networks.CROP_PX)
        load_export(judge, run.start_from / "second-look.onnx", close_ups)
    first = Fitter(proposer.to(run.device), steps[0], 5e-3, run.folder / "first-pass.pt")
    second = Fitter(judge.to(run.device), steps[1], 7e-4, run.folder / "second-look.pt")
    searches: list[list[Spot]] = []

    def recent_spots(search_again: bool) -> list[Spot]:
        if search_again:
            rng = np.random.default_rng([run.seed, first.done, second.done])
            searches.append(mine_spots(rng, first.averaged.heat, stock))
        return [spot for search in searches[-MINING_MEMORY:] for spot in search]

    for number in range(1, run.rounds + 1):
        first_last, second_last = (total * number // run.rounds for total in steps)
        if first.done < first_last:
            spots = recent_spots(not searches and bool(run.start_from or first.done))
            first.train_until(first_last, first_pass_loss(proposer, stock, spots, run.seed))
        if second.done < second_last:
            spots = recent_spots(search_again=True)
            second.train_until(second_last, second_look_loss(judge, stock, spots, run.seed))
            if run.validation and number < run.rounds:
                export(stock, run, (first.averaged, second.averaged), tuning_steps=0)
                run.validate("int8", f"round {number} of {run.rounds}")
    export(stock, run, (first.averaged, second.averaged), tuning_steps)
