"""SigLIP, which compares pictures with phrases. It is too slow to run on every picture, so it only teaches."""

import string
from collections.abc import Sequence

import numpy as np
from safetensors import safe_open

from ranking.training import calibration
from ranking.vision import engine
from ranking.vision.graph import HEAD_SIZE, Affine, Block, Graph
from ranking.vision.weights import download

REPOSITORY = "google/siglip-base-patch16-224"
REVISION = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed"
GRID, PATCH, WIDTH = 14, 16, 768
PHRASE_LENGTH, END_OF_PHRASE = 64, 1


class Tower:
    def __init__(self, prefix: str) -> None:
        self._file = safe_open(download(REPOSITORY, REVISION, "model.safetensors"), "np")
        self._prefix = prefix

    def tensor(self, name: str) -> np.ndarray:
        return self._file.get_tensor(f"{self._prefix}.{name}")

    def affine(self, name: str) -> Affine:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def encode(self, graph: Graph, tokens: str) -> str:
        attention = [f"self_attn.{part}_proj" for part in ("q", "k", "v", "out")]
        parts = ["layer_norm1", *attention, "layer_norm2", "mlp.fc1", "mlp.fc2"]
        for layer in range(12):
            block = Block(*(self.affine(f"encoder.layers.{layer}.{part}") for part in parts))
            tokens = graph.block(tokens, block, gelu="tanh")
        return tokens

    def linear(self, graph: Graph, value: str, name: str) -> str:
        return graph.add("Gemm", value, *self.affine(name), transB=1)


class ImageEncoder:
    def __init__(self, samples: Sequence[np.ndarray]) -> None:
        """`samples` are a few pictures to set the int8 ranges by."""
        exact = Graph()
        _image_tower(exact)
        graph = Graph(calibration.ranges(exact, map(_feed, samples)))
        self._session = engine.session(graph.serialise({"patches": np.float32}, [_image_tower(graph)]))

    def see(self, rgb: np.ndarray) -> np.ndarray:
        """A unit vector."""
        return self._session.run(None, _feed(rgb))[0][0]


def read(phrases: Sequence[str]) -> np.ndarray:
    """For each phrase, a unit vector that lies near those of the pictures it describes."""
    import sentencepiece

    pieces = sentencepiece.SentencePieceProcessor(model_file=str(download(REPOSITORY, REVISION, "spiece.model")))
    graph = Graph()
    session = engine.session(graph.serialise({"pieces": np.int64}, [_text_tower(graph)]))
    vectors = []
    for phrase in phrases:
        found = pieces.encode(phrase.lower().translate(str.maketrans("", "", string.punctuation)))
        padded = np.array(found + [END_OF_PHRASE] * (PHRASE_LENGTH - len(found)))
        vectors.append(session.run(None, {"pieces": padded})[0][0])
    return np.array(vectors)


def _feed(rgb: np.ndarray) -> dict[str, np.ndarray]:
    return {"patches": engine.patches(rgb, GRID, GRID, PATCH) / 127.5 - 1}


def _text_tower(graph: Graph) -> str:
    tower = Tower("text_model")
    tokens = graph.add("Gather", tower.tensor("embeddings.token_embedding.weight"), "pieces")
    tokens = tower.encode(graph, graph.add("Add", tokens, tower.tensor("embeddings.position_embedding.weight")))
    last = graph.norm(graph.rows(tokens, PHRASE_LENGTH - 1), *tower.affine("final_layer_norm"))
    return graph.add("LpNormalization", tower.linear(graph, last, "head"))


def _image_tower(graph: Graph) -> str:
    tower = Tower("vision_model")
    weight, bias = tower.affine("embeddings.patch_embedding")
    tokens = graph.add("MatMul", "patches", weight.transpose(2, 3, 1, 0).reshape(-1, WIDTH))
    tokens = graph.add("Add", tokens, bias + tower.tensor("embeddings.position_embedding.weight"))
    tokens = graph.norm(tower.encode(graph, tokens), *tower.affine("post_layernorm"))
    pooled = tower.linear(graph, _pool(graph, tower, tokens), "head.attention.out_proj")
    wide = tower.linear(graph, graph.norm(pooled, *tower.affine("head.layernorm")), "head.mlp.fc1")
    narrow = tower.linear(graph, graph.add("Gelu", wide, approximate="tanh"), "head.mlp.fc2")
    return graph.add("LpNormalization", graph.add("Add", pooled, narrow))


def _pool(graph: Graph, tower: Tower, tokens: str) -> str:
    """Attention with one fixed query, which can therefore be multiplied into the keys' weights beforehand."""
    query, key, value = tower.tensor("head.attention.in_proj_weight").reshape(3, -1, HEAD_SIZE, WIDTH)
    query_bias, _, value_bias = tower.tensor("head.attention.in_proj_bias").reshape(3, -1, HEAD_SIZE)
    probe = np.einsum("hd,hdc->hc", query @ tower.tensor("head.probe").ravel() + query_bias, key) / HEAD_SIZE**0.5
    shares = graph.add("Softmax", graph.add("Gemm", probe, tokens, transB=1))
    mixed = graph.add("Einsum", graph.add("MatMul", shares, tokens), value, equation="hc,hdc->hd")
    return graph.add("Reshape", graph.add("Add", mixed, value_bias), np.array([1, WIDTH]))
