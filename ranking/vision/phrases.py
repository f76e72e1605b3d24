"""Phrases as vectors among the deep embeddings, by SigLIP 2's text tower."""

from collections.abc import Sequence
from functools import cache

import numpy as np
from sentencepiece import SentencePieceProcessor

from ranking.vision import engine, weights
from ranking.vision.schema import DEEP_EMBEDDING_SIZE
from ranking.vision.tower import Tower

LENGTH, END, PADDING = 64, 1, 0


def embed(phrases: Sequence[str], session: engine.Session | None = None) -> np.ndarray:
    """For each phrase, a unit vector that lies near those of the pictures it describes. A long one is cut short."""
    vectors = [(session or load()).run(None, feed(phrase))[0] for phrase in phrases]
    return np.array(vectors, np.float32).reshape(len(phrases), DEEP_EMBEDDING_SIZE)


def feed(phrase: str) -> dict[str, np.ndarray]:
    """The vocabulary is most of the model, so just these rows of it are read from the checkpoint."""
    found = _tokeniser().encode(phrase.lower())[: LENGTH - 1]
    pieces = [*found, END, *[PADDING] * (LENGTH - 1 - len(found))]
    tower = Tower(weights.SIGLIP.fetch(verify=False), "text_model")
    return {"tokens": tower.rows("embeddings.token_embedding.weight", pieces)}


def open_session() -> engine.Session:
    """For a process that seldom reads a phrase, and should not keep the model mapped."""
    return engine.shared_session(weights.TEXT.prepare(), weights.SEAL_SIZE)


load = cache(open_session)


@cache
def _tokeniser() -> SentencePieceProcessor:
    return SentencePieceProcessor(model_proto=weights.TOKENISER.fetch().read_bytes())
