"""What a story holds of a stack: its copies and their posts, from which an entry is derived."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property

from django.db.models import F, Min

from newsroom.models import Arrival, Caption, Copy, Original, Permission, Post, Story, Video
from newsroom.models.witnesses import Answer
from newsroom.pipeline import carriers, tallies, verdicts
from newsroom.pipeline.rights import Rights
from newsroom.pipeline.summary import Summary
from ranking.prepared import fetch
from ranking.vision.video.decoder import timecode


@dataclass(frozen=True)
class Still:
    """Where a picture is in a video."""

    video: Video
    microseconds: int
    scene: int  # the same for all of that video's stills

    @property
    def seconds(self) -> float:
        return self.microseconds / 1e6

    @property
    def timecode(self) -> str:
        return timecode(self.microseconds)


@dataclass
class StackData:
    story: Story
    rights: Rights = field(default_factory=Rights)
    summary: Summary = field(default_factory=lambda: Summary(set()))
    caption: Caption | None = None
    stills: dict[int, Still] = field(default_factory=dict)  # by picture

    @cached_property
    def copies(self) -> list[Copy]:
        """Those that are not hidden."""
        return [copy for copy in self.rights.copies if not copy.hidden]

    def copy_of(self, picture: int) -> Copy | None:
        return next((copy for copy in self.copies if copy.picture_id == picture), None)

    @property
    def post_count(self) -> int:
        return self.summary.totals["posts"]

    def carrying(self, ids: Iterable[int]) -> list[carriers.Carrier]:
        """Those of these posts that show one of its pictures, in the same order."""
        ids, at_hand = list(ids), self.summary.at_hand
        if self.summary.tally:
            found = carriers.of_posts(set(ids) - at_hand.keys())
            at_hand.update({pk: carrier.of(self.summary.pictures) for pk, carrier in found.items()})
        return [at_hand[pk] for pk in ids if pk in at_hand and at_hand[pk].shown]

    def posts(self, ids: Iterable[int]) -> list[Post]:
        return [carrier.post.as_model() for carrier in self.carrying(ids)]

    def leading(self, leaders: str, most: int) -> list[Post]:
        """The earliest post of each of the first "authors" or "disputes", or the most "reposted"."""
        return self.posts([rank[-1] for rank in self.summary.first(leaders).values()][:most])

    @cached_property
    def earliest(self) -> Post | None:
        """One with no date comes last."""
        return next(iter(self.leading("authors", 1)), None)

    def earliest_with(self, pictures: Collection[int]) -> Post | None:
        ids = [rank[-1] for picture, rank in self.summary.first("pictures").items() if int(picture) in pictures]
        if not ids and any(self.summary.posts[picture] for picture in pictures):
            shown = carriers.attachments_of(self.story.pk, pictures).filter(hidden_at=None)
            ids = list(
                shown.order_by(F("post__created_at").asc(nulls_last=True), "post").values_list("post", flat=True)[:1]
            )
        return next(iter(self.posts(ids[:1])), None)

    def alt(self, post: Post, picture: int) -> str:
        places = (place for carrier in self.carrying([post.pk]) for place in carrier.shown)
        return next((place.alt for place in places if place.picture == picture and place.alt), "")

    def social(self, picture: int) -> tuple[int | None, int | None, int | None, int | None]:
        """The paper's #RT, #FL, #UN and #DD. What no post tells is missing, not zero."""
        if not self.post_count:
            return None, None, None, None
        totals, own = self.summary.totals, self.summary.posts[picture]
        return totals["reposts"] if totals["with_reposts"] else None, self._followers, own, self.post_count - own

    @cached_property
    def _followers(self) -> int | None:
        return next((-rank[0] for rank in self.summary.first("followed").values()), None)

    @property
    def facts(self) -> list[verdicts.CopyFacts]:
        return [verdicts.facts_of(copy) for copy in self.rights.copies]

    @property
    def muted(self) -> bool:
        return bool(self.post_count) and not self.summary.totals["unmuted"]

    @property
    def marked(self) -> bool:
        """Every post breaks the story's post rule."""
        limits = self.story.max_hashtags, self.story.max_mentions, self.story.max_links
        return bool(self.post_count) and all(
            any(int(count) > limit for count, limit in zip(counts.split(), limits, strict=True))
            for counts in +self.summary.rules
        )

    @property
    def network(self) -> str:
        if self.earliest:
            return self.earliest.network
        return "reader" if any(answer.submitted for answer in self.rights.answers) else "upload"

    def has_lost(self, post: Post) -> bool:
        """Whether a post has been deleted or made private. One that a split took to another stack has not."""
        if self.carrying([post.pk]):
            return False
        return bool(post.deleted_at) or post.attachments.exclude(hidden_at=None).exists()

    @property
    def posted_at(self) -> datetime:
        return (self.earliest.created_at if self.earliest else None) or min(copy.created_at for copy in self.copies)


