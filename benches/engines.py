"""sarspot's networks in other people's engines, on one thread, in each precision that they have."""

import struct
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import ncnn
import numpy as np
import onnx
import onnxruntime
from numpy.typing import NDArray
from onnx import helper, numpy_helper

Array = NDArray[Any]
Run = Callable[[], Array]

NCNN_INT8_TAG = 0x000D4B38


@dataclass
class Layer:
    """A Conv, Add or MaxPool, with the quantization that follows it."""

    node: onnx.NodeProto
    sources: list[str]
    step: float = 0.0
    is_clipped: bool = False

    @property
    def name(self) -> str:
        return str(self.node.name)

    def attribute(self, name: str) -> int:
        return int(
            next(attribute for attribute in self.node.attribute if attribute.name == name).ints[0]
        )


class Network:
    """Reads the QDQ form that the training package writes."""

    def __init__(self, file: Path) -> None:
        graph = onnx.load(file).graph
        self.constants = {
            tensor.name: numpy_helper.to_array(tensor) for tensor in graph.initializer
        }
        self.makers = {node.output[0]: node for node in graph.node}
        self.layers: dict[str, Layer] = {}
        origin = {"pixels": "pixels"}
        for node in graph.node:
            sources = [origin[name] for name in node.input if name in origin]
            if node.op_type in ("Conv", "Add", "MaxPool"):
                self.layers[node.name] = Layer(node, sources)
                origin[node.output[0]] = node.name
            elif sources:
                origin[node.output[0]] = sources[0]
                if sources == ["pixels"] and node.op_type == "DequantizeLinear":
                    self.pixel_step, self.pixel_zero = (self.constants[n] for n in node.input[1:])
                elif node.op_type == "QuantizeLinear":
                    self.layers[sources[0]].step = float(self.constants[node.input[1]])
                elif node.op_type == "Relu":
                    self.layers[sources[0]].is_clipped = True

    def parameter(self, layer: Layer, place: int) -> tuple[Array, Array]:
        """The integers, and each output channel's scale."""
        values, scales = self.makers[layer.node.input[place]].input[:2]
        return self.constants[values], self.constants[scales]

    def real(self, layer: Layer, place: int) -> Array:
        values, scales = self.parameter(layer, place)
        return np.ascontiguousarray((values.T * scales).T, np.float32)

    def real_pixels(self, pixels: Array) -> Array:
        """Channels first."""
        real = (pixels.astype(np.float32) - self.pixel_zero) * self.pixel_step
        return np.ascontiguousarray(real.transpose(0, 3, 1, 2), np.float32)

    def readers(self, name: str) -> list[Layer]:
        return [layer for layer in self.layers.values() if name in layer.sources]


def onnx_runtime(model: Path | bytes, pixels: Array) -> Run:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    # A fixed shape lets it plan as far ahead as sarspot does.
    for name, length in zip("NHW", pixels.shape, strict=False):
        options.add_free_dimension_override_by_name(name, length)
    session = onnxruntime.InferenceSession(model, options)
    feed = {session.get_inputs()[0].name: pixels}
    return lambda: np.asarray(session.run(None, feed)[0])


def onnx_runtime_in_float(network: Network, pixels: Array) -> Run:
    """With plain ReLUs, which it fuses best."""
    nodes, constants = [], []
    for layer in network.layers.values():
        inputs, output = list(layer.sources), layer.name + "_sum" * layer.is_clipped
        for place in (1, 2) if layer.node.op_type == "Conv" else ():
            inputs.append(f"{layer.name}_{place}")
            constants.append(numpy_helper.from_array(network.real(layer, place), inputs[-1]))
        nodes.append(helper.make_node(layer.node.op_type, inputs, [output]))
        nodes[-1].attribute.extend(layer.node.attribute)
        if layer.is_clipped:
            nodes.append(helper.make_node("Relu", [output], [layer.name]))
    real = network.real_pixels(pixels)
    source = helper.make_tensor_value_info("pixels", onnx.TensorProto.FLOAT, real.shape)
    result = helper.make_tensor_value_info(nodes[-1].output[0], onnx.TensorProto.FLOAT, None)
    graph = helper.make_graph(nodes, "float", [source], [result], constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 13)], ir_version=8)
    run = onnx_runtime(model.SerializeToString(), real)
    return lambda: run().transpose(0, 2, 3, 1)


