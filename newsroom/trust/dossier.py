"""All that the desk knows of where a picture came from and who may use it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import quote

from django.db.models import Q

from newsroom.models import Arrival, Clearance, Entry, Finding, Original, Permission, Post, Story, Verdict
from newsroom.pipeline import signals
from newsroom.pipeline.stack_data import StackData, load_stacks
from newsroom.trust.spread import Spread, spread_of
from newsroom.trust.warnings import Flag, warnings
from ranking.errors import Refusal
from ranking.models import Picture

NETWORK_NAMES = {"bluesky": "Bluesky", "mastodon": "Mastodon", "x": "X"}
MAX_QUOTES = 10
MAX_HISTORY = 100
SEARCHES = {
    "Google Lens": ("https://lens.google.com/", "uploadbyurl?url="),
    "TinEye": ("https://tineye.com/", "search?url="),
    "Yandex": ("https://yandex.com/images/", "search?rpt=imageview&url="),
}
PRINT_PPI = {"magazine": 300, "newsprint": 200}


@dataclass(frozen=True, slots=True)
class Step:
    """A line of the history."""

    kind: str  # "verification", "permission" or "original"
    state: str
    by: str
    at: datetime
    credit: str = ""
    note: str = ""


@dataclass
class Dossier:
    story: Story
    entry: Entry
    stack_data: StackData
    permissions: list[Permission]  # newest first

    @property
    def picture(self) -> Picture:
        """The copy that is shown and exported."""
        pictures = [copy.picture for copy in self.stack_data.copies]
        return next((picture for picture in pictures if picture.pk == self.entry.picture_id), pictures[0])

    @property
    def earliest(self) -> Post | None:
        return self.stack_data.posts[0] if self.stack_data.posts else None

    @property
    def permission(self) -> Permission | None:
        return self.permissions[0] if self.permissions else None

    @property
    def clearance(self) -> str:
        return self.permission.state if self.permission else Clearance.NOT_ASKED

    @property
    def grant(self) -> Permission | None:
        return self.permission if self.clearance == Clearance.GRANTED else None

    @property
    def source(self) -> Post | None:
        """The post whose author was asked or, until someone is, the earliest."""
        return (self.permission and self.permission.post) or self.earliest

    @property
    def supplier(self) -> str:
        if not (self.source and self.source.author):
            return ""
        network = NETWORK_NAMES.get(self.source.network)
        return f"{self.source.author} via {network}" if network else self.source.author

    @property
    def credit(self) -> str:
        own = self.picture.metadata
        return self.grant.credit if self.grant else own.get("credit") or own.get("creator") or self.supplier

    @property
    def obstacle(self) -> str:
        """Why the picture is not cleared to publish, or nothing."""
        reasons = {
            Clearance.NOT_ASKED.value: ["Permission has not been asked."],
            Clearance.ASKED.value: ["Permission has been asked, and not yet given."],
            Clearance.REFUSED.value: ["Permission was refused."],
        }.get(self.clearance, [])
        if self.grant and self.grant.post and self.grant.post.deleted_at:
            reasons.append("The post that it was cleared with has since been deleted.")
        if self.entry.verdict == Verdict.DISCREDITED:
            reasons.insert(0, f"An editor found it {self.entry.verification}.")
        return " ".join(reasons)

    @property
    def flags(self) -> list[Flag]:
        return warnings(self.entry, self.story)

    @cached_property
    def quotes(self) -> list[Post]:
        """The earliest posts that dispute it, without those that only repeat another."""
        found: list[Post] = []
        for post in self.stack_data.posts:
            if len(found) < MAX_QUOTES and signals.disputes(post.text) and all(q.text not in post.text for q in found):
                found.append(post)
        return found

    @cached_property
    def spread(self) -> Spread | None:
        return spread_of([post.created_at for post in self.stack_data.posts if post.created_at])

    @cached_property
    def file(self) -> dict[str, Any]:
        """The metadata of the copy shown or, since networks strip it, of the copy that has most."""
        copies = [self.picture.metadata, *(copy.picture.metadata for copy in self.stack_data.copies)]
        return max(copies, key=len)

    @property
    def print_sizes(self) -> list[dict[str, Any]]:
        inches = {ppi: (self.picture.width / ppi, self.picture.height / ppi) for ppi in PRINT_PPI.values()}
        return [
            {
                "use": use,
                "ppi": ppi,
                "width_cm": round(inches[ppi][0] * 2.54, 1),
                "height_cm": round(inches[ppi][1] * 2.54, 1),
            }
            for use, ppi in PRINT_PPI.items()
        ]

    @cached_property
    def address(self) -> str:
        """Where the picture is on the web. Search engines cannot reach our own copy, which needs a sign-in."""
        names = Arrival.objects.filter(picture__in=[copy.picture_id for copy in self.stack_data.copies])
        return names.filter(name__regex="^https?://").order_by("pk").values_list("name", flat=True).first() or ""

    @property
    def searches(self) -> list[dict[str, str]]:
        return [
            {"name": name, "url": home + query + quote(self.address, safe="") if self.address else home}
            for name, (home, query) in SEARCHES.items()
        ]

    @cached_property
    def elsewhere(self) -> list[Entry]:
        others = Entry.objects.filter(stack=self.entry.stack_id).exclude(pk=self.entry.pk)
        return list(others.select_related("story").order_by("posted_at")[:10])

    @cached_property
    def originals(self) -> list[Original]:
        return list(Original.objects.filter(copy__in=self.stack_data.copies).select_related("by", "copy"))

    @property
    def is_original(self) -> bool:
        return any(original.copy.picture_id == self.picture.pk for original in self.originals)

    @cached_property
    def history(self) -> list[Step]:
        findings = Finding.objects.filter(Q(story=self.story) | Q(everywhere=True), picture__stack=self.entry.stack_id)
        steps = [
            *(Step("verification", f.state, f.by.username, f.at, note=f.note) for f in findings.select_related("by")),
            *(Step("permission", p.state, p.by.username, p.at, p.credit, p.note) for p in self.permissions),
            *(Step("original", "attached", original.by.username, original.at) for original in self.originals),
        ]
        return sorted(steps, key=lambda step: step.at, reverse=True)[:MAX_HISTORY]

    def request_from(self, editor: str) -> str:
        """The message that asks for permission. It names the picture and the use, and puts safety first."""
        picture = f"the picture in {self.source.url}" if self.source and self.source.url else "the picture you posted"
        return (
            f"Hello, I am {editor}, a picture editor covering {self.story.name}. I hope that you are safe; please take "
            f"no risk to answer. Did you take {picture} yourself, and if so, when and where? May we publish it with "
            "this story, in print and online? You keep the copyright. How should we credit you: by name, by handle "
            "or anonymously? If you can, please send us the original file."
        )


def dossiers(story: Story, entries: Sequence[Entry]) -> list[Dossier]:
    """In a fixed number of queries. An entry whose stack has just been merged away is left out."""
    stacks = load_stacks(story, [entry.stack_id for entry in entries])
    found = {e.stack_id: Dossier(story, e, stacks[e.stack_id], []) for e in entries if e.stack_id in stacks}
    by_copy = {copy.pk: dossier for dossier in found.values() for copy in dossier.stack_data.copies}
    for permission in Permission.objects.filter(copy__in=by_copy).select_related("by", "post").order_by("-pk"):
        by_copy[permission.copy_id].permissions.append(permission)
    return list(found.values())


def dossier_of(entry: Entry) -> Dossier:
    for dossier in dossiers(entry.story, [entry]):
        return dossier
    raise Refusal("This picture has just been merged with another. Reload the gallery.")
