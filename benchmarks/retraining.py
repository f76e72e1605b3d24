"""Retraining on 5,000 graded pictures with the whole report, and the new model's predictions for 100,000.

The pictures are generated numbers and the votes are simulated. The run is the real command in a new process, so its
time includes start-up, reading the votes, saving the version and rescoring the story.
"""

import sys
import time

from benchmarks.home import scratch_home
from benchmarks.stopwatch import row, table, timed

RETRAINING_TARGET, RESCORING_TARGET = 20, 10


def main() -> None:
    graded, scored = (200, 2000) if "--small" in sys.argv else (5000, 100_000)
    with scratch_home():
        from newsroom.models import Copy, Override, Story
        from ranking.learning.tuned import Tuned
        from ranking.models import ModelVersion
        from tests.support.voting import (
            add_deep_analyses,
            add_entries,
            add_votes,
            campaign_of,
            made_up,
            noisy,
            with_deep,
        )

        story = Story.objects.create(name="Generated")
        taste = add_entries(story, graded)
        add_deep_analyses(story)
        add_votes(campaign_of(story, graded), noisy(taste, 0.3), voters=7)
        Copy.objects.filter(pk__lte=graded // 25).update(override=Override.SPAM)
        cost = timed(sys.executable, "-m", "newsroom", "retrain")

        model, batch = Tuned.loads(bytes(ModelVersion.objects.get().weights)), with_deep(made_up(graded))[0]
        start = time.perf_counter()
        for _ in range(scored // graded):
            model.predict(batch)
        seconds = time.perf_counter() - start
    table("Step", "Time", "Target")
    row(f"Retraining on {graded:,} graded pictures, with the report", f"{cost.seconds:.1f} s", f"{RETRAINING_TARGET} s")
    row(f"Scoring {scored:,} with the new model", f"{seconds:.1f} s", f"part of rescoring's {RESCORING_TARGET} s")


if __name__ == "__main__":
    main()
