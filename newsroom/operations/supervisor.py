"""The long-running processes, and keeping them running."""

import logging
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from contextlib import suppress

import psutil
from django.conf import settings
from django.db import connections

from newsroom.core import shares
from newsroom.operations.heartbeat import beating
from ranking.errors import Refusal

log = logging.getLogger(__name__)

GRACE_SECONDS = 8
Commands = Mapping[str, list[str]]


def web(host: str, port: int) -> Commands:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        socket.create_server((host, port), family=family).close()
    except (OSError, OverflowError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (")[0].rstrip(".").lower()
        raise Refusal(f"Port {port} on {host} cannot be used ({cause}). Choose another with --port.") from None
    bind = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    return {
        "web": [
            *("gunicorn", "newsroom.wsgi", f"--bind={bind}", f"--workers={max(1, settings.JOBS // 2)}"),
            *("--threads=8", "--graceful-timeout=3", "--log-level=warning", "--no-control-socket"),
            "--forwarded-allow-ips=",  # the settings alone say which proxy is believed
        ]
    }


def workers(jobs: int) -> Commands:
    celery = ["celery", "--quiet", "--app=newsroom.celery", "worker", "--without-gossip", "--without-mingle"]
    celery.append("--without-heartbeat")
    return {
        "worker": [*celery, "--hostname=ranking@%h", f"--concurrency={jobs}"],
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


def supervise(commands: Commands, is_ready: Callable[[], bool] = lambda: True) -> None:
    """Run Python modules until told to stop, and start again any that dies. `is_ready` is called until it is true."""
    stop = []
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda *_: stop.append(True))
    connections.close_all()
    running: dict[str, subprocess.Popen[bytes]] = {}
    due = dict.fromkeys(commands, 0.0)
    ready = False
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
                        running[name] = _start(command)
                ready = ready or is_ready()
                time.sleep(0.1)
    finally:
        _stop(list(running.values()))


def _start(command: list[str]) -> subprocess.Popen[bytes]:
    # -P keeps the current folder's files from being imported in place of ours.
    return subprocess.Popen([sys.executable, "-P", "-m", *command], stdin=subprocess.DEVNULL)


def _stop(children: list[subprocess.Popen[bytes]]) -> None:
    everyone = psutil.Process().children(recursive=True)
    for child in children:
        child.terminate()
    # Work in hand is leased, so killing what lingers loses nothing.
    for process in psutil.wait_procs(everyone, GRACE_SECONDS)[1]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
