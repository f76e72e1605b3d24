"""Builds the deep model's graphs from the published weights of SigLIP 2's two towers.

Cheaper graphs lose too much: merging tokens saves up to a quarter of the time, but the cosine to float32 falls from
0.994 to 0.954 or less, and static int8 ranges save nothing. Batches cost the same for each picture.
"""

from pathlib import Path

import numpy as np

from ranking.vision.graph import HEAD_SIZE, Graph
from ranking.vision.shipped import DEEP_RANGES, TEXT_RANGES
from ranking.vision.tower import Tower

INPUTS: dict[str, type] = {"patches": np.float32}
TEXT_INPUTS: dict[str, type] = {"tokens": np.float32}


def build(checkpoint: Path) -> bytes:
    with np.load(DEEP_RANGES) as ranges:
        graph = Graph(list(ranges.values()), spare_loud=True)
    return graph.serialise(INPUTS, assemble(graph, checkpoint))


def assemble(graph: Graph, checkpoint: Path) -> list[str]:
    """Adds the model to a graph, and returns the name of its one output, the embedding."""
    tower = Tower(checkpoint, "vision_model")

    def linear(value: str, name: str) -> str:
        return graph.add("Gemm", value, *tower.affine(name), transB=1)

    tokens = _tokens(graph, tower)
    for block in tower.blocks():
        tokens = graph.block(tokens, block, gelu="tanh")
    tokens = graph.norm(tokens, *tower.affine("post_layernorm"))
    pooled = linear(_pool(graph, tower, tokens), "head.attention.out_proj")
    wide = linear(graph.norm(pooled, *tower.affine("head.layernorm")), "head.mlp.fc1")
    narrow = linear(graph.add("Gelu", wide, approximate="tanh"), "head.mlp.fc2")
    return [graph.add("LpNormalization", graph.add("Add", pooled, narrow))]


def build_text(checkpoint: Path, file_name: str) -> bytes:
    with np.load(TEXT_RANGES) as ranges:
        graph = Graph(list(ranges.values()), spare_loud=True)
    return graph.serialise_apart(TEXT_INPUTS, assemble_text(graph, checkpoint), file_name)


def assemble_text(graph: Graph, checkpoint: Path) -> list[str]:
    tower = Tower(checkpoint, "text_model")
    tokens = graph.add("Add", "tokens", tower.tensor("embeddings.position_embedding.weight"))
    for block in tower.blocks():
        tokens = graph.block(tokens, block, gelu="tanh")
    last = graph.norm(graph.rows(tokens, -1), *tower.affine("final_layer_norm"))
    return [graph.add("LpNormalization", graph.add("Gemm", last, *tower.affine("head"), transB=1))]


def _tokens(graph: Graph, tower: Tower) -> str:
    weight, bias = tower.affine("embeddings.patch_embedding")
    # The model takes colours from -1 to 1, and that scaling is folded into the projection.
    weight = weight.transpose(2, 3, 1, 0).reshape(-1, len(bias))
    places = tower.tensor("embeddings.position_embedding.weight") + bias - weight.sum(axis=0)
    return graph.add("Add", graph.add("MatMul", "patches", weight / 127.5), places)


def _pool(graph: Graph, tower: Tower, tokens: str) -> str:
    """Attention with one fixed query, which can therefore be multiplied into the keys' weights beforehand."""
    probe = tower.tensor("head.probe").ravel()
    query, key, value = tower.tensor("head.attention.in_proj_weight").reshape(3, -1, HEAD_SIZE, len(probe))
    query_bias, _, value_bias = tower.tensor("head.attention.in_proj_bias").reshape(3, -1, HEAD_SIZE)
    probes = np.einsum("hd,hdc->hc", query @ probe + query_bias, key) / HEAD_SIZE**0.5
    shares = graph.add("Softmax", graph.add("Gemm", probes, tokens, transB=1))
    mixed = graph.add("Einsum", graph.add("MatMul", shares, tokens), value, equation="hc,hdc->hd")
    return graph.add("Reshape", graph.add("Add", mixed, value_bias), np.array([1, -1]))
