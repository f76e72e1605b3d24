"""Recording what an editor found out: whether a picture is true, whether it may be used, and its original file."""

from newsroom.models import Clearance, Copy, Entry, Finding, Original, Permission, User, Verification
from newsroom.pipeline.changing import changing
from newsroom.trust.dossier import dossier_of
from ranking import pictures
from ranking.errors import Refusal
from ranking.models import Picture, Priority, State


def verify(entry: Entry, by: User, state: str, note: str = "") -> None:
    """A picture found manipulated is so in every story, and any other state lifts that in every story."""
    with changing(entry.story_id) as stacks:
        stacks.add(entry.stack_id)
        dossier = dossier_of(entry)
        stack = Picture.objects.filter(stack=entry.stack_id)
        copies = Copy.objects.filter(pk__in=[copy.pk for copy in dossier.stack_data.copies])
        if state == Verification.MANIPULATED:
            everywhere = bool(stack.update(manipulated=True))
        else:
            everywhere = bool(stack.filter(manipulated=True).update(manipulated=False))
            copies.update(verification=state)
        Finding.objects.create(
            story=entry.story, picture=dossier.picture, state=state, everywhere=everywhere, note=note, by=by
        )


def clear(
    entry: Entry,
    by: User,
    state: str,
    post: int | None = None,
    credit: str = "",
    creator: str = "",
    terms: str = "",
    note: str = "",
) -> None:
    """Record a step towards permission. `post` is the one whose author is asked; by default, the same as before."""
    if state == Clearance.GRANTED and not credit:
        raise Refusal('Say how the picture is to be credited, or write "Anonymous".')
    with changing(entry.story_id) as stacks:
        stacks.add(entry.stack_id)
        dossier = dossier_of(entry)
        if post is None:
            post = dossier.source.pk if dossier.source and not dossier.source.deleted_at else None
        elif all(post != carrying.pk for carrying in dossier.stack_data.posts):
            raise Refusal("That post does not carry this picture.")
        # If the stack is split later, the permission goes with the copy that its giver posted.
        copy = max(
            dossier.stack_data.copies,
            key=lambda copy: (
                post in dossier.stack_data.posts_by_picture[copy.picture_id],
                copy.picture == dossier.picture,
            ),
        )
        granted = {"credit": credit, "creator": creator, "terms": terms} if state == Clearance.GRANTED else {}
        Permission.objects.create(copy=copy, post_id=post, state=state, note=note, by=by, **granted)


def attach_original(entry: Entry, by: User, data: bytes) -> Entry:
    """Make a file the stack's chosen copy, however much more of the scene it shows. Returns the stack's entry."""
    from ranking import stacking

    picture = _analysed(data)
    with changing(entry.story_id, restacks=True) as stacks:
        stacks |= stacking.assign([picture])
        stack = Picture.objects.get(pk=entry.picture_id).stack_id or 0
        # Joining the two would hand one picture's permission to the other.
        mistaken = (
            picture.stack_id != stack and Entry.objects.filter(story=entry.story, stack=picture.stack_id).exists()
        )
        if not mistaken:
            stacks |= {stack, *stacking.merge([stack, picture.stack_id or 0])}
            picture.refresh_from_db()
            Copy.objects.filter(story=entry.story, picture__stack=picture.stack_id).update(chosen=False)
            copy, _ = Copy.objects.update_or_create(
                story=entry.story, picture=picture, defaults={"chosen": True, "override": ""}
            )
            Original.objects.create(copy=copy, by=by)
    if mistaken:
        raise Refusal("That file is another picture in this story. If the two are the same, merge them first.")
    return Entry.objects.get(copies=copy)


def _analysed(data: bytes) -> Picture:
    from ranking.analysis import analyse
    from ranking.vision import weights
    from ranking.vision.decode import decode

    decode(data, 64)  # refuses what is no picture, before anything is stored
    weights.prepare()
    picture = pictures.store(data, Priority.LIVE)
    if picture.state == State.WAITING:
        analyse([picture])
        picture.refresh_from_db()
    if picture.state != State.DONE:
        raise Refusal(picture.reason or "The file could not be analysed. Try again.")
    return picture
