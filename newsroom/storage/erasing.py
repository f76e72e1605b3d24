"""Getting rid of pictures that have left a story. The caller holds the stacking lock, and is in a transaction."""

from collections.abc import Collection

from django.db.models import PROTECT, Exists, ForeignObjectRel, OuterRef, Q, QuerySet

from newsroom.models import Arrival, Entry, Illustration, Video
from newsroom.storage.cleanup import discard
from ranking import prepared
from ranking.models import Analysis, Picture, Stack

# Below any picture's, so that an erased one never becomes its stack's anchor.
NO_MERIT = -1e9


def erase(pictures: Collection[Picture], reason: str) -> None:
    """Whatever shows the pictures goes. Each row stays in its stack for its votes, its features and editors' marks."""
    if not pictures:
        return
    from ranking import stacking

    stacking.remove(pictures)  # which gives their stacks new anchors
    for picture in pictures:
        Picture.objects.filter(pk=picture.pk).update(
            erased=True, metadata={}, stack=picture.stack_id, stacked=True, merit=NO_MERIT
        )
        picture.refuse(reason)  # if it still waits to be analysed
    # A fingerprint holds a miniature.
    Analysis.objects.filter(picture__in=pictures).update(fingerprint=b"")
    _discard_files(pictures)


def release(ids: Collection[int], reason: str) -> None:
    """Let go of those of these pictures that no story, campaign or publisher has.

    One is only erased if editors' marks, splits or merges on it still bear on other pictures. The rest go altogether.
    """
    used, marked = in_use(), Q(sensitive=True) | Q(manipulated=True)
    unused = list(Picture.objects.filter(pk__in=ids, erased=False).exclude(used).defer("metadata"))
    stacks = {picture.stack_id for picture in unused if picture.stack_id}
    members = Picture.objects.filter(Q(stack__in=stacks) | Q(pk__in=[picture.pk for picture in unused]))
    staying = members.filter(used | marked | Q(erased=False) & ~Q(pk__in=ids))
    lasting = staying.exclude(stack=None).values("stack")
    doomed = set(members.exclude(pk__in=staying).exclude(stack__in=lasting).values_list("pk", flat=True))

    erase([picture for picture in unused if picture.pk not in doomed], reason)
    _discard_files([picture for picture in unused if picture.pk in doomed])
    Picture.objects.filter(pk__in=doomed).only("pk").delete()
    drop_empty_stacks(stacks)


def drop_arrivals(arrivals: QuerySet[Arrival]) -> None:
    """A video goes with its arrival, and its stills' arrivals with it. Their pictures are left to the caller."""
    discard([video.path() for video in Video.objects.filter(arrival__in=arrivals)])
    arrivals.delete()


def drop_empty_stacks(stack_ids: Collection[int]) -> None:
    """Delete the stacks that merging emptied. Call it after `entries.refresh`, under the stacking lock."""
    if prepared.exists(lambda: _empty(stack_ids)):
        _empty(stack_ids).delete()


def _empty(stack_ids: Collection[int]) -> QuerySet[Stack]:
    used = Exists(Picture.objects.filter(stack=OuterRef("pk"))) | Exists(Entry.objects.filter(stack=OuterRef("pk")))
    return Stack.objects.filter(pk__in=stack_ids).exclude(used)


def in_use(by_borrowers: bool = True) -> Q:
    """Pictures that a publisher's export has named, or that a row protects."""
    return Q(Exists(Illustration.objects.filter(picture=OuterRef("pk")))) | is_protected(by_borrowers)


def is_protected(by_borrowers: bool = True) -> Q:
    """Pictures named by any row that protects them, in whichever app.

    A model that sets BORROWS_PICTURE has no claim of its own, and so gives way when an author deletes the picture.
    """
    used = Q()
    for relation in Picture._meta.get_fields(include_hidden=True):
        if isinstance(relation, ForeignObjectRel) and relation.on_delete is PROTECT:
            model, name = relation.field.model, relation.field.name
            if by_borrowers or not getattr(model, "BORROWS_PICTURE", False):
                used |= Q(Exists(model._base_manager.filter(**{name: OuterRef("pk")})))
    return used


def _discard_files(pictures: Collection[Picture]) -> None:
    discard([picture.path(kind) for picture in pictures for kind in Picture.FILES])
