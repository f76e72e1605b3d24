"""What a story holds of a stack: its copies and their posts, from which an entry is derived."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from operator import itemgetter
from pathlib import PurePosixPath

from django.db.models import BigIntegerField, F, Min
from django.db.models.functions import Coalesce

from newsroom.models import Arrival, Caption, Copy, Original, Permission, Post, Story, Video
from newsroom.models.witnesses import Answer
from newsroom.pipeline import verdicts
from newsroom.pipeline.rights import Rights
from ranking.models import Picture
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
    # Earliest first, and those with no date last.
    posts: list[Post] = field(default_factory=list)
    posts_by_picture: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    alts: dict[tuple[int, int], str] = field(default_factory=dict)  # by post and picture
    caption: Caption | None = None
    file_names: list[str] = field(default_factory=list)
    uploads: dict[int, str] = field(default_factory=dict)  # by picture, the name of the first file that brought it
    stills: dict[int, Still] = field(default_factory=dict)  # by picture

    @cached_property
    def copies(self) -> list[Copy]:
        """Those that are not hidden."""
        return [copy for copy in self.rights.copies if not copy.hidden]

    def copy_of(self, picture: int) -> Copy | None:
        return next((copy for copy in self.copies if copy.picture_id == picture), None)

    def social(self, picture: int) -> tuple[int | None, int | None, int | None, int | None]:
        """The paper's #RT, #FL, #UN and #DD. What no post tells is missing, not zero."""
        if not self.posts:
            return None, None, None, None
        reposts = [post.reposts for post in self.posts if post.reposts is not None]
        followers = [post.followers for post in self.posts if post.followers is not None]
        own = len(self.posts_by_picture[picture])
        return sum(reposts) if reposts else None, max(followers, default=None), own, len(self.posts) - own

    @property
    def facts(self) -> list[verdicts.CopyFacts]:
        return [verdicts.facts_of(copy) for copy in self.rights.copies]

    @property
    def muted(self) -> bool:
        return bool(self.posts) and all(post.muted for post in self.posts)

    @property
    def marked(self) -> bool:
        """Every post breaks the story's post rule."""
        story = self.story
        return bool(self.posts) and all(
            post.hashtags > story.max_hashtags or post.mentions > story.max_mentions or post.links > story.max_links
            for post in self.posts
        )

    @property
    def texts(self) -> list[str]:
        """What it can be searched by, apart from labels."""
        return [
            *self.file_names,
            *(filter(None, (self.caption.caption, self.caption.place)) if self.caption else ()),
            *self.alts.values(),
            *(text for post in self.posts for text in (post.author, post.text)),
        ]

    @property
    def network(self) -> str:
        if self.posts:
            return self.posts[0].network
        return "reader" if any(answer.submitted for answer in self.rights.answers) else "upload"

    def has_lost(self, post: Post) -> bool:
        """Whether a post has been deleted or made private. One that a split took to another stack has not."""
        return bool(post.deleted_at) or (post not in self.posts and post.attachments.exclude(hidden_at=None).exists())

    @property
    def posted_at(self) -> datetime:
        return (self.posts[0].created_at if self.posts else None) or min(copy.created_at for copy in self.copies)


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
    """By stack, in a fixed number of queries. Each copy's `hidden` is worked out afresh."""
    stacks: dict[int, StackData] = defaultdict(lambda: StackData(story))
    # Ids are looked up step by step, since SQLite's planner would start from the story and read all of it.
    pictures = Picture.objects.filter(stack__in=stack_ids).values("pk")
    copies = Copy.objects.filter(story=story, picture__in=pictures).select_related("picture").order_by("picture")
    by_picture = {copy.picture_id: stacks[copy.picture.stack_id or 0] for copy in copies}
    by_copy = {copy.pk: by_picture[copy.picture_id].rights for copy in copies}
    for step in Permission.objects.filter(copy__in=by_copy).select_related("by", "post").order_by("pk"):
        by_copy[step.copy_id].steps.append(step)
    for answer in Answer.objects.filter(copy__in=by_copy).order_by("pk"):
        by_copy[answer.copy_id].answers.append(answer)
    for caption in Caption.objects.filter(copy__in=by_copy).annotate(picture=F("copy__picture")).order_by("pk"):
        by_picture[caption.picture].caption = caption
    for pk, base in Original.objects.filter(copy__in=by_copy).order_by("pk").values_list("copy", "of"):
        by_copy[pk].originals[pk] = base
    hidden = _load_posts(story, by_picture)
    for copy in copies:
        copy.hidden = copy.picture_id in hidden and copy.pk not in by_copy[copy.pk].originals
        by_copy[copy.pk].copies.append(copy)
    return dict(stacks)


def _load_posts(story: Story, by_picture: dict[int, StackData]) -> set[int]:
    """Returns the pictures that came only with posts which have gone missing."""
    arrivals = Arrival.objects.filter(picture__in=by_picture).values_list(
        # A still has the name and the posts of its video.
        Coalesce("still_of__arrival", "pk", output_field=BigIntegerField()),
        Coalesce("still_of__arrival__name", "name"),
        Coalesce("still_of__arrival__file", "file"),
        *("picture", "story", "still_of"),
    )
    pictures_of, filmed, missing = defaultdict(list), [], set()
    for arrival, name, file, picture, story_id, video in sorted(arrivals, key=itemgetter(0)):
        if story_id == story.pk:
            pictures_of[arrival].append(picture)
            filmed += [picture] if video else []
            by_picture[picture].file_names.append(PurePosixPath(name).stem)
            if file:
                by_picture[picture].uploads.setdefault(picture, PurePosixPath(name).name)
    for picture, still in stills_among(story, filmed).items():
        by_picture[picture].stills[picture] = still
    posts = Post.objects.filter(attachments__arrival__in=list(pictures_of)).annotate(
        arrival=F("attachments__arrival"), alt=F("attachments__alt"), hidden_at=F("attachments__hidden_at")
    )
    for post in posts.order_by(F("created_at").asc(nulls_last=True), "pk"):
        for picture in pictures_of[post.arrival]:
            stack_data = by_picture[picture]
            if post.hidden_at:
                missing.add(picture)
                continue
            # A post that carries two copies comes twice in a row, and counts once.
            if not stack_data.posts or stack_data.posts[-1].pk != post.pk:
                stack_data.posts.append(post)
            stack_data.posts_by_picture[picture].add(post.pk)
            if post.alt:
                stack_data.alts[post.pk, picture] = post.alt
    return {p for p in missing if p not in by_picture[p].uploads and not by_picture[p].posts_by_picture[p]}
