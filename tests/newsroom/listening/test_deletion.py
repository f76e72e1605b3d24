import pytest
from django.core.files.storage import default_storage
from django.db import connection
from django.urls import reverse
from django.utils import timezone

from annotation.models import Annotator, Campaign, Item, Vote
from newsroom.export import delivery
from newsroom.gallery.decisions import decide
from newsroom.listening import deletion, hiding, recording
from newsroom.models import Attachment, Copy, Entry, Permission, Story
from newsroom.models.deletions import Evidence, Notice
from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.storage import cleanup
from newsroom.trust import states
from newsroom.trust.dossier import dossier_of
from ranking.models import Picture
from tests.support.pictures import photo
from tests.support.pipeline import upload, work
from tests.support.webserver import WebServer

WORDS = "unrepeatable"


@pytest.fixture
def post(story, local_services):
    with WebServer() as server:

        def post(key, picture, story=story, text=WORDS):
            server.routes[f"/{key}"] = picture
            image = ImageRecord(f"{server.url}/{key}", text)
            recording.keep(
                story, [PostRecord("bluesky", key, (image,), text, f"author-{key}", url=f"https://a.test/{text}")]
            )
            work()
            return story.posts.get(key=key)

        yield post


def delete(post):
    hiding.hide(post.attachments.all(), timezone.now())
    deletion.erase(Attachment.objects.filter(post=post.pk))
    cleanup.flush()
    work()


def files(picture):
    return [default_storage.exists(picture.path(kind)) for kind in Picture.FILES]


def tables_holding(words):
    with connection.cursor() as cursor:

        def holds(table):
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            return words in str(cursor.fetchall())

        return [table for table in connection.introspection.django_table_names() if holds(table)]


def pick(editor):
    decide(Story.objects.get(), editor, "pick", [Entry.objects.get().pk])


def test_its_words_and_picture_go_from_every_story_and_its_numbers_stay(post, story):
    other = Story.objects.create(name="Other")
    post("a", photo(1), other)
    picture = Picture.objects.get()
    assert len(tables_holding(WORDS[:6])) > 1
    delete(post("a", photo(1)))
    assert not Entry.objects.exists() and not Copy.objects.exists() and not Evidence.objects.exists()
    assert (tables_holding(WORDS[:6]), tables_holding("author-a"), files(picture)) == ([], [], [False] * 3)
    analysis = Picture.objects.get(erased=True).analysis
    assert analysis.features and analysis.embedding and not analysis.fingerprint
    assert post("a", photo(1)).text == "" and not Entry.objects.exists()


def test_a_picture_stays_while_another_post_or_an_upload_carries_it(post, story):
    first, second = post("a", photo(1)), post("b", photo(1))
    delete(first)
    assert (Entry.objects.get().author, Entry.objects.get().posts) == ("author-b", 1)
    upload(Story.objects.create(name="Other"), {"own.jpg": photo(1)})
    delete(second)
    assert not story.entries.exists() and files(Picture.objects.get(erased=False)) == [True] * 3


def test_another_copy_takes_its_place_without_the_pick_and_later_copies_still_join(post, editor):
    best = post("a", photo(1))
    pick(editor)
    post("b", photo(1, (360, 240), 60))
    delete(best)
    entry = Entry.objects.get()
    assert (entry.width, entry.copy_count, entry.status) == (360, 1, "undecided")
    assert "is hidden" in Notice.objects.get(user=editor).text
    post("c", photo(1, (420, 280), 70))
    post("d", photo(1))
    assert (Entry.objects.get().copy_count, Entry.objects.get().width) == (3, 480)
    assert files(Entry.objects.get().picture) == [True] * 3


def test_the_editor_who_picked_it_is_told_until_they_dismiss_it(post, editor, admin, client):
    picked = post("a", photo(1))
    pick(editor)
    delete(picked)
    told = (
        "A post by author-a has been deleted or made private, and you had picked its picture. "
        "The picture is hidden, and will be erased unless the post comes back."
    )
    client.force_login(admin)
    assert told not in client.get("/").text
    client.force_login(editor)
    assert told in client.get("/").text
    assert [notice["text"] for notice in client.get(reverse("api-notices")).json()["results"]] == [told]
    client.post(reverse("dismiss-notice", args=[Notice.objects.get().pk]))
    assert told not in client.get("/").text


@pytest.mark.parametrize("use", ["cleared", "exported"])
def test_a_picture_that_was_relied_on_leaves_a_record_for_admins_only(post, story, editor, admin, client, use):
    used = post("a", photo(1))
    if use == "cleared":
        Permission.objects.create(copy=Copy.objects.get(), post=used, state="granted", credit="A. Witness", by=editor)
    else:
        delivery.record_download(next(delivery.in_batches(story, [Entry.objects.get()])), editor)
    delete(used)
    record, picture = Evidence.objects.get(), Picture.objects.get()
    page, file = reverse("evidence", args=[story.pk]), reverse("evidence-file", args=[record.pk])
    client.force_login(editor)
    old_address = reverse("picture-file", args=[picture.sha256, "full"])
    assert [client.get(path).status_code for path in (page, file, old_address)] == [403, 403, 404]
    client.force_login(admin)
    shown = client.get(page).text
    assert WORDS in shown and ("Credit: A. Witness." if use == "cleared" else "Exported.") in shown
    assert b"".join(client.get(file).streaming_content) == photo(1)


@pytest.mark.parametrize("step", [{"state": "refused"}, {"state": "granted", "anonymous": True}])
def test_a_refusal_and_a_wish_not_to_be_named_outlive_the_post(post, editor, step):
    own = post("a", photo(1))
    states.clear(Entry.objects.get(), editor, **step)
    post("b", photo(1, (360, 240), 60))
    delete(own)
    dossier = dossier_of(Entry.objects.get())
    assert (dossier.clearance, dossier.anonymous) == (("not_asked", True) if len(step) > 1 else ("refused", False))


def test_votes_stay(post, annotator):
    voted = post("a", photo(1))
    item = Item.objects.create(campaign=Campaign.objects.create(name="Flood"), picture=Picture.objects.get(), missing=4)
    Vote.objects.create(item=item, annotator=Annotator.objects.create(user=annotator), answer="yes")
    delete(voted)
    assert Vote.objects.get().item.picture.erased


def test_a_reference_photo_outlives_a_post_of_the_same_file(post, story):
    posted, picture = post("a", photo(1)), story.entries.get().picture
    Campaign.objects.create(name="Wire").references.create(picture=picture, name="wire.jpg")
    delete(posted)
    assert not story.entries.exists()
    assert picture.read()
