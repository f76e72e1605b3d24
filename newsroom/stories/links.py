"""Adding pictures by a link, and saying where an upload came from."""

import json
import re
from collections.abc import Iterable
from datetime import datetime

from django.core.files.uploadedfile import SimpleUploadedFile, UploadedFile
from django.db import transaction
from django.db.models import QuerySet
from more_itertools import chunked

from newsroom.core import fetcher
from newsroom.core.text import clean_text
from newsroom.intake import uploads
from newsroom.intake.files import TABLES
from newsroom.intake.posts import add_posts, stored_key
from newsroom.listening import controls
from newsroom.models import Arrival, Post, Story
from newsroom.pipeline import enqueueing
from newsroom.sources import page
from newsroom.sources.postfile import MAX_IMAGES
from ranking.errors import Refusal
from ranking.models import State

# A link is often pasted with the words around it, or in a chat's brackets.
LINK = re.compile(r"https?://[^\s<>|]+", re.IGNORECASE)
KEPT = "The link is kept. Save or screenshot the picture, and add it with this link as its source."


def add(story: Story, typed: str) -> Post:
    """A link that gives nothing is refused, and kept."""
    link = address_in(typed)
    try:
        try:
            post = controls.add_link(story, link)
        except controls.NotAPost:
            post = _add_page(story, link)
    except Refusal as refusal:
        if story.closed_at:
            raise
        _keep(story, link, str(refusal))
        raise Refusal(f"{refusal} {KEPT}") from None
    kept(story).filter(key=_key(link)).delete()
    return post


def address_in(typed: str) -> str:
    found = LINK.search(typed)
    link = found[0].rstrip(".,;:!?\"'”’") if found else typed.strip()
    link = link[:-1] if link.count(")") > link.count("(") else link
    if not found and ("://" in link or not re.fullmatch(r"[\w-]+(\.[\w-]+)+(:\d+)?([/?#]\S*)?", link)):
        raise Refusal("That is not a web address.")
    # It is shown to every editor, and goes out with the picture.
    if fetcher.parse(link := link if found else f"https://{link}").auth:
        raise Refusal("Give the address without a user name and password.")
    return clean_text(link)


def kept(story: Story) -> QuerySet[Arrival]:
    """The links that gave no picture, latest first."""
    return story.arrivals.filter(state=State.REFUSED, remark=True, name__iregex="^https?://").order_by("-pk")


def receive(
    story: Story,
    sent: Iterable[tuple[str, UploadedFile]],
    link: str = "",
    poster: str = "",
    posted_at: datetime | None = None,
) -> None:
    """Take in files. With a source, they come as a folder whose post file names them, as any post's pictures may."""
    files = list(sent)
    if not (link or poster or posted_at):
        return uploads.receive(story, files)
    if any(name.lower().endswith((".zip", *TABLES)) for name, _ in files):
        raise Refusal("A source can be given to pictures and videos. Add a ZIP or a post file without one.")
    link = link and address_in(link)
    post = {"url": link, "author": poster, "created_at": posted_at.isoformat() if posted_at else ""}
    # Another source's file of the same name must never be taken for this one's.
    folder = Arrival.key_of(*post.values())[:8]
    files = [(name.replace("|", "-").strip(), file) for name, file in files]
    names = [name for name, _ in files]
    rows = [post | {"id": folder, "images": "|".join(some)} for some in chunked(names, MAX_IMAGES)]
    table = SimpleUploadedFile("source.jsonl", "\n".join(map(json.dumps, rows)).encode())
    uploads.receive(story, [(f"{folder}/{name}", file) for name, file in (*files, ("source.jsonl", table))])
    kept(story).filter(key=_key(link)).delete()
    return None


def _add_page(story: Story, link: str) -> Post:
    record = page.read(link)
    add_posts(story, [record])
    enqueueing.retry(
        Arrival.retryable().filter(story=story, key__in=[Arrival.key_of(i.location) for i in record.images])
    )
    return story.posts.get(network=record.network, key=stored_key(record.key))


@transaction.atomic
def _keep(story: Story, link: str, reason: str) -> None:
    values = {"name": link, "state": State.REFUSED, "remark": True, "reason": clean_text(reason)}
    Arrival.objects.update_or_create(story=Story.lock(story.pk), key=_key(link), defaults=values)


def _key(link: str) -> str:
    return Arrival.key_of("link", link)
