from random import Random
from uuid import uuid4

import numpy as np
import pytest
from django.db import connection, transaction
from django.test.utils import CaptureQueriesContext

from benchmarks import edits
from ranking import index, similar, stacking
from ranking.learning import neighbours
from ranking.models import Analysis, Picture, Separation, Sketch, Stack
from ranking.vision.decode import decode
from ranking.vision.fingerprint import fingerprint, phash
from ranking.vision.schema import EMBEDDING_SIZE
from tests.support.scenes import scene

pytestmark = pytest.mark.django_db


def direction(subject):
    return np.random.default_rng(subject).normal(size=EMBEDDING_SIZE).astype(np.float16)


def analysed(image, subject=0):
    """A stored picture. Those with one subject have one embedding."""
    frame = decode(edits.jpeg(image))
    picture = Picture.objects.create(sha256=uuid4().hex, size=1)
    Analysis.objects.create(
        picture=picture,
        phash=phash(frame),
        fingerprint=fingerprint(frame),
        embedding=direction(subject).tobytes(),
        labels=[],
    )
    return picture


def stacked(image, subject=0):
    picture = analysed(image, subject)
    stacking.assign([picture])
    return picture


def smaller(image, width=450):
    return image.resize((width, width * 2 // 3))


def groups():
    return {frozenset(stack.pictures.all()) for stack in Stack.objects.exclude(pictures=None)}


def apart(*sets):
    return set(map(frozenset, sets))


def check_invariants():
    for stack in Stack.objects.exclude(pictures=None):
        assert stack.anchor.stack == stack
        assert all(picture.stack == stack for picture in stack.vouched.all())
    assert all(pair.first.stack != pair.second.stack for pair in Separation.objects.all())


def test_copies_share_a_stack_whose_anchor_is_the_best():
    small, original, other = analysed(smaller(scene(0))), analysed(scene(0)), analysed(scene(1), 1)
    assert stacking.assign([small, original, other]) == {original.stack_id, other.stack_id}
    assert groups() == apart({small, original}, {other})
    assert original.stack.anchor == original and original.merit > small.merit


def test_a_hash_finds_a_screenshot_that_the_embedding_misses():
    original = stacked(scene(0), subject=0)
    assert stacked(edits.screenshot(scene(0), Random(0)), subject=1).stack_id == original.stack_id


def test_repeating_changes_nothing():
    pictures = [analysed(scene(0)), analysed(smaller(scene(0))), analysed(scene(1))]
    stacking.assign(pictures)
    before = groups(), list(Sketch.objects.values_list("id")), Stack.objects.count()
    stacking.assign(pictures)
    assert (groups(), list(Sketch.objects.values_list("id")), Stack.objects.count()) == before


def test_an_original_unites_the_stacks_of_two_crops():
    left, right = stacked(scene(0).crop((0, 0, 310, 400))), stacked(scene(0).crop((290, 0, 600, 400)))
    assert left.stack_id != right.stack_id
    original = analysed(scene(0))
    assert stacking.assign([original]) == {left.stack_id, right.stack_id}
    assert groups() == apart({left, right, original})
    assert original.stack_id == left.stack_id and original.stack.anchor == original
    assert right.stack_id in stacking.assign([original])  # as after a crash, until the empty stack is deleted


def test_a_burst_of_copies_finds_the_stack_from_before():
    stacked(scene(0))
    stacking.assign([analysed(scene(0).crop((200 + step, 0, 600, 400))) for step in range(20)])
    assert Stack.objects.count() == 1


def test_a_larger_copy_with_something_pasted_on_does_not_stand_for_the_stack():
    original = scene(0).copy()
    original.paste(scene(0).crop((330, 0, 400, 70)).resize((270, 270)), (330, 0))  # a soft sky
    doctored = original.copy()
    doctored.paste(scene(1).resize((200, 180)), (380, 40))
    doctored, original = stacked(doctored), stacked(smaller(original, 540))
    doctored.refresh_from_db()
    assert doctored.stack_id == original.stack_id and original.merit > doctored.merit


def test_a_split_outlives_later_copies_and_a_merge_undoes_it():
    first, second = stacked(scene(0)), stacked(smaller(scene(0)))
    assert stacking.split(first) == {first.stack_id, second.stack_id}
    assert first.stack.scene != second.stack.scene
    stacked(smaller(scene(0), 500))
    assert len(groups()) == 2
    assert stacking.merge([first.stack_id, second.stack_id]) == {first.stack_id, second.stack_id}
    assert len(groups()) == 1 and not Separation.objects.exists()


def test_several_pictures_leave_together():
    left = [stacked(scene(0), 0), stacked(smaller(scene(0)), 0)]
    right = [stacked(smaller(scene(1)), 1), stacked(scene(1), 1)]
    stacking.merge([left[0].stack_id, right[0].stack_id])
    stacking.split(*right)
    assert groups() == apart(left, right)
    assert right[0].stack.anchor == right[1]
    check_invariants()


def test_a_lone_picture_cannot_be_split_nor_merged_with_itself():
    picture = stacked(scene(0))
    assert stacking.split(picture) == stacking.merge([picture.stack_id] * 2) == set()


def test_copies_of_either_half_of_a_merge_join_it():
    stacking.merge([stacked(scene(0), 0).stack_id, stacked(scene(1), 1).stack_id])
    stacked(smaller(scene(0)), 0), stacked(smaller(scene(1)), 1)
    assert len(groups()) == 1


def test_deleting_an_anchor_hands_over_to_the_best_copy_left():
    anchor, small, large = stacked(scene(0)), stacked(smaller(scene(0), 300)), stacked(smaller(scene(0), 540))
    assert stacking.remove([anchor]) == {small.stack_id}
    anchor.delete()
    assert small.stack.anchor == large
    assert stacked(scene(0)).stack_id == small.stack_id


def test_other_shots_of_a_scene_share_its_id_but_not_a_stack():
    first, second, elsewhere = stacked(scene(0), 0), stacked(scene(1), 0), stacked(scene(2), 1)
    assert first.stack != second.stack
    assert first.stack.scene == second.stack.scene != elsewhere.stack.scene


@pytest.mark.parametrize("seed", range(4))
def test_order_and_batching_do_not_matter_and_any_editing_keeps_the_invariants(seed):
    random = Random(seed)
    families = [
        [analysed(edit(scene(n), Random(n)), n) for edit in (edits.blur, edits.crop, edits.meme, edits.screenshot)]
        for n in range(3)
    ]
    pictures = random.sample([picture for family in families for picture in family], 12)
    size = random.randint(1, 5)
    for start in range(0, 12, size):
        stacking.assign(pictures[start : start + size])
    assert groups() == apart(*families)

    for _ in range(12):
        one, other = random.sample(list(Picture.objects.order_by("id")), 2)
        match random.randrange(4):
            case 0:
                stacking.split(one)
            case 1:
                stacking.merge([one.stack_id, other.stack_id])
            case 2:
                stacking.remove([one])
                one.delete()
            case 3:
                subject = random.randrange(3)
                stacked(smaller(scene(subject)), subject)
        check_invariants()


def test_a_batch_takes_no_more_queries_than_one_picture():
    def queries(seeds):
        # Beside the new pictures comes one copy of a stacked one, so that both runs take every step.
        stacked(scene(seeds[0]), seeds[0])
        pictures = [analysed(smaller(scene(seeds[0]), 400), seeds[0]), *(analysed(scene(n), n) for n in seeds[1:])]
        with CaptureQueriesContext(connection) as made:
            stacking.assign(pictures)
        return len(made)

    assert queries(range(10, 24)) <= queries(range(2))


def test_nearest_gives_each_stack_once_and_follows_deletions():
    first, other = stacked(scene(0), 0), stacked(scene(1), 1)
    stacking.assign([analysed(smaller(scene(0), 300 + 9 * step)) for step in range(9)])
    found = similar.nearest(direction(0), 2)
    assert found == [(first.stack_id, pytest.approx(1)), (other.stack_id, pytest.approx(0, abs=0.2))]
    stacking.remove([other])
    other.delete()
    assert [stack for stack, _ in similar.nearest(direction(1).tobytes(), 5)] == [first.stack_id]


def test_nearest_follows_a_new_analysis():
    picture = stacked(scene(0), 0)
    stacking.assign([analysed(scene(n), n) for n in range(1, 8)])
    Analysis.objects.filter(picture=picture).update(embedding=direction(99).tobytes())
    stacking.assign([picture])
    assert similar.nearest(direction(99), 1) == [(picture.stack_id, pytest.approx(1))]


def test_the_index_forgets_what_was_rolled_back():
    with transaction.atomic():
        stacked(scene(0), 0)
        assert similar.nearest(direction(0), 1)
        transaction.set_rollback(True)
    assert similar.nearest(direction(0), 1) == []
    picture = stacked(scene(1), 1)
    assert similar.nearest(direction(1), 1) == [(picture.stack_id, pytest.approx(1))]


def test_a_new_process_starts_from_the_saved_index_or_does_without(monkeypatch, settings, tmp_path):
    settings.HOME = tmp_path
    monkeypatch.setattr(index, "SAVE_AFTER", 4)
    monkeypatch.setattr(neighbours, "FLAT", 3)
    pictures = [stacked(scene(n), n) for n in range(6)]

    def restart():
        monkeypatch.setattr(index, "_index", index._Index())
        return [similar.nearest(direction(n), 1)[0][0] for n in range(6)]

    expected = [picture.stack_id for picture in pictures]
    with monkeypatch.context() as patch:
        patch.setattr(index, "_resized", lambda: pytest.fail("The index was built again."))
        assert restart() == expected
    (tmp_path / "cache/neighbours.npz").write_bytes(b"PK\x03\x04 cut short")
    assert restart() == expected
