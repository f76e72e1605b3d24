"""How each input of a story ended: kept, duplicate, spam or refused, and why."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from django.db.models import F
from more_itertools import chunked

from newsroom.models import Arrival, Entry, Story, Verdict
from newsroom.pipeline import reasons
from newsroom.pipeline.scoring import score_stacks
from newsroom.pipeline.stack_data import load_stacks
from ranking.models import State


@dataclass
class Outcome:
    file: str
    verdict: str
    reason: str | None = None
    stack: int | None = None
    score: float | None = None
    rank: int | None = None
    width: int | None = None
    height: int | None = None


def outcomes_of(story: Story, names: Mapping[str, str]) -> tuple[list[Outcome], list[Outcome]]:
    """Those of the pictures among these arrivals, in the gallery's order, and the remarks about other files."""
    names = dict(names)
    own = Arrival.objects.filter(story=story)
    # A video has no line of its own once it has stills.
    stills = list(own.exclude(still_of=None).values_list("key", "name", "still_of__arrival__key"))
    names |= {key: f"{names[video]}#{name.rpartition('#')[2]}" for key, name, video in stills if video in names}
    for *_, video in stills:
        names.pop(video, None)
    rows = own.select_related("picture").defer("picture__metadata").annotate(video_reason=F("video__reason"))
    arrivals = [arrival for arrival in rows if arrival.key in names]
    arrivals.sort(key=lambda arrival: names[arrival.key])
    stacks = sorted({a.picture.stack_id for a in arrivals if a.picture and a.picture.stack_id})
    scored = dict(_score(story, stacks))
    outcomes: list[Outcome] = []
    remarks: list[Outcome] = []
    standing: dict[int, str] = {}
    for arrival in arrivals:
        name, picture = names[arrival.key], arrival.picture
        if picture is None or picture.pk not in scored:
            reason = picture.reason if picture and picture.state == State.REFUSED else arrival.video_reason
            outcome = Outcome(name, "refused", arrival.reason or reason or "It was withdrawn.")
            (remarks if arrival.remark else outcomes).append(outcome)
            continue
        entry, rank, score, objection = scored[picture.pk]
        outcome = Outcome(name, "duplicate", None, entry.stack_id, round(score, 6), None, picture.width, picture.height)
        if objection:
            outcome.verdict, outcome.reason = "spam", reasons.describe(objection)
        elif entry.picture_id == picture.pk and entry.stack_id not in standing:
            outcome.verdict, outcome.rank = "kept", rank
            standing[entry.stack_id] = name
        outcomes.append(outcome)
    for outcome in outcomes:
        if outcome.verdict == "duplicate":
            outcome.reason = f"A copy of {standing.get(outcome.stack or 0, 'a picture already in the story')}"
    order = ("kept", "duplicate", "spam", "refused")
    outcomes.sort(key=lambda outcome: (order.index(outcome.verdict), outcome.rank or 0, -(outcome.score or 0)))
    return outcomes, remarks


def _score(story: Story, stack_ids: list[int]) -> Iterator[tuple[int, tuple[Entry, int | None, float, str]]]:
    """For each copy in these stacks: its entry, the entry's rank, and its own score and objection."""
    story.refresh_from_db()
    kept = Entry.objects.filter(story=story, verdict=Verdict.KEPT).order_by("-overall", "pk")
    ranks = {pk: rank for rank, pk in enumerate(kept.values_list("pk", flat=True), 1)}
    for batch in chunked(stack_ids, 1000):
        stacks = score_stacks(story, load_stacks(story, batch))
        for entry in Entry.objects.filter(story=story, stack__in=stacks):
            scored = stacks[entry.stack_id]
            for picture, objection in scored.objections.items():
                yield picture, (entry, ranks.get(entry.pk), scored.predictions[picture].score, objection)
