"""What waits for an editor, in every open story."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.db.models import F, QuerySet

from newsroom.models import Clearance, Copy, Permission, Status, Story, User
from newsroom.models.deletions import Notice
from newsroom.models.sending import Send
from newsroom.models.witnesses import Answer

MAX_ITEMS = 20  # of each kind


@dataclass(frozen=True)
class Item:
    id: int
    story: Story
    copy: Copy | None
    text: str
    at: datetime


@dataclass(frozen=True)
class Group:
    kind: str
    title: str
    count: int
    items: list[Item]  # latest first


def waiting_for(user: User) -> list[Group]:
    shown = {"copy__story__closed_at": None, "copy__entry__isnull": False}
    answers = Answer.unsettled().filter(**shown).exclude(copy__entry__status=Status.REJECTED)
    asked = Permission.objects.filter(state=Clearance.ASKED, copy__entry__permission_step=F("pk"), **shown)
    unanswered = asked.exclude(copy__in=Answer.unsettled().values("copy")).exclude(copy__entry__status=Status.REJECTED)
    notes = Notice.objects.filter(user=user, note__isnull=False).select_related("story")
    groups = [
        _group("failed", "Failed sends", Send.retryable().select_related("decision__by"), _failure),
        _group("answered", "Answers to check", answers.filter(submitted=False), _answer),
        _group("notes", "Notes that name you", notes, lambda notice: (notice.text, notice.created_at)),
        _group(
            "submitted",
            "New from readers",
            answers.filter(submitted=True).exclude(copy__entry__kind="editor"),
            _submission,
        ),
        _group("asked", "Asked, and not answered", unanswered.select_related("by", "post"), _request),
    ]
    return [group for group in groups if group.count]


def _group(kind: str, title: str, rows: QuerySet[Any], describe: Callable[[Any], tuple[str, datetime]]) -> Group:
    related = rows.select_related("copy__story", "copy__picture", "copy__entry").defer("copy__picture__metadata")
    latest: Sequence[Any] = list(related.order_by("-pk")[:MAX_ITEMS])
    items = [Item(row.pk, row.copy.story if row.copy else row.story, row.copy, *describe(row)) for row in latest]
    return Group(kind, title, rows.count() if len(items) == MAX_ITEMS else len(items), items)


def _failure(send: Send) -> tuple[str, datetime]:
    return f"{send.decision.who} sent it to {send.decision.text}. {send.reason}", send.created_at


def _answer(answer: Answer) -> tuple[str, datetime]:
    return f"The witness {answer.get_reply_display()}.", answer.at


def _submission(answer: Answer) -> tuple[str, datetime]:
    return answer.caption or answer.place or "A reader's picture.", answer.at


def _request(step: Permission) -> tuple[str, datetime]:
    return f"{step.who} asked {(step.post and step.post.author) or 'for permission'}.", step.at
