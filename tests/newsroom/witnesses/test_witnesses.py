import io
from datetime import timedelta

import pytest
from django.test import Client
from django.urls import reverse
from django.utils import timezone

from newsroom.export import delivery
from newsroom.export.notice import notice_of
from newsroom.gallery.decisions import decide
from newsroom.gallery.undoing import undo
from newsroom.listening import controls, deletion, hiding
from newsroom.models import Attachment, Entry, Permission
from newsroom.models.deletions import Evidence
from newsroom.models.services import Desk
from newsroom.models.witnesses import Answer, WitnessLink
from newsroom.storage import inventory
from newsroom.stories import deleting
from newsroom.trust import states
from newsroom.trust.dossier import dossier_of
from newsroom.witnesses import answers, links, public, receiving
from ranking.errors import Refusal
from ranking.models import Picture
from tests.support.pictures import doctored, photo
from tests.support.pipeline import add_photos, deepen, work
from tests.support.tagged import plain
from tests.support.trust import posted
from tests.support.witnesses import answer, ask


def now(entry):
    return dossier_of(Entry.objects.get(pk=entry.pk))


@pytest.fixture
def readers(story):
    links.set_readers_page(story, True, "Send us your pictures")
    return links.readers_page(story).path


def test_an_agreement_clears_nothing_until_an_editor_confirms_it_and_keeps_its_terms(story, editor, client):
    entry = posted(story)
    path = ask(entry, editor)
    assert ask(entry, editor) == path
    page = Client().get(path).text
    assert Desk.TERMS in page and not any(word in page for word in ("Flood", "editor<", "doubter", "Stories"))

    receipts = [answer(path, receipt="r" * 22, contact="555 0100") for _ in range(2)]
    impostor = answer(path, credit="Somebody Else")
    Desk.objects.create(pk=1, terms="All is ours.")
    assert "terms have just changed" in answer(path, terms_seen="earlier").text

    real, other = Answer.objects.order_by("pk")
    assert real.code in Client().get(receipts[1]["Location"]).text
    assert real.code not in Client().get(impostor["Location"]).text
    assert now(entry).obstacle
    answers.dismiss(entry, editor, other.pk)
    answers.confirm(entry, editor, real.pk)
    assert (now(entry).obstacle, now(entry).credit) == ("", "A. Witness") and Desk.TERMS in now(entry).answer.terms
    delivery.write_zip(story, [entry], out := io.BytesIO())
    client.force_login(editor)
    assert (
        b"555 0100" not in out.getvalue() and "555 0100" in client.get(reverse("picture-panel", args=[entry.pk])).text
    )


def test_a_refusal_and_a_wish_not_to_be_named_hold_at_once_and_no_later_answer_lifts_them(story, editor):
    entry = posted(story)
    asking = links.ask(entry, editor)
    path = WitnessLink.objects.get().path
    answer(path, anonymous="on")
    assert "witness" not in repr(notice_of(now(entry))).lower()
    answer(path, reply="refused", own_work="")
    answer(path)
    ask(entry, editor)
    assert now(entry).bar == "Permission was refused." and now(entry).anonymous
    with pytest.raises(Refusal, match="A witness has made a later decision"):
        undo(asking, editor)


def test_an_upload_is_compared_and_stays_out_of_the_gallery(story, editor):
    entry = posted(story)
    path = ask(entry, editor)
    expected = {"and larger": photo(1, (960, 640)), "in 1 place": doctored(1), "not line up": photo(2)}
    expected |= {"very one": photo(1), "cannot be read": b"\xff\xd8\xff broken"}
    for data in expected.values():
        answer(path, [data])
    work()
    while answers.compare_next():
        pass
    for words, found in zip(expected, Answer.objects.order_by("pk"), strict=True):
        assert words in answers.match_of(found).text
    assert story.copies.count() == 1
    deleting.delete(story, "admin")
    assert not Picture.objects.exists()


def test_a_link_ends_when_it_expires_is_revoked_or_its_story_closes(story, editor, readers):
    entry = posted(story)

    def is_open(path):
        replies = {Client().get(path).status_code, answer(path, [photo(1)]).status_code}
        assert replies in ({410}, {200, 302})
        return 410 not in replies

    assert Client().get(f"{readers}picture").status_code == 410
    private = WitnessLink.objects.exclude(copy=None)
    for end in (lambda: private.update(expires_at=timezone.now()), lambda: links.revoke(private.last())):
        assert is_open(path := ask(entry, editor))
        end()
        assert not is_open(path) and Client().get(f"{path}picture").status_code == 410
    path = ask(entry, editor)
    controls.set_closed(story, True)
    assert not (is_open(path) or is_open(readers))