def stills_among(story: Story, pictures: Collection[int]) -> dict[int, Still]:
    """By picture. One that is in several videos belongs to the first."""
    arrivals = Arrival.objects.filter(picture__in=pictures).order_by("-pk")
    columns = arrivals.values_list("picture", "still_of", "microseconds", "story")
    rows = [(picture or 0, video, at or 0) for picture, video, at, owner in columns if video and owner == story.pk]
    ids = {video for _, video, _ in rows}
    found = Video.objects.filter(pk__in=ids).select_related("arrival").annotate(scene=Min("stills__picture"))
    videos = {video.pk: video for video in found}
    return {picture: Still(videos[pk], at, videos[pk].scene) for picture, pk, at in rows if pk in videos}


def load_stacks(story: Story, stack_ids: Collection[int]) -> dict[int, StackData]:
    """By stack. One of which the story has no copy to show is left out."""
    return {stack: stack_data for stack, stack_data in load_with_hidden(story, stack_ids).items() if stack_data.copies}


def load_with_hidden(story: Story, stack_ids: Collection[int]) -> dict[int, StackData]:
    """By stack, in a fixed number of queries and a few for each tally. Each copy's `hidden` is worked out afresh."""
    stacks: dict[int, StackData] = defaultdict(lambda: StackData(story))
    copies = fetch(lambda: Copy.in_stacks(stack_ids).filter(story=story).select_related("picture").order_by("picture"))
    by_picture = {copy.picture_id: stacks[copy.picture.stack_id or 0] for copy in copies}
    by_copy = {copy.pk: by_picture[copy.picture_id].rights for copy in copies}
    for step in fetch(lambda: Permission.objects.filter(copy__in=by_copy).select_related("by", "post").order_by("pk")):
        by_copy[step.copy_id].steps.append(step)
    for answer in fetch(lambda: Answer.objects.filter(copy__in=by_copy).order_by("pk")):
        by_copy[answer.copy_id].answers.append(answer)
    for caption in fetch(
        lambda: Caption.objects.filter(copy__in=by_copy).annotate(picture=F("copy__picture")).order_by("pk")
    ):
        by_picture[caption.picture].caption = caption
    for pk, base in fetch(lambda: Original.objects.filter(copy__in=by_copy).order_by("pk").values_list("copy", "of")):
        by_copy[pk].originals[pk] = base
    for copy in copies:
        by_copy[copy.pk].copies.append(copy)
    held = {stack: [copy.picture_id for copy in each.rights.copies] for stack, each in stacks.items()}
    for stack, summary in tallies.summaries(story.pk, held).items():
        stacks[stack].summary, rights = summary, stacks[stack].rights
        # It came only with posts, and they have all gone missing.
        hidden = {p for p in +summary.missing if p not in summary.uploads and not summary.posts[p]}
        for copy in rights.copies:
            copy.hidden = copy.picture_id in hidden and copy.pk not in rights.originals
    filmed = [picture for each in stacks.values() for picture in each.summary.filmed]
    for picture, still in stills_among(story, filmed).items() if filmed else ():
        by_picture[picture].stills[picture] = still
    return dict(stacks)
