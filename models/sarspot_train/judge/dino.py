"""DINOv2-small, reduced to the plain layers that sarspot's int8 path runs."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor
from torch.nn.functional import gelu, interpolate, layer_norm, scaled_dot_product_attention

from ..draw.basics import Array

REPOSITORY = "facebook/dinov2-small"
PATCH_PX, WIDTH, HEADS, DEPTH = 14, 384, 6, 12
# Of the square that it is given.
SIDE_PATCHES = 7
SIDE_PX, TOKENS = SIDE_PATCHES * PATCH_PX, SIDE_PATCHES**2 + 1
FEATURES = 3 * WIDTH
EPSILON = 1e-6
MEAN, STD = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])


@dataclass(frozen=True, eq=False)
class Linear:
    """`weights` are [outputs, inputs]."""

    weights: Tensor
    bias: Tensor

    def __call__(self, values: Tensor) -> Tensor:
        return torch.nn.functional.linear(values, self.weights, self.bias)

    def after(self, gain: Tensor, offset: Tensor) -> "Linear":
        return Linear(self.weights * gain, self.bias + self.weights @ offset)

    def times(self, gain: Tensor) -> "Linear":
        return Linear(self.weights * gain[:, None], self.bias * gain)


@dataclass(frozen=True)
class Block:
    """Its norms' gains and offsets are inside the layers that follow them."""

    into_attention: Linear
    from_attention: Linear
    widen: Linear
    narrow: Linear


@dataclass(frozen=True)
class Transformer:
    """The first token has no patch. `places` is [tokens, WIDTH], and is added to them all."""

    embed: Linear
    places: Tensor
    blocks: list[Block]

    @property
    def layers(self) -> list[Linear]:
        """They are in the order in which they run."""
        return [self.embed, *(linear for block in self.blocks for linear in vars(block).values())]

    @staticmethod
    def of(places: Tensor, layers: list[Linear]) -> "Transformer":
        blocks = [Block(*layers[first : first + 4]) for first in range(1, len(layers), 4)]
        return Transformer(layers[0], places, blocks)

    def tokens(
        self, pictures: Array, apply: Callable[[Linear, Tensor], Tensor] = Linear.__call__
    ) -> Tensor:
        """From uint8 [batch, side, side, 3] to [batch, tokens, WIDTH], normalised."""
        count, side = len(pictures), SIDE_PATCHES
        pixels = torch.from_numpy(pictures >> 1).float().view(count, side, PATCH_PX, side, -1)
        patches = apply(self.embed, pixels.transpose(2, 3).reshape(count, side * side, -1))
        tokens = torch.nn.functional.pad(patches, (0, 0, 1, 0)) + self.places
        for block in self.blocks:
            parts = apply(block.into_attention, _normalised(tokens))
            query, key, value = parts.view(count, -1, 3, HEADS, WIDTH // HEADS).permute(
                2, 0, 3, 1, 4
            )
            mixed = scaled_dot_product_attention(query, key, value, scale=1)
            tokens = tokens + apply(block.from_attention, mixed.transpose(1, 2).flatten(2))
            hidden = gelu(apply(block.widen, _normalised(tokens)), approximate="tanh")
            tokens = tokens + apply(block.narrow, hidden)
        return _normalised(tokens)


def _normalised(tokens: Tensor) -> Tensor:
    return layer_norm(tokens, [WIDTH], eps=EPSILON)


def pooling() -> Array:
    """The first token, and two means of the patches: of the very middle, and of the whole box."""
    across = (np.arange(SIDE_PATCHES) + 0.5) / SIDE_PATCHES - 0.5
    squares = (across[:, None] ** 2 + across**2).ravel()
    bells = [np.r_[0, np.exp(-squares / (2 * spread**2))] for spread in (0.1, 0.22)]
    return np.array([np.eye(TOKENS)[0], *(bell / bell.sum() for bell in bells)], np.float32)


def pretrained() -> Transformer:
    """For pixels of 7 bits."""
    saved = load_file(hf_hub_download(REPOSITORY, "model.safetensors"))

    def pair(name: str) -> tuple[Tensor, Tensor]:
        return saved[f"{name}.weight"], saved[f"{name}.bias"]

    def block(name: str) -> Block:
        parts = [pair(f"{name}.attention.attention.{role}") for role in ("query", "key", "value")]
        attend = Linear(*(torch.cat(tensors) for tensors in zip(*parts, strict=True)))
        sharpness = torch.cat([torch.full([WIDTH], (WIDTH / HEADS) ** -0.5), torch.ones(2 * WIDTH)])
        gains = [saved[f"{name}.layer_scale{number}.lambda1"] for number in (1, 2)]
        return Block(
            attend.after(*pair(f"{name}.norm1")).times(sharpness),
            Linear(*pair(f"{name}.attention.output.dense")).times(gains[0]),
            Linear(*pair(f"{name}.mlp.fc1")).after(*pair(f"{name}.norm2")),
            Linear(*pair(f"{name}.mlp.fc2")).times(gains[1]),
        )

    filters, bias = pair("embeddings.patch_embeddings.projection")
    gain, offset = (
        channels.repeat(PATCH_PX**2) for channels in (2 / 255 / STD, (0.5 / 255 - MEAN) / STD)
    )
    embed = Linear(filters.permute(0, 2, 3, 1).flatten(1), bias).after(gain, offset)
    first, grid = saved["embeddings.position_embeddings"][0].tensor_split([1])
    grid = grid.T.reshape(1, WIDTH, 37, 37)
    grid = interpolate(grid, [SIDE_PATCHES] * 2, mode="bicubic")[0].flatten(1).T
    places = torch.cat([first + saved["embeddings.cls_token"][0], grid])
    return Transformer(embed, places, [block(f"encoder.layer.{n}") for n in range(DEPTH)])
