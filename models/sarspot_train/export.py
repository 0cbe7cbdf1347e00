"""Writes trained networks as model folders that sarspot loads."""

from copy import deepcopy
from dataclasses import dataclass
from functools import partial

import numpy as np

from . import networks
from .graphs import float_onnx, int8_onnx
from .judge.training import FILE as JUDGE_FILE
from .manifests import write_manifest
from .networks import ALL_VALUES, DIRECTIONS, Network
from .quantize import quantize
from .run import Run
from .scenes import Spot
from .stock import Stock
from .train_first_pass import sample_scenes
from .train_second_look import sample_close_ups
from .tuning import tuned

UNITS = ("STRIDE_PX", "CROP_PX", "OFFSET_UNIT_PX", "SIZE_BASE_PX", "SIZE_UNIT")


@dataclass(frozen=True)
class Trained:
    """The judge is ONNX already, since it learnt in int8."""

    first_pass: Network
    second_look: Network
    judge: bytes | None


def export(stock: Stock, run: Run, spots: list[Spot], trained: Trained, tuning_steps: int) -> None:
    """Fills `int8` and, for comparison, `float`, in the run's folder."""
    fields = {name: getattr(networks, name) for name in UNITS}
    fields["DIRECTIONS"] = DIRECTIONS * (trained.second_look.head.out_channels == ALL_VALUES)
    templates = ["cascade", stock.recipe.name, *(["judge"] if trained.judge else [])]
    for folder, name in (("int8", run.name), ("float", f"{run.name}-float")):
        write_manifest(run.folder / folder, templates, stock.recipe, name=name, **fields)
        if trained.judge:
            (run.folder / folder / JUDGE_FILE).write_bytes(trained.judge)
    for file, original, draw in (
        ("first-pass.onnx", trained.first_pass, partial(sample_scenes, stock)),
        ("second-look.onnx", trained.second_look, partial(sample_close_ups, stock, spots)),
    ):
        sample = partial(draw, np.random.default_rng(run.seed))
        network = deepcopy(original).cpu()
        layers = tuned(network, quantize(network, sample(run.sample_size)), sample, tuning_steps)
        (run.folder / "int8" / file).write_bytes(int8_onnx(network, layers))
        (run.folder / "float" / file).write_bytes(float_onnx(network))
