"""The desk's record of a deleted post that it had relied on."""

from contextlib import suppress

from django.db.models import Q

from newsroom.models import Clearance, Copy, Permission, Post
from newsroom.models.deletions import Evidence, Handout


def keep(post: Post, copy: Copy, leaving: bool) -> None:
    """Keep a record if the post was credited or its author gave permission, or if a picture so used is `leaving`."""
    credited = Q(post=post)
    handouts = Handout.objects.filter(credited | Q(picture=copy.picture) if leaving else credited, story=post.story)
    steps = Permission.objects.filter(credited | Q(copy=copy) if leaving else credited).select_related("by")
    if not handouts and not any(step.state == Clearance.GRANTED for step in steps):
        return
    events = [(handout.at, "Exported.") for handout in handouts] + [(step.at, _describe(step)) for step in steps]
    file = b""
    with suppress(FileNotFoundError):
        file = copy.picture.read()
    Evidence.objects.create(
        story=post.story,
        author=post.author,
        url=post.url,
        text=post.text,
        posted_at=post.created_at,
        history=[f"{at:%Y-%m-%d %H:%M} UTC: {words}" for at, words in sorted(events)],
        sha256=copy.picture.sha256,
        format=copy.picture.format,
        file=file,
    )


def _describe(step: Permission) -> str:
    details = {"Credit": step.credit, "Creator": step.creator, "Terms": step.terms, "Note": step.note}
    opening = f"Permission {step.get_state_display().lower()}, recorded by {step.by.username}."
    return " ".join([opening, *(f"{name}: {value.rstrip('.')}." for name, value in details.items() if value)])
