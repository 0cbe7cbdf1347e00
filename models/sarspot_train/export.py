"""Writes trained networks as model folders that sarspot loads."""

from copy import deepcopy
from functools import partial

import numpy as np

from . import networks
from .graphs import float_onnx, int8_onnx
from .manifests import write_manifest
from .networks import Network
from .quantize import quantize
from .run import Run
from .scenes import Scenes
from .stock import Stock
from .train_first_pass import SCENE_PX
from .tuning import tuned

UNITS = ("STRIDE_PX", "CROP_PX", "OFFSET_UNIT_PX", "SIZE_BASE_PX", "SIZE_UNIT")


def export(stock: Stock, run: Run, trained: tuple[Network, Network], tuning_steps: int) -> None:
    """Fills `int8` and, for comparison, `float`, in the run's folder."""
    units = {name: getattr(networks, name) for name in UNITS}
    units["SIZE_BASE_PX"] *= stock.recipe.weighting.box_growth
    for folder, name in (("int8", run.name), ("float", f"{run.name}-float")):
        write_manifest(run.folder / folder, "model.toml.in", stock.recipe, name=name, **units)
    scenes = Scenes(stock, np.random.default_rng(run.seed))
    samplers = {
        "first-pass.onnx": partial(scenes.sample_scenes, SCENE_PX),
        "second-look.onnx": partial(scenes.sample_close_ups, networks.CROP_PX),
    }
    for (file, sample), original in zip(samplers.items(), trained, strict=True):
        network = deepcopy(original).cpu()
        layers = tuned(network, quantize(network, sample()), sample, tuning_steps)
        (run.folder / "int8" / file).write_bytes(int8_onnx(network, layers))
        (run.folder / "float" / file).write_bytes(float_onnx(network))
