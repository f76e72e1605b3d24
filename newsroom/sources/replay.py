"""A post file played as a local Bluesky: the stream, the service that fills posts in, and the pictures."""

import asyncio
import hashlib
import json
import math
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import timedelta
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qs, urlsplit

from websockets.asyncio.server import Server, ServerConnection, serve
from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response

from newsroom.sources import bluesky, jetstream
from newsroom.sources.fields import Json
from newsroom.sources.records import PostRecord
from ranking.errors import Refusal

TAG = "replay"  # on every post, so that one keyword takes the whole file
HEARTBEAT_SECONDS = 10


def _name(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:24]


def _did(record: PostRecord) -> str:
    return f"did:plc:{_name(record.author_key or record.author)}"


def uri_of(record: PostRecord) -> str:
    """The key that a post of the file has once it is replayed."""
    return f"at://{_did(record)}/{bluesky.POSTS}/{_name(record.network, record.key)}"


def _iso(microseconds: int) -> str:
    return (jetstream.EPOCH + timedelta(microseconds=microseconds)).isoformat()


class Replay:
    """The posts happen `rate` a second from the first connection on, whether or not anyone is listening."""

    def __init__(self, records: Iterable[PostRecord], read_picture: Callable[[str], bytes], rate: float) -> None:
        self.posts = {uri_of(record): record for record in records}
        self.authors = {_did(record): record for record in self.posts.values()}
        self.pictures = {_name(image.location): image.location for r in self.posts.values() for image in r.images}
        self.read_picture = read_picture
        self.step = max(1, round(1e6 / rate))
        self.began_at = 0
        self.url = ""

    async def start(self, port: int) -> Server:
        server = await serve(self._stream, "127.0.0.1", port, process_request=self._answer, ping_interval=None)
        self.url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        return server

    @property
    def environment(self) -> dict[str, str]:
        """What points a Photodesk at this replay."""
        return {
            "PHOTODESK_JETSTREAM_URL": self.url.replace("http", "ws", 1),
            "PHOTODESK_BLUESKY_API_URL": self.url,
            "PHOTODESK_BLUESKY_CDN_URL": self.url,
            "PHOTODESK_FETCH_ALLOW": "127.0.0.1",
        }

    async def _stream(self, connection: ServerConnection) -> None:
        now = time.time_ns() // 1000
        self.began_at = self.began_at or now
        path = connection.request.path if connection.request else ""
        cursor = int(parse_qs(urlsplit(path).query).get("cursor", [now])[0])
        if cursor < jetstream.FIRST_TIME:
            cursor += now - now % jetstream.FIRST_TIME
        first = max(0, math.ceil((cursor - self.began_at) / self.step))
        with suppress(ConnectionClosed):
            for number, (uri, record) in enumerate(list(self.posts.items())[first:], first):
                at = self.began_at + number * self.step
                await asyncio.sleep(max(0, at / 1e6 - time.time()))
                commit = {"did": _did(record), "collection": bluesky.POSTS, "rkey": uri.rpartition("/")[2]}
                await self._send(
                    connection, "commit", at, operation="create", record=_record(record), replayed=True, **commit
                )
            # The real stream is never silent, and a listener takes silence for a fault.
            while True:
                with suppress(TimeoutError):
                    return await asyncio.wait_for(connection.wait_closed(), HEARTBEAT_SECONDS)
                await self._send(connection, "identity", time.time_ns() // 1000)

    async def _send(self, connection: ServerConnection, kind: str, at: int, **fields: Any) -> None:
        payload = {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}", "time": _iso(at), **fields}
        # Numbered by its time, so that a cursor from an earlier replay skips nothing of this one.
        payload["seq"] = at % jetstream.FIRST_TIME
        await connection.send(json.dumps({"$type": "message", "payload": payload}))

    async def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        address = urlsplit(request.path)
        asked = parse_qs(address.query)
        name = address.path.rpartition("/")[2].removesuffix("@jpeg")
        if address.path == jetstream.PATH:
            return None
        if name == "app.bsky.feed.getPosts":
            views = [self._view(uri) for uri in asked.get("uris", []) if uri in self.posts]
            return _ok(json.dumps({"posts": views}).encode())
        if name == "app.bsky.actor.getProfiles":
            authors = [self.authors[did] for did in asked.get("actors", []) if did in self.authors]
            profiles = [{"did": _did(a), "handle": a.author, "followersCount": a.followers} for a in authors]
            return _ok(json.dumps({"profiles": profiles}).encode())
        with suppress(KeyError, OSError, Refusal):
            return _ok(await asyncio.to_thread(self.read_picture, self.pictures[name]))
        return connection.respond(HTTPStatus.NOT_FOUND, "")

    def _view(self, uri: str) -> Json:
        record = self.posts[uri]
        images = [{"fullsize": f"{self.url}/img/{_name(image.location)}", "alt": image.alt} for image in record.images]
        embed = {"$type": "app.bsky.embed.gallery#view", "items": images}
        written = _record(record)
        # The file's date stands for when the network saw the post, which is the date that a listener keeps.
        seen = {"indexedAt": written["createdAt"], "repostCount": record.reposts}
        return {"uri": uri, "record": written, "embed": embed, **seen}


def _record(record: PostRecord) -> Json:
    images = [{"image": {"ref": {"$link": _name(image.location)}}, "alt": image.alt} for image in record.images]
    return {
        "$type": bluesky.POSTS,
        "text": record.text,
        "createdAt": record.created_at.isoformat() if record.created_at else _iso(time.time_ns() // 1000),
        "tags": [TAG],
        "labels": {"values": [{"val": "!warn"}] if record.sensitive else []},
        "embed": {"$type": "app.bsky.embed.gallery", "items": images},
    }


def _ok(body: bytes) -> Response:
    return Response(200, "OK", Headers({"Content-Length": str(len(body)), "Connection": "close"}), body)
