"""All that the desk knows of where a picture came from and who may use it."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any
from urllib.parse import quote

from django.db.models import Q
from django.urls import reverse

from newsroom.models import Arrival, Clearance, Copy, Entry, Finding, Original, Permission, Post, Proof, Story
from newsroom.models.witnesses import Answer
from newsroom.pipeline import handouts, signals
from newsroom.pipeline.seen import Seen, Stale
from newsroom.pipeline.stack_data import StackData, load_stacks
from newsroom.pipeline.verdicts import DISCREDITING
from newsroom.trust.spread import Spread, spread_of
from newsroom.trust.warnings import Flag, warnings
from ranking.models import Picture
from ranking.vision.box import Box

NETWORK_NAMES = {"bluesky": "Bluesky", "mastodon": "Mastodon", "x": "X"}
ANONYMOUS = "Anonymous"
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
    this_copy: bool
    credit: str = ""
    note: str = ""
    proof: str = ""  # the path of a screenshot


@dataclass
class Dossier:
    story: Story
    entry: Entry
    stack_data: StackData
    copy: Copy  # the one that is shown and exported

    @property
    def picture(self) -> Picture:
        return self.copy.picture

    @property
    def earliest(self) -> Post | None:
        return self.stack_data.earliest

    @cached_property
    def verification(self) -> str:
        return self.stack_data.rights.verification(self.copy)

    @cached_property
    def permission(self) -> Permission | None:
        return self.stack_data.rights.step(self.copy)

    @property
    def clearance(self) -> str:
        return self.permission.clearance if self.permission else Clearance.NOT_ASKED

    @property
    def grant(self) -> Permission | None:
        """The step that stands, if it is a grant. One that has expired still says whom to credit."""
        return self.permission if self.permission and self.permission.state == Clearance.GRANTED else None

    @cached_property
    def answer(self) -> Answer | None:
        """The one that its grant rests on or else, for a file that only a reader brought, what they said of it."""
        rights = self.stack_data.rights
        if self.grant or self.source:
            return next((each for each in rights.answers if self.grant and each.pk == self.grant.answer_id), None)
        own = {copy.pk for copy in rights.lineage(self.copy)}
        return next(
            (each for each in rights.answers if each.submitted and each.copy_id in own and not each.dismissed), None
        )

    @property
    def anonymous(self) -> bool:
        return self.stack_data.rights.is_anonymous(self.copy)

    @property
    def asked(self) -> Post | None:
        """The post whose author was asked or, until someone is, the one to start with."""
        return (self.permission and self.permission.post) or self.earliest

    @cached_property
    def source(self) -> Post | None:
        """The post whose author was asked or else the earliest that carries this very file."""
        if self.permission and self.permission.post:
            return self.permission.post
        return self.stack_data.earliest_with([copy.picture_id for copy in self.stack_data.rights.lineage(self.copy)])

    @property
    def credit(self) -> str:
        """The right name, or none. Whoever posted a picture after someone else, or an agency's, did not take it."""
        if self.anonymous:
            return ANONYMOUS
        if self.grant:
            return self.grant.credit
        own = self.picture.metadata
        if self.answer and not self.entry.agency:
            return own.get("credit") or own.get("creator") or self.answer.credit
        first_hand = self.source == self.asked and not self.entry.agency and not self.unread_name
        return own.get("credit") or own.get("creator") or (credit_for(self.source) if first_hand else "")

    @property
    def unread_name(self) -> bool:
        """The file names someone, in an encoding that it does not declare."""
        return not self.anonymous and bool(self.picture.metadata.get("unsure", {}).keys() & {"creator", "credit"})

    @property
    def bar(self) -> str:
        """Why the picture stays in unless it is released by name, or nothing."""
        if self.verification in DISCREDITING:
            return f"An editor found it {self.verification}."
        return "Permission was refused." if self.clearance == Clearance.REFUSED else ""

    @property
    def obstacle(self) -> str:
        """Why the picture is not cleared to publish, or nothing."""
        giver = self.grant and self.grant.post
        reasons = {
            self.bar: True,
            "Permission has not been asked.": self.clearance == Clearance.NOT_ASKED and not self.answer,
            "No editor has confirmed the reader's permission.": self.clearance == Clearance.NOT_ASKED and self.answer,
            "Permission has been asked, and not yet given.": self.clearance == Clearance.ASKED,
            "Permission has expired.": self.clearance == Clearance.EXPIRED,
            "The post that it was cleared with has since been deleted.": giver and self.stack_data.has_lost(giver),
        }
        reasons["Permission was refused."] = self.clearance == Clearance.REFUSED
        return " ".join(reason for reason, holds in reasons.items() if reason and holds)

    @property
    def trouble(self) -> str:
        """What whoever sends it now need not be told later."""
        return handouts.trouble_with(self.stack_data, self.picture, self.source)

    @property
    def seen(self) -> str:
        return str(Seen.of(self.entry))

    @property
    def flags(self) -> list[Flag]:
        return warnings(self.entry, self.story)

    @cached_property
    def quotes(self) -> list[Post]:
        """The earliest posts that dispute it, without those that only repeat another."""
        found: dict[str, int] = {}
        for text, rank in self.stack_data.summary.read().first("disputes").items():
            if len(found) < MAX_QUOTES and all(earlier not in text for earlier in found):
                found[text] = rank[-1]
        return self.stack_data.posts(found.values())

    @cached_property
    def spread(self) -> Spread | None:
        return spread_of(self.stack_data.summary.times)

    @cached_property
    def file(self) -> dict[str, Any]:
        """The metadata of the copy shown or, since networks strip it, of the copy that has most."""
        copies = [self.picture.metadata, *(copy.picture.metadata for copy in self.stack_data.copies)]
        return max(copies, key=len)

    @property
    def crop(self) -> Box | None:
        return Box.parse(self.copy.crop) if self.copy.crop else None

    @property
    def size(self) -> tuple[int, int]:
        """Of the file that goes out."""
        return self.crop[2:] if self.crop else (self.picture.width, self.picture.height)

    @property
    def print_sizes(self) -> list[dict[str, Any]]:
        inches = {ppi: (self.size[0] / ppi, self.size[1] / ppi) for ppi in PRINT_PPI.values()}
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
        names = names.filter(Q(name__startswith="https://") | Q(name__startswith="http://"), still_of=None)
        return names.order_by("pk").values_list("name", flat=True).first() or ""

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

    @property
    def is_original(self) -> bool:
        return self.copy.pk in self.stack_data.rights.originals

    @cached_property
    def history(self) -> list[Step]:
        rights = self.stack_data.rights
        own = {copy.picture_id for copy in rights.lineage(self.copy)}
        pictures = {copy.pk: copy.picture_id for copy in rights.copies}
        findings = Finding.objects.filter(Q(story=self.story) | Q(everywhere=True), picture__stack=self.entry.stack_id)
        originals = Original.objects.filter(copy__in=pictures).select_related("by")
        proven = set(Proof.objects.filter(permission__in=rights.steps).values_list("permission", flat=True))
        steps = [
            *(
                Step("verification", f.state, f.by.username, f.at, f.picture_id in own, note=f.note)
                for f in findings.select_related("by")
            ),
            *(
                Step(
                    "permission",
                    *(p.basis or p.state, p.who, p.at, pictures[p.copy_id] in own, p.credit, p.note),
                    proof=reverse("proof", args=[p.pk]) if p.pk in proven else "",
                )
                for p in rights.steps
            ),
            *(Step("original", "attached", o.by.username, o.at, pictures[o.copy_id] in own) for o in originals),
        ]
        return sorted(steps, key=lambda step: step.at, reverse=True)[:MAX_HISTORY]

    def request_from(self, editor: str) -> str:
        """The message that asks for permission. It names the picture and the use, and puts safety first."""
        picture = f"the picture in {self.asked.url}" if self.asked and self.asked.url else "the picture you posted"
        return (
            f"Hello, I am {editor}, a picture editor covering {self.story.name}. I hope that you are safe; please take "
            f"no risk to answer. Did you take {picture} yourself, and if so, when and where? May we publish it with "
            "this story, in print and online? You keep the copyright. How should we credit you: by name, by handle "
            "or anonymously? If you can, please send us the original file."
        )


