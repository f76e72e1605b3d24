"""The site under Uvicorn, whose event loop does all the waiting for visitors' lines.

Django's own ASGI handler would give every request a thread and a database connection, take in any stranger's body
before refusing it, and read a whole file into memory to send it. So its WSGI handler is called, by the crew.
"""

import asyncio
import io
import logging
import os
import resource
import signal
import socket
import sys
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from typing import IO, Any
from urllib.parse import unquote_to_bytes

import uvicorn
from django.core.exceptions import BadRequest

from newsroom.core.crew import Crew, aside
from newsroom.core.memory import SMALL_BYTES, filling, spool

log = logging.getLogger(__name__)

# Longer than proxies keep an idle connection, so that it is never closed just as one sends on it.
IDLE_SECONDS = 130
# An upload or a download that makes no progress for this long is dropped.
STALL_SECONDS = 300
STOP_SECONDS = 3
MAX_FILES = 10_240  # as many as macOS allows

Message = dict[str, Any]
Receive = Callable[[], Awaitable[Message]]
Send = Callable[[Message], Awaitable[None]]

# Large downloads send a part in turn, so that a hundred of them delay other answers no more than one does.
_turn = asyncio.Lock()


def serve(application: Callable[..., Any], listening: socket.socket) -> None:
    # A download takes two, and macOS starts a process with 256.
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(MAX_FILES, hard)), hard))
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Uvicorn raises it again once it has stopped
    config = uvicorn.Config(
        partial(_exchange, application, Crew()),
        interface="asgi3",
        loop="asyncio",
        http="h11",
        ws="none",
        lifespan="off",
        proxy_headers=False,  # the settings alone say which proxy is believed
        server_header=False,
        timeout_keep_alive=IDLE_SECONDS,
        timeout_graceful_shutdown=STOP_SECONDS,
        log_config=None,
        log_level="critical",  # it would report every line that is dropped
        access_log=False,
    )
    uvicorn.Server(config).run([listening])


class Body:
    """A large one is taken in only when a view reads it, so that a request can be refused by its headers alone."""

    def __init__(self, receive: Receive, length: int) -> None:
        self.receive, self.missing = receive, length
        self.file, self.loop = spool(), asyncio.get_running_loop()

    async def arrive(self) -> None:
        while self.missing > 0:
            message = {}
            with suppress(TimeoutError):
                async with asyncio.timeout(STALL_SECONDS):
                    message = await self.receive()
            self.missing -= self.file.write(message.get("body", b""))
            if self.missing > 0 and not message.get("more_body"):
                raise BadRequest("The request was cut short.")
        self.file.seek(0)

    def read(self, size: int = -1) -> bytes:
        return self._arrived().read(size)

    def readline(self, size: int = -1) -> bytes:
        return self._arrived().readline(size)

    def _arrived(self) -> IO[bytes]:
        if self.missing > 0:
            with aside():
                asyncio.run_coroutine_threadsafe(self.arrive(), self.loop).result()
        return self.file


@dataclass(frozen=True)
class Answer:
    status: int
    headers: list[tuple[bytes, bytes]]
    content: IO[bytes]


async def _exchange(application: Callable[..., Any], crew: Crew, scope: Message, receive: Receive, send: Send) -> None:
    try:
        environ = _environ(scope)
        body = Body(receive, int(environ.get("CONTENT_LENGTH", 0)))
        with body.file:
            if body.missing <= SMALL_BYTES:
                await body.arrive()
            answer = await asyncio.wrap_future(crew.submit(partial(_answer, application, environ, body)))
        with answer.content:
            await send({"type": "http.response.start", "status": answer.status, "headers": answer.headers})
            await _deliver(io.BytesIO() if scope["method"] == "HEAD" else answer.content, receive, send)
    except (BadRequest, TimeoutError):
        pass  # the visitor has gone
    except Exception:
        log.exception("A request could not be answered")


def _environ(scope: Message) -> dict[str, Any]:
    environ = {
        "REQUEST_METHOD": scope["method"],
        "PATH_INFO": unquote_to_bytes(scope["raw_path"]).decode("latin-1"),
        "QUERY_STRING": scope["query_string"].decode("latin-1"),
        "SERVER_PROTOCOL": f"HTTP/{scope['http_version']}",
        "SERVER_NAME": scope["server"][0],
        "SERVER_PORT": str(scope["server"][1]),
        "REMOTE_ADDR": scope["client"][0] if scope["client"] else "",
        "wsgi.url_scheme": "http",
        "wsgi.errors": sys.stderr,
    }
    for name, value in scope["headers"]:
        if b"_" in name:
            continue  # X_Forwarded_For would pass for the header that the proxy writes
        key, text = name.decode().upper().replace("-", "_"), value.decode("latin-1")
        key = key if key in ("CONTENT_LENGTH", "CONTENT_TYPE") else f"HTTP_{key}"
        environ[key] = f"{environ[key]}{'; ' if key == 'HTTP_COOKIE' else ','}{text}" if key in environ else text
    return environ


def _answer(application: Callable[..., Any], environ: dict[str, Any], body: Body) -> Answer:
    """The response is closed here, on the thread whose database connection that tidies."""
    headers: list[tuple[str, str]] = []
    with closing(application({**environ, "wsgi.input": body}, lambda _, given: headers.extend(given))) as response:
        encoded = [(name.encode(), value.strip().encode("latin-1")) for name, value in headers]
        return Answer(response.status_code, encoded, _content(response))


def _content(response: Any) -> IO[bytes]:
    if not response.streaming:
        return io.BytesIO(response.content)  # with no need of the disk, which may be full
    file = getattr(response, "file_to_stream", None)
    if file is not None and int(response.get("Content-Length", 0)) > SMALL_BYTES:
        with suppress(io.UnsupportedOperation):
            start, own = file.tell(), os.fdopen(os.dup(file.fileno()), "rb", buffering=0)
            own.seek(start)
            return own
    with filling() as out:
        for part in response:
            out.write(part)
    return out


async def _deliver(content: IO[bytes], receive: Receive, send: Send) -> None:
    gone = asyncio.create_task(_leaving(receive))
    try:
        while not gone.done():
            part = content.read(SMALL_BYTES)
            async with asyncio.timeout(STALL_SECONDS):
                await send({"type": "http.response.body", "body": part, "more_body": len(part) == SMALL_BYTES})
            if len(part) < SMALL_BYTES:
                return
            async with _turn:
                await asyncio.sleep(0)
    finally:
        gone.cancel()


async def _leaving(receive: Receive) -> None:
    while (await receive())["type"] != "http.disconnect":
        pass
