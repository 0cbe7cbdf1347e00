"""Takes a fine-tuned model part of the way back to the one that it began as.

Weights half way between the two keep most of what each knows, and cost no more to run. See
Wortsman et al. (2022), "Robust fine-tuning of zero-shot models".
"""

from copy import deepcopy
from dataclasses import replace
from pathlib import Path

import onnx
import torch
from torch import nn

from .draw.basics import Array
from .judge.dino import Linear, Transformer, pooling
from .judge.graph import judge_onnx, read_judge
from .judge.quantize import Int8Linear, quantize_head, quantize_transformer
from .networks import Conv, Network
from .quantize import folded
from .warm_start import convolutions_in, fits


@torch.no_grad()
def blended_network(network: Network, earlier: Path, share: float) -> Network:
    """`share` is the earlier network's. Outputs that it lacks are left as they are."""
    if not fits(network, earlier):
        return network
    network = deepcopy(network).cpu()
    steps = (step for step in network.steps if isinstance(step, Conv))
    for step, values in zip(steps, convolutions_in(earlier), strict=True):
        step.conv, step.norm = folded(step), nn.Identity()
        for parameter, theirs in zip(step.conv.parameters(), values, strict=True):
            parameter[: len(theirs)].lerp_(theirs, share)
    return network


def _between(later: Int8Linear, earlier: Int8Linear, share: float) -> Linear:
    one, other = later.in_floats(), earlier.in_floats()
    return Linear(one.weights.lerp(other.weights, share), one.bias.lerp(other.bias, share))


@torch.no_grad()
def blended_judge(judge: bytes, earlier: Path, share: float, pictures: Array) -> bytes:
    later, head = read_judge(onnx.load_from_string(judge))
    theirs, their_head = read_judge(onnx.load(earlier))
    pairs = list(zip(later.layers, theirs.layers, strict=True))
    layers = [_between(*pair, share) for pair in pairs]
    transformer = Transformer.of(torch.tensor(later.places), layers)
    fresh, tokens = quantize_transformer(transformer, pictures)
    # Layers that did not change are not rounded a second time.
    kept = [
        one if (one.weights == other.weights).all() else new
        for (one, other), new in zip(pairs, fresh.layers, strict=True)
    ]
    between = [_between(*pair, share) for pair in zip(head, their_head, strict=True)]
    features = (torch.from_numpy(pooling()) @ tokens).flatten(1)
    return judge_onnx(replace(later, layers=kept), quantize_head(between, features))