def ncnn_convolution(network: Network, layer: Layer, is_int8: bool) -> tuple[str, bytes]:
    """Settings and weights. As after ncnn2int8, bytes pass straight to other convolutions."""
    weights, scales = network.parameter(layer, 1)
    stride, pad = layer.attribute("strides"), layer.attribute("pads")
    settings = f"0={len(weights)} 1={weights.shape[-1]} 3={stride} 4={pad} 5=1 6={weights.size}"
    settings += " 9=1" * layer.is_clipped
    bias = network.real(layer, 2).tobytes()
    if not is_int8:
        return settings, struct.pack("<I", 0) + network.real(layer, 1).tobytes() + bias
    source = network.layers.get(layer.sources[0])
    steps = [*scales, source.step if source else network.pixel_step]
    stays_int8 = {reader.node.op_type for reader in network.readers(layer.name)} == {"Conv"}
    steps += [layer.step] * stays_int8
    padded = weights.tobytes() + bytes(-weights.size % 4)
    stored = (
        struct.pack("<I", NCNN_INT8_TAG)
        + padded
        + bias
        + (1 / np.array(steps, np.float32)).tobytes()
    )
    return f"{settings} 8={102 if stays_int8 else 2}", stored


def ncnn_files(network: Network, is_int8: bool) -> tuple[str, bytes]:
    lines, stored, blobs = ["Input pixels 0 1 pixels"], b"", {"pixels": ["pixels"]}
    for layer in network.layers.values():
        name, sources = layer.name, " ".join(blobs[source].pop() for source in layer.sources)
        if layer.node.op_type == "Conv":
            settings, weights = ncnn_convolution(network, layer, is_int8)
            lines.append(f"Convolution {name} 1 1 {sources} {name} {settings}")
            stored += weights
        elif layer.node.op_type == "Add":
            lines.append(f"BinaryOp {name}_sum 2 1 {sources} {name}_sum 0=0")
            lines.append(f"ReLU {name} 1 1 {name}_sum {name}")
        else:
            lines.append(f"Pooling {name} 1 1 {sources} {name} 0=0 1=3 2=2 3=1 5=1")
        blobs[name] = [name]
        if (count := len(network.readers(name))) > 1:
            blobs[name] = [f"{name}_{index}" for index in range(count)]
            lines.append(f"Split {name}_split 1 {count} {name} {' '.join(blobs[name])}")
    header = f"7767517\n{len(lines)} {sum(int(line.split()[3]) for line in lines)}\n"
    return header + "\n".join(lines), stored


def in_ncnn(network: Network, pixels: Array, precision: str, scratch: Path) -> Run:
    net = ncnn.Net()
    net.opt.num_threads, net.opt.use_vulkan_compute = 1, False
    net.opt.use_bf16_storage = precision == "bf16"
    layers, weights = ncnn_files(network, is_int8=precision == "int8")
    (scratch / "net.param").write_text(layers)
    (scratch / "net.bin").write_bytes(weights)
    if net.load_param(str(scratch / "net.param")) or net.load_model(str(scratch / "net.bin")):
        raise RuntimeError(f"ncnn cannot load the network in {precision}")
    real = network.real_pixels(pixels)
    source = ncnn.Mat(real[0]).clone()

    def run() -> Array:
        extractor = net.create_extractor()
        extractor.input("pixels", source)
        return np.array(extractor.extract(list(network.layers)[-1])[1]).transpose(1, 2, 0)[None]

    return run
