"""Settings read from the environment, each refused by name when it makes no sense."""

import math
import os
import secrets
from collections.abc import Iterator
from contextlib import suppress
from ipaddress import IPv4Network, IPv6Network, ip_network
from pathlib import Path
from urllib.parse import parse_qs, urlsplit

from filelock import FileLock

from ranking.errors import Refusal
from ranking.files import atomic_write


def number(name: str, default: int) -> int:
    text = os.environ.get(name, "").strip() or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise Refusal(f"{name} must be a whole number above zero, not {text!r}.")
    return int(text)


def switch(name: str, default: bool) -> bool:
    text = os.environ.get(name, "").strip().lower()
    if text not in ("", "on", "off"):
        raise Refusal(f"{name} must be on or off, not {text!r}.")
    return text == "on" if text else default


def address(name: str, *schemes: str, default: str = "") -> str:
    text = os.environ.get(name, "").strip() or default
    try:
        parts = urlsplit(text)
        sound = parts.scheme in schemes and parts.port != 0
    except ValueError:
        sound = False
    if text and not sound:
        # The value may hold a password, so it is not repeated.
        raise Refusal(f"{name} must be an address such as {schemes[0]}://host:port.")
    return text


def redis_address(name: str) -> str:
    """Celery checks a certificate only if told to. It and the status page both read that from the address."""
    text = address(name, "redis", "rediss")
    parts = urlsplit(text)
    if parts.scheme == "rediss" and "ssl_cert_reqs" not in parse_qs(parts.query):
        return parts._replace(query=f"{parts.query}&ssl_cert_reqs=required".lstrip("&")).geturl()
    return text


def networks(name: str, default: str) -> list[IPv4Network | IPv6Network]:
    text = os.environ.get(name, "").strip() or default
    try:
        return [ip_network(part, strict=False) for part in text.replace(",", " ").split()]
    except ValueError:
        raise Refusal(f"{name} must list addresses or networks, such as 10.0.0.5 or 10.0.0.0/24.") from None


def home() -> Path:
    folder = Path(os.environ.get("PHOTODESK_HOME") or "~/.photodesk").expanduser().resolve()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for name in ("locks", "queue", "files"):
            (folder / name).mkdir(mode=0o700, exist_ok=True)
        # SQLite would make its file, and the journal beside it, readable by everyone.
        if not os.environ.get("DATABASE_URL") and not (folder / "photodesk.sqlite3").exists():
            (folder / "photodesk.sqlite3").touch(mode=0o600)
    except OSError as error:
        raise Refusal(f"PHOTODESK_HOME ({folder}) cannot be used: {error.strerror}.") from error
    return folder


def secret_key(folder: Path) -> str:
    if given := os.environ.get("PHOTODESK_SECRET_KEY"):
        return given
    path = folder / "secret-key"
    with FileLock(folder / "locks" / "secret-key"):
        if not path.exists() or not path.stat().st_size:
            with atomic_write(path) as out:
                out.write(secrets.token_urlsafe(50).encode())
        return path.read_text()


def cores(root: Path = Path("/")) -> int:
    """Those that this process may run on, or fewer if its container or service has a quota."""
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([allowed, *_quotas(root)])


def _quotas(root: Path) -> Iterator[int]:
    """Of its control group and those above it, in the files of cgroup version 2 and of version 1."""
    listing = root / "proc/self/cgroup"
    for line in listing.read_text().splitlines() if listing.exists() else ():
        _, controllers, path = line.split(":", 2)
        names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
        group = Path(path.lstrip("/"))
        for each in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / controllers / each
            with suppress(OSError, ValueError):  # no quota is a missing file, "max" or -1
                quota, period = map(int, " ".join((folder / name).read_text() for name in names).split())
                if quota > 0:
                    yield math.ceil(quota / period)
