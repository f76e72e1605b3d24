"""What a picture's page tells about it, beside its trust panel."""

from dataclasses import dataclass

from newsroom import entries, verdicts
from newsroom.gallery import decisions, query
from newsroom.holdings import Holding, holdings_of
from newsroom.models import Entry, Post, Verdict
from newsroom.models.gallery import Decision
from newsroom.opinions import opinions_of
from ranking import judging
from ranking.models import Picture

MOST = 24  # of alt texts, and of other shots
MOST_POSTS = 30


@dataclass(frozen=True)
class Version:
    """One of a stack's copies."""

    picture: Picture
    shown: bool
    chosen: bool
    posts: int
    objection: str


@dataclass(frozen=True)
class Reason:
    text: str
    weight: float  # what it adds to the score's log-odds


@dataclass(frozen=True)
class Details:
    entry: Entry
    rank: int | None
    reasons: list[Reason]
    labels: list[str]
    copies: list[Version]
    alts: list[str]
    post_count: int
    posts: list[Post]  # the earliest, and then the most reposted
    shots: list[Entry]
    history: list[Decision]


def details_of(entry: Entry) -> Details:
    story = entry.story
    holding = holdings_of(story, [entry.stack_id]).get(entry.stack_id, Holding())
    numbers = judging.numbers_of([entry.picture_id]).get(entry.picture_id)
    reasons = []
    if numbers:
        batch = judging.batch_of([numbers], [holding.social(entry.picture_id)])
        reasons = [Reason(*reason) for reason in judging.load(story.scored_with).explain(batch)]

    ranked = Entry.objects.filter(story=story, verdict=Verdict.KEPT)
    ahead = ranked.filter(score__gte=entry.score).exclude(score=entry.score, pk__gte=entry.pk)
    shots = query.within(story).filter(scene__in=[entry.scene], verdict=Verdict.KEPT).exclude(pk=entry.pk)
    made = decisions.standing().filter(copies__entry=entry).distinct()
    return Details(
        entry=entry,
        rank=ahead.count() + 1 if entry.verdict == Verdict.KEPT else None,
        reasons=reasons,
        labels=[label for label, _ in numbers[2]] if numbers else [],
        copies=_versions(entry, holding),
        alts=list(dict.fromkeys(holding.alts))[:MOST],
        post_count=len(holding.posts),
        posts=holding.posts[:1] + sorted(holding.posts[1:], key=lambda post: -(post.reposts or 0))[: MOST_POSTS - 1],
        shots=query.loaded(shots.order_by("-score").values_list("pk", flat=True)[:MOST]),
        history=list(made.prefetch_related("copies")),
    )


def _versions(entry: Entry, holding: Holding) -> list[Version]:
    opinions = opinions_of(entry.story, {entry.stack_id: holding}, {entry.stack_id: entry})
    objections = verdicts.objections(entry.story, entries.candidates(holding, opinions), entry.marked)
    versions = [
        Version(
            copy.picture,
            shown=copy.picture_id == entry.picture_id,
            chosen=copy.chosen,
            posts=len(holding.posts_by_picture[copy.picture_id]),
            objection=verdicts.REASONS.get(objections[copy.picture_id], ""),
        )
        for copy in holding.copies
    ]
    return sorted(versions, key=lambda version: (not version.shown, bool(version.objection), -version.picture.merit))
