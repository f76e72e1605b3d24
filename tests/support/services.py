"""Local stand-ins for Bluesky, Mastodon, X and Vision, which keep to each one's shapes and limits."""

import base64
import json
import threading
import time
from collections import Counter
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


def video(name, alt=""):
    return {"$type": "app.bsky.embed.video", "video": {"ref": {"$link": name}, "mimeType": "video/mp4"}, "alt": alt}


class Bluesky(WebServer):
    """The stream, the public API, a PDS and the CDN. `cut_after` drops the next connection after that many frames.

    A frame's sequence number is its place in `frames`, from 1. Those before `oldest` are no longer kept.
    """

    SEGMENT = 3600 * 10**6  # a time is followed only to the start of its segment

    def __init__(self):
        super().__init__()
        self.frames, self.views, self.profiles, self.cursors = [], {}, {}, []
        self.cut_after, self.oldest, self.blobs = None, 1, {}
        self.routes = {
            "/xrpc/app.bsky.feed.getPosts": lambda r: self._some("posts", self.views, r.lists["uris"]),
            "/xrpc/app.bsky.actor.getProfiles": lambda r: self._some("profiles", self.profiles, r.lists["actors"]),
            "/xrpc/com.atproto.server.createSession": self._sign_in,
            "/xrpc/app.bsky.feed.searchPosts": self._search,
            "/xrpc/com.atproto.sync.getBlob": lambda r: self.blobs.get(r.query["cid"], (400, {"error": "NotFound"})),
        }
        self.stream = serve(self._stream, "127.0.0.1", 0, process_request=self._admit)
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

    def resync(self, uri):
        """History is sent again as if it were new."""
        did, _, rkey = uri.removeprefix("at://").split("/")
        self.emit("sync", did=did)
        self.emit("commit", did=did, operation="create", collection=POSTS, rkey=rkey, record=self.views[uri]["record"])

    def delete(self, uri):
        del self.views[uri]
        did, _, rkey = uri.removeprefix("at://").split("/")
        self.emit("commit", did=did, operation="delete", collection=POSTS, rkey=rkey)

    def emit(self, kind, ago=timedelta(0), **fields):
        now = datetime.now(UTC) - ago
        payload = {"$type": f"network.bsky.jetstream.subscribeEvents#{kind}", "time": now.isoformat(), **fields}
        payload |= {} if kind == "info" else {"seq": len(self.frames) + 1}
        self.frames.append((jetstream.microseconds(now), json.dumps({"$type": "message", "payload": payload})))

    def on_connect(self):
        """For a test to replace with what happens once a listener is there."""

    def _admit(self, connection, request):
        connection.cursor = int(parse_qs(urlsplit(request.path).query)["cursor"][0])
        self.cursors.append(connection.cursor)
        if 0 < connection.cursor < self.oldest:
            return connection.respond(400, json.dumps({"error": "CursorTooOld"}))
        return None

    def _stream(self, connection):
        cursor, limit, self.cut_after = connection.cursor, self.cut_after, None
        if cursor < jetstream.FIRST_TIME:
            sent = min(max(cursor - 1, 0), len(self.frames))  # a number not yet reached means "from now"
        else:
            sent = max(sum(at < cursor - self.SEGMENT for at, _ in self.frames), self.oldest - 1)
        self.on_connect()
        with suppress(ConnectionClosed):
            if cursor >= jetstream.FIRST_TIME and self.oldest > 1 and cursor <= self.frames[self.oldest - 2][0]:
                connection.send(json.dumps({"$type": "message", "payload": {"name": "OutdatedCursor"}}))
            while True:
                for _, frame in self.frames[sent:]:
                    if sent == limit:
                        return connection.socket.shutdown(2)
                    sent += 1
                    connection.send(frame)
                with suppress(TimeoutError):
                    connection.recv(0.01)
        return None

    def _search(self, request):
        if not request.headers["Authorization"]:
            return 403, b"<html>Forbidden</html>"
        return {"posts": [view for view in self.views.values() if request.query["q"] in view["record"]["text"]]}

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


