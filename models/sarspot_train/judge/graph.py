"""Writes the judge as standard ONNX, in the order that src/infer/transformer/read.rs expects."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from ..draw.basics import Array
from ..graphs import Graph
from .dino import (
    DEPTH,
    EPSILON,
    FEATURES,
    HEADS,
    PATCH_PX,
    SIDE_PATCHES,
    SIDE_PX,
    TOKENS,
    WIDTH,
    pooling,
)
from .quantize import OUTPUT_ZERO, Int8Linear, Int8Transformer

# The first with Gelu.
OPSET = 20


class _JudgeGraph(Graph):
    def reshape(self, source: str, *shape: int) -> str:
        return self.add("Reshape", source, np.array(shape, np.int64))

    def normalised(self, source: str) -> str:
        ones = np.ones(WIDTH, np.float32)
        return self.add("LayerNormalization", source, ones, axis=-1, epsilon=EPSILON)

    def linear(self, source: str, layer: Int8Linear) -> str:
        one = np.float32(1)
        real = self.add("Add", self.add("Mul", source, layer.gains), layer.offsets)
        inputs = self.clip(self.add("QuantizeLinear", real, one, np.uint8(0)))
        sums = self.add("Add", self.add("MatMulInteger", inputs, layer.weights.T), layer.bias)
        real = self.add("Mul", self.add("Cast", sums, to=TensorProto.FLOAT), layer.multipliers)
        outputs = self.add("QuantizeLinear", real, one, np.uint8(OUTPUT_ZERO))
        real = self.add("DequantizeLinear", outputs, one, np.uint8(OUTPUT_ZERO))
        return self.add("Add", self.add("Mul", real, layer.scales), layer.middles)

    def perceptron(self, source: str, widen: Int8Linear, narrow: Int8Linear) -> str:
        return self.linear(self.add("Gelu", self.linear(source, widen), approximate="tanh"), narrow)

    def attention(self, source: str) -> str:
        parts = self.reshape(source, TOKENS, 3, HEADS, WIDTH // HEADS)
        parts = self.add("Transpose", parts, perm=[1, 2, 0, 3])
        queries, keys, values = names = [f"{parts}_{part}" for part in "qkv"]
        self.nodes.append(helper.make_node("Split", [parts], names, axis=0, num_outputs=3))
        scores = self.add("MatMul", queries, self.add("Transpose", keys, perm=[0, 1, 3, 2]))
        mixed = self.add("MatMul", self.add("Softmax", scores, axis=-1), values)
        return self.reshape(self.add("Transpose", mixed, perm=[0, 2, 1, 3]), TOKENS, WIDTH)

    def block(self, tokens: str, layers: list[Int8Linear]) -> str:
        into_attention, from_attention, widen, narrow = layers
        mixed = self.attention(self.linear(self.normalised(tokens), into_attention))
        tokens = self.add("Add", self.linear(mixed, from_attention), tokens)
        return self.add("Add", self.perceptron(self.normalised(tokens), widen, narrow), tokens)


def judge_onnx(transformer: Int8Transformer, head: list[Int8Linear]) -> bytes:
    """With a `head` of two layers it gives a logit, and with none the features that one takes."""
    graph, side, layers = _JudgeGraph(), SIDE_PATCHES, transformer.layers
    pixels = graph.add("Cast", "pixels", to=TensorProto.FLOAT)
    pixels = graph.reshape(pixels, side, PATCH_PX, side, 3 * PATCH_PX)
    pixels = graph.add("Transpose", pixels, perm=[0, 2, 1, 3])
    patches = graph.linear(graph.reshape(pixels, side * side, 3 * PATCH_PX**2), layers[0])
    tokens = graph.add("Pad", patches, np.array([1, 0, 0, 0], np.int64))
    tokens = graph.add("Add", tokens, transformer.places)
    for first in range(1, len(layers), 4):
        tokens = graph.block(tokens, layers[first : first + 4])
    features = graph.reshape(graph.add("MatMul", pooling(), graph.normalised(tokens)), 1, FEATURES)
    if head:
        graph.reshape(graph.perceptron(features, *head), 1, 1, 1, 1)
    return graph.finish([1, SIDE_PX, SIDE_PX, 3], [1, 1, 1, 1] if head else [1, FEATURES], OPSET)


def read_judge(model: onnx.ModelProto) -> tuple[Int8Transformer, list[Int8Linear]]:
    """What `judge_onnx` was given."""
    graph = model.graph
    values = {tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer}
    nodes = list(graph.node)

    def operand(at: int) -> Array:
        return values[nodes[at].input[1]]

    def layer(at: int) -> Int8Linear:
        gains, offsets, weights, *rest = (operand(at + step) for step in (-4, -3, 0, 1, 3, 6, 7))
        return Int8Linear(gains, offsets, weights.T, *rest)

    kinds = [node.op_type for node in nodes]
    layers = [layer(at) for at, kind in enumerate(kinds) if kind == "MatMulInteger"]
    if "Pad" not in kinds or len(layers) != 4 * DEPTH + 3:
        raise ValueError(
            "the judge has other layers than this package trains; give --judge-crops 0"
        )
    return Int8Transformer(operand(kinds.index("Pad") + 1), layers[:-2]), layers[-2:]
