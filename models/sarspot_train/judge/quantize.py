"""Turns the transformer's matrices into int8, with a range for each channel going in and out."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..draw.basics import Array
from ..quantize import MAX_ACTIVATION, MAX_BIAS, quantize_weights
from .dino import Linear, Transformer

OUTPUT_ZERO = 128
# Pictures that were not sampled go somewhat beyond the sample's range.
HEADROOM = 1.05
# Ranges that follow each channel exactly would leave all the unevenness to the weights.
EVENNESS = 0.25
# GELU gives nothing below this, so no steps are spent there.
LEAST_BEFORE_GELU = -4.0


@dataclass(frozen=True)
class Int8Linear:
    """An input byte is `value * gains + offsets`, and an output is `steps * scales + middles`."""

    gains: Array
    offsets: Array
    weights: Array
    bias: Array
    multipliers: Array
    scales: Array
    middles: Array

    def in_floats(self) -> Linear:
        steps = self.multipliers * self.scales
        bias = (self.bias + self.weights @ self.offsets.astype(float)) * steps + self.middles
        weights = self.weights * steps[:, None] * self.gains
        return Linear(torch.from_numpy(weights).float(), torch.from_numpy(bias).float())


@dataclass(frozen=True)
class Int8Transformer:
    """`layers` are in the order in which they run: the patches', and then four for each block."""

    places: Array
    layers: list[Int8Linear]

    def in_floats(self) -> Transformer:
        layers = [layer.in_floats() for layer in self.layers]
        return Transformer.of(torch.tensor(self.places), layers)


def quantized(
    layer: Linear, sample: Tensor, least_output: float = -np.inf, are_bytes: bool = False
) -> Int8Linear:
    """`sample` is [rows, inputs]. Each bias keeps the mean that its channel has in floats."""
    low, high = sample.aminmax(dim=0)
    spans = (high - low).clamp(min=1e-4) * HEADROOM
    spans = torch.maximum(spans, spans.quantile(0.9) ** EVENNESS * spans ** (1 - EVENNESS))
    gains = MAX_ACTIVATION / spans
    # A whole offset keeps zero exact, and most of what GELU gives is about zero.
    offsets = (-low * gains).ceil()
    if are_bytes:
        gains, offsets = torch.ones_like(gains), torch.zeros_like(gains)
    inputs = (sample * gains + offsets).round().clamp(0, MAX_ACTIVATION)
    wanted = layer(sample)
    least, most = wanted.clamp(min=least_output).aminmax(dim=0)
    scales = (most - least).clamp(min=1e-4) * HEADROOM / 255
    middles = (least + most) / 2
    means = (wanted.mean(dim=0) - middles).numpy()
    weights, steps = quantize_weights(
        (layer.weights / gains).numpy()[..., None, None], (4 * abs(means) + 1e-3) / MAX_BIAS
    )
    weights, scales = weights[..., 0, 0], torch.maximum(scales, torch.from_numpy(steps))
    bias = np.round(means / steps - weights @ inputs.mean(dim=0).double().numpy())
    return Int8Linear(
        gains.numpy(),
        offsets.numpy(),
        weights,
        bias.astype(np.int32),
        steps / scales.numpy(),
        scales.numpy(),
        middles.numpy(),
    )


@torch.no_grad()
def quantize_transformer(
    transformer: Transformer, pictures: Array
) -> tuple[Int8Transformer, Tensor]:
    """It also gives the tokens of the `pictures`."""
    layers: list[Int8Linear] = []
    before_gelu = {block.widen for block in transformer.blocks}

    def apply(layer: Linear, values: Tensor) -> Tensor:
        least = LEAST_BEFORE_GELU if layer in before_gelu else -np.inf
        layers.append(quantized(layer, values.flatten(0, 1), least, layer is transformer.embed))
        return layer(values)

    tokens = transformer.tokens(pictures, apply)
    return Int8Transformer(transformer.places.numpy(), layers), tokens


def quantize_head(head: list[Linear], features: Tensor) -> list[Int8Linear]:
    widen, narrow = head
    hidden = torch.nn.functional.gelu(widen(features), approximate="tanh")
    return [quantized(widen, features), quantized(narrow, hidden)]
