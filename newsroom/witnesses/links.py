"""Making and ending the links."""

from datetime import timedelta

from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from newsroom.models import Clearance, Entry, Story, User
from newsroom.models.gallery import Action, Decision
from newsroom.models.witnesses import WitnessLink
from newsroom.pipeline import changes
from newsroom.pipeline.deciding import deciding
from newsroom.trust import states
from newsroom.trust.dossier import Dossier
from ranking.errors import Refusal

DAYS, MAX_DAYS = 7, 90


def ask(entry: Entry, by: User, post: int | None = None, days: int = DAYS, saw: str = "") -> Decision:
    """Make a private link for the author of a post, unless they have one. A grant or a refusal stays as it is."""
    with deciding(entry.story, by, Action.ASK) as edit:
        _must_be_open(edit.decision.story)
        dossier = states.on_screen(edit, entry, saw)
        post = states.post_asked(dossier, post)
        if not any(
            link.post_id == post and link.copy_id == dossier.copy.pk and link.path for link in links_of(dossier)
        ):
            expires_at = timezone.now() + timedelta(days=days)
            edit.add(WitnessLink.new(story=entry.story, copy=dossier.copy, post_id=post, expires_at=expires_at))
        if dossier.clearance not in (Clearance.GRANTED, Clearance.REFUSED):
            states.record(edit, dossier, state=Clearance.ASKED, post_id=post)
    return edit.decision


def links_of(dossier: Dossier) -> QuerySet[WitnessLink]:
    """Those that work, for any of its copies, latest first."""
    return WitnessLink.usable().filter(copy__in=dossier.stack_data.copies).select_related("post").order_by("-pk")


def message(url: str) -> str:
    """Short enough for a reply on any network."""
    return f"Hello, I am a picture editor. I hope that you are safe. Did you take this, and may we publish it? {url}"


@transaction.atomic
def revoke(link: WitnessLink) -> None:
    story = Story.lock(link.story_id)
    WitnessLink.objects.filter(pk=link.pk).update(revoked=True)
    if link.copy and link.copy.entry_id:
        changes.touch(story, [link.copy.entry_id])


def readers_page(story: Story) -> WitnessLink | None:
    """Open or not. A story has one, so that a printed QR code works again when the page is reopened."""
    return story.witness_links.filter(copy=None).order_by("pk").last()


@transaction.atomic
def set_readers_page(story: Story, is_open: bool, prompt: str | None = None, renew: bool = False) -> None:
    """`renew` gives it another address, and ends the one that it had."""
    story = Story.lock(story.pk)
    link = readers_page(story)
    if not is_open:
        story.witness_links.filter(copy=None).update(revoked=True)
        return
    _must_be_open(story)
    prompt = prompt or (link.prompt if link else "")
    if not prompt:
        raise Refusal("Say what readers are asked for. It is all that they see of the story.")
    if link and not renew:
        WitnessLink.objects.filter(pk=link.pk).update(prompt=prompt, revoked=False)
    else:
        story.witness_links.filter(copy=None).update(revoked=True)
        WitnessLink.new(story=story, prompt=prompt).save()


def _must_be_open(story: Story) -> None:
    if story.closed_at:
        raise Refusal("The story is closed, and so are its links. Reopen it first.")
