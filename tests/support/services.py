"""Local stand-ins for Bluesky, Mastodon and X that answer in each service's documented shapes."""

import base64
import json
import threading
import time
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from urllib.parse import parse_qs, urlsplit

from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from newsroom.sources import jetstream, keywords
from newsroom.sources.service import Query
from tests.support.webserver import WebServer

POSTS = "app.bsky.feed.post"


def query(typed="storm", hours=24, **fields):
    return Query(keywords.parse(typed), datetime.now(UTC) - timedelta(hours=hours), **fields)


def blob(name, alt=""):
    return {"image": {"$type": "blob", "ref": {"$link": name}, "mimeType": "image/jpeg"}, "alt": alt}


def images(*names):
    return {"$type": "app.bsky.embed.images", "images": [blob(name) for name in names]}


class Bluesky(WebServer):
    """The stream, the public API, a PDS and the CDN. `cut_after` drops the next connection after that many frames."""

    def __init__(self):
        super().__init__()
        self.frames, self.views, self.profiles, self.cursors = [], {}, {}, []
        self.cut_after = None
        self.routes = {
            "/xrpc/app.bsky.feed.getPosts": lambda r: self._some("posts", self.views, r.lists["uris"]),
            "/xrpc/app.bsky.actor.getProfiles": lambda r: self._some("profiles", self.profiles, r.lists["actors"]),
            "/xrpc/com.atproto.server.createSession": self._sign_in,
        }
        self.stream = serve(self._stream, "127.0.0.1", 0)
        self.stream_url = f"ws://127.0.0.1:{self.stream.socket.getsockname()[1]}"
        threading.Thread(target=self.stream.serve_forever, daemon=True).start()

    def post(self, rkey, text="storm", author="witness", embed=None, picture=None, **fields):
        did, now = f"did:plc:{author}", datetime.now(UTC).isoformat()
        record = {"$type": POSTS, "text": text, "createdAt": now, "embed": embed or images(rkey), **fields}
        uri = f"at://{did}/{POSTS}/{rkey}"
        profile = {"did": did, "handle": f"{author}.test", "followersCount": 40}
        self.profiles[profile["handle"]] = self.profiles.setdefault(did, profile)
        self.views[uri] = {"uri": uri, "author": {"did": did}, "record": record, "repostCount": 0, "indexedAt": now}
        if picture:
            self.routes[f"/img/feed_fullsize/plain/{did}/{rkey}@jpeg"] = picture
        self.emit("commit", did=did, operation="create", collection=POSTS, rkey=rkey, record=record)
        return uri

    def delete(self, uri):
        del self.views[uri]
        did, _, rkey = uri.removeprefix("at://").split("/")
        self.emit("commit", did=did, operation="delete", collection=POSTS, rkey=rkey)

    def emit(self, kind, **fields):
        now = datetime.now(UTC)
        payload = {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}", "time": now.isoformat(), **fields}
        self.frames.append((jetstream.microseconds(now), json.dumps({"$type": "message", "payload": payload})))

    def _stream(self, connection):
        cursor = int(parse_qs(urlsplit(connection.request.path).query)["cursor"][0])
        self.cursors.append(cursor)
        limit, self.cut_after, sent = self.cut_after, None, 0
        with suppress(ConnectionClosed):
            while True:
                for at, frame in self.frames[sent:]:
                    if sent == limit:
                        return connection.socket.shutdown(2)
                    sent += 1
                    if at >= cursor:
                        connection.send(frame)
                with suppress(TimeoutError):
                    connection.recv(0.01)
        return None

    def _some(self, name, known, asked):
        return {name: [known[one] for one in asked if one in known]} if len(asked) <= 25 else (400, {})

    def _sign_in(self, request):
        if json.loads(request.body)["password"] != "app-password":
            return 401, {"error": "AuthenticationRequired", "message": "Invalid identifier or password"}
        claims = base64.urlsafe_b64encode(json.dumps({"exp": int(time.time()) + 7200}).encode()).decode().rstrip("=")
        token = f"e30.{claims}.c2ln"
        return {"did": "did:plc:desk", "handle": "desk.test", "accessJwt": token, "refreshJwt": token}

    def __exit__(self, *args):
        self.stream.shutdown()
        super().__exit__(*args)


