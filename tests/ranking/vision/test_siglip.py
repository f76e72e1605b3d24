"""`siglip_reference.npz` holds what transformers 5.27.1 on PyTorch 2.13.0 gives for these pictures and phrases."""

from pathlib import Path

import numpy as np
import pytest

from ranking.vision import encoder, engine, phrases, siglip, weights
from ranking.vision.decode import decode
from ranking.vision.graph import Graph
from tests.support.pictures import photo
from tests.support.scenes import scene

PHRASES = ["A flooded street, at night!", "Überschwemmung in Zürich 洪水", "smoke " * 80]


@pytest.fixture(scope="module")
def reference():
    return dict(np.load(Path(__file__).with_name("siglip_reference.npz")))


@pytest.fixture(scope="module")
def pictures():
    return [np.asarray(scene(1)), decode(photo(1)).rgb]


@pytest.mark.slow
def test_the_float_graph_agrees_with_the_reference_implementation(reference, pictures):
    graph = Graph()
    session = engine.session(graph.serialise(siglip.INPUTS, siglip.assemble(graph, weights.SIGLIP.fetch(verify=False))))
    assert session.run(None, encoder.feed(pictures[0]))[0][0] == pytest.approx(reference["pictures"][0], abs=2e-3)


def test_the_int8_model_stays_near_the_reference_implementation(reference, pictures):
    found = np.array([encoder.embed(rgb) for rgb in pictures], float)
    assert (found * reference["pictures"]).sum(axis=1).min() > 0.985


def test_an_embedding_does_not_depend_on_earlier_pictures(pictures):
    first = encoder.embed(pictures[0])
    encoder.embed(np.zeros((1, 900, 3), np.uint8))
    assert np.array_equal(encoder.embed(pictures[0]), first)


def test_phrases_agree_with_the_reference_implementation(reference):
    assert (phrases.embed(PHRASES) * reference["phrases"]).sum(axis=1).min() > 0.99
    assert phrases.embed([]).shape == (0, 768)
