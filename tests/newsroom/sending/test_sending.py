import json
from datetime import timedelta

import pytest
from django.urls import reverse
from django.utils import timezone

from newsroom.export import captions
from newsroom.gallery.decisions import decide
from newsroom.gallery.undoing import undo
from newsroom.listening import hiding
from newsroom.models import Attachment, Entry, Story
from newsroom.models.deletions import Notice
from newsroom.models.sending import Destination, Send
from newsroom.sending import alerts, delivering, destinations, folders
from newsroom.trust import states
from ranking.errors import Refusal
from tests.support.destinations import CLIENT_KEY, KINDS, PASSWORD, SECRET
from tests.support.pipeline import add_photos, work
from tests.support.trust import posted
from tests.support.webserver import WebServer
from tests.support.witnesses import answer, ask


@pytest.fixture
def entry(story, editor):
    entry = posted(story)
    decide(story, editor, "pick", [entry.pk])
    states.clear(entry, editor, "granted", credit="A witness")
    return entry


@pytest.fixture
def send(client, story, editor):
    client.force_login(editor)
    return lambda **body: client.post(reverse("api-sends", args=[story.pk]), body, "application/json").json()


def deliver():
    Send.objects.update(due_at=timezone.now())
    delivering.deliver_next()


def names(root):
    return sorted(path.name for path in root.iterdir())


@pytest.mark.parametrize("kind", ["folder", "sftp", "ftps"])
def test_a_file_whose_arrival_went_unheard_is_not_sent_twice(kind, destination, entry, send, monkeypatch):
    _, root = destination(kind)
    send()

    def crash(*_):
        raise SystemExit

    with monkeypatch.context() as patched, pytest.raises(SystemExit):
        patched.setattr(delivering, "_succeed", crash)
        deliver()
    (root / f"001-flood-{entry.pk}.jpg").unlink()  # the picture system takes it
    deliver()

    assert names(root) == [] and Send.objects.get().sent_at and Entry.objects.get().sent


def test_only_a_change_or_a_request_by_name_sends_a_picture_again(destination, entry, editor, send):
    _, root = destination("folder")
    assert [send()["results"][0]["queued"] for _ in range(2)] == [True, False]
    deliver()
    assert send()["summary"] == "Sent there already, unchanged: 1."
    first = Send.objects.get().pk
    assert [send(again=[first])["results"][0]["queued"] for _ in range(2)] == [True, False]
    deliver()
    captions.write(entry, editor, caption="Corrected")
    send()
    deliver()
    assert names(root) == [f"001-flood-{entry.pk}{end}.jpg" for end in ("-v2", "-v3", "")]


def test_a_failure_is_shown_and_tried_again_under_one_key(destination, entry, editor, send, client):
    with WebServer({"/in": (503, b"")}) as server:
        destinations.save(
            Destination(kind="webhook"), {"name": "CMS", "address": f"{server.url}/in", "secret": SECRET}, ""
        )
        send()
        deliver()
        assert "It will be tried again" in client.get(reverse("picture-panel", args=[entry.pk])).text
        for _ in range(Send.MAX_ATTEMPTS):
            deliver()
        assert "editor sent it to CMS. 127.0.0.1 answered 503" in client.get("/").text
        server.routes["/in"] = b""
        send()
        deliver()
    assert len(server.seen) == Send.MAX_ATTEMPTS + 1 and len({each.headers["webhook-id"] for each in server.seen}) == 1
    assert "Failed sends" not in client.get("/").text
    assert "Sent to <b>CMS</b>, by editor" in client.get(reverse("picture-panel", args=[entry.pk])).text


def test_what_changes_while_it_waits_does_not_go(destination, entry, editor, admin, send):
    _, root = destination("folder")
    for change in (
        lambda: captions.write(entry, admin, place="Elsewhere"),
        lambda: states.verify(entry, admin, "manipulated"),
    ):
        send()
        change()
        deliver()
        assert names(root) == [] and Send.objects.latest("pk").reason == delivering.CHANGED


def test_sending_follows_the_rules_of_an_export(destination, story, editor, send):
    _, root = destination("folder")
    plain, fake = add_photos(story, [2, 3])
    decide(story, editor, "pick", [fake.pk, plain.pk])
    states.verify(fake, editor, "miscaptioned")
    assert "not cleared" in send()["detail"]
    assert (
        "since you saw it"
        in send(confirm=True, seen=[f"{plain.pk}.{plain.picture_id}.picked.verified.0.0.0.0.0."])["detail"]
    )
    assert send(confirm=True)["summary"] == "Sending 1 picture to FOLDER. Held back: 1."
    deliver()
    assert names(root) == [f"002-flood-{plain.pk}.jpg"]
    send(confirm=True, release=[fake.pk])
    deliver()
    assert len(names(root)) == 2 and not Notice.objects.exists()


