import numpy as np
import pytest

from ranking.learning.concepts import Concepts


def test_the_sums_are_those_of_the_paper():
    labels = [["stage", "crowd"], ["stage", "rare"], ["product", "crowd"], ["product"], ["product", "product"], []]
    concepts = Concepts.fit(labels, [True, True, False, False, False, False])
    sums = concepts.sums([["stage", "crowd"], ["product", "product"], ["rare", "unseen"], []])
    assert sums == pytest.approx(np.array([[1 + 1 / 2, 1 / 4], [0, 3 / 4], [0, 0], [0, 0]]))


def test_no_pictures_give_no_concepts():
    concepts = Concepts.fit([], [])
    assert concepts.sums([["stage"]]).tolist() == [[0, 0]]
    assert concepts.sums([]).shape == (0, 2)
