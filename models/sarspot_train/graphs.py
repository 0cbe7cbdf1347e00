"""Writes networks as ONNX: in standard QDQ form, or in float to measure what int8 costs.

Both take [batch, rows, columns, 3] bytes of 7 bits, and give [batch, rows, columns, values] floats.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from .draw.basics import Array
from .networks import PIXEL_SCALE, PIXEL_ZERO, Conv, Network
from .quantize import INPUT_GRID, MAX_ACTIVATION, Grid, QuantizedConv, folded

OPSET = 13
PIXELS_SHAPE: list[int | str] = ["N", "H", "W", 3]
CELLS_SHAPE = ["N", "Y", "X", "C"]
CHANNELS_FIRST, CHANNELS_LAST = [0, 3, 1, 2], [0, 2, 3, 1]


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, op: str, *inputs: str | Array | np.generic, **attributes: Any) -> str:
        name = f"{op}_{len(self.nodes)}"
        names = []
        for index, value in enumerate(inputs):
            if isinstance(value, str):
                names.append(value)
            else:
                names.append(f"{name}_{index}")
                self.constants.append(numpy_helper.from_array(np.asarray(value), names[-1]))
        self.nodes.append(helper.make_node(op, names, [name], name, **attributes))
        return name

    def conv(self, step: Conv, source: str, weights: str | Array, bias: str | Array) -> str:
        conv = step.conv
        shape = {"kernel_shape": conv.kernel_size, "strides": conv.stride, "pads": conv.padding * 2}
        return self.add("Conv", source, weights, bias, **shape)

    def pool(self, source: str) -> str:
        return self.add("MaxPool", source, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)

    def to_bytes(self, real: str, grid: Grid) -> str:
        return self.add("QuantizeLinear", real, np.float32(grid.scale), np.uint8(grid.zero))

    def to_real(self, quantized: str, grid: Grid) -> str:
        return self.add("DequantizeLinear", quantized, np.float32(grid.scale), np.uint8(grid.zero))

    def clip(self, quantized: str) -> str:
        return self.add("Clip", quantized, np.uint8(0), np.uint8(MAX_ACTIVATION))

    def parameter(self, values: Array, scales: Array) -> str:
        zeros = np.zeros(len(values), values.dtype)
        return self.add("DequantizeLinear", values, scales.astype(np.float32), zeros, axis=0)

    def finish(self, takes: Sequence[int | str], gives: Sequence[int | str], opset: int) -> bytes:
        self.nodes[-1].output[0] = "cells"
        pixels = helper.make_tensor_value_info("pixels", TensorProto.UINT8, takes)
        cells = helper.make_tensor_value_info("cells", TensorProto.FLOAT, gives)
        graph = helper.make_graph(self.nodes, "sarspot", [pixels], [cells], self.constants)
        opsets = [helper.make_opsetid("", opset)]
        version = helper.find_min_ir_version_for(opsets)
        model = helper.make_model(graph, opset_imports=opsets, ir_version=version)
        onnx.checker.check_model(model, full_check=True)
        return bytes(model.SerializeToString())


def int8_onnx(network: Network, layers: list[QuantizedConv | None]) -> bytes:
    graph = Graph()
    quantized = graph.add("Transpose", graph.clip("pixels"), perm=CHANNELS_FIRST)
    outputs = [(quantized, INPUT_GRID)]
    for step, layer in zip(network.steps, layers, strict=True):
        if layer is None or not isinstance(step, Conv):
            grid = outputs[-1][1]
            outputs.append((graph.to_bytes(graph.pool(graph.to_real(*outputs[-1])), grid), grid))
            continue
        source, source_grid = outputs[step.source]
        weights = graph.parameter(layer.weights, layer.weight_scales)
        bias = graph.parameter(layer.bias, layer.weight_scales * np.float32(source_grid.scale))
        real = graph.conv(step, graph.to_real(source, source_grid), weights, bias)
        if step.skip is not None and layer.before_add is not None:
            rounded = graph.to_real(graph.to_bytes(real, layer.before_add), layer.before_add)
            real = graph.add("Add", rounded, graph.to_real(*outputs[step.skip]))
        if step.relu:
            quantized = graph.clip(graph.to_bytes(graph.add("Relu", real), layer.output))
        else:
            quantized = graph.to_bytes(real, layer.output)
        outputs.append((quantized, layer.output))
    graph.to_real(graph.add("Transpose", quantized, perm=CHANNELS_LAST), outputs[-1][1])
    return graph.finish(PIXELS_SHAPE, CELLS_SHAPE, OPSET)


def float_onnx(network: Network) -> bytes:
    graph = Graph()
    real = graph.add(
        "Sub", graph.add("Cast", "pixels", to=TensorProto.FLOAT), np.float32(PIXEL_ZERO)
    )
    real = graph.add("Mul", real, np.float32(PIXEL_SCALE))
    outputs = [graph.add("Transpose", real, perm=CHANNELS_FIRST)]
    for step in network.steps:
        if not isinstance(step, Conv):
            outputs.append(graph.pool(outputs[-1]))
            continue
        weights, bias = (parameter.detach().numpy() for parameter in folded(step).parameters())
        real = graph.conv(step, outputs[step.source], weights, bias)
        if step.skip is not None:
            real = graph.add("Add", real, outputs[step.skip])
        outputs.append(graph.add("Relu", real) if step.relu else real)
    graph.add("Transpose", outputs[-1], perm=CHANNELS_LAST)
    return graph.finish(PIXELS_SHAPE, CELLS_SHAPE, OPSET)