def supplier(post: Post | None) -> str:
    if not (post and post.author):
        return ""
    network = NETWORK_NAMES.get(post.network)
    return f"{post.author} via {network}" if network else post.author


def credit_for(post: Post | None) -> str:
    return "" if post and signals.is_repost(post) else supplier(post)


def dossiers(story: Story, entries: Sequence[Entry]) -> list[Dossier]:
    """Their stacks are loaded together. An entry whose picture has just left it is left out."""
    stacks = load_stacks(story, [entry.stack_id for entry in entries])
    held = [(entry, stacks[entry.stack_id]) for entry in entries if entry.stack_id in stacks]
    return [Dossier(story, entry, data, copy) for entry, data in held if (copy := data.copy_of(entry.picture_id))]


def dossier_of(entry: Entry, picture: int | None = None) -> Dossier:
    """Of the copy that the entry shows, or of another."""
    return dossier_in(load_stacks(entry.story, [entry.stack_id]).get(entry.stack_id), entry, picture)


def dossier_in(stack_data: StackData | None, entry: Entry, picture: int | None = None) -> Dossier:
    copy = stack_data and stack_data.copy_of(picture or entry.picture_id)
    if not (stack_data and copy):
        raise Stale("That file is no longer a copy of this picture. Look again.")
    return Dossier(entry.story, entry, stack_data, copy)
