"""Taking in what a stranger sends. No file is opened here: that is left to the workers."""

from collections.abc import Mapping, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Count, Sum

from newsroom.models import Arrival, Clearance, Copy, Permission, Story
from newsroom.models.gallery import Action, Decision
from newsroom.models.people import digest
from newsroom.models.witnesses import Answer, Reply, WitnessLink
from newsroom.pipeline import enqueueing
from newsroom.pipeline.deciding import deciding
from newsroom.storage import cleanup
from ranking import deep, pictures
from ranking.errors import Refusal
from ranking.models import Picture, Priority, State

MAX_ANSWERS = 10  # for one private link
# For one story's readers.
MAX_PICTURES, MAX_BYTES = 2000, 10 * 2**30
KEPT = ("reply", "credit", "anonymous", "caption", "place", "taken", "contact")


class Closed(Refusal):
    status = 410

    def __init__(self, reason: str = "This link has expired, or has been closed.") -> None:
        super().__init__(reason)


class _Repeated(Exception):
    """The same form has come twice."""


def receive(link: WitnessLink, sent: Mapping[str, Any], terms: str) -> None:
    """`sent` is an `AnswerForm`'s clean data."""
    values = {name: sent[name] for name in KEPT} | {"link": link, "terms": terms, "receipt": digest(sent["receipt"])}
    written = list(
        {picture.sha256: picture for picture in (pictures.write(f.read()) for f in sent["uploads"])}.values()
    )
    try:
        (_answer if link.copy_id else _submit)(link, values, written)
    except (Refusal, _Repeated) as error:
        cleanup.discard([picture.path() for picture in written])
        if isinstance(error, Refusal):
            raise
    enqueueing.wake()


def check_room(link: WitnessLink, count: int = 1, size: int = 0) -> None:
    if link.copy_id:
        full = link.answers.count() + count > MAX_ANSWERS
    else:
        submitted = Answer.objects.filter(link__story=link.story_id, submitted=True)
        held = submitted.aggregate(count=Count("pk"), size=Sum("upload__size", default=0))
        full = held["count"] + count > MAX_PICTURES or held["size"] + size > MAX_BYTES
    if full:
        raise Closed("This page has had all that it can take. Please write to us instead.")


def _admit(link: WitnessLink, values: dict[str, Any], written: Sequence[Picture]) -> list[int]:
    """Under the story's lock. Returns the pictures' ids."""
    earlier = set(Answer.objects.filter(**values).values_list("upload__sha256", flat=True))
    if earlier and earlier >= {picture.sha256 for picture in written}:
        raise _Repeated
    if not WitnessLink.usable().filter(pk=link.pk).exists():
        raise Closed
    check_room(link, max(1, len(written)), sum(picture.size for picture in written))
    return list(pictures.register(written, Priority.LIVE).values())


def _answer(link: WitnessLink, values: dict[str, Any], written: Sequence[Picture]) -> None:
    with deciding(link.story, None, Action.ANSWER) as edit:
        uploads = _admit(link, values, written)
        copy = Copy.objects.select_related("picture").get(witness_links=link)
        answer = Answer.objects.create(copy=copy, upload_id=uploads[0] if uploads else None, **values)
        edit.decision.text = answer.get_reply_display()
        edit.decision.copies.add(copy)
        edit.stacks.add(copy.picture.stack_id or 0)
        if answer.reply == Reply.REFUSED:
            # Unlike an agreement, it holds before anyone has checked who sent it.
            Permission.objects.create(copy=copy, post_id=link.post_id, state=Clearance.REFUSED, answer=answer)


@transaction.atomic
def _submit(link: WitnessLink, values: dict[str, Any], written: Sequence[Picture]) -> None:
    story = Story.lock(link.story_id)
    ids = _admit(link, values, written)
    # A file that the desk has already is not blurred because a stranger sent it too.
    new = Picture.objects.filter(pk__in=ids, state=State.WAITING).exclude(deep_analysis__state=State.DONE)
    deep.request(dict.fromkeys(new.values_list("pk", flat=True), 1), Priority.LIVE)
    new.update(unscreened=True)
    decision = Decision.objects.create(story=story, action=Action.SUBMIT)
    for picture in ids:
        copy, _ = Copy.objects.update_or_create(story=story, picture_id=picture, defaults={"dirty": True})
        answer = Answer.objects.create(copy=copy, upload_id=picture, submitted=True, **values)
        decision.copies.add(copy)
        # The file's own name may well be its owner's.
        key, name = Arrival.key_of("reader", str(answer.pk)), f"From a reader, no. {answer.pk}"
        Arrival.objects.create(story=story, key=key, file=key, name=name, picture_id=picture, state=State.DONE)
