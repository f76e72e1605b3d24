"""Storing a video, and the stage that takes its stills. Each still is a picture, with an arrival of its own."""

import hashlib
import io
from collections.abc import Collection, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import contextmanager
from itertools import permutations
from typing import IO, cast

from django.conf import settings
from django.core.files import File
from django.core.files.storage import default_storage
from django.db import transaction

from newsroom.models import Arrival, Copy, Story, Video
from newsroom.pipeline import enqueueing, tallies
from newsroom.storage import cleanup
from ranking import pictures
from ranking.errors import Refusal
from ranking.models import Picture, Separation, State
from ranking.storage import keep
from ranking.vision.video import decoder, limits


def is_video(start: bytes) -> bool:
    """HEIC and AVIF pictures begin as MP4 does."""
    return bool(limits.container_of(start)) and not pictures.SIGNATURE.match(start)


def check_size(size: int) -> None:
    if size > limits.MAX_BYTES:
        raise Refusal(f"The video is over the limit of {limits.MAX_BYTES >> 30} GB.")


def write(stream: IO[bytes]) -> Video:
    """Put the bytes in storage, and return an unsaved row for `register`."""
    check_size(stream.seek(0, io.SEEK_END))
    stream.seek(0)
    video = Video(sha256=hashlib.file_digest(stream, "sha256").hexdigest())  # type: ignore[call-overload]
    stream.seek(0)
    keep(video.path(), File(stream))
    return video


def register(written: Mapping[int, Video], priority: int) -> None:
    """Queue the videos of these arrivals. One that was refused is tried again."""
    enqueueing.retry(Video.retryable().filter(arrival__in=list(written)))
    rows = [Video(arrival_id=arrival, sha256=video.sha256, priority=priority) for arrival, video in written.items()]
    if Video.objects.bulk_create(rows, ignore_conflicts=True):
        enqueueing.wake()


def drop_unread(arrivals: Collection[int]) -> None:
    """Make way for what these arrivals have fetched since."""
    if unread := list(Video.objects.filter(arrival__in=arrivals).exclude(state=State.DONE)):
        cleanup.discard([video.path() for video in unread])
        Video.objects.filter(pk__in=[video.pk for video in unread]).delete()


@contextmanager
def opened(video: Video) -> Iterator[IO[bytes]]:
    try:
        with default_storage.open(video.path()) as stored:
            yield cast(IO[bytes], stored.file)
    except FileNotFoundError:
        raise Refusal("The video's stored file is missing. Add it again.") from None


def extract_next(most: int = 1) -> int:
    """Take the stills of the most urgent videos, each on a core, and return how many videos they were."""
    videos = Video.claim(most)
    with ThreadPoolExecutor(most) as pool:
        running: dict[Future[dict[int, Picture]], Video] = {pool.submit(_extract, video): video for video in videos}
        while wait(running, settings.LEASE_SECONDS / 3).not_done:
            videos[0].renew(*videos[1:])
    for done, video in running.items():
        with video.attempt():
            _settle(video, done.result())
    return len(videos)


def add_still(video: Video, microseconds: int, picture: int) -> None:
    """The caller has locked the story."""
    source = video.arrival
    with tallies.following(source.story_id, source.attachments.values_list("post", flat=True)):
        Arrival.objects.update_or_create(
            story_id=source.story_id,
            key=Arrival.key_of(source.key, str(microseconds)),
            defaults={
                "name": f"{source.name}#t={microseconds / 1e6:.3f}",
                "still_of": video,
                "microseconds": microseconds,
                "picture_id": picture,
                "state": State.DONE,
            },
        )
    Copy.objects.update_or_create(story_id=source.story_id, picture_id=picture, defaults={"dirty": True})


def _extract(video: Video) -> dict[int, Picture]:
    with opened(video) as file:
        return {still.microseconds: pictures.write(still.jpeg) for still in decoder.best_stills(file)}


@transaction.atomic
def _settle(video: Video, stills: dict[int, Picture]) -> None:
    story = Arrival.objects.filter(pk=video.arrival_id).values_list("story", flat=True).first()
    if not (story and Story.locking(story) and video.finish()):  # its post or its story was deleted meanwhile
        cleanup.discard([picture.path() for picture in stills.values()])
        return
    ids = pictures.register(list(stills.values()), video.priority)
    for microseconds, picture in stills.items():
        add_still(video, microseconds, ids[picture.sha256])
    # Two moments of one video overlap as a crop does, and are yet no copies.
    unstacked = Picture.objects.filter(pk__in=ids.values(), stack=None).values_list("pk", flat=True)
    pairs = [Separation(first_id=first, second_id=second) for first, second in permutations(unstacked, 2)]
    Separation.objects.bulk_create(pairs, ignore_conflicts=True)
    enqueueing.wake()
