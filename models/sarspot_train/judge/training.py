"""Shows the frozen int8 transformer many close-ups, and trains the judge's head on what it sees."""

import logging
import math
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import onnxruntime
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from ..close_ups import CloseUp, CloseUps, evened
from ..draw.basics import Array
from ..networks import APPEARANCE_VALUES
from ..run import Run
from ..scenes import Scenes, Spot
from ..stages import kept
from ..stock import Stock
from ..train_second_look import Lessons
from . import dino
from .dino import SIDE_PX, WIDTH, Linear
from .graph import FEATURES, judge_onnx, read_judge
from .quantize import Int8Linear, Int8Transformer, quantize_transformer, quantized

log = logging.getLogger(__name__)
FILE = "judge.onnx"
PART_CLOSE_UPS = 2000
SAMPLE_CLOSE_UPS = 400
HIDDEN, BATCH, EPOCHS, RATE, DROPOUT = 256, 256, 4, 1e-3, 0.5
# A few close-ups are gone through more often, or the head would hardly move.
LEAST_STEPS = 300
# Apart from the seeds of the other networks' steps.
STREAM = 1

Part = tuple[list[CloseUp], Array]


def _close_ups(stock: Stock, spots: list[Spot], seed: list[int], count: int) -> list[CloseUp]:
    return CloseUps(Scenes(stock, np.random.default_rng(seed)), spots).mixed(count)


def _features(session: onnxruntime.InferenceSession, close_up: CloseUp) -> Array:
    pixels = evened(close_up.picture, SIDE_PX)[None] >> 1
    return np.asarray(session.run(None, {"pixels": pixels})[0][0], np.float16)


def _seen(stock: Stock, run: Run, spots: list[Spot], graph: bytes, count: int) -> Part:
    """Close-ups and their features, from the very int8 layers that sarspot will run."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(graph, options)

    def part(start: int, size: int) -> Part:
        close_ups = _close_ups(stock, spots, [run.seed, start, STREAM], size)
        with ThreadPoolExecutor(torch.get_num_threads()) as threads:
            features = np.stack(list(threads.map(partial(_features, session), close_ups)))
        log.info("the judge has seen %d of %d close-ups", start + size, count)
        return close_ups, features

    sizes = {start: min(PART_CLOSE_UPS, count - start) for start in range(0, count, PART_CLOSE_UPS)}
    parts = [
        kept(run.folder / f"judge-{start}-{start + size}.pickle", partial(part, start, size))
        for start, size in sizes.items()
    ]
    return [own for part in parts for own in part[0]], np.concatenate([part[1] for part in parts])


def _fit_head(features: Tensor, is_person: Tensor, start: list[Int8Linear]) -> list[Linear]:
    """It learns on features of unit spread. That scaling then goes into its first layer."""
    spread, mean = torch.std_mean(features, dim=0, correction=0)
    spread += 0.02
    layers = nn.Linear(FEATURES, HIDDEN), nn.Linear(HIDDEN, 1)
    if start:
        earlier = start[0].in_floats().after(spread, mean), start[1].in_floats()
        for layer, own in zip(layers, earlier, strict=True):
            layer.load_state_dict({"weight": own.weights, "bias": own.bias})
    head = nn.Sequential(
        nn.Dropout(DROPOUT), layers[0], nn.GELU("tanh"), nn.Dropout(DROPOUT), layers[1]
    )
    epochs = max(EPOCHS, LEAST_STEPS // math.ceil(len(features) / BATCH))
    orders = [torch.randperm(len(features)) for _ in range(epochs)]
    batches = [own for order in orders for own in torch.split(order, BATCH)]
    optimizer = torch.optim.AdamW(head.parameters(), RATE / (5 if start else 1), weight_decay=0.3)
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, len(batches))
    for batch in batches:
        logits = head((features[batch] - mean) / spread)[:, 0]
        optimizer.zero_grad()
        torch.autograd.backward(binary_cross_entropy_with_logits(logits, is_person[batch]))
        optimizer.step()
        schedule.step()
    widen, narrow = (Linear(layer.weight.detach(), layer.bias.detach()) for layer in layers)
    return [widen.after(1 / spread, -mean / spread), narrow]


def _appearances(features: Tensor) -> Tensor:
    """The main ways in which the middles of close-ups differ, with a mean square of 1."""
    middles = features[:, WIDTH : 2 * WIDTH] - features[:, WIDTH : 2 * WIDTH].mean(dim=0)
    axes = torch.linalg.eigh(middles.T @ middles).eigenvectors[:, -APPEARANCE_VALUES:].flip(1)
    appearances: Tensor = middles @ axes
    return appearances / appearances.square().mean().sqrt()


def train_judge(stock: Stock, run: Run, spots: list[Spot], count: int) -> tuple[bytes, Lessons]:
    """The judge as ONNX, and what it has to teach the second look."""

    def from_hub() -> Int8Transformer:
        sample = _close_ups(stock, spots, [run.seed, 0, STREAM + 1], min(count, SAMPLE_CLOSE_UPS))
        pictures = np.stack([evened(own.picture, SIDE_PX) for own in sample])
        return quantize_transformer(dino.pretrained(), pictures)

    if run.start_from and (run.start_from / FILE).exists():
        transformer, start = read_judge(run.start_from / FILE)
    else:
        transformer, start = kept(run.folder / "transformer.pickle", from_hub), []
    close_ups, seen = _seen(stock, run, spots, judge_onnx(transformer, []), count)
    features = torch.from_numpy(seen).float()
    torch.manual_seed(run.seed)
    is_person = torch.tensor([own.box is not None for own in close_ups]).float()
    widen, narrow = _fit_head(features, is_person, start)
    hidden = nn.functional.gelu(widen(features), approximate="tanh")
    head = [quantized(widen, features), quantized(narrow, hidden)]
    lessons = Lessons(close_ups, narrow(hidden)[:, 0].sigmoid(), _appearances(features))
    return judge_onnx(transformer, head), lessons
