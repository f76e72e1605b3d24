"""Runs a module for as long as the supervisor lives. Standard input is a pipe that closes when it ends."""

import os
import runpy
import sys
from contextlib import suppress
from threading import Thread

import psutil


def _watch(pipe: int) -> None:
    os.read(pipe, 1)
    own = psutil.Process()
    for process in (*own.children(recursive=True), own):
        with suppress(psutil.NoSuchProcess):
            process.kill()


if __name__ == "__main__":
    Thread(target=_watch, args=(os.dup(0),), daemon=True).start()
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
