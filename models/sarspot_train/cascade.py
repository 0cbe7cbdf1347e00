"""Trains sarspot's own detector: the first pass, the second look, and the judge.

The second look and the judge teach each other, so the judge is trained between two parts of it.
"""

from functools import partial
from pathlib import Path

import numpy as np

from .blending import blended_judge, blended_network
from .close_ups import evened, with_more_decoys
from .export import Trained, export
from .judge.dino import SIDE_PX
from .judge.training import FILE as JUDGE_FILE
from .judge.training import train_judge
from .run import Amounts, Run
from .stages import kept
from .stock import Stock
from .train_first_pass import train_first_pass
from .train_second_look import Lessons, second_look_fitter, second_look_loss

# Of the second look's steps.
SHARE_BEFORE_JUDGE = 0.6


def train_cascade(stock: Stock, run: Run, amounts: Amounts) -> None:
    first_pass, spots = train_first_pass(stock, run, amounts.first_steps)
    fuller = with_more_decoys(np.random.default_rng(run.seed), stock, spots, run.folder)
    crops, steps = amounts.judge_crops, amounts.second_steps
    fitter = second_look_fitter(fuller, run, spots, crops > 0, steps)
    loss_with = partial(second_look_loss, fitter.network, fuller, spots, seed=run.seed)
    judge, lessons, early = None, None, 0
    if crops:
        early = int(SHARE_BEFORE_JUDGE * steps)
        fitter.train_until(early, loss_with(None))
        train = partial(train_judge, fuller, run, spots, fitter.averaged, crops)
        judge, lessons = kept(run.folder / f"judge-{crops}.pickle", train)
    for number in range(1, run.rounds + 1):
        last = early + (steps - early) * number // run.rounds
        if fitter.done >= last:
            continue
        fitter.train_until(last, loss_with(lessons))
        if run.validation and number < run.rounds:
            export(fuller, run, spots, Trained(first_pass, fitter.averaged, judge), tuning_steps=0)
            run.validate("int8", f"round {number} of {run.rounds}")
    trained = Trained(first_pass, fitter.averaged, judge)
    if run.start_from and amounts.earlier_share:
        trained = _blended(trained, run.start_from, amounts.earlier_share, lessons, run.sample_size)
    export(fuller, run, spots, trained, amounts.tuning_steps)


def _blended(
    trained: Trained, earlier: Path, share: float, lessons: Lessons | None, count: int
) -> Trained:
    judge = trained.judge
    if judge and lessons and (earlier / JUDGE_FILE).exists():
        pictures = np.stack(
            [evened(close_up.picture, SIDE_PX) for close_up in lessons.close_ups[:count]]
        )
        judge = blended_judge(judge, earlier / JUDGE_FILE, share, pictures)
    return Trained(
        blended_network(trained.first_pass, earlier / "first-pass.onnx", share),
        blended_network(trained.second_look, earlier / "second-look.onnx", share),
        judge,
    )
