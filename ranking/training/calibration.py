"""Measures the ranges that a graph needs to run in int8."""

from collections.abc import Iterable

import numpy as np

from ranking.vision import engine
from ranking.vision.graph import Graph


def ranges(graph: Graph, feeds: Iterable[dict[str, np.ndarray]]) -> list[np.ndarray]:
    """The mean peak of each channel that enters each product of a float32 graph."""
    feeds = list(feeds)
    inputs = {name: value.dtype.type for name, value in feeds[0].items()}
    session = engine.session(graph.serialise(inputs, graph.product_inputs))
    peaks = [[np.abs(value).max(axis=0) for value in session.run(None, feed)] for feed in feeds]
    return [np.mean(product, axis=0).astype(np.float16) for product in zip(*peaks, strict=True)]