class Throttled(dict):
    """Routes whose requests are counted in fixed windows, as Mastodon counts them."""

    LIMITS = {"api": (300, 300), "paging": (300, 900), "proxy": (30, 600)}

    def __init__(self, routes):
        super().__init__(routes)
        self.clock, self.counts, self.refused = time.time, Counter(), []

    def get(self, path, default):
        route = super().get(path, default)
        return lambda request: self._answer(request, route)

    def _answer(self, request, route):
        applies = {
            "api": request.route.startswith("/api"),
            "paging": request.query.keys() & {"min_id", "max_id", "since_id"},
            "proxy": request.route.startswith("/media_proxy"),
        }
        windows = []
        for name, (limit, seconds) in self.LIMITS.items():
            if applies[name]:
                end = (self.clock() // seconds + 1) * seconds
                self.counts[name, end] += 1
                windows.append((limit - self.counts[name, end], end))
        if not windows:
            return route(request) if callable(route) else route
        left, end = min(windows)
        reset = datetime.fromtimestamp(end, UTC).isoformat()
        headers = {"X-RateLimit-Remaining": max(left, 0), "X-RateLimit-Reset": reset}
        if left < 0:
            self.refused.append(request.path)
            return 429, {"error": "Too many requests"}, headers
        reply = route(request) if callable(route) else route
        status, body, *own = reply if isinstance(reply, tuple) else (200, reply)
        return status, body, own[0] if own else headers


class Mastodon(WebServer):
    """A post's number is its id. One that is fetched late, for a boost, has a number below those before it."""

    def __init__(self):
        super().__init__()
        self.statuses = {}
        self.instance = {"version": "4.5.0", "api_versions": {"mastodon": 7}, "configuration": {}}
        self.routes = Throttled({f"/api/v{n}/instance{end}": self.instance for n in "12" for end in ("", "/")})
        self.routes["/api/v1/statuses"] = self.look_up

    def look_up(self, request):
        if len(request.lists["id[]"]) > 20:
            return 422, {"error": "Validation failed"}
        return [self.statuses[name] for name in request.lists["id[]"] if name in self.statuses]

    def undownloaded(self, number, picture, ending=".jpg"):
        """An attachment that the server has not fetched from its home yet."""
        proxy, home = f"/media_proxy/{number}/original", f"/home/{number}{ending}"
        self.routes |= {proxy: picture, home: picture}
        return {"type": "unknown", "url": self.url + proxy, "remote_url": self.url + home}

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
            "edit_history_tweet_ids": [str(number)],
        }
        self.routes[f"/media/{number}"] = picture or (404, b"")
        return self.posts[number]

    def edit(self, number, new_number, text):
        """The edit has a new id, and the old one goes on giving the old text."""
        old = self.posts[number]
        old["edit_history_tweet_ids"].append(str(new_number))
        self.posts[new_number] = old | {"id": str(new_number), "text": text}

    def search(self, request):
        size = int(request.query["max_results"])
        if request.headers["Authorization"] != f"Bearer {self.TOKEN}":
            return 401, {"title": "Unauthorized"}
        if not 10 <= size <= 100:
            return 400, {"title": "Invalid Request"}
        low, high = int(request.query.get("since_id", 0)), int(request.query.get("next_token", 2**63))
        current = (n for n, post in self.posts.items() if post["edit_history_tweet_ids"][-1] == str(n))
        found = sorted((number for number in current if low < number < high), reverse=True)
        meta = {"result_count": len(found[:size])} | ({"newest_id": str(found[0])} if found else {})
        return self._page(found[:size]) | {
            "meta": meta | ({"next_token": str(found[size - 1])} if found[size:] else {})
        }

    def look_up(self, request):
        asked = [int(number) for number in request.query["ids"].split(",")]
        if len(asked) > 100:
            return 400, {"title": "Invalid Request"}
        # An error need not have a resource_id.
        errors = [
            {"value": str(n), "parameter": "ids", "title": "Not Found Error"} for n in asked if n not in self.posts
        ]
        return self._page([n for n in asked if n in self.posts]) | {"errors": errors}

    def _page(self, numbers):
        keys = [key for n in numbers for key in self.posts[n]["attachments"]["media_keys"]]
        media = [{"media_key": key, "type": "photo", "url": f"{self.url}/media/{key[2:]}"} for key in keys]
        users = [{"id": "7", "username": "witness", "public_metrics": {"followers_count": 90}}]
        includes = {"media": media, "users": users}
        return {"data": [self.posts[number] for number in numbers], "includes": includes} if numbers else {}


class Vision(WebServer):
    KEY = "key-s3cret"
    ANNOTATE = "/v1/images:annotate"
    FLOOD = {"labelAnnotations": [{"description": "Flood", "score": 0.91}]}

    def __init__(self):
        super().__init__({self.ANNOTATE: self.annotate})

    def annotate(self, request):
        asked = json.loads(request.body)["requests"]
        if request.headers["x-goog-api-key"] != self.KEY:
            return self.error(400, "API key not valid. Please pass a valid API key.")
        if len(asked) > 16:
            return self.error(400, "Too many images per request")
        return {"responses": [self.FLOOD for _ in asked]}

    @staticmethod
    def error(status, message):
        return status, {"error": {"code": status, "message": message}}
