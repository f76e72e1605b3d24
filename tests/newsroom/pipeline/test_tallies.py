import io
import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from unittest.mock import patch

import pytest
from django.urls import reverse

from newsroom.gallery import decisions, details
from newsroom.intake.downloading import Downloads
from newsroom.intake.posts import add_posts
from newsroom.listening import deletion, hiding, muting
from newsroom.models import Arrival, Attachment, Copy, Entry
from newsroom.models.gallery import Wording
from newsroom.models.posts import Tally
from newsroom.pipeline import carriers, entries, leaders, scoring, tallies
from newsroom.pipeline.stack_data import load_stacks
from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.trust.dossier import dossier_of
from tests.support.pictures import photo
from tests.support.pipeline import add_photos, entry_of, upload, work

START = datetime(2020, 5, 1, tzinfo=UTC)
SIZES = {"large.jpg": (660, 440), "middle.jpg": (540, 360), "small.jpg": (450, 300)}
UNSTEADY = ("updated_at", "score", "plain", "newsworthy")  # the last digits depend on the batch
TEXTS = ["Our street #RedHook", "This is fake", "RT @doubter: This is fake", "Photo: Reuters", "#a #b #c #d #e win"]


def record(number, *names, **fields):
    images = tuple(ImageRecord(name, f"view {number % 5}") for name in names or ["large.jpg"])
    text, at = f"{TEXTS[number % 5]} word{number}", START + timedelta(minutes=number * 7 % 101)
    whole = PostRecord("x", str(number), images, text, f"user{number % 90}", created_at=at, reposts=number % 13)
    return replace(whole, **{"followers": number} | fields)


def add(story, records):
    add_posts(story, records, files=dict(story.arrivals.exclude(file=None).values_list("name", "key")))
    work()


def known(story):
    """All that the story's entries and their panels say."""
    found = []
    for entry in story.entries.order_by("pk"):
        dossier, shown = dossier_of(entry), details.details_of(entry)
        found += [
            {field.name: getattr(entry, field.attname) for field in entries.DERIVED if field.name not in UNSTEADY},
            round(entry.score, 4),
            set(Wording.objects.get(entry=entry).words.split()),
            (dossier.earliest, dossier.source, dossier.quotes, dossier.spread, shown.posts, shown.alts, shown.copies),
            dossier.stack_data.leading("authors", 25),
        ]
    return found


def assert_as_if_read_afresh(story):
    work()
    assert Tally.objects.filter(reached=None).count() == 1
    followed, stored = known(story), list(Tally.objects.all())
    Tally.objects.all().delete()
    with patch.multiple(tallies, MIN_POSTS=10**6, POST_BATCH_SIZE=10**6):
        entries.refresh(story.entries.values_list("stack", flat=True))
        assert known(story) == followed
    Tally.objects.bulk_create(stored)


@pytest.fixture
def viral(story, monkeypatch):
    monkeypatch.setattr(tallies, "POST_BATCH_SIZE", 60)
    upload(story, {name: photo(1, SIZES[name]) for name in ("large.jpg", "middle.jpg")})
    add(story, [record(n, *(["large.jpg"], ["large.jpg", "middle.jpg"], [])[n % 3]) for n in range(150)])
    return entry_of(story, "large.jpg")


def test_a_picture_with_many_posts_follows_every_change_to_them(story, viral, editor):
    assert (viral.posts, viral.disputed, viral.followers, viral.author) == (150, 60, 149, "user0")
    assert (viral.reposts, viral.agency) == (sum(n % 13 for n in range(150)), "Reuters")
    assert_as_if_read_afresh(story)

    earlier = record(200, "middle.jpg", created_at=START - timedelta(days=1), sensitive=True)
    add(story, [earlier, record(3, reposts=900), record(149, followers=2), record(6, text="Sorry", version=1)])
    upload(story, {"small.jpg": photo(1, SIZES["small.jpg"])})
    add(story, [record(9, "small.jpg"), record(202, "small.jpg")])
    assert_as_if_read_afresh(story)

    hiding.hide(Attachment.objects.filter(post__key__in=["0", "1", "200"]), START)
    hiding.bring_back(Attachment.objects.filter(post__key="1"))
    deletion.erase(Attachment.objects.filter(post__key__in=["200", "3"]))
    assert_as_if_read_afresh(story)
    assert "word200" not in Wording.objects.get().words + Tally.objects.get().facts + Tally.objects.get().words

    muting.set_words(story, {"excluded": "view"})
    small = Arrival.objects.get(name="small.jpg").picture_id
    decisions.decide(story, editor, "split", [viral.pk], picture=small)
    assert_as_if_read_afresh(story)
    assert sorted(Entry.objects.values_list("kind", "copy_count")) == [("muted", 1), ("muted", 2)]


