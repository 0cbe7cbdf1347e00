"""Trains sarspot's own detector: the first pass, then the judge, and then the second look."""

import numpy as np

from .close_ups import with_more_decoys
from .export import Trained, export
from .judge.training import train_judge
from .run import Amounts, Run
from .stock import Stock
from .train_first_pass import train_first_pass
from .train_second_look import second_look_fitter, second_look_loss


def train_cascade(stock: Stock, run: Run, amounts: Amounts) -> None:
    first_pass, spots = train_first_pass(stock, run, amounts.first_steps)
    fuller = with_more_decoys(np.random.default_rng(run.seed), stock, spots, run.folder)
    judge, lessons = None, None
    if amounts.judge_crops:
        judge, lessons = train_judge(fuller, run, spots, amounts.judge_crops)
    fitter = second_look_fitter(fuller, run, spots, lessons, amounts.second_steps)
    for number in range(1, run.rounds + 1):
        last = amounts.second_steps * number // run.rounds
        if fitter.done >= last:
            continue
        fitter.train_until(last, second_look_loss(fitter.network, fuller, spots, lessons, run.seed))
        if run.validation and number < run.rounds:
            export(fuller, run, spots, Trained(first_pass, fitter.averaged, judge), tuning_steps=0)
            run.validate("int8", f"round {number} of {run.rounds}")
    export(fuller, run, spots, Trained(first_pass, fitter.averaged, judge), amounts.tuning_steps)
