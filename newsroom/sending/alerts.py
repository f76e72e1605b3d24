"""Telling a chat that a strong picture has arrived, or that a witness has answered. It gets links, and no picture."""

from collections.abc import Iterator
from datetime import datetime, timedelta

from django.conf import settings
from django.db.models import Exists, OuterRef
from django.urls import reverse
from django.utils import timezone

from newsroom.core.fetcher import TransientError
from newsroom.models import Copy, Entry, Status, Story, Verdict
from newsroom.models.sending import Alert, Destination, DestinationKind
from newsroom.models.witnesses import Answer
from newsroom.sending import destinations, webhooks
from newsroom.trust.warnings import DOUBTED
from ranking import prepared
from ranking.errors import Refusal
from ranking.models.jobs import in_seconds

# A strong picture is among this many of its story's best, is of news quality, and has this score and relevance.
TOP, STRONG, ON_TOPIC = 10, 0.8, 0.5
FRESH = timedelta(minutes=30)
# At most one message in the first time, and one line about a story's pictures in the second.
PAUSE, STORY_PAUSE = timedelta(seconds=30), timedelta(minutes=5)
PAUSE_AFTER_FAILURE = 120
MAX_LINES = 10

Line = tuple[str, str, list[Alert]]  # its words, the path that it links to, and what it covers


def post_due() -> None:
    for chat in prepared.fetch(
        lambda: Destination.objects.filter(kind=DestinationKind.CHAT, due_at__lte=prepared.now())
    ):
        since = max(chat.created_at, timezone.now() - FRESH)
        if lines := [*_answers(chat, since), *_pictures(chat, since)][:MAX_LINES]:
            _post(chat, lines)


def _post(chat: Destination, lines: list[Line]) -> None:
    row, site = Destination.objects.filter(pk=chat.pk), settings.SITE_URL or chat.site
    # First, so that not even a crash leads to a flood.
    row.update(due_at=timezone.now() + PAUSE)
    try:
        destinations.must_be_whole(chat)
        webhooks.post_to_chat(chat, "\n".join(f"{webhooks.as_chat_text(text)} {site}{path}" for text, path, _ in lines))
    except Refusal as refusal:
        wait = refusal.retry_after if isinstance(refusal, TransientError) else None
        row.update(error=str(refusal), due_at=in_seconds(min(max(wait or 0, PAUSE_AFTER_FAILURE), 3600)))
    else:
        row.update(error="")
        Alert.objects.bulk_create(alert for *_, alerts in lines for alert in alerts)


def _answers(chat: Destination, since: datetime) -> Iterator[Line]:
    told = chat.alerts.filter(answer=OuterRef("pk"))
    for answer in Answer.objects.filter(~Exists(told), at__gt=since, submitted=False).select_related("copy__entry"):
        entry = answer.copy.entry
        path = reverse("picture", args=[entry.pk]) if entry and not entry.sensitive else reverse("home")
        text = f"{answer.copy.story}: a witness has answered."
        yield text, path, [Alert(destination=chat, copy=answer.copy, answer=answer)]


def _pictures(chat: Destination, since: datetime) -> Iterator[Line]:
    told = chat.alerts.filter(answer=None)
    resting = told.filter(at__gt=timezone.now() - STORY_PAUSE).values("copy__story")
    recent = Entry.objects.order_by("-pk").values_list("created_at", flat=True).first()
    if not recent or recent <= since:
        return
    for story in Story.objects.filter(closed_at=None).exclude(pk__in=resting):
        best = story.entries.filter(verdict=Verdict.KEPT).order_by("-overall", "pk").values_list("pk", flat=True)
        strong = Entry.objects.filter(pk__in=list(best[:TOP]), news=True, overall__gte=STRONG, relevance__gte=ON_TOPIC)
        new = strong.filter(~DOUBTED, created_at__gt=since, status=Status.UNDECIDED, sensitive=False)
        if settings.DEEP:  # which has yet to say whether it is sensitive
            new = new.filter(provisional=False)
        found = list(new.exclude(copies__in=told.values("copy")).order_by("-overall"))
        if found:
            more = f", and {len(found) - 1} more" if found[1:] else ""
            text = f"{story}: a strong picture has arrived (score {100 * found[0].overall:.0f}, not verified){more}."
            copies = Copy.objects.filter(entry__in=found, picture__in=[entry.picture_id for entry in found])
            yield text, reverse("picture", args=[found[0].pk]), [Alert(destination=chat, copy=copy) for copy in copies]