def test_a_new_post_a_new_count_and_a_panel_read_few_of_a_pictures_posts(story, viral, editor, client):
    client.force_login(editor)
    with patch.object(carriers.Posted, "_make", wraps=carriers.Posted._make) as read:
        add(story, [record(500), record(7, reposts=50)])
        same = io.BytesIO(photo(1, SIZES["large.jpg"]))
        with patch.object(Downloads, "_download", lambda downloads, url: downloads.write(same)):
            add(story, [record(501, "https://example.org/same.jpg")])
        assert read.call_count < 15
        assert "152 posts" in client.get(reverse("picture-panel", args=[viral.pk])).text
        assert read.call_count < 100


def test_leaders_are_the_head_of_the_whole_list_or_say_that_they_cannot_be(monkeypatch):
    monkeypatch.setattr(leaders, "KEPT", 6)
    monkeypatch.setattr(leaders, "NEEDED", 3)
    chance, head, members, lost = random.Random(1), leaders.Leaders(), [], 0
    for number in range(3000):
        if members and chance.random() < 0.45:
            members.sort()
            rank, group = members.pop(int(len(members) * chance.random() ** 3))
            head.count(group, rank, -1)
        else:
            members.append((rank := [chance.randrange(100), number], group := str(int(chance.paretovariate(0.5)))))
            head.count(group, rank, 1)
        if not head.sound:
            head, lost = leaders.Leaders(), lost + 1
            for rank, group in members:
                head.count(group, rank, 1)
        whole = {}
        for rank, group in sorted(members):
            whole.setdefault(group, rank)
        assert list(head.first().items())[:3] == list(whole.items())[:3]
    assert 0 < lost < 100


def test_the_workers_finish_a_mute_in_a_large_story_and_a_later_change_wins(story, monkeypatch):
    monkeypatch.setattr(muting, "POST_BATCH_SIZE", 2)
    add_posts(story, [record(n, "https://example.org/a.jpg", author="Pest" if n % 2 else "friend") for n in range(7)])
    muted = muting.mute(story, "pest")
    assert (story.posts.filter(muted=True).count(), muting.posts_silenced(muted)) == (1, 3)
    muting.sift_next()
    muting.unmute(muted)
    muting.set_words(story, {"excluded": "word6"})
    while muting.sift_next():
        pass
    assert story.posts.get(muted=True).key == "6"


def test_an_excluded_word_sets_aside_at_once_what_deriving_it_again_would(story, editor):
    _, _, picked = add_photos(story, [1, 2, 3])
    add(story, [record(n, f"{1 + n % 3}.jpg", text="calm" if n == 4 else "A giveaway") for n in range(6)])
    decisions.decide(story, editor, "pick", [picked.pk])
    muting.set_words(story, {"excluded": "giveaway"})
    assert [entry_of(story, f"{n}.jpg").kind for n in (1, 2, 3)] == ["muted", "", ""]
    at_once = known(story)
    entries.refresh(story.entries.values_list("stack", flat=True))
    assert known(story) == at_once


def test_a_lesser_copy_is_scored_when_the_leading_ones_are_unfit(story, editor, monkeypatch):
    monkeypatch.setattr(scoring, "LEADING", 1)
    upload(story, {name: photo(1, size) for name, size in SIZES.items()})
    entry = Entry.objects.get()
    held = load_stacks(story, [entry.stack_id])
    assert scoring.score_leading(story, held, ())[entry.stack_id].predictions.keys() == {entry.picture_id}
    held[entry.stack_id].copy_of(entry.picture_id).picture.width = 10
    found, whole = scoring.score_leading(story, held, ()), scoring.score_stacks(story, held)
    assert found[entry.stack_id].shown == whole[entry.stack_id].shown != entry.picture_id


def test_copies_come_a_page_at_a_time(story, editor, client, monkeypatch):
    monkeypatch.setattr(details, "COPIES_A_PAGE", 2)
    upload(story, {name: photo(1, size) for name, size in SIZES.items()})
    client.force_login(editor)
    entry = Entry.objects.get()
    first = client.get(reverse("api-entry", args=[entry.pk])).json()
    last = client.get(first["next_copies"]).json()
    assert first["copies"][0]["shown"] and last["next_copies"] is None
    listed = [copy["picture"]["id"] for copy in first["copies"] + last["copies"]]
    assert sorted(listed) == sorted(Copy.objects.values_list("picture", flat=True))
    for page, shown in {"x": 2, "2": 1, "99": 1}.items():
        text = client.get(reverse("picture-panel", args=[entry.pk]), {"copies": page}).text
        assert ("3 copies" in text, text.count("Split off")) == (True, shown)