class Mastodon(WebServer):
    def __init__(self):
        super().__init__()
        self.statuses = {}
        self.instance = {"version": "4.5.0", "api_versions": {"mastodon": 7}, "configuration": {}}
        self.routes = {f"/api/v{n}/instance{end}": self.instance for n in "12" for end in ("", "/")}
        self.routes["/api/v1/statuses"] = lambda r: [self.statuses[i] for i in r.lists["id[]"] if i in self.statuses]

    def post(self, number, tag="storm", hours_ago=0, picture=None, text="Look", author="witness", **fields):
        name = str(number)
        self.statuses[name] = {
            "id": name,
            "uri": f"https://home.test/users/{author}/statuses/{name}",
            "url": f"https://home.test/@{author}/{name}",
            "created_at": (datetime.now(UTC) - timedelta(hours=hours_ago)).isoformat(),
            "content": f'<p>{text} <a href="/tags/{tag}" class="mention hashtag">#<span>{tag}</span></a></p>',
            "visibility": "public",
            "reblogs_count": 0,
            "tags": [{"name": tag}],
            "account": {
                "acct": f"{author}@home.test",
                "uri": f"https://home.test/users/{author}",
                "followers_count": 8,
            },
            "media_attachments": [{"type": "image", "url": f"{self.url}/media/{name}", "description": None}],
            **fields,
        }
        self.routes[f"/media/{name}"] = picture or (404, b"")
        self.routes[f"/api/v1/statuses/{name}"] = lambda r: self.statuses.get(name, (404, {"error": "Not found"}))
        self.routes.setdefault(f"/api/v1/timelines/tag/{tag}", lambda request: self.timeline(request, tag))
        return self.statuses[name]

    def timeline(self, request, tag):
        low, high = int(request.query.get("min_id", 0)), int(request.query.get("max_id", 2**63))
        found = [s for s in self.statuses.values() if low < int(s["id"]) < high and {"name": tag} in s["tags"]]
        found.sort(key=lambda status: -int(status["id"]))
        limit = min(40, int(request.query.get("limit", 20)))
        return found[-limit:] if low else found[:limit]


class X(WebServer):
    TOKEN = "bearer-s3cret"

    def __init__(self):
        super().__init__({"/2/tweets/search/recent": self.search, "/2/tweets": self.look_up})
        self.posts = {}

    def post(self, number, picture=None):
        self.posts[number] = {
            "id": str(number),
            "text": "storm",
            "author_id": "7",
            "created_at": datetime.now(UTC).isoformat(),
            "attachments": {"media_keys": [f"3_{number}"]},
            "public_metrics": {"retweet_count": 1},
        }
        self.routes[f"/media/{number}"] = picture or (404, b"")
        return self.posts[number]

    def search(self, request):
        size = int(request.query["max_results"])
        if request.headers["Authorization"] != f"Bearer {self.TOKEN}":
            return 401, {"title": "Unauthorized"}
        if not 10 <= size <= 100:
            return 400, {"title": "Invalid Request"}
        low, high = int(request.query.get("since_id", 0)), int(request.query.get("next_token", 2**63))
        found = sorted((number for number in self.posts if low < number < high), reverse=True)
        meta = {"result_count": len(found[:size])} | ({"newest_id": str(found[0])} if found else {})
        return self._page(found[:size]) | {
            "meta": meta | ({"next_token": str(found[size - 1])} if found[size:] else {})
        }

    def look_up(self, request):
        asked = [int(number) for number in request.query["ids"].split(",")]
        errors = [{"resource_id": str(n), "resource_type": "tweet"} for n in asked if n not in self.posts]
        return self._page([n for n in asked if n in self.posts]) | {"errors": errors}

    def _page(self, numbers):
        media = [{"media_key": f"3_{n}", "type": "photo", "url": f"{self.url}/media/{n}"} for n in numbers]
        users = [{"id": "7", "username": "witness", "public_metrics": {"followers_count": 90}}]
        includes = {"media": media, "users": users}
        return {"data": [self.posts[number] for number in numbers], "includes": includes} if numbers else {}
