"""What a story holds of a stack: its copies and their posts, from which an entry is derived."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePosixPath

from django.db.models import F

from newsroom.models import Arrival, Clearance, Copy, Permission, Post, Story
from newsroom.pipeline import verdicts
from ranking.models import Picture


@dataclass
class StackData:
    story: Story
    copies: list[Copy] = field(default_factory=list)
    # Earliest first, and those with no date last.
    posts: list[Post] = field(default_factory=list)
    posts_by_picture: dict[int, set[int]] = field(default_factory=lambda: defaultdict(set))
    alts: list[str] = field(default_factory=list)
    file_names: list[str] = field(default_factory=list)
    permission: str = Clearance.NOT_ASKED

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
        return [verdicts.facts_of(copy) for copy in self.copies]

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
        return [*self.file_names, *self.alts, *(text for post in self.posts for text in (post.author, post.text))]

    @property
    def posted_at(self) -> datetime:
        return (self.posts[0].created_at if self.posts else None) or min(copy.created_at for copy in self.copies)


def load_stacks(story: Story, stack_ids: Collection[int]) -> dict[int, StackData]:
    """By stack, in a fixed number of queries. A stack of which the story has no copy is left out."""
    stacks: dict[int, StackData] = defaultdict(lambda: StackData(story))
    # Ids are looked up step by step, since SQLite's planner would start from the story and read all of it.
    pictures = Picture.objects.filter(stack__in=stack_ids).values("pk")
    by_picture = {}
    for copy in Copy.objects.filter(story=story, picture__in=pictures).select_related("picture").order_by("picture"):
        by_picture[copy.picture_id] = stacks[copy.picture.stack_id or 0]
        by_picture[copy.picture_id].copies.append(copy)

    arrivals = Arrival.objects.filter(picture__in=by_picture).values_list("pk", "picture", "story", "name")
    picture_of = {}
    for arrival, picture, story_id, name in arrivals:
        if story_id == story.pk:
            picture_of[arrival] = picture
            by_picture[picture].file_names.append(PurePosixPath(name).stem)
    posts = Post.objects.filter(attachments__arrival__in=picture_of).annotate(
        arrival=F("attachments__arrival"), alt=F("attachments__alt")
    )
    for post in posts.order_by(F("created_at").asc(nulls_last=True), "pk"):
        stack_data = by_picture[picture_of[post.arrival]]
        # A post that carries two copies comes twice in a row, and counts once.
        if not stack_data.posts or stack_data.posts[-1].pk != post.pk:
            stack_data.posts.append(post)
        stack_data.posts_by_picture[picture_of[post.arrival]].add(post.pk)
        if post.alt:
            stack_data.alts.append(post.alt)

    copy_ids = [copy.pk for stack_data in stacks.values() for copy in stack_data.copies]
    steps = Permission.objects.filter(copy__in=copy_ids).order_by("pk")
    for picture, state in steps.values_list("copy__picture", "state"):
        by_picture[picture].permission = state
    return dict(stacks)
