"""One process of a command's pool. A spawned one imports this module before Django is set up."""

import os
import signal
import time
from multiprocessing.connection import Connection
from typing import Any

import django
from django.apps import apps

POLL_SECONDS = 0.02


def work(parent: int, deeply: bool, stopping: Any, report: Connection) -> None:
    # On Ctrl-C the batch in hand is finished, so that its pictures are not charged with an attempt.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.dup2(2, 1)  # whatever a library prints must not land among the results
    try:
        if not apps.ready:
            django.setup()
        from newsroom.pipeline import deepening
        from ranking import deep

        while not stopping.value and os.getppid() == parent:
            if not deepening.analyse_next(deeply):
                if deeply:
                    deep.load()  # while the command stacks what the quick analysis has read
                time.sleep(POLL_SECONDS)
    except Exception as error:
        report.send(f"Analysis stopped: {error}. Nothing is lost; run the command again to finish.")
