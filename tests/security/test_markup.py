"""Markup in anything that a stranger wrote stays text."""

import io
import json

import pytest
from django.urls import reverse
from PIL import ExifTags, Image

from annotation import campaigns
from newsroom.export import captions
from newsroom.gallery.decisions import decide
from newsroom.handover import notes
from newsroom.models import Copy, Post
from newsroom.models.sending import Destination
from newsroom.models.services import Desk
from newsroom.sending import sends
from newsroom.witnesses import links
from ranking.models import Analysis
from tests.support.pictures import photo
from tests.support.pipeline import entry_of, upload, work
from tests.support.routes import address, routes
from tests.support.witnesses import answer, ask

MARKUP = "\"'></script><x-injected onclick=alert(1)>"


@pytest.fixture
def entry(story):
    exif = Image.Exif()
    for tag in ("Make", "Model", "Artist", "Copyright", "ImageDescription"):
        exif[ExifTags.Base[tag]] = MARKUP
    picture = io.BytesIO()
    Image.open(io.BytesIO(photo(1))).save(picture, "JPEG", exif=exif)
    name = MARKUP.replace("/", "") + ".jpg"
    post = {"author": MARKUP, "text": f"fake {MARKUP}", "images": name, "url": "javascript:alert(1)"}
    story.name = MARKUP
    story.save()
    upload(story, {name: picture.getvalue(), f"bad {name}": b"text", "posts.jsonl": json.dumps(post).encode()})
    Analysis.objects.update(labels=[[MARKUP, 0.9]])
    Post.objects.update(warning=MARKUP)
    assert Copy.objects.get(entry=entry_of(story, name)).entry.author == MARKUP
    return entry_of(story, name)


def test_on_every_page(entry, admin, client):
    campaign = campaigns.create([entry.story], 1, name=MARKUP, question=MARKUP, sampling="random", created_by=admin)
    Desk.objects.create(pk=1, name=MARKUP, terms=MARKUP)
    links.set_readers_page(entry.story, True, MARKUP)
    decide(entry.story, admin, "pick", [entry.pk])
    captions.write(entry, admin, caption=MARKUP, alt=MARKUP, place=MARKUP)
    notes.pin(entry.story, admin, MARKUP)
    for path in (ask(entry, admin), links.readers_page(entry.story).path):
        typed = dict.fromkeys(("credit", "caption", "place", "contact"), MARKUP)
        refused = answer(path, [photo(1)], taken=MARKUP, **typed)
        for page in (refused, client.get(answer(path, [photo(1)], **typed)["Location"])):
            assert b"x-injected" in page.content and b"<x-injected" not in page.content
    work()
    destination = Destination.objects.create(name=MARKUP, kind="folder", folder=MARKUP, error=MARKUP)
    sends.request(entry.story, admin, {"confirm": True, "seen": [], "release": [], "again": []})
    destination.sends.update(state="refused", reason=MARKUP)
    client.force_login(admin)
    showing = set()
    for route in (route for route in routes() if not route.name.startswith("api-")):
        for pk in {entry.pk, entry.story_id, campaign.pk, destination.pk}:
            reply = client.get(
                address(route, pk, entry.picture.sha256), {"q": "injected"} if route.name == "search" else {}
            )
            if reply["Content-Type"].startswith("text/html"):
                assert b"<x-injected" not in reply.content, route.name
                assert b"javascript:" not in reply.content, route.name
                showing |= {route.name} if b"x-injected" in reply.content else set()
    assert {"home", "gallery", "picture-panel", "refused", "campaigns", "search"} <= showing
    assert {"shortlist", "export", "handover", "waiting", "readers", "destinations", "destination", "terms"} <= showing


def test_in_what_scripts_draw(transactional_db, entry, editor, visit):
    page = visit(editor, reverse("gallery", args=[entry.story_id]))
    page.locator("main img").first.click()
    page.get_by_text(f"fake {MARKUP}").first.wait_for(state="attached")
    assert page.locator("x-injected").count() == 0
