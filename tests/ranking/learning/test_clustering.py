from itertools import permutations
from random import Random

import pytest

from ranking.learning.clustering import Clusters


def stack(places, order, separations=()):
    """Pictures are windows on a panorama, and copies when they lie within 1 of each other."""
    clusters = Clusters([], separations, lambda a, b: max(0, 1.01 - abs(places[a] - places[b])))
    for picture in order:
        clusters.place(picture, sorted(clusters.of, key=lambda other: abs(places[other] - places[picture])), picture)
    return set(clusters.of.values())


@pytest.mark.parametrize("order", list(permutations(range(3))))
def test_two_crops_meet_through_their_original_in_any_order(order):
    (cluster,) = stack([-1, 0, 1], order)
    assert cluster.anchor == 1


def test_stacks_do_not_creep_along_a_panorama():
    places = [step / 4 for step in range(80)]
    for cluster in stack(places, range(80)):
        assert places[max(cluster.members)] - places[min(cluster.members)] <= 2


@pytest.mark.parametrize("seed", range(40))
def test_invariants_hold_in_any_order(seed):
    random = Random(seed)
    places = [random.uniform(0, 8) for _ in range(40)]
    separations = [tuple(random.sample(range(40), 2)) for _ in range(15)]
    clusters = stack(places, random.sample(range(40), 40), separations)
    assert sorted(member for cluster in clusters for member in cluster.members) == list(range(40))
    for cluster in clusters:
        assert cluster.anchor in cluster.members
        distances = [abs(places[member] - places[cluster.anchor]) for member in cluster.members]
        assert distances[0] <= 1.01
        assert sum(distance > 1.01 for distance in distances) <= len(distances) / 4
        assert not any({a, b} <= {*cluster.members} for a, b in separations)
