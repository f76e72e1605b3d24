"""Timing whole processes, and printing figures."""

import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil


@dataclass
class Cost:
    seconds: float = 0
    # Resident memory at its peak, summed over every process started from here. Shared pages count once for each.
    megabytes: float = 0


@contextmanager
def measure() -> Iterator[Cost]:
    cost, over = Cost(), threading.Event()

    def watch() -> None:
        while not over.wait(0.2):
            with suppress(psutil.Error):
                family = psutil.Process().children(recursive=True)
                cost.megabytes = max(cost.megabytes, sum(child.memory_info().rss for child in family) / 1e6)

    threading.Thread(target=watch, daemon=True).start()
    start = time.perf_counter()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - start
        over.set()


def timed(*command: object) -> Cost:
    with measure() as cost:
        done = subprocess.run([str(word) for word in command], capture_output=True, text=True)
    if done.returncode:
        raise SystemExit(done.stderr)
    return cost


def table(*header: str) -> None:
    print()
    row(*header)
    row(*["---"] * len(header))


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)
