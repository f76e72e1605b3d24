"""What editors' everyday work says of their taste: what they picked or sent, against what they left."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from django.db.models import Max, Q, QuerySet

from newsroom.gallery import decisions
from newsroom.models import Clearance, Copy, Entry, Status, Verdict
from newsroom.models.deletions import Handout
from newsroom.models.entries import STRAY
from newsroom.models.gallery import Action
from ranking.learning.batch import SOCIAL
from ranking.learning.retraining.graded import DECIDED, PASSED_OVER
from ranking.vision import schema

MAX_STORIES = 12
MAX_A_STORY = 400  # of each kind: wanted, rejected and passed over
# More files than this in a minute are a story's top N, which the model chose and no editor.
MAX_SENT_AT_ONCE = 20


class Choice(NamedTuple):
    story: int
    picture: int
    sha256: str
    stack: int
    social: dict[str, int | None]
    wanted: bool
    weight: float


def choices() -> list[Choice]:
    """One for each stack, from the stories that were worked on last. Where stories disagree, a pick prevails."""
    found = [choice for story in _stories() for choice in _choices(story)]
    return list({choice.stack: choice for choice in sorted(found, key=lambda c: (c.wanted, c.weight))}.values())


def _stories() -> list[int]:
    latest = [
        row
        for rows in (decisions.standing().filter(action=Action.PICK), Handout.objects.exclude(by=None))
        for row in rows.order_by().values("story").annotate(last=Max("at")).values_list("last", "story")
    ]
    return list(dict.fromkeys(story for _, story in sorted(latest, reverse=True)))[:MAX_STORIES]


def _choices(story: int) -> list[Choice]:
    copies = Copy.objects.filter(story=story, entry__isnull=False)
    usable = Entry.objects.filter(story=story, verdict=Verdict.KEPT, picture__analysis__version=schema.VERSION)
    usable = usable.exclude(pk__in=copies.filter(off_topic=True).values("entry"))
    sent = Q(pk__in=copies.filter(picture__in=_sent(story)).values("entry"))
    seen = Q(pk__in=copies.filter(picture__in=_passed_over(story)).values("entry"))
    # Leaving a stray, or a picture that may not be used, says nothing about taste.
    left = usable.filter(relevance__gte=STRAY).exclude(sent).exclude(permission=Clearance.REFUSED)
    wanted = list(_read(usable.filter(Q(status=Status.PICKED) | sent & Q(status=Status.UNDECIDED)), True, DECIDED))
    unwanted = [
        *_read(left.filter(status=Status.REJECTED), False, DECIDED),
        *_read(left.filter(seen, status=Status.UNDECIDED), False, PASSED_OVER),
    ]
    return wanted + unwanted if wanted and unwanted else []


def _sent(story: int) -> set[int]:
    rows = Handout.objects.filter(story=story, trouble="").exclude(by=None).values_list("picture", "by", "at")
    sent = {(picture, (by, at.replace(second=0, microsecond=0))) for picture, by, at in rows}
    sizes = Counter(batch for _, batch in sent)
    return {picture for picture, batch in sent if sizes[batch] <= MAX_SENT_AT_ONCE}


def _passed_over(story: int) -> set[int]:
    picks = decisions.standing().filter(story=story, action=Action.PICK)[:MAX_A_STORY]
    return {picture for pictures in picks.values_list("passed_over", flat=True) for picture in pictures}


def _read(entries: QuerySet[Entry], wanted: bool, weight: float) -> Iterator[Choice]:
    rows = entries.order_by("picture__sha256").values_list("story", "picture", "picture__sha256", "stack", *SOCIAL)
    for story, picture, sha256, stack, *social in rows[:MAX_A_STORY]:
        yield Choice(story, picture, sha256, stack, dict(zip(SOCIAL, social, strict=True)), wanted, weight)
