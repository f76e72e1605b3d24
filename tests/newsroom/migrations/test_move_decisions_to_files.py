"""Rows are put as release 0.1.0 left them, and the migration's steps are run on them."""

from datetime import UTC, datetime
from importlib import import_module

import pytest
from django.apps import apps

from newsroom.gallery.undoing import undo
from newsroom.intake.posts import add_posts
from newsroom.models import Copy, Entry, Finding, Permission, Post
from newsroom.models.gallery import Decision
from newsroom.sources import feed
from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.trust.dossier import dossier_of
from ranking.models import Picture
from tests.support.pictures import doctored, photo
from tests.support.pipeline import upload, work


def migrate():
    for operation in import_module("newsroom.migrations.0005_move_decisions_to_files").Migration.operations:
        operation.code(apps, None)
    work()


@pytest.fixture
def copies(story):
    """A checked copy, and the larger fake that then took its place."""
    upload(story, {"real.jpg": photo(1, (330, 220)), "fake.jpg": doctored(1)})
    return list(Copy.objects.order_by("picture__width"))


def test_the_checked_file_is_shown_again_and_its_pick_can_still_be_undone(story, editor, copies):
    real, _ = copies
    changes = [["copy", "status", "undecided", "picked", [real.pk]], ["copy", "override", "", "keep", [real.pk]]]
    pick = Decision.objects.create(story=story, by=editor, action="pick", changes=changes)
    pick.copies.add(real)
    Copy.objects.filter(pk=real.pk).update(status="picked", override="keep")
    Copy.objects.update(verification="verified")
    Finding.objects.create(story=story, picture=real.picture, state="verified", by=editor)
    Permission.objects.create(copy=real, state="granted", credit="ANONYMOUS", by=editor)
    migrate()
    dossier = dossier_of(Entry.objects.get())
    assert (dossier.copy, dossier.obstacle, dossier.anonymous) == (real, "", True)
    assert list(Copy.objects.order_by("picture__width").values_list("verification", "override")) == [
        ("verified", ""),
        ("unchecked", ""),
    ]
    undo(Decision.objects.get(), editor)
    assert Entry.objects.values_list("status", "width").get() == ("undecided", 330)


def test_only_the_file_that_was_on_screen_stays_manipulated(story, editor, copies):
    Picture.objects.update(manipulated=True)
    Finding.objects.create(story=story, picture=copies[1].picture, state="manipulated", everywhere=True, by=editor)
    migrate()
    assert Entry.objects.values_list("width", "verdict", "manipulated_copies").get() == (330, "kept", 1)


def test_a_feeds_entry_becomes_the_posts_that_reading_it_again_updates(story):
    images = tuple(ImageRecord(f"ftp://wire.test/{name}.jpg") for name in "ab")
    add_posts(story, [PostRecord("feed", "wire.test 1", images, author="A")])
    Post.objects.update(created_at=datetime(2136, 1, 1, tzinfo=UTC))
    migrate()
    assert list(Post.objects.values_list("author", "created_at")) == [("", None)] * 2
    content = '<m:content url="ftp://wire.test/{0}.jpg"><m:credit>{0}</m:credit></m:content>'
    item = f"<item><guid isPermaLink='false'>1</guid>{content.format('a')}{content.format('b')}</item>"
    body = f'<rss version="2.0" xmlns:m="http://search.yahoo.com/mrss/"><channel>{item}</channel></rss>'
    assert add_posts(story, feed.read(body.encode(), "https://wire.test/feed")[1]) == 0
    assert dict(Post.objects.values_list("author", "attachments__arrival__name")) == {
        name: f"ftp://wire.test/{name}.jpg" for name in "ab"
    }
