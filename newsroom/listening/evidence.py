"""The desk's record of a deleted post that it had relied on."""

import hashlib
from contextlib import suppress

from django.db.models import Q

from newsroom.models import Clearance, Copy, Permission, Post, Proof
from newsroom.models.deletions import Evidence, Handout
from newsroom.models.witnesses import Answer
from ranking.faults import UnusableFile

PROOF = "The screenshot that an editor attached as proof of permission."


def keep(post: Post, copy: Copy, leaving: bool) -> None:
    """Keep a record if the post was credited or its author gave permission, or if a picture so used is `leaving`."""
    credited = Q(post=post)
    handouts = Handout.objects.filter(credited | Q(picture=copy.picture) if leaving else credited, story=post.story)
    steps = Permission.objects.filter(credited | Q(copy=copy) if leaving else credited).select_related("by")
    if not handouts and not any(step.state == Clearance.GRANTED for step in steps):
        return
    events = [(each.at, f"Sent to {each.destination}." if each.destination else "Exported.") for each in handouts]
    events += [(step.at, _describe(step)) for step in steps]
    events += [(each.at, _quote(each)) for each in Answer.objects.filter(steps__in=steps).distinct()]
    about = {"story": post.story, "author": post.author, "url": post.url, "posted_at": post.created_at}
    for proof in Proof.objects.filter(permission__in=steps):
        digest = hashlib.sha256(proof.file).hexdigest()
        Evidence.objects.create(**about, history=[PROOF], sha256=digest, format=proof.format.upper(), file=proof.file)
    file = b""
    with suppress(FileNotFoundError, UnusableFile):
        file = copy.picture.read()
    Evidence.objects.create(
        **about,
        text=post.text,
        history=[f"{at:%Y-%m-%d %H:%M} UTC: {words}" for at, words in sorted(events)],
        sha256=copy.picture.sha256,
        format=copy.picture.format,
        file=file,
    )


def _quote(answer: Answer) -> str:
    """Without their contact details, which go with the picture."""
    credit = "anonymous" if answer.anonymous else answer.credit
    return f"The witness {answer.get_reply_display()}. Credit: {credit or 'none'}. Their page said: {answer.terms}"


def _describe(step: Permission) -> str:
    details = {"Credit": step.credit, "Creator": step.creator, "Terms": step.terms, "Note": step.note}
    opening = f"Permission {step.get_state_display().lower()}, recorded by {step.who}."
    return " ".join([opening, *(f"{name}: {value.rstrip('.')}." for name, value in details.items() if value)])
