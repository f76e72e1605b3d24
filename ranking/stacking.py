"""Putting pictures into stacks, and the changes that editors make to them.

The caller of every function here holds `exclusive("stacking")`. Each returns the ids of the stacks whose pictures
changed. A stack left empty stays as a row, so that the caller can first move whatever points to it.
"""

from collections.abc import Collection, Iterable, Sequence
from itertools import combinations

from django.db import transaction
from django.db.models import Q
from more_itertools import chunked

from ranking.learning.clustering import Cluster, Clusters
from ranking.matching import Leads, Matcher
from ranking.models import Picture, Separation, Sketch, Stack

BATCH = 64
SCENE_COSINE = 0.8
CONTENDERS = 4  # a stack's best copies, which are checked against each other for alterations
ALTERED = 3  # merit lost


def assign(pictures: Sequence[Picture]) -> set[int]:
    """Stack analysed pictures. One that has a stack keeps it, and has its merit and its place in the index renewed."""
    # Stacks emptied by a run that was killed before its caller could clear them away.
    changed = set(Stack.objects.filter(anchor=None).values_list("id", flat=True))
    for batch in chunked(pictures, BATCH):
        changed |= _assign([picture.id for picture in batch])
    stored = Picture.objects.only("stack_id", "merit").in_bulk([picture.id for picture in pictures])
    for picture in pictures:
        if picture.id in stored:
            picture.stack_id, picture.merit = stored[picture.id].stack_id, stored[picture.id].merit
    return changed


@transaction.atomic
def attach(picture: Picture, base: Picture) -> None:
    """Put an analysed picture in another's stack, where it is shown only if an editor chooses it."""
    rows = Picture.objects.filter(pk=picture.pk)
    rows.update(stack=base.stack_id)
    assign([picture])
    rows.update(merit=base.merit - ALTERED - 1, stacked=True)


def _assign(ids: list[int]) -> set[int]:
    matcher = Matcher(ids)
    if not matcher.sketches:
        return set()
    merits = {picture: likeness.merit for picture, likeness in matcher.likenesses.items()}
    leads = matcher.leads()
    clusters = _clusters({*leads}.union(*(lead.likeliest_first() for lead in leads.values())), matcher)
    stacked = merits.keys() & clusters.of.keys()
    matcher.load(cluster.anchor for lead in leads.values() for cluster in clusters.shortlist(lead.likeliest_first()))
    # The best copy goes first, since it makes the best anchor.
    for picture in sorted(merits.keys() - stacked, key=lambda picture: -merits[picture]):
        lead = leads[picture]
        clusters.place(picture, lead.likeliest_first(), _scene(picture, lead, clusters))

    touched = list(dict.fromkeys(clusters.of[picture] for picture in merits))
    merits |= _demotions(touched, merits, matcher)

    # A picture that is analysed again with the same result needs no second place in the index.
    known = {(p, bytes(code)) for p, code in Sketch.objects.filter(picture__in=stacked).values_list("picture", "code")}
    fresh = [sketch for sketch in matcher.sketches if (sketch.picture_id, sketch.code) not in known]
    with transaction.atomic():
        changed = _store(touched)
        rows = [
            Picture(id=picture, stack_id=clusters.of[picture].stacks[0], merit=merits[picture]) for picture in merits
        ]
        Picture.objects.bulk_update(rows, ["stack", "merit"])
        Sketch.objects.filter(picture__in=[sketch.picture_id for sketch in fresh]).delete()
        Sketch.objects.bulk_create(fresh)
    return changed


def _clusters(pictures: set[int], matcher: Matcher) -> Clusters:
    """The stacks that any of these pictures are in."""
    stacks = set(Picture.objects.filter(id__in=pictures, stack__isnull=False).values_list("stack_id", flat=True))
    members: dict[int, list[int]] = {}
    for picture, stack in Picture.objects.filter(stack__in=stacks).order_by("id").values_list("id", "stack_id"):
        members.setdefault(stack, []).append(picture)
    clusters = {
        stack: Cluster(anchor or members[stack][0], members[stack], scene or members[stack][0], stacks=[stack])
        for stack, anchor, scene in Stack.objects.filter(id__in=members).values_list("id", "anchor_id", "scene")
    }
    for stack, picture in Stack.vouched.through.objects.filter(stack__in=members).values_list("stack", "picture"):
        clusters[stack].vouched.append(picture)
    separations = Separation.objects.filter(Q(first__stack__in=stacks) | Q(first__in=pictures))
    return Clusters(clusters.values(), separations.values_list("first", "second"), matcher.agreement)


def _scene(picture: int, leads: Leads, clusters: Clusters) -> int:
    """A scene is named by its first picture. Only that one takes in others, so scenes cannot chain."""
    firsts = [other for other in leads.cosines if other in clusters.of and clusters.of[other].scene == other]
    alike = [other for other in firsts if leads.cosines[other] >= SCENE_COSINE]
    return max(alike, key=lambda other: leads.cosines[other], default=picture)