def test_whoever_sent_or_downloaded_it_hears_once_of_each_thing_that_goes_wrong(
    destination, entry, editor, admin, send, client
):
    destination("folder")
    send()
    deliver()
    client.post(reverse("api-download", args=[entry.pk]))
    elsewhere = posted(Story.objects.create(name="Another"))

    finding = states.verify(elsewhere, admin, "manipulated")
    work()
    undo(finding, admin)
    hiding.hide(Attachment.objects.filter(post__author="witness"), timezone.now())

    told = [notice.text for notice in Notice.objects.filter(user=editor, text__startswith="A picture").order_by("pk")]
    assert all(text.startswith("A picture that you sent to FOLDER and downloaded") for text in told)
    assert [text.partition("): ")[2] for text in told] == [
        "An editor found it manipulated.",
        "What you were told about it has been taken back.",
        "Its post has been deleted or made private.",
    ]


@pytest.mark.parametrize("kind", KINDS)
def test_a_trial_leaves_nothing_and_no_private_address_is_reached_unless_listed(kind, destination, monkeypatch):
    made, root = destination(kind)
    destinations.check(made)
    assert names(root) == []
    if kind != "folder":
        monkeypatch.delenv("PHOTODESK_FETCH_ALLOW")
        folders.ssrf._pools.cache_clear()
        with pytest.raises(Refusal, match="not a public address"):
            destinations.check(made)


def test_a_wrong_secret_folder_or_server_is_named(destination, monkeypatch):
    def trial(made, **values):
        try:
            destinations.check(destinations.save(Destination.objects.get(pk=made.pk), values, ""))
        except Refusal as refusal:
            return str(refusal)

    sftp, ftps = destination("sftp")[0], destination("ftps")[0]
    assert trial(sftp, secret=CLIENT_KEY.export_private_key().decode()) is None
    assert "refused the user name" in trial(sftp, secret="wrong")
    assert "has no folder nowhere" in trial(sftp, secret=PASSWORD, folder="nowhere")
    assert "not the one on record" in trial(sftp, host_key="SHA256:" + "A" * 43)
    assert "enter the password or key again" in trial(sftp, address="127.0.0.1:1")
    assert "530" in trial(ftps, secret="wrong")
    assert "Unencrypted FTP" in trial(ftps, address="ftp://127.0.0.1")
    monkeypatch.delenv("SSL_CERT_FILE")
    assert "is not trusted" in trial(ftps, secret=PASSWORD)


def test_the_page_keeps_a_secret_without_showing_it(destination, admin, client):
    made, _ = destination("webhook")
    client.force_login(admin)
    page = reverse("destination", args=[made.pk])
    assert "is saved, and works" in client.post(page, {"name": "Renamed"}, follow=True).text
    shown = [client.get(path).text for path in (page, reverse("api-destination", args=[made.pk]))]
    assert not any(secret in text for text in shown for secret in (SECRET, made.address))


def test_a_chat_gets_links_at_a_limited_rate_and_none_to_a_sensitive_picture(destination, story, editor):
    def post_after(pause):
        Destination.objects.update(due_at=timezone.now())
        chat.alerts.update(at=timezone.now() - pause)
        alerts.post_due()
        return [json.loads(each.body)["text"] for each in server.seen]

    Story.objects.update(name="<!channel> & flood")
    with WebServer({"/hook": b"ok"}) as server:
        chat = destinations.save(
            Destination(kind="chat"), {"name": "Chat", "address": f"{server.url}/hook"}, "http://desk.test"
        )
        strong, veiled, stray, later = add_photos(story, [1, 2, 3, 4])
        path = ask(veiled, editor)
        decide(story, editor, "veil", [veiled.pk])
        Entry.objects.exclude(pk=later.pk).update(score=0.95, news=True)
        Entry.objects.filter(pk=stray.pk).update(relevance=0.4)
        Entry.objects.filter(pk=later.pk).update(score=0.1)
        alerts.post_due()
        Entry.objects.filter(pk=later.pk).update(score=0.9, news=True)
        answer(path)
        alerts.post_due()
        assert len(server.seen) == 1
        post_after(timedelta(minutes=1))
        post_after(timedelta(minutes=6))
        assert post_after(timedelta(minutes=6)) == [
            f"&lt;!channel&gt; &amp; flood: {words} http://desk.test{path}"
            for words, path in [
                ("a strong picture has arrived (score 95, not verified).", f"/entries/{strong.pk}/"),
                ("a witness has answered.", "/"),
                ("a strong picture has arrived (score 90, not verified).", f"/entries/{later.pk}/"),
            ]
        ]
