"""A command's wait for one story's ranking to be final, with a progress bar."""

import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from tqdm import tqdm

from newsroom.intake.fetching import fetch_next
from newsroom.intake.videos import extract_next
from newsroom.models import Story
from newsroom.operations import inline
from newsroom.pipeline import deepening, relevance
from newsroom.pipeline.progress import progress_of

FETCH_SECONDS = 1


@contextmanager
def ranking_in(story: Story, jobs: int, deeply: bool) -> Iterator[inline.WorkerPool]:
    """The pool works on whatever the caller adds meanwhile."""
    tqdm.monitor_interval = 0  # its thread would not survive the pool's fork
    interval = 0.2 if sys.stderr.isatty() else 5
    with (
        inline.worker_pool(jobs, deeply) as pool,
        tqdm(desc="Ranking", unit=" pictures", mininterval=interval, miniters=0) as bar,
    ):

        def done() -> bool:
            progress, share = progress_of(story), pool.download.share()
            provisional = 0 if share is None else progress.provisional
            if provisional:
                deepening.hurry(story)
            model = "" if share in (None, 1) else f", downloading the deep model: {share:.0%}"
            bar.set_postfix_str(f"{provisional:,} provisional{model}" if provisional else "", refresh=False)
            bar.total = progress.ranked + progress.fetching + progress.analysing
            bar.update(progress.ranked - bar.n)
            return not (progress.fetching or progress.analysing or provisional)

        def fetch() -> int:
            # In turns, since the pool cannot fork beside downloads. Other stories' slow servers are not waited for.
            end = time.monotonic() + FETCH_SECONDS
            return fetch_next(carry_on=lambda: time.monotonic() < end, story=story)

        yield pool
        inline.work_until(done, [fetch, partial(extract_next, jobs)], pool)
    relevance.finish(story)
