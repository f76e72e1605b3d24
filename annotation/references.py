"""Newswire photos, uploaded to be mixed into a campaign. They join no story."""

from collections.abc import Iterable

from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.db.models import Q, QuerySet

from annotation.campaigns import add_items
from annotation.models import Campaign, Item, Reference
from newsroom.core.text import clean_text
from newsroom.pipeline import enqueueing
from newsroom.storage import leftovers
from ranking import pictures, predicting, prepared
from ranking.errors import Refusal
from ranking.locks import exclusive
from ranking.models import Picture, Priority, State


def receive(campaign: Campaign, files: Iterable[UploadedFile]) -> None:
    """Store the files for the workers to analyse. `admit` then makes items of them."""
    for file in files:
        reference = Reference(campaign=campaign, name=clean_text(file.name or ""))
        try:
            pictures.check_size(file.size or 0)
            reference.picture = pictures.store(file.read(), Priority.LIVE)
        except Refusal as refusal:
            reference.settled, reference.reason = True, str(refusal)
        reference.save()
    enqueueing.wake()


def admit() -> None:
    """Settle every reference photo whose analysis has ended, and let go of those that are left out."""
    _settle()
    if left_out := dict(
        prepared.fetch(lambda: Reference.objects.exclude(reason="").exclude(picture=None).values_list("pk", "picture"))
    ):
        Reference.objects.filter(pk__in=left_out).update(picture=None)
        leftovers.release(left_out.values())


def _ready() -> QuerySet[Reference]:
    ended = Q(picture__state=State.REFUSED) | Q(picture__state=State.DONE, picture__stacked=True)
    return Reference.objects.filter(ended, settled=False).select_related("campaign", "picture").order_by("pk")


def _settle() -> None:
    if not prepared.exists(_ready):
        return
    with exclusive("sampling"):
        for reference in _ready():
            assert reference.picture
            reference.settled, reference.reason = True, _objection(reference.campaign, reference.picture)
            with transaction.atomic():
                reference.campaign.lock()
                reference.save()
                if not reference.reason:
                    add_items(reference.campaign, [Item(picture=reference.picture, reference=True)])


def _objection(campaign: Campaign, picture: Picture) -> str:
    if picture.state == State.REFUSED:
        return picture.reason
    if Item.objects.filter(campaign__question=campaign.question, picture__stack=picture.stack_id).exists():
        return "It, or a copy of it, is already in a campaign with this question."
    batch = predicting.batch_of(list(predicting.features_of([picture.pk]).values()))
    kind = "".join(predicting.load(predicting.live_key()).predict(batch).kind)
    return f"It looks like spam ({kind}), not a photograph." if kind else ""
