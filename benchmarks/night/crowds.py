"""Many people at once, idle or at work."""

import time

from benchmarks.home import DATA
from benchmarks.night.people import EDITOR_THINKS, PACE, VOTER_THINKS, Crowd
from benchmarks.night.running import Night
from benchmarks.speed import send
from benchmarks.stopwatch import cpu_seconds
from ranking.models import DeepAnalysis, State

PEOPLE = 20
IDLE_SECONDS, WORK_SECONDS = 10, 20
TARGETS = {"gallery": 0.3, "pick": 0.3, "vote": 0.3}


def idle(night: Night) -> None:
    night.write_in(None)  # nothing is written while a site is idle
    with Crowd(night, PEOPLE).present(working=False) as crowd:
        time.sleep(3 + PACE.get("QUIET_AFTER", 0) / 1000)  # for each page to find its pace
        before, start = cpu_seconds(night.pid), time.perf_counter()
        time.sleep(IDLE_SECONDS)
        share = (cpu_seconds(night.pid) - before) / (time.perf_counter() - start)
    night.report(f"{PEOPLE} idle galleries", f"{share:.1%} of a core", "5%", share <= 0.05)
    crowd.report({"poll": None})


def crowd(night: Night) -> None:
    """The upload goes to the story that the editors are watching and the voters are grading."""
    story, paths = night.storm, sorted((DATA / "tweets" / "images").iterdir())[: night.plan(400)]
    before = night.progress(story)["ranked"]
    with Crowd(night, PEOPLE, PEOPLE).present() as people:
        end = time.perf_counter() + WORK_SECONDS
        send(night.admin, story.pk, paths)
        time.sleep(max(0, end - time.perf_counter()))
        progress = night.progress(story)
    pace = "an editor acts every {}-{} s, and a voter every {}-{} s".format(*EDITOR_THINKS, *VOTER_THINKS)
    night.report(f"{PEOPLE} editors and {PEOPLE} voters for {WORK_SECONDS} s", pace)
    ranked = f"{progress['ranked'] - before} ranked, {progress['provisional']} awaiting the deep analysis"
    night.report(f"An upload of {len(paths)} pictures meanwhile", ranked)
    people.report(TARGETS | dict.fromkeys(("poll", "tiles", "hand", "picture")))
    night.until(lambda: not night.progress(story)["waiting"])
    # The rest would keep both cores busy through the next cases.
    DeepAnalysis.waiting().update(state=State.REFUSED, reason="The benchmark did not wait.")
