"""SigLIP 2's text tower, in NumPy and straight from the checkpoint, so that it holds no memory between calls."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from scipy.special import softmax
from sentencepiece import SentencePieceProcessor

from ranking.vision import weights
from ranking.vision.graph import HEAD_SIZE, Affine, Block
from ranking.vision.schema import DEEP_EMBEDDING_SIZE
from ranking.vision.tower import Tower

LENGTH, END, PADDING = 64, 1, 0
BATCH_SIZE = 32


def embed(phrases: Sequence[str]) -> np.ndarray:
    """For each phrase, a unit vector that lies near those of the pictures it describes. A long one is cut short."""
    tower = Tower(weights.SIGLIP.fetch(verify=False), "text_model")
    vectors = np.empty((len(phrases), DEEP_EMBEDDING_SIZE), np.float32)
    for start in range(0, len(phrases), BATCH_SIZE):
        vectors[start : start + BATCH_SIZE] = _encode(tower, phrases[start : start + BATCH_SIZE])
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@cache
def _tokeniser() -> SentencePieceProcessor:
    return SentencePieceProcessor(model_proto=weights.TOKENISER.fetch().read_bytes())


def _pieces(phrase: str) -> list[int]:
    found = _tokeniser().encode(phrase.lower())[: LENGTH - 1]
    return [*found, END, *[PADDING] * (LENGTH - 1 - len(found))]


def _encode(tower: Tower, phrases: Sequence[str]) -> np.ndarray:
    tokens = tower.rows("embeddings.token_embedding.weight", (piece for text in phrases for piece in _pieces(text)))
    tokens += np.tile(tower.tensor("embeddings.position_embedding.weight"), (len(phrases), 1))
    for block in tower.blocks():
        tokens += _attend(_norm(tokens, block.attention_norm), block)
        wide = _linear(_norm(tokens, block.mlp_norm), block.widen)
        tokens += _linear(_gelu(wide), block.narrow)
    return _linear(_norm(tokens[LENGTH - 1 :: LENGTH], tower.affine("final_layer_norm")), tower.affine("head"))


def _attend(tokens: np.ndarray, block: Block) -> np.ndarray:
    query, key, value = (
        _linear(tokens, part).reshape(len(tokens) // LENGTH, LENGTH, -1, HEAD_SIZE).swapaxes(1, 2)
        for part in (block.query, block.key, block.value)
    )
    mixed = softmax(query @ key.swapaxes(2, 3) / HEAD_SIZE**0.5, axis=-1) @ value
    return _linear(mixed.swapaxes(1, 2).reshape(tokens.shape), block.output)


def _linear(tokens: np.ndarray, affine: Affine) -> np.ndarray:
    return tokens @ affine[0].T + affine[1]


def _norm(tokens: np.ndarray, affine: Affine) -> np.ndarray:
    centred = tokens - tokens.mean(axis=1, keepdims=True)
    return centred / np.sqrt(centred.var(axis=1, keepdims=True) + 1e-6) * affine[0] + affine[1]


def _gelu(values: np.ndarray) -> np.ndarray:
    return values * (1 + np.tanh((2 / np.pi) ** 0.5 * values * (1 + 0.044715 * values * values))) / 2
