"""A decision is about a file, not a stack."""

import io
import random

import pytest

from newsroom.export import delivery
from newsroom.gallery.decisions import decide, entries_of
from newsroom.gallery.undoing import undo
from newsroom.models import Entry, Story
from newsroom.trust import states
from newsroom.trust.dossier import dossier_of
from newsroom.trust.warnings import warnings
from ranking.errors import Refusal
from tests.support.pictures import doctored, photo
from tests.support.pipeline import add_photos, entry_of, upload


def now(entry):
    return Entry.objects.get(pk=entry.pk)


def state(entry):
    entry = now(entry)
    return entry.picture_id, entry.status, entry.verification, entry.permission


def check(entry, editor):
    decide(entry.story, editor, "pick", [entry.pk])
    states.verify(entry, editor, "verified")
    states.clear(entry, editor, "granted", credit="Witness")


def exported(story):
    return delivery.write_zip(story, delivery.selection(story), io.BytesIO())


@pytest.fixture(params=["made up", "Sandy"])
def real_and_fake(request, db):
    if request.param == "made up":
        return photo(1, (330, 220)), doctored(1)
    images = request.getfixturevalue("shared") / "sandy" / "images"
    # The two are stacked by way of a third copy, which any story may hold.
    upload(Story.objects.create(name="Earlier"), {"22.jpg": (images / "sandy_fake_22.jpg").read_bytes()})
    return [(images / f"sandy_fake_{number}.jpg").read_bytes() for number in (29, 51)]


def test_the_checked_file_goes_out_whatever_arrives_and_stays_picked_when_that_is_split_off(
    story, editor, real_and_fake
):
    upload(story, {"real.jpg": real_and_fake[0]})
    check(entry := entry_of(story, "real.jpg"), editor)
    upload(story, {"fake.jpg": real_and_fake[1]})
    assert now(entry).copy_count == 2
    [row] = exported(story)
    assert (row["source_sha256"], row["cleared"], row["verification"]) == (entry.picture.sha256, "yes", "verified")
    fake = story.copies.exclude(picture=entry.picture).get().picture_id
    decide(story, editor, "split", [entry.pk], picture=fake)
    assert state(entry_of(story, "real.jpg")) == (entry.picture_id, "picked", "verified", "granted")
    assert state(entry_of(story, "fake.jpg")) == (fake, "undecided", "unchecked", "not_asked")


def test_a_better_copy_is_offered_and_takes_only_the_pick_when_it_is_chosen(story, editor):
    upload(story, {"small.jpg": photo(1, (330, 220))})
    check(entry := story.entries.get(), editor)
    upload(story, {"large.jpg": photo(1)})
    assert (now(entry).width, now(entry).better_copy) == (330, True)
    large = story.copies.get(picture__width=480).picture_id
    chosen = decide(story, editor, "choose", [entry.pk], picture=large)
    assert (state(entry), now(entry).conflict) == ((large, "picked", "unchecked", "not_asked"), "")
    undo(chosen, editor)
    assert state(entry) == (entry.picture_id, "picked", "verified", "granted")


@pytest.mark.parametrize("refused_first", [True, False])
def test_in_a_merge_a_refusal_stands_until_an_editor_has_seen_the_conflict(story, editor, refused_first):
    refused, cleared = add_photos(story, [1, 2])
    steps = [lambda: states.clear(refused, editor, "refused"), lambda: check(cleared, editor)]
    for step in steps if refused_first else reversed(steps):
        step()
    (merged,) = Entry.objects.filter(pk__in=entries_of(decide(story, editor, "merge", [refused.pk, cleared.pk])))
    assert state(merged) == (cleared.picture_id, "picked", "verified", "refused")
    assert "The refusal stands" in warnings(merged, story)[0].detail
    with pytest.raises(Refusal, match="Permission was refused"):
        exported(story)
    states.clear(merged, editor, "granted", credit="Witness")
    assert (exported(story)[0]["cleared"], now(merged).conflict) == ("yes", "")
    decide(story, editor, "split", [merged.pk], picture=refused.picture_id)
    assert story.entries.get(picture=refused.picture).permission == "refused"


