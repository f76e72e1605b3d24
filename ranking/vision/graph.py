"""Assembles transformer encoders as ONNX graphs, straight from their published weights."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper
from onnx.external_data_helper import set_external_data

HEAD_SIZE = 64
# Weights keep seven bits, not eight. Processors without VNNI add pairs of products in 16 bits, which eight would
# overflow, so that results would differ from one machine to the next.
WEIGHT_LEVELS = 63
# A channel that peaks above this is loud, and a product that has one takes its loudest few channels in float32.
LOUD, LOUD_CHANNELS = 15, 16
MIN_APART = 2**16  # bytes, and a multiple of any system's page

Affine = tuple[np.ndarray, np.ndarray]  # weight and bias


@dataclass(frozen=True)
class Block:
    attention_norm: Affine
    query: Affine
    key: Affine
    value: Affine
    output: Affine
    mlp_norm: Affine
    widen: Affine
    narrow: Affine


class Graph:
    """Works on one picture's tokens at a time, so that its int8 scales depend on no other picture.

    `ranges` holds, for each matrix product in turn, the usual peak of each input channel. With them the products run
    in int8; without them the graph stays in float32, and `product_inputs` names the values to measure.
    `spare_loud` is for a model with channels a thousand times as loud as the rest, which smoothing cannot tame.
    """

    def __init__(self, ranges: Sequence[np.ndarray] | None = None, spare_loud: bool = False) -> None:
        self.ranges, self.spare_loud = ranges, spare_loud
        self.product_inputs: list[str] = []
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def add(self, operator: str, *inputs: str | np.ndarray, **attributes: Any) -> str:
        name = f"value{len(self._nodes)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self._nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def rows(self, value: str, start: int, stop: int = 2**31) -> str:
        return self.add("Slice", value, np.array([start]), np.array([stop]))

    def norm(self, tokens: str, *scale_and_bias: np.ndarray) -> str:
        return self.add("LayerNormalization", tokens, *scale_and_bias, epsilon=1e-6)

    def block(self, tokens: str, block: Block, first_only: bool = False, gelu: str = "none") -> str:
        """One encoder layer. `first_only` spares the tokens that nothing will read; `gelu` names an approximation."""
        attended = self._attend(tokens, block)
        if first_only:
            tokens, attended = self.rows(tokens, 0, 1), self.rows(attended, 0, 1)
        tokens = self.add("Add", tokens, self._product(attended, block.output))
        wide = self.add("Gelu", self._product(tokens, block.widen, block.mlp_norm), approximate=gelu)
        return self.add("Add", tokens, self._narrow(wide, block.narrow))

    def serialise(self, inputs: dict[str, type], outputs: Sequence[str]) -> bytes:
        def declare(name: str, kind: type) -> onnx.ValueInfoProto:
            return helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(kind)), None)

        graph = helper.make_graph(
            self._nodes,
            "encoder",
            [declare(name, kind) for name, kind in inputs.items()],
            [declare(name, np.float32) for name in outputs],
            self._constants,
        )
        operators = [helper.make_opsetid("", 20), helper.make_opsetid("com.microsoft", 1)]
        return helper.make_model(graph, ir_version=10, opset_imports=operators).SerializeToString()

    def serialise_apart(self, inputs: dict[str, type], outputs: Sequence[str], file_name: str) -> bytes:
        """The large weights, then a graph that finds them in the file of this name, then where that graph starts."""
        data = bytearray()
        for constant in self._constants:
            if (size := len(constant.raw_data)) >= MIN_APART:
                set_external_data(constant, file_name, len(data), size)
                data += constant.raw_data + bytes(-size % MIN_APART)
                constant.ClearField("raw_data")
        return b"".join([data, self.serialise(inputs, outputs), len(data).to_bytes(8)])

    def _constant(self, value: np.ndarray) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(np.ascontiguousarray(value), name))
        return name

    def _attend(self, tokens: str, block: Block) -> str:
        width = len(block.query[1])
        heads = width // HEAD_SIZE
        weight, bias = (
            np.concatenate([query / HEAD_SIZE**0.5, key, value])
            for query, key, value in zip(block.query, block.key, block.value, strict=True)
        )
        joint = self._product(tokens, (weight, bias), block.attention_norm)
        joint = self.add("Transpose", self.add("Reshape", joint, np.array([-1, 3 * heads, HEAD_SIZE])), perm=[1, 0, 2])
        query, key, value = (self.rows(joint, part * heads, (part + 1) * heads) for part in range(3))
        shares = self.add("Softmax", self.add("MatMul", query, self.add("Transpose", key, perm=[0, 2, 1])))
        mixed = self.add("Transpose", self.add("MatMul", shares, value), perm=[1, 0, 2])
        return self.add("Reshape", mixed, np.array([-1, width]))

    def _narrow(self, wide: str, linear: Affine) -> str:
        if not (self.spare_loud and self.ranges) or (peaks := self.ranges[len(self.product_inputs)]).max() <= LOUD:
            return self._product(wide, linear)
        weight, bias = linear
        loud = np.argsort(-peaks, kind="stable")[:LOUD_CHANNELS]
        quiet = ~np.isin(np.arange(len(peaks)), loud)
        exact = self.add("MatMul", self.add("Gather", wide, loud, axis=1), weight[:, loud].T)
        return self.add("Add", self._product(wide, (weight * quiet, bias), heard=quiet), exact)

    def _product(self, tokens: str, linear: Affine, norm: Affine | None = None, heard: np.ndarray | bool = True) -> str:
        weight, bias = linear
        if norm is not None:
            weight, bias = weight * norm[0], bias + weight @ norm[1]
        # A few loud channels would use up the int8 range, so half their loudness moves into the weights
        # (SmoothQuant, Xiao et al. 2023).
        shift = np.ones(weight.shape[1], np.float32)
        if self.ranges is not None:
            peaks = self.ranges[len(self.product_inputs)].astype(np.float32)
            shift = np.sqrt((peaks + 1e-3) / (np.abs(weight).max(axis=0) + 1e-5))
        tokens = self.add("Mul", tokens, heard / shift) if norm is None else self.norm(tokens, 1 / shift)
        self.product_inputs.append(tokens)
        weight = (weight * shift).T
        if self.ranges is None:
            return self.add("Add", self.add("MatMul", tokens, weight), bias)
        step = np.abs(weight).max(axis=0) / WEIGHT_LEVELS + 1e-12
        levels = np.round(weight / step).astype(np.int8)
        return self.add("DynamicQuantizeMatMul", tokens, levels, step, "", bias, domain="com.microsoft")
