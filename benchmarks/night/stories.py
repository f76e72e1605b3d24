"""Work that touches much of a large story."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from django.db import connection, transaction
from django.db.models import QuerySet

from annotation.models import Campaign
from benchmarks.night.plan import ADVERT, ARCHIVE, STACKED, START, VIRAL, address
from benchmarks.night.running import NEVER, REQUESTS, Night
from newsroom.intake.posts import add_posts
from newsroom.models import Entry, Verdict
from newsroom.pipeline import enqueueing, placing
from newsroom.pipeline import rescoring as moving
from newsroom.sources.records import ImageRecord, PostRecord
from ranking.models import ModelVersion
from tests.support.pipeline import entry_of

PAGED_BYTES = 200_000
MIN_SIDE = 500  # a seventh of the pictures are smaller


def panels(night: Night) -> None:
    campaign, stack = Campaign.objects.get(), entry_of(night.storm, address(STACKED))
    night.read(f"Results of a campaign of {campaign.items.count():,}: page", f"/campaigns/{campaign.pk}/", 0.3)
    night.read("The same: API", f"/api/campaigns/{campaign.pk}/results/", 0.3)
    size = len(night.read(f"The panel of {stack.copy_count:,} copies", f"/entries/{stack.pk}/panel/").content)
    night.report("Its size", f"{size / 1000:,.0f} kB", f"paged: {PAGED_BYTES // 1000} kB", size <= PAGED_BYTES)


def viral(night: Night) -> None:
    """No request brings one post, so this process does what the listener and then a worker would."""
    entry, count, held = entry_of(night.storm, address(VIRAL)), night.plan(30_000), []
    images = (ImageRecord(address(VIRAL)),)
    for number in range(REQUESTS):
        record = PostRecord("bluesky", f"late-{number}", images, "The storm again", f"late-{number}", created_at=START)
        with enqueueing.without_workers(), _transactions() as spans:
            add_posts(night.storm, [record])
            while placing.place_next():
                pass
        held.append(sum(spans))
    assert entry_of(night.storm, address(VIRAL)).posts == entry.posts + REQUESTS, "The new posts were not counted."
    night.time(f"One more post on a picture with {count:,}: under the lock", statistics.median(held), 0.02)
    night.read("Its panel", f"/entries/{entry.pk}/panel/", 0.1)


@contextmanager
def _transactions() -> Iterator[list[float]]:
    """The seconds of each, from the end of its first statement, which takes the lock, to its commit."""
    spans: list[float] = []
    began: list[float] = []

    def note(execute: Callable[..., Any], *statement: Any) -> Any:
        result = execute(*statement)
        if connection.in_atomic_block and not began:
            began.append(time.perf_counter())
            transaction.on_commit(lambda: spans.append(time.perf_counter() - began.pop()))
        return result

    with connection.execute_wrapper(note):
        yield spans


def filters(night: Night) -> None:
    story = night.storm
    kept, path = story.entries.filter(verdict=Verdict.KEPT), f"/api/stories/{story.pk}/"
    name = f"Changing the filter of {story.entries.count():,} pictures"
    _change(night, name, path, {"min_side": MIN_SIDE}, kept.filter(height__lt=MIN_SIDE, pinned=False, copy_count=1))
    adverts = story.arrivals.filter(name__in=[address(number) for number in night.plan.adverts])
    excluded = kept.filter(picture__in=list(adverts.values_list("picture", flat=True)), pinned=False)
    _change(night, "Excluding a word", f"{path}listening/", {"excluded": ADVERT}, excluded)


def _change(night: Night, name: str, path: str, values: dict[str, Any], going: QuerySet[Entry]) -> None:
    """It has ended when the story says so, and these entries have left the gallery."""
    count, start = going.count(), time.perf_counter()
    assert count, "The change would set nothing aside."
    night.once(f"{name}: the request", "PATCH", path, 0.2, json=values)
    seconds = night.until(lambda: not (night.progress(night.storm)["waiting"] or going.exists()), start)
    night.time(f"The rest, which sets {count:,} aside", seconds, 10)


def imports(night: Night) -> None:
    story, posts = night.storm, night.storm.posts.count()
    for every, growth, target in ((10, 100, 3), (1, 200, 30)):
        file = night.plan.post_file(every, growth)
        count, start = file.count(b"\n") - 1, time.perf_counter()
        night.admin.post(f"/api/stories/{story.pk}/uploads/", files={"files": ("posts.csv", file)})
        seconds = night.until(lambda: not night.progress(story)["unpacking"], start)
        night.time(f"Importing {count:,} posts again with new counts", seconds, target)
        night.time("Until the gallery shows them", night.until(lambda: not night.progress(story)["waiting"], start))
        if seconds != NEVER:
            grown = story.posts.filter(reposts__gte=growth).count()
            assert (grown, story.posts.count()) == (count, posts), "The posts were not all updated in place."


def rescoring(night: Night) -> None:
    story = night.story(ARCHIVE)
    night.write_in(story)
    version, start = ModelVersion.objects.earliest("pk"), time.perf_counter()
    assert not version.live, "That model is live already."
    night.admin.put("/api/live-model/", json={"version": version.pk})
    outdated = moving.outdated().filter(pk=story.pk)
    night.time(f"Rescoring {night.plan(100_000):,}", night.until(lambda: not outdated.exists(), start), 10)
