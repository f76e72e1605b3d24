"""What a picture's page tells about it, beside its trust panel."""

from dataclasses import dataclass

from django.core.paginator import Page, Paginator

from newsroom.gallery import decisions, query
from newsroom.models import Clearance, Copy, Entry, Post, Verdict
from newsroom.models.gallery import Decision
from newsroom.pipeline import relevance
from newsroom.pipeline.reasons import describe
from newsroom.pipeline.scoring import score_leading
from newsroom.pipeline.stack_data import StackData, Still, load_stacks
from ranking import predicting
from ranking.models import Picture

MAX_SHOWN = 24  # of alt texts, and of other shots
MAX_POSTS = 30
COPIES_A_PAGE = 24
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
    stack_data: StackData
    copies: list[Version]  # those on the page
    page: "Page[Copy]"
    offer: Picture | None  # a better copy that has arrived
    alts: list[str]
    post_count: int
    posts: list[Post]  # the earliest, and then the most reposted
    shots: list[Entry]
    history: list[Decision]
    still: Still | None


def details_of(entry: Entry, page: str | int = 1) -> Details:
    """`page` is that of its copies."""
    story = entry.story
    stack_data = load_stacks(story, [entry.stack_id]).get(entry.stack_id, StackData(story))
    scored = score_leading(story, {entry.stack_id: stack_data}, {entry.picture_id}).get(entry.stack_id)
    reasons = []
    if scored and scored.stored:
        batch = predicting.batch_of([scored.stored], [stack_data.social(entry.picture_id)])
        reasons = [Reason(*reason) for reason in predicting.load(story.scored_with).explain(batch)]

    ranked = Entry.objects.filter(story=story, verdict=Verdict.KEPT)
    ahead = ranked.filter(overall__gte=entry.overall).exclude(overall=entry.overall, pk__gte=entry.pk)
    shots = query.within(story).filter(scene__in=[entry.scene], verdict=Verdict.KEPT).exclude(pk=entry.pk)
    made = decisions.standing().filter(copies__entry=entry).distinct()
    earliest = [stack_data.earliest] if stack_data.earliest else []
    reposted = [post for post in stack_data.leading("reposted", MAX_POSTS) if post not in earliest]
    objections = scored.objections if scored else {}
    ordered = sorted(
        stack_data.copies,
        key=lambda copy: (
            copy.picture_id != entry.picture_id,
            bool(objections.get(copy.picture_id)),
            -copy.picture.merit,
        ),
    )
    copies = Paginator(ordered, COPIES_A_PAGE).get_page(page)
    better = (
        stack_data.copy_of(scored.best)
        if scored and scored.best != scored.shown and not objections[scored.best]
        else None
    )
    if scored and not (listed := {copy.picture_id for copy in copies}) <= objections.keys():
        objections = score_leading(story, {entry.stack_id: stack_data}, listed)[entry.stack_id].objections
    return Details(
        entry=entry,
        rank=ahead.count() + 1 if entry.verdict == Verdict.KEPT else None,
        reasons=[*_relevance(entry), *reasons],
        labels=scored.labels if scored else [],
        stack_data=stack_data,
        copies=[_version(entry, stack_data, copy, objections.get(copy.picture_id, ""), better) for copy in copies],
        page=copies,
        offer=better.picture if better and entry.better_copy else None,
        alts=list(stack_data.summary.first("alts"))[:MAX_SHOWN],
        post_count=stack_data.post_count,
        posts=[*earliest, *reposted][:MAX_POSTS],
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


def _version(entry: Entry, stack_data: StackData, copy: Copy, objection: str, better: Copy | None) -> Version:
    rights = stack_data.rights
    return Version(
        copy.picture,
        shown=copy.picture_id == entry.picture_id,
        chosen=copy.chosen,
        better=copy == better,
        verification=rights.verification(copy),
        permission=step.clearance if (step := rights.own_step(copy)) else Clearance.NOT_ASKED,
        posts=stack_data.summary.posts[copy.picture_id],
        objection=describe(objection),
        timecode=still.timecode if (still := stack_data.stills.get(copy.picture_id)) else "",
    )
