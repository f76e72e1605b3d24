"""What a picture's page tells about it, beside its trust panel."""

from dataclasses import dataclass

from newsroom.gallery import decisions, query
from newsroom.models import Clearance, Entry, Post, Verdict
from newsroom.models.gallery import Decision
from newsroom.pipeline import relevance
from newsroom.pipeline.reasons import describe
from newsroom.pipeline.scoring import ScoredStack, score_stacks
from newsroom.pipeline.stack_data import StackData, Still, load_stacks
from ranking import predicting
from ranking.models import Picture

MAX_SHOWN = 24  # of alt texts, and of other shots
MAX_POSTS = 30
# The wording of each part of relevance, when it counts for a picture and when against.
RELEVANCE = {
    "look": ("Shows what the story is about", "Does not look like what the story is about"),
    "words": ("Its posts speak of the story", "Its posts say little of the story"),
    "picked": ("Like a picture that was picked", ""),
    "unwanted": ("", "Like a picture that is not this story"),
}


@dataclass(frozen=True)
class Version:
    """One of a stack's copies."""

    picture: Picture
    shown: bool
    chosen: bool
    better: bool
    verification: str
    permission: str
    posts: int
    objection: str
    timecode: str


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
    still: Still | None

    @property
    def offer(self) -> Version | None:
        return next((copy for copy in self.copies if copy.better), None) if self.entry.better_copy else None


def details_of(entry: Entry) -> Details:
    story = entry.story
    stack_data = load_stacks(story, [entry.stack_id]).get(entry.stack_id, StackData(story))
    scored = score_stacks(story, {entry.stack_id: stack_data}).get(entry.stack_id)
    reasons = []
    if scored and scored.stored:
        batch = predicting.batch_of([scored.stored], [stack_data.social(entry.picture_id)])
        reasons = [Reason(*reason) for reason in predicting.load(story.scored_with).explain(batch)]

    ranked = Entry.objects.filter(story=story, verdict=Verdict.KEPT)
    ahead = ranked.filter(overall__gte=entry.overall).exclude(overall=entry.overall, pk__gte=entry.pk)
    shots = query.within(story).filter(scene__in=[entry.scene], verdict=Verdict.KEPT).exclude(pk=entry.pk)
    made = decisions.standing().filter(copies__entry=entry).distinct()
    return Details(
        entry=entry,
        rank=ahead.count() + 1 if entry.verdict == Verdict.KEPT else None,
        reasons=[*_relevance(entry), *reasons],
        labels=scored.labels if scored else [],
        copies=_versions(entry, stack_data, scored),
        alts=list(dict.fromkeys(stack_data.alts.values()))[:MAX_SHOWN],
        post_count=len(stack_data.posts),
        posts=stack_data.posts[:1]
        + sorted(stack_data.posts[1:], key=lambda post: -(post.reposts or 0))[: MAX_POSTS - 1],
        shots=query.loaded(shots.order_by("-overall").values_list("pk", flat=True)[:MAX_SHOWN]),
        history=list(made.prefetch_related("copies")),
        still=stack_data.stills.get(entry.picture_id),
    )


def _relevance(entry: Entry) -> list[Reason]:
    terms = relevance.terms_of(entry)
    # A picture that plainly belongs loses nothing, which is worth saying too.
    wording = {name: RELEVANCE[name][weight < (-1 if name == "look" else 0)] for name, weight in terms.items()}
    return [
        Reason(wording[name], weight)
        for name, weight in terms.items()
        if weight and (name == "look" or abs(weight) >= 0.1)
    ]


def _versions(entry: Entry, stack_data: StackData, scored: ScoredStack | None) -> list[Version]:
    objections = scored.objections if scored else {}
    rights = stack_data.rights
    better = scored.best if scored and scored.best != scored.shown and not objections[scored.best] else None
    versions = [
        Version(
            copy.picture,
            shown=copy.picture_id == entry.picture_id,
            chosen=copy.chosen,
            better=copy.picture_id == better,
            verification=rights.verification(copy),
            permission=step.clearance if (step := rights.own_step(copy)) else Clearance.NOT_ASKED,
            posts=len(stack_data.posts_by_picture[copy.picture_id]),
            objection=describe(objections.get(copy.picture_id, "")),
            timecode=still.timecode if (still := stack_data.stills.get(copy.picture_id)) else "",
        )
        for copy in stack_data.copies
    ]
    return sorted(versions, key=lambda version: (not version.shown, bool(version.objection), -version.picture.merit))
