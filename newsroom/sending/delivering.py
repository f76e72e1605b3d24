"""The job that delivers files. Each is made when its turn comes, and goes only if it is still what its editor saw."""

import hashlib
from base64 import b64encode
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import PurePosixPath
from typing import TYPE_CHECKING

from django.db import transaction
from django.utils import timezone

from newsroom.core.fetcher import TransientError
from newsroom.export import delivery
from newsroom.export.notice import version_of
from newsroom.models import Copy, Story
from newsroom.models.deletions import Handout
from newsroom.models.sending import Destination, DestinationKind, Send
from newsroom.pipeline import changes, entries
from newsroom.sending import destinations, folders, webhooks
from newsroom.trust.dossier import Dossier, dossier_of
from ranking.errors import Refusal
from ranking.locks import exclusive

if TYPE_CHECKING:
    from newsroom.export.embed import Embedded

BATCH_SIZE = 20
CHANGED = "The picture, its caption or its permission changed before it could go. Look at it, and send it again."


class Unsendable(Refusal):
    """The fault is with one picture, and not with its destination."""


def deliver_next() -> int:
    """A batch for each destination that nobody else is working on. Returns how many files were tried."""
    for send in Send.due().filter(destination=None):
        send.refuse("Its destination was removed.")
    tried = 0
    for destination in Destination.objects.filter(pk__in=Send.due().values("destination")):
        # Unlike a lease, the lock lasts as long as a slow transfer does.
        with exclusive(f"destination-{destination.pk}", wait=False) as held:
            if held:
                batch = Send.claim(BATCH_SIZE, alone_after_failure=False, destination=destination)
                tried += len(batch)
                _deliver_all(destination, batch)
    return tried


def _deliver_all(destination: Destination, batch: list[Send]) -> None:
    left = list(batch)
    try:
        destinations.must_be_whole(destination)
        with _channel(destination) as deliver:
            while left:
                try:
                    deliver(left[0])
                except Unsendable as refusal:
                    _fail(left[0], refusal)
                else:
                    _succeed(left[0], destination)
                del left[0]
    except Refusal as refusal:
        for send in left:
            _fail(send, refusal)


@contextmanager
def _channel(destination: Destination) -> Iterator[Callable[[Send], None]]:
    if destination.kind == DestinationKind.WEBHOOK:
        yield partial(_to_webhook, destination)
    else:
        with folders.opened(destination) as folder:
            yield partial(_to_folder, folder)


def _to_folder(folder: folders.Folder, send: Send) -> None:
    """The file arrives under a hidden name, which is noted, and is then renamed.

    So a watcher never sees half a file. And if a noted file is not there at the next try, it was renamed, though
    the word of that was lost and the watcher has since taken it away.
    """
    hidden = f".{send.key}.part"
    if send.staged and folder.size(hidden) is None:
        return
    try:
        _, file = _file(send)
    except Unsendable:
        if send.staged:
            _note(send, staged=False)
            folder.remove(hidden)
        raise
    _note(send, staged=False)
    folder.put(hidden, file.data)
    if folder.size(hidden) != len(file.data):
        raise TransientError("The file did not arrive whole.")
    if folder.size(send.name) is not None:
        _note(send, name=f"{PurePosixPath(send.name).stem}-{send.key[:6]}{file.suffix}")
    _note(send, staged=True)
    folder.rename(hidden, send.name)


def _to_webhook(destination: Destination, send: Send) -> None:
    dossier, file = _file(send)
    data = {
        **delivery.row_of(dossier),
        "story": dossier.story.name,
        "file": send.name,
        "pixels": delivery.pixels_of(dossier, file),
        "media_type": file.media_type,
        "sha256": hashlib.sha256(file.data).hexdigest(),
        "content": b64encode(file.data).decode(),
    }
    try:
        webhooks.post_signed(destination, send.key, "picture.sent", data)
    except TransientError:
        raise
    except Refusal as refusal:  # it may only have found this one too large
        raise Unsendable(str(refusal)) from None


def _file(send: Send) -> tuple[Dossier, "Embedded"]:
    copy = Copy.objects.filter(pk=send.copy_id, hidden=False).select_related("entry__story").first()
    try:
        dossier = copy and copy.entry and dossier_of(copy.entry, copy.picture_id)
        if not dossier or version_of(dossier) != send.version:
            raise Refusal(CHANGED)
        # The version covers its bar, so any that it has is the one that it was released in spite of.
        file = delivery.credited(dossier, release=[dossier.entry.pk])
    except Refusal as refusal:
        raise Unsendable(str(refusal)) from None
    except OSError as error:
        raise TransientError(f"Its stored file could not be read: {error.strerror or error}.") from None
    _note(send, name=PurePosixPath(send.name).stem + file.suffix)
    return dossier, file


def _note(send: Send, **values: object) -> None:
    if any(getattr(send, name) != value for name, value in values.items()):
        Send.objects.filter(pk=send.pk).update(**values)
        vars(send).update(values)


@contextmanager
def _settling(send: Send) -> Iterator[Copy | None]:
    """The copy is None if it has been erased meanwhile. Open pages hear of the result."""
    story_id = Copy.objects.filter(pk=send.copy_id).values_list("story", flat=True).first()
    with transaction.atomic():
        story = Story.locking(story_id or 0)
        copy = Copy.objects.filter(pk=send.copy_id).select_related("picture").first()
        yield copy
        if story and copy:
            entries.refresh_story(story, [copy.picture.stack_id or 0])
            changes.touch(story, list(filter(None, [copy.entry_id])))


def _succeed(send: Send, destination: Destination) -> None:
    with _settling(send) as copy:
        if copy and send.finish(sent_at=timezone.now()):
            send.refresh_from_db()
            Handout.objects.create(
                story_id=copy.story_id,
                picture=copy.picture,
                post_id=send.post_id,
                by_id=send.decision.by_id,
                destination=destination.name,
                trouble=send.trouble,
            )


def _fail(send: Send, refusal: Refusal) -> None:
    with _settling(send):
        if isinstance(refusal, TransientError) and send.attempts < Send.MAX_ATTEMPTS:
            send.postpone(min(max(refusal.retry_after or 0, 3**send.attempts), send.LONGEST_WAIT), str(refusal))
        else:
            send.refuse(str(refusal))