def _demotions(clusters: list[Cluster], arriving: dict[int, float], matcher: Matcher) -> dict[int, float]:
    """Lower merits for copies with something pasted on, which shows only beside a copy without it."""
    stored = Picture.objects.filter(stack__in=[stack for cluster in clusters for stack in cluster.stacks])
    merits = dict(stored.values_list("id", "merit")) | arriving
    demoted = {}
    for cluster in clusters:
        contenders = sorted(cluster.members, key=lambda picture: -merits.get(picture, 0))[:CONTENDERS]
        for pair in combinations(contenders, 2):
            if (len(cluster.stacks) > 1 or arriving.keys() & pair) and (altered := matcher.altered(*pair)):
                demoted[altered] = matcher.likenesses[altered].merit - ALTERED
    return demoted


def _store(clusters: list[Cluster]) -> set[int]:
    old = [cluster for cluster in clusters if cluster.stacks]
    new = [cluster for cluster in clusters if not cluster.stacks]
    created = Stack.objects.bulk_create(Stack(anchor_id=cluster.anchor, scene=cluster.scene) for cluster in new)
    for cluster, stack in zip(new, created, strict=True):
        cluster.stacks = [stack.id]
    for cluster in old:
        if len(cluster.stacks) > 1:
            _absorb(cluster.stacks[0], cluster.stacks[1:])
    Stack.objects.bulk_update([Stack(id=cluster.stacks[0], anchor_id=cluster.anchor) for cluster in old], ["anchor"])
    return {stack for cluster in clusters for stack in cluster.stacks}


def _absorb(kept: int, others: Collection[int]) -> None:
    Picture.objects.filter(stack__in=others).update(stack=kept)
    Stack.vouched.through.objects.filter(stack__in=others).update(stack=kept)
    Stack.objects.filter(id__in=others).update(anchor=None)


@transaction.atomic
def split(*pictures: Picture) -> set[int]:
    """Move pictures of one stack into a new one together, for good."""
    ids = {picture.id for picture in pictures}
    stack = Stack.objects.filter(pictures__in=ids).first()
    members = list(stack.pictures.order_by("-merit", "id").values_list("id", flat=True)) if stack else []
    leaving, staying = [m for m in members if m in ids], [m for m in members if m not in ids]
    if not stack or not staying:
        return set()
    # One barred pair keeps two stacks apart. Each picture gets one, in case its stack is split again.
    pairs = {*((one, staying[0]) for one in leaving), *((leaving[0], other) for other in staying)}
    Separation.objects.bulk_create([Separation(first_id=a, second_id=b) for a, b in pairs], ignore_conflicts=True)
    # Each gets a scene of its own, or the gallery would fold the two together again.
    Stack.objects.filter(id=stack.id, scene__in=leaving).update(scene=min(staying))
    new = Stack.objects.create(anchor_id=leaving[0], scene=min(leaving))
    Stack.vouched.through.objects.filter(picture__in=leaving).update(stack=new)
    Picture.objects.filter(id__in=leaving).update(stack=new)
    _reanchor(leaving, [stack.id])
    for picture in pictures:
        if picture.id in leaving:
            picture.stack = new
    return {stack.id, new.id}


@transaction.atomic
def merge(stack_ids: Iterable[int]) -> set[int]:
    """Make one stack of several, in the oldest of them. Later copies of any of them join it."""
    stacks = list(Stack.objects.filter(id__in=list(stack_ids), pictures__isnull=False).distinct().order_by("id"))
    if len(stacks) < 2:
        return set()
    kept, *others = stacks
    _absorb(kept.id, [stack.id for stack in others])
    kept.vouched.add(*(stack.anchor_id for stack in stacks if stack.anchor_id))
    Separation.objects.filter(first__stack=kept, second__stack=kept).delete()
    return {stack.id for stack in stacks}


@transaction.atomic
def remove(pictures: Iterable[Picture]) -> set[int]:
    """Take pictures out of their stacks, before they are deleted."""
    ids = [picture.id for picture in pictures]
    leaving = Picture.objects.filter(id__in=ids, stack__isnull=False)
    changed = set(leaving.values_list("stack_id", flat=True))
    leaving.update(stack=None)
    Sketch.objects.filter(picture__in=ids).delete()
    Stack.vouched.through.objects.filter(picture__in=ids).delete()
    _reanchor(ids, changed)
    return changed


def _reanchor(gone: Collection[int], stacks: Collection[int]) -> None:
    """The best copy left takes a lost anchor's place."""
    for stack in Stack.objects.filter(id__in=stacks, anchor__in=gone):
        stack.anchor = stack.pictures.order_by("-merit", "id").first()
        stack.save(update_fields=["anchor"])
