"""The one way out to the web, for pictures, feeds and services alike. Safe to call from any thread.

Messages name the host and nothing else of an address, because paths and query strings can hold secrets.
"""

import errno
import io
import logging
import socket
import time
from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass
from email.utils import mktime_tz, parsedate_tz
from http.client import responses
from typing import IO
from urllib.parse import unquote_to_bytes, urljoin

import urllib3
from urllib3.util import Url, parse_url

from newsroom.core import ssrf
from newsroom.core.crew import aside
from ranking.errors import Refusal

TOTAL_SECONDS = 30
SLOWEST_UPLOAD = 200_000  # bytes a second
MAX_REDIRECTS = 5
CHUNK_BYTES = 256 * 1024
HEADERS = {"User-Agent": "Photodesk/1 (picture desk)", "Accept": "*/*", "Accept-Encoding": "gzip"}

# Its warnings quote whole addresses.
logging.getLogger("urllib3").setLevel(logging.ERROR)


class TransientError(Refusal):
    """A failure that trying later may cure. `retry_after` is the wait in seconds, if the server named one."""

    def __init__(self, message: str, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.retry_after = retry_after


@dataclass(frozen=True, slots=True)
class Reply:
    host: str
    status: int
    headers: Mapping[str, str]
    body: bytes
    url: str = ""  # after any redirects

    def check(self) -> "Reply":
        """This reply if it is a success, or else the refusal that its status stands for."""
        if 200 <= self.status < 300:
            return self
        message = f"{self.host} answered {self.status} ({responses.get(self.status, 'unknown status')})."
        if self.status in (408, 425, 429) or self.status >= 500:
            raise TransientError(message, self.retry_after)
        raise Refusal(message)

    @property
    def retry_after(self) -> float | None:
        value = self.headers.get("Retry-After", "").strip()
        if value.isdecimal():
            return float(value)
        date = parsedate_tz(value)
        return max(0.0, mktime_tz(date) - time.time()) if date and date[0] <= 9999 else None


def fetch(url: str, *, max_bytes: int) -> bytes:
    """The body at an address. Raises Refusal, or TransientError where a later try may work."""
    return request(url, max_bytes=max_bytes).check().body


@aside()
def request(
    url: str,
    *,
    max_bytes: int,
    headers: Mapping[str, str] | None = None,
    body: bytes | None = None,
    cut: bool = False,
    into: IO[bytes] | None = None,
) -> Reply:
    """GET, or POST when there is a body. Returns the last reply whatever its status; a POST is never redirected.

    A reply over `max_bytes` is refused, unless it may be `cut` there. Given a file, a success goes `into` that.
    """
    ssrf.deadline.set(time.monotonic() + TOTAL_SECONDS + len(body or b"") / SLOWEST_UPLOAD)
    target = first = parse(url)
    for _ in range(MAX_REDIRECTS + 1):
        # The caller's headers hold its token, which is for the server it named alone.
        same_server = (target.scheme, target.netloc) == (first.scheme, first.netloc)
        sent = {**HEADERS, **(headers if headers and same_server else {})}
        reply = _exchange(target, sent, body, max_bytes, cut, into)
        if body is not None or reply.status not in (301, 302, 303, 307, 308) or "Location" not in reply.headers:
            return reply
        target = parse(reply.headers["Location"], base=target.url)
    raise Refusal(f"{first.host} redirected more than {MAX_REDIRECTS} times.")


def parse(url: str, base: str = "") -> Url:
    try:
        parsed = parse_url(urljoin(base, url.strip()))
    except ValueError:
        raise Refusal("The address is not a valid URL.") from None
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise Refusal("Only http:// and https:// addresses are fetched.")
    return parsed


def _exchange(
    target: Url, headers: dict[str, str], body: bytes | None, max_bytes: int, cut: bool, into: IO[bytes] | None
) -> Reply:
    host = str(target.host)
    if target.auth:
        headers["Authorization"] = "Basic " + b64encode(unquote_to_bytes(target.auth)).decode()
    try:
        pool = ssrf.pools().connection_from_host(host, target.port, target.scheme)
        response = pool.urlopen(
            "GET" if body is None else "POST",
            target.request_uri,
            body=body,
            headers=headers,
            timeout=ssrf.seconds_left(),
            retries=False,
            redirect=False,
            assert_same_host=False,
            preload_content=False,
        )
        # Read to its end, a response has given its connection back; closing drops one that is only half read.
        with response:
            content = io.BytesIO()
            if cut or (into and response.status >= 300):
                content.write(response.read(max_bytes if cut else CHUNK_BYTES))
            else:
                _read(response, host, max_bytes, into or content)
            return Reply(host, response.status, response.headers, content.getvalue(), target.url)
    except (urllib3.exceptions.HTTPError, OSError, ValueError) as error:
        if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EROFS):
            raise  # the disk's, and not the server's
        # The library's own message and traceback quote the address.
        raise describe_failure(error, host) from None


def _read(response: urllib3.BaseHTTPResponse, host: str, max_bytes: int, out: IO[bytes]) -> None:
    too_large = Refusal(f"The file at {host} is larger than the limit of {max_bytes / 1e6:g} MB.")
    if (response.length_remaining or 0) > max_bytes:
        raise too_large
    size = 0
    # urllib3 inflates no more than is asked for, so a compressed bomb costs no more than a plain file.
    for chunk in response.stream(CHUNK_BYTES):
        size += len(chunk)
        if size > max_bytes:
            raise too_large
        out.write(chunk)


def describe_failure(error: Exception, host: str) -> Refusal:
    cause = next((inner for inner in error.args if isinstance(inner, Exception)), error)
    if isinstance(cause, socket.gaierror):
        # A machine that is offline gets the same answer as for a name that does not exist.
        return TransientError(f"The name {host} could not be found.")
    if isinstance(cause, TimeoutError) or isinstance(error, urllib3.exceptions.TimeoutError):
        return TransientError(f"{host} did not answer in time.")
    if reason := getattr(cause, "verify_message", ""):
        return Refusal(f"The certificate of {host} is not trusted: {reason.rstrip('.')}.")
    if isinstance(error, urllib3.exceptions.DecodeError):
        return Refusal(f"{host} sent compressed data that is damaged.")
    if isinstance(error, ValueError):
        return Refusal(f"The address or credentials for {host} hold characters that are not allowed.")
    if isinstance(cause, ConnectionRefusedError):
        return TransientError(f"{host} refused the connection.")
    return TransientError(f"The connection to {host} failed or was cut short.")
