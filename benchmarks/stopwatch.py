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
    # The same with shared pages counted once, where the system tells. It is read only for a `root`, near each peak.
    proportional: float = 0


def family(root: int | None = None) -> list[psutil.Process]:
    parent = psutil.Process(root)
    return [*([parent] if root else []), *parent.children(recursive=True)]


def cpu_seconds(root: int) -> float:
    """Of a process and its descendants, including those that have ended."""
    total = 0.0
    for process in family(root):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


@contextmanager
def measure(root: int | None = None) -> Iterator[Cost]:
    """With the id of a `root` process, the memory is that of it and its descendants."""
    cost, over = Cost(), threading.Event()

    def watch() -> None:
        read_at = 0.0
        while True:
            with suppress(psutil.Error):
                processes = family(root)
                resident = sum(each.memory_info().rss for each in processes) / 1e6
                cost.megabytes = max(cost.megabytes, resident)
                if root and psutil.LINUX and resident > 1.02 * read_at:  # it is slow to read
                    shares = sum(each.memory_full_info().pss for each in processes) / 1e6
                    cost.proportional, read_at = max(cost.proportional, shares), resident
            if over.wait(0.2):
                return

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    start = time.perf_counter()
    try:
        yield cost
    finally:
        cost.seconds = time.perf_counter() - start
        over.set()
        watcher.join()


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
