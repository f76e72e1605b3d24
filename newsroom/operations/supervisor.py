"""The long-running processes, and keeping them running."""

import logging
import os
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import suppress

import psutil
from django.conf import settings
from django.db import connections

from newsroom.core import shares
from newsroom.operations.heartbeat import beating
from ranking.errors import Refusal

log = logging.getLogger(__name__)

GRACE_SECONDS = 8
# With MAX_JOBS in the settings, this keeps one machine within the 100 connections that PostgreSQL allows by default.
MAX_WEB_PROCESSES = 4
WEB = "newsroom.wsgi"
Commands = Mapping[str, list[str]]


def listen(host: str, port: int) -> socket.socket:
    """The web processes share it, and visitors wait in its queue while one starts."""
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        both = family == socket.AF_INET6 and socket.has_dualstack_ipv6()
        listening = socket.create_server((host, port), family=family, backlog=2048, dualstack_ipv6=both)
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (")[0].rstrip(".").lower()
        raise Refusal(f"Port {port} on {host} cannot be used ({cause}). Choose another with --port.") from None
    # Every connection inherits these. The second ends one whose other end has vanished.
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    listening.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
    return listening


def web(listening: socket.socket) -> Commands:
    others = range(2, min(settings.JOBS, MAX_WEB_PROCESSES) + 1)
    return dict.fromkeys(["web", *(f"web {number}" for number in others)], [WEB, str(listening.fileno())])


def workers(jobs: int) -> Commands:
    celery = ["celery", "--quiet", "--app=newsroom.celery", "worker", "--without-gossip", "--without-mingle"]
    celery.append("--without-heartbeat")
    return {
        # A worker that names no queue takes from all that it has heard of.
        "worker": [*celery, "--hostname=ranking@%h", "--queues=celery", f"--concurrency={jobs}"],
        # Fetching and unpacking mostly wait, and must not take a core from analysis.
        "waiting worker": [
            *celery,
            "--hostname=waiting@%h",
            f"--queues={settings.WAITING_QUEUE}",
            "--pool=threads",
            f"--concurrency={shares.THREADS}",
        ],
    }


def listener() -> Commands:
    return {"listener": ["newsroom", "listen"]}


def supervise(commands: Commands, greeting: str = "") -> None:
    """Run Python modules until told to stop, and start again any that dies."""
    stop = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.append(True))
    connections.close_all()
    running: dict[str, subprocess.Popen[bytes]] = {}
    due = dict.fromkeys(commands, 0.0)
    tether, _held = os.pipe()
    try:
        with beating(running):
            while not stop:
                for name, command in commands.items():
                    if name in running and running[name].poll() is not None and not stop:
                        log.warning(
                            "The %s stopped with code %s, and will be started again.", name, running.pop(name).wait()
                        )
                        due[name] = time.monotonic() + 1
                    if name not in running and time.monotonic() >= due[name]:
                        running[name] = _start(command, tether)
                if greeting:
                    print(greeting, flush=True)
                    greeting = ""
                time.sleep(0.1)
    finally:
        _stop(list(running.values()))


def _start(command: list[str], tether: int) -> subprocess.Popen[bytes]:
    # -P keeps the current folder's files from being imported in place of ours.
    python = [sys.executable, "-P", "-m", "newsroom.operations.tether"]
    return subprocess.Popen([*python, *command], stdin=tether, pass_fds=[int(command[1])] if command[0] == WEB else [])


def _stop(children: list[subprocess.Popen[bytes]]) -> None:
    everyone = psutil.Process().children(recursive=True)
    for child in children:
        child.terminate()
    # Work in hand is leased, so killing what lingers loses nothing.
    for process in psutil.wait_procs(everyone, GRACE_SECONDS)[1]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
