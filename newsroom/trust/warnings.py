"""The warnings on a thumbnail. They read an entry's own columns, so a page of them costs no query."""

from dataclasses import dataclass
from datetime import UTC, datetime

from django.db.models import F, Q

from newsroom.models import Entry, Story
from newsroom.pipeline.signals import LONG_BEFORE

# It says whom not to ask for permission. A hoaxer's picture passes as easily as a witness's.
NOT_PASSED_ON = Q(repost=False, agency="", ai_generated=False)
# Whether `warnings` gives a grave one.
DOUBTED = (
    ~Q(conflict="")
    | Q(manipulated_copies__gt=0)
    | Q(ai_generated=True)
    | Q(disputed__gt=0)
    | Q(posted_at__gt=F("first_seen_at") + LONG_BEFORE)
    | Q(story__event_start__isnull=False, first_seen_at__lt=F("story__event_start"))
    | Q(story__event_start__isnull=False, taken_at__isnull=False, taken_at__lt=F("story__event_start") - LONG_BEFORE)
)


@dataclass(frozen=True, slots=True)
class Flag:
    key: str
    label: str
    detail: str
    grave: bool  # it casts doubt on the picture itself, and not only on whose it is


def warnings(entry: Entry, story: Story) -> list[Flag]:
    flags = []
    if entry.conflict:
        flags.append(Flag("conflict", "Decisions conflict", entry.conflict, True))
    if entry.manipulated_copies:
        detail = "An editor found another file in this stack manipulated. This one may or may not be."
        flags.append(Flag("manipulated_copy", "A copy is manipulated", detail, True))
    if entry.ai_generated:
        flags.append(Flag("ai", "AI-generated", "A copy's file declares that a generative model made it.", True))
    if entry.disputed:
        label = f"Disputed in {entry.disputed:,} post{'s' * (entry.disputed > 1)}"
        detail = "Posts that carry it call it fake, ask if it is, or are labelled as misinformation by moderators."
        flags.append(Flag("disputed", label, detail, True))
    seen = f"First seen {_day(entry.first_seen_at)}"
    if story.event_start and entry.first_seen_at < story.event_start:
        flags.append(Flag("seen_before", "Seen before the event", f"{seen}, before the event began.", True))
    elif entry.posted_at - entry.first_seen_at > LONG_BEFORE:
        flags.append(Flag("seen_elsewhere", "Seen in an earlier story", f"{seen}, in another story.", True))
    if story.event_start and entry.taken_at and story.event_start - entry.taken_at > LONG_BEFORE:
        flags.append(Flag("taken_before", "Taken before the event", f"Its file says {_day(entry.taken_at)}.", True))
    if entry.repost:
        flags.append(Flag("repost", "Repost", "The earliest post seen passes on someone else's.", False))
    if entry.agency:
        flags.append(Flag("agency", "Probably agency", f"A post or the file names {entry.agency}.", False))
    return flags


def _day(moment: datetime) -> str:
    moment = moment.astimezone(UTC)
    return f"{moment.day} {moment:%b %Y, %H:%M} UTC"