def test_proof_outlives_a_deleted_post_and_contact_details_do_not(story, editor, client):
    entry = posted(story)
    story.arrivals.update(file=None)  # as if it had been fetched
    answer(ask(entry, editor), [photo(1, (960, 640))], contact="555 0100")
    work()
    answers.confirm(entry, editor, Answer.objects.get().pk)
    client.force_login(editor)
    screenshot = io.BytesIO(plain("PNG"))
    step = {"state": "granted", "credit": "A. Witness", "proof": screenshot}
    proof = client.post(reverse("api-clear", args=[entry.pk]), step).json()["history"][0]["proof"]
    assert client.get(proof).getvalue() == plain("PNG") and now(entry).answer

    hiding.hide(Attachment.objects.all(), timezone.now())
    deletion.erase(Attachment.objects.all())

    kept = repr(list(Evidence.objects.values_list("history")))
    assert Desk.TERMS in kept and "555" not in kept and Evidence.objects.filter(file=plain("PNG")).exists()
    assert not Answer.objects.exists() and list(inventory.expected()) == []


def test_a_grant_expires_and_staff_pictures_need_no_asking(story, editor):
    (entry,) = add_photos(story, [1])
    today = timezone.now().date()
    states.clear(entry, editor, "staff", credit="The desk", expires_on=today)
    assert notice_of(now(entry)).terms == f"Staff picture. Not for use after {today}."
    Permission.objects.update(expires_on=today - timedelta(days=1))
    assert notice_of(now(entry)).terms == "NOT CLEARED for publication. Permission has expired."
    states.expire()
    work()
    assert Entry.objects.get().permission == "expired"


@pytest.mark.one_set_up
def test_a_readers_picture_is_ranked_and_blurred_until_the_deep_analysis_has_seen_it(story, editor, readers, client):
    answer(readers, [photo(1), photo(2)], caption="Our street", anonymous="on")
    work()
    first, second = Entry.objects.filter(sensitive=True, network="reader", verdict="kept")
    assert "own name" not in first.file_name and now(first).credit == "Anonymous" and now(first).obstacle
    decide(story, editor, "unveil", [first.pk])
    assert list(Entry.objects.filter(sensitive=True)) == [second]
    deepen()
    assert not Entry.objects.filter(sensitive=True).exists()
    client.force_login(editor)
    assert [(each["kind"], each["count"]) for each in client.get(reverse("api-waiting")).json()] == [("submitted", 2)]


def test_a_reader_changes_nothing_about_a_picture_that_the_desk_has_cleared(story, editor, readers):
    (entry,) = add_photos(story, [1])
    states.clear(entry, editor, "staff", credit="The desk")
    before = notice_of(now(entry))
    answer(readers, [photo(1), photo(1, (960, 640))], anonymous="on", place="Nowhere")
    work()
    assert notice_of(now(entry)) == before


def test_the_public_page_is_off_at_first_and_has_limits(story, editor, client, monkeypatch):
    client.force_login(editor)
    url = reverse("api-readers", args=[story.pk])
    assert client.get(url).json() == {"open": False, "prompt": "", "url": ""}
    path = client.put(url, {"open": True, "prompt": "Pictures?"}, "application/json").json()["url"]
    assert "data:image/svg+xml" in client.get(reverse("readers", args=[story.pk])).text
    monkeypatch.setattr(public, "RATE", 4)
    monkeypatch.setattr(public, "MAX_BYTES", 100_000)
    monkeypatch.setattr(receiving, "MAX_PICTURES", 3)
    small = [plain(size=(64 + n, 64)) for n in range(11)]

    assert answer(path, [bytes(100_000)]).status_code == 413
    assert "not a readable" in answer(path, [b"words"]).text and "at most 10" in answer(path, small).text
    assert [answer(path, small[:2]).status_code for _ in range(2)] == [302, 429]
    assert answer(path, small[2:4], address="127.0.0.3").status_code == 410
    assert Picture.objects.count() == 2
