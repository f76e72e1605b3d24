"""On made-up embeddings: each subject is a direction, and a picture is the typical one moved along it."""

import numpy as np
import pytest

from ranking.learning import archive, variety
from ranking.learning.relevance import Relevance, typical

NONE = np.empty((0, 768), np.float32)


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


def world(seed, sizes):
    """Pictures, the subject of each, and a phrase for the first subject."""
    random = np.random.default_rng(seed)
    subjects, of = unit(random.normal(size=(len(sizes), 768))), np.repeat(range(len(sizes)), sizes)
    seen = typical() + 0.45 * subjects[of] + 0.45 * unit(random.normal(size=(len(of), 768)))
    return seen.astype(np.float32), of, unit(0.25 * subjects[0] + unit(random.normal(size=768)))


def relevance(phrase, seen, said=None, picked=NONE, unwanted=NONE):
    said = np.full(len(seen), np.nan) if said is None else said
    model = archive.loads(Relevance, archive.dumps(Relevance.fit(phrase, seen, said, picked, unwanted)))
    return sum(model.terms(seen, said).values())


@pytest.mark.parametrize("seed", range(5))
def test_a_rare_event_outranks_any_quality_and_a_common_one_leaves_the_order_to_quality(seed):
    seen, of, phrase = world(seed, [15, *[20] * 30])
    found = relevance(phrase, seen)
    assert np.median(found[of == 0]) - np.quantile(found[of > 0], 0.95) > 6
    seen, of, phrase = world(seed, [150, *[10] * 10])
    found = relevance(phrase, seen)
    assert found[of == 0].std() < 0.3 and np.median(found[of > 0]) < -2


def test_no_subject_or_one_that_no_picture_shows_changes_nothing():
    seen, of, phrase = world(0, [20] * 10)
    assert not relevance(None, seen).any() and not relevance(phrase, seen[of > 0]).any()


def test_judgements_move_their_like_alone():
    seen, of, _ = world(0, [20] * 10)
    found = relevance(None, seen, picked=seen[of == 1][:1], unwanted=seen[of == 2][:1])
    assert found[of == 1].min() > 0.5 and found[of == 2].max() < -2 and abs(np.median(found[of > 2])) < 0.01


def test_posts_that_speak_of_the_story_rescue_a_picture_that_does_not_look_like_it():
    seen, of, phrase = world(0, [150, 20, 20])
    found = relevance(phrase, seen, np.choose(of, [1, 2, 0.5]))
    assert found[of == 1].mean() > -1 > -4 > found[of == 2].mean()


@pytest.mark.parametrize("count", [0, 1, 2, 3, 9])
def test_any_handful_of_pictures_gives_numbers(count):
    seen, _, phrase = world(count, [5, 5])
    for rows in (seen[:count], np.repeat(seen[:1], count, axis=0)):
        assert np.isfinite(relevance(phrase, rows, picked=rows[:1], unwanted=rows[1:2])).all()
        assert sorted(sum(variety.groups(rows), [])) == list(range(count))
        assert len(set(variety.varied(rows, np.zeros(count), 0, 8))) == min(count, 8)


def test_groups_are_subjects_named_by_what_sets_them_apart_and_a_varied_set_takes_one_of_each():
    seen, of, _ = world(0, [8, 8, 8])
    groups = variety.groups(seen)
    assert groups == [list(np.flatnonzero(of == subject)) for subject in range(3)]
    labels = [[("street", 0.2), (("flood", "rescue", "night")[subject], 0.4)] for subject in of]
    assert variety.names(groups, labels) == [["flood"], ["rescue"], ["night"]]
    assert of[variety.varied(seen, np.choose(of, [2.0, 1, 0.5]), 0, 3)].tolist() == [0, 1, 2]