def test_manipulated_marks_one_file_and_warns_on_its_stack_mates(story, editor):
    (real,) = add_photos(Story.objects.create(name="Other"), [1])
    upload(story, {"fake.jpg": doctored(1)})
    fake = entry_of(story, "fake.jpg")
    states.verify(fake, editor, "manipulated")
    assert (now(fake).verdict, now(real).verdict) == ("discredited", "kept")
    assert [flag.key for flag in warnings(now(real), real.story)] == ["manipulated_copy"]
    states.verify(real, editor, "verified")
    upload(story, {"real.jpg": photo(1)})
    assert state(fake) == (real.picture_id, "undecided", "unchecked", "not_asked")
    decide(story, editor, "split", [fake.pk], picture=fake.picture_id)
    assert (entry_of(story, "fake.jpg").kind, warnings(now(real), real.story)) == ("manipulated", [])


@pytest.mark.parametrize("step", ["verified", "miscaptioned", "manipulated", "granted", "refused"])
def test_a_step_of_trust_can_be_undone(story, editor, step):
    (entry,) = add_photos(story, [1])
    decide(story, editor, "pick", [entry.pk])
    before = state(entry)
    permission = step in ("granted", "refused")
    undo(states.clear(entry, editor, step, credit="W") if permission else states.verify(entry, editor, step), editor)
    assert (state(entry), now(entry).verdict, dossier_of(now(entry)).history) == (before, "kept", [])


ACTIONS = (
    "arrive arrive arrive pick pick clear verified verified manipulated granted granted refused choose merge split"
)


@pytest.mark.parametrize("seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 8))])
def test_whatever_happens_every_approval_shown_or_exported_was_given_to_that_very_file(story, editor, seed):
    chance = random.Random(seed)
    files = [make(n, size) for n in (1, 2, 3) for make in (photo, doctored) for size in ((330, 220), (480, 320))]
    chance.shuffle(files)
    upload(story, {"first.jpg": files.pop()})
    picked, verified, manipulated, permissions = set(), set(), set(), {}
    for turn in range(40):
        entries = list(story.entries.order_by("pk"))
        action, entry = chance.choice(ACTIONS.split()), chance.choice(entries)
        shown, copies = entry.picture_id, sorted(entry.copies.values_list("picture", flat=True))
        pinned = {each.picture_id for each in entries if each.pinned and each.picture_id not in manipulated}
        other = chance.choice(copies)
        try:
            if action == "arrive" and files:
                upload(story, {f"{turn}.jpg": files.pop()})
                if story.entries.count() >= len(entries):  # unless it joined two stacks
                    assert pinned <= set(story.entries.values_list("picture", flat=True))
            elif action in ("pick", "clear", "choose", "split"):
                decide(story, editor, action, [entry.pk], picture=other)
                if action != "split":
                    moved = {other} if action == "choose" and entry.status == "picked" else set()
                    picked = picked - set(copies) | ({shown} if action == "pick" else moved)
            elif action == "merge":
                decide(story, editor, action, [each.pk for each in chance.sample(entries, min(2, len(entries)))])
            elif action in ("verified", "manipulated"):
                states.verify(entry, editor, action)
                (verified if action == "verified" else manipulated).add(shown)
            elif action in ("granted", "refused"):
                states.clear(entry, editor, action, credit=f"giver of {shown}")
                permissions[shown] = action, {each for each in copies if permissions.get(each, "-")[0] == "refused"}
        except Refusal:
            pass
        for entry in story.entries.all():
            dossier, shown = dossier_of(entry), entry.picture_id
            copies = set(entry.copies.values_list("picture", flat=True))
            own, overruled = permissions.get(shown, ("not_asked", set()))
            refusals = {each for each in copies if permissions.get(each, "-")[0] == "refused"}
            assert (entry.status == "picked") == (shown in picked) == bool(copies & picked)
            assert (entry.verification == "manipulated") == (shown in manipulated)
            assert (entry.verification == "verified") == (shown in verified - manipulated)
            assert entry.manipulated_copies == len(copies & manipulated - {shown})
            if own == "refused" or refusals - overruled:
                assert entry.permission == "refused"
            assert entry.permission in (own, "refused")
            assert bool(dossier.bar) == (shown in manipulated or entry.permission == "refused")
            assert dossier.obstacle or (own, dossier.credit) == ("granted", f"giver of {shown}")
