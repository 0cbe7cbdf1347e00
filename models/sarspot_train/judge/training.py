"""Trains the judge: its transformer in floats, and then its head on the int8 transformer."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import onnx
import onnxruntime
import torch
from torch import Tensor, nn

from ..draw.basics import Array
from ..networks import APPEARANCE_VALUES, Network
from ..run import Run
from ..scenes import Spot
from ..stock import Stock
from ..train_second_look import Lessons
from . import dino
from .adapting import ADAPTED_LAYERS, Adapted, adapt
from .cases import BATCH, Cases, draw_cases
from .dino import WIDTH, Linear
from .graph import judge_onnx, read_judge
from .head import fit_head
from .quantize import Int8Transformer, quantize_head, quantize_transformer

log = logging.getLogger(__name__)
FILE = "judge.onnx"
# The head alone learns from this share of the close-ups, or from so many if that is more.
HEAD_SHARE, LEAST_HEAD_CLOSE_UPS = 0.16, 2000
# Apart from the seeds of the other networks' steps.
STREAM = 1


def _features(transformer: Int8Transformer, pictures: Array) -> Tensor:
    """They come from the very int8 layers that sarspot will run."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(judge_onnx(transformer, []), options)

    def of(picture: Array) -> Array:
        return np.asarray(session.run(None, {"pixels": picture[None] >> 1})[0][0])

    with ThreadPoolExecutor(torch.get_num_threads()) as threads:
        return torch.from_numpy(np.stack(list(threads.map(of, pictures))))


def _appearances(features: Tensor) -> Tensor:
    """The main ways in which the middles of close-ups differ, with a mean square of 1."""
    middles = features[:, WIDTH : 2 * WIDTH] - features[:, WIDTH : 2 * WIDTH].mean(dim=0)
    axes = torch.linalg.eigh(middles.T @ middles).eigenvectors[:, -APPEARANCE_VALUES:].flip(1)
    appearances: Tensor = middles @ axes
    return appearances / appearances.square().mean().sqrt()


def _taught(
    run: Run, cases_at: Callable[[int], Cases], steps: int, sample: Array
) -> tuple[Int8Transformer, list[Linear]]:
    """Gives the transformer after `steps`, and a head to begin with if there is one."""
    earlier, head = None, []
    if run.start_from and (run.start_from / FILE).exists():
        earlier, int8_head = read_judge(onnx.load(run.start_from / FILE))
        head = [layer.in_floats() for layer in int8_head]
    if earlier and not steps:
        return earlier, head
    transformer = earlier.in_floats() if earlier else dino.pretrained()
    if steps:
        judge = Adapted(transformer, head, sample)
        judge = adapt(judge, not head, cases_at, steps, run.folder / "judge.pt")
        transformer, head = judge.merged(), judge.head.layers()
    taught, _ = quantize_transformer(transformer, sample)
    # Layers that did not change are not rounded a second time.
    unchanged = (earlier or taught).layers[:-ADAPTED_LAYERS]
    return replace(taught, layers=unchanged + taught.layers[-ADAPTED_LAYERS:]), head


def train_judge(
    stock: Stock, run: Run, spots: list[Spot], look: Network, count: int
) -> tuple[bytes, Lessons]:
    """Gives the judge as ONNX after `count` close-ups, and what it has to teach the `look`."""

    def cases_at(step: int) -> Cases:
        return draw_cases(stock, spots, look, np.random.default_rng([run.seed, step, STREAM]))

    steps = max(count - max(int(HEAD_SHARE * count), LEAST_HEAD_CLOSE_UPS), 0) // BATCH
    batches = [cases_at(steps + 1 + index) for index in range(max(count // BATCH - steps, 1))]
    close_ups = [close_up for batch in batches for close_up in batch.close_ups]
    cases = Cases(close_ups, np.concatenate([batch.pictures for batch in batches]))
    torch.manual_seed(run.seed)
    transformer, start = _taught(run, cases_at, steps, cases.pictures[: run.sample_size])
    log.info("the judge's head learns from %d close-ups", len(close_ups))
    features = _features(transformer, cases.pictures)
    widen, narrow = fit_head(features, cases.is_person, start)
    hidden = nn.functional.gelu(widen(features), approximate="tanh")
    lessons = Lessons(close_ups, narrow(hidden)[:, 0].sigmoid(), _appearances(features))
    return judge_onnx(transformer, quantize_head([widen, narrow], features)), lessons
