"""Loaded by every process of a site under test: new processes are spawned, as on macOS, and say so."""

import multiprocessing
import sys

import billiard

if sys.orig_argv[-1].endswith("-fork"):
    print("Spawned with", sys.orig_argv[-1], file=sys.stderr, flush=True)
else:
    multiprocessing.set_start_method("spawn")
    billiard.set_start_method("spawn")
