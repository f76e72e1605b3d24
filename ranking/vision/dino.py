"""Builds the backbone's graph from DINOv2's published weights."""

from pathlib import Path

import cv2
import numpy as np
from safetensors.numpy import load_file

from ranking.vision.graph import Affine, Block, Graph
from ranking.vision.schema import GRIDS
from ranking.vision.shipped import RANGES

INPUTS: dict[str, type] = {"patches": np.float32, "places": np.int64}
LAYERS = 12
# The layers that give the embedding its other parts, and the one whose patches are searched for faces.
EARLY_CLASS_LAYER = 10
POOLED_LAYERS = (3, 7, 9, 11)
PATCH_LAYER = 9
MEAN = np.array([0.485, 0.456, 0.406], np.float32) * 255
SPREAD = np.array([0.229, 0.224, 0.225], np.float32) * 255

Tensors = dict[str, np.ndarray]


def build(checkpoint: Path) -> bytes:
    with np.load(RANGES) as ranges:
        graph = Graph(list(ranges.values()))
    return graph.serialise(INPUTS, assemble(graph, load_file(checkpoint)))


def assemble(graph: Graph, tensors: Tensors) -> list[str]:
    """Adds the model to a graph, and returns the names of its outputs: the embedding and the patches."""
    after = [_tokens(graph, tensors)]
    for layer in range(LAYERS):
        after.append(graph.block(after[-1], _block(tensors, layer), first_only=layer == LAYERS - 1))
    ones = np.ones_like(tensors["layernorm.weight"])

    patches = {layer: graph.norm(graph.rows(after[layer], 1), ones) for layer in POOLED_LAYERS}
    parts = [
        graph.norm(after[LAYERS], *_affine(tensors, "layernorm")),
        graph.norm(graph.rows(after[EARLY_CLASS_LAYER], 0, 1), ones),
        *(graph.add("ReduceMean", tokens, np.array([0])) for tokens in patches.values()),
    ]
    return [graph.add("LpNormalization", graph.add("Concat", *parts, axis=0)), patches[PATCH_LAYER]]


def _affine(tensors: Tensors, name: str) -> Affine:
    return tensors[f"{name}.weight"], tensors[f"{name}.bias"]


def _tokens(graph: Graph, tensors: Tensors) -> str:
    weight, bias = _affine(tensors, "embeddings.patch_embeddings.projection")
    # The usual scaling of the colours is folded into the projection.
    weight = weight.transpose(2, 3, 1, 0) / SPREAD[:, None]
    bias = bias - (weight * MEAN[:, None]).sum(axis=(0, 1, 2))
    first, *rest = tensors["embeddings.position_embeddings"][0]
    side = round(len(rest) ** 0.5)
    planes = np.transpose(rest).reshape(-1, side, side).copy()
    table = np.hstack(
        [[cv2.resize(plane, grid[::-1], interpolation=cv2.INTER_CUBIC).ravel() for plane in planes] for grid in GRIDS]
    )
    projected = graph.add("MatMul", "patches", weight.reshape(-1, len(bias)))
    placed = graph.add("Add", projected, graph.add("Gather", table.T + bias, "places"))
    return graph.add("Concat", tensors["embeddings.cls_token"][0] + first, placed, axis=0)


def _block(tensors: Tensors, layer: int) -> Block:
    def part(name: str) -> Affine:
        return _affine(tensors, f"encoder.layer.{layer}.{name}")

    def scaled(name: str, scale: str) -> Affine:
        (weight, bias), factor = part(name), tensors[f"encoder.layer.{layer}.{scale}.lambda1"]
        return weight * factor[:, None], bias * factor

    return Block(
        attention_norm=part("norm1"),
        query=part("attention.attention.query"),
        key=part("attention.attention.key"),
        value=part("attention.attention.value"),
        output=scaled("attention.output.dense", "layer_scale1"),
        mlp_norm=part("norm2"),
        widen=part("mlp.fc1"),
        narrow=scaled("mlp.fc2", "layer_scale2"),
    )
