"""Bluesky's posts, and the public service that fills in their handles, counts and labels."""

import re
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any
from urllib.parse import quote, unquote, urlencode

from django.conf import settings
from more_itertools import chunked

from newsroom.core.fetcher import TransientError
from newsroom.sources import bluesky_account, service
from newsroom.sources.fields import Json, count, dig, moment, objects, text
from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.sources.service import Access, Lookup
from ranking.errors import Refusal

BATCH = 25
POSTS = "app.bsky.feed.post"
LINK = re.compile(r"https?://(?:\w+\.)?bsky\.app/profile/([^/]+)/post/([\w.~:-]+)")
WARNINGS = {
    "porn": "Adult content",
    "sexual": "Sexually suggestive",
    "nudity": "Nudity",
    "graphic-media": "Graphic media",
    **dict.fromkeys(("gore", "nsfl", "corpse", "torture"), "Graphic media"),
    "sexual-figurative": "Sexually suggestive",
    "self-harm": "Self-harm",
    "sensitive": "Sensitive",
    "!warn": "Content warning",
}
DOUBTS = {"misinformation": "misinformation", "misleading": "misleading", "rumor": "a rumour"}
HIDDEN = {
    *("!hide", "!takedown", "!suspend"),
    *("spam", "scam", "impersonation", "inauthentic", "extremist", "illicit", "threat"),
}
# An author's wish to be seen only by people who are signed in to Bluesky.
SIGNED_IN_ONLY = "!no-unauthenticated"


def _pictures(embed: Any) -> list[Json]:
    """The poster's own pictures or video, in a record or a view. A link card or an unknown embed has none."""
    kind = text(embed, "$type").removesuffix("#view")
    if kind == "app.bsky.embed.recordWithMedia":
        return _pictures(embed.get("media"))
    if kind == "app.bsky.embed.video":
        return [embed]
    name = {"app.bsky.embed.images": "images", "app.bsky.embed.gallery": "items"}.get(kind)
    return objects(embed, name) if name else []


def _image(did: str, picture: Json) -> ImageRecord | None:
    if blob := text(picture, "video", "ref", "$link") or ("playlist" in picture and text(picture, "cid")):
        # The CDN has a video only in pieces. The file is on its author's server, to which Bluesky's redirects.
        asked = urlencode({"did": did, "cid": blob})
        return ImageRecord(f"{settings.BLUESKY_PDS_URL}/xrpc/com.atproto.sync.getBlob?{asked}", text(picture, "alt"))
    address = text(picture, "fullsize")
    if blob := text(picture, "image", "ref", "$link") or text(picture, "image", "cid"):
        address = f"{settings.BLUESKY_CDN_URL}/img/feed_fullsize/plain/{did}/{quote(blob, safe='')}"
    # Left to itself the CDN sends WebP, which a desk would have to convert again.
    return ImageRecord(re.sub(r"@\w+$", "", address) + "@jpeg", text(picture, "alt")) if address else None


def _labels(labels: list[Json]) -> set[str]:
    """The values in force: a label can expire, or be cancelled by a later one from the same source."""
    now = datetime.now(UTC)
    latest = {(text(label, "src"), text(label, "val")): label for label in sorted(labels, key=lambda x: text(x, "cts"))}
    return {
        value for (_, value), label in latest.items() if not label.get("neg") and (moment(label, "exp") or now) >= now
    }


def _labels_on(view: Any, author: Any) -> set[str]:
    return _labels(objects(view, "labels")) | _labels(objects(author, "labels"))


def _warning(labels: set[str]) -> str:
    return ", ".join(dict.fromkeys(words for value, words in WARNINGS.items() if value in labels))


def from_record(uri: str, record: Any, seen_at: datetime | None, embed: Any = None) -> PostRecord | None:
    """A post as its author wrote it, or None if it has no picture."""
    pictures = _pictures(embed or dig(record, "embed"))
    if not pictures:
        return None
    did, _, rkey = uri.removeprefix("at://").partition(f"/{POSTS}/")
    features = [feature for facet in objects(record, "facets") for feature in objects(facet, "features")]
    kinds = [text(feature, "$type").rpartition("#")[2] for feature in features]
    extra_tags = dig(record, "tags")
    tags = [feature.get("tag") for feature in features] + (extra_tags if isinstance(extra_tags, list) else [])
    warning = _warning(_labels(objects(record, "labels", "values")))
    return PostRecord(
        network="bluesky",
        key=uri,
        images=tuple(image for picture in pictures if (image := _image(did, picture))),
        text=text(record, "text"),
        author=did,
        author_key=did,
        url=f"https://bsky.app/profile/{did}/post/{rkey}",
        # The author's app may claim any time, and the earliest post gets the credit.
        created_at=seen_at or moment(record, "createdAt"),
        hashtags=kinds.count("tag") if kinds else None,
        mentions=kinds.count("mention") if kinds else None,
        links=kinds.count("link") if kinds else None,
        sensitive=bool(warning),
        warning=warning,
        tags=tuple(filter(None, map(text, tags))),
    )


def _get(method: str, **parameters: Any) -> Json:
    url = f"{settings.BLUESKY_API_URL}/xrpc/{method}?{urlencode(parameters, doseq=True)}"
    return service.body_of(service.call(url))


def _get_all(method: str, parameter: str, values: list[str], name: str) -> list[Json]:
    found = []
    for batch in chunked(values, BATCH):
        reply = _get(method, **{parameter: batch})
        if name not in reply:
            raise TransientError(f"Bluesky sent a reply without its {name}.")
        found += objects(reply, name)
    return found


def _views(uris: list[str]) -> dict[str, Json]:
    return {text(view, "uri"): view for view in _get_all("app.bsky.feed.getPosts", "uris", uris, "posts")}


def _from_view(view: Json, heard_at: datetime | None = None) -> PostRecord | None:
    return from_record(text(view, "uri"), view.get("record"), moment(view, "indexedAt") or heard_at, view.get("embed"))


def _complete(records: list[PostRecord], views: dict[str, Json], access: Access) -> list[PostRecord]:
    """Add handles, counts and labels, and leave out what moderators or the author do not want shown."""
    dids = sorted({record.author_key for record in records})
    profiles = {text(p, "did"): p for p in _get_all("app.bsky.actor.getProfiles", "actors", dids, "profiles")}
    complete = []
    for record in records:
        view = views.get(record.key)
        author = profiles.get(record.author_key) or dig(view, "author")
        labels = _labels_on(view, author)
        if labels & HIDDEN or (SIGNED_IN_ONLY in labels and not bluesky_account.is_accepted(access)):
            continue
        handle = text(author, "handle")
        warning = _warning(labels) or record.warning
        complete.append(
            replace(
                record,
                author=record.author if handle in ("", "handle.invalid") else handle,
                reposts=count(view, "repostCount"),
                followers=count(author, "followersCount"),
                sensitive=bool(warning),
                warning=warning,
                doubt=" and ".join(words for value, words in DOUBTS.items() if value in labels),
            )
        )
    return complete


def fill_in(records: list[PostRecord], access: Access) -> list[PostRecord]:
    """Complete posts from the stream. One too new to be indexed keeps what the stream said, until its next check."""
    views = _views([record.key for record in records])
    indexed = [_from_view(views.get(record.key, {}), record.created_at) or record for record in records]
    return _complete(indexed, views, access)


def from_views(views: list[Json], access: Access) -> list[PostRecord]:
    records = [record for view in views if (record := _from_view(view))]
    return _complete(records, {text(view, "uri"): view for view in views}, access)


def look_up(refs: list[str], access: Access) -> Lookup:
    views = _views(refs)
    records = from_views(list(views.values()), access)
    shown = {record.key for record in records}
    barred = [uri for uri, view in views.items() if uri not in shown and _from_view(view)]
    if barred and bluesky_account.is_accepted(access) is None:
        # It may be only the lack of a sign-in that keeps them out, so just the moderators' word counts.
        barred = [uri for uri in barred if HIDDEN & _labels_on(views[uri], views[uri].get("author"))]
    emptied = [uri for uri, view in views.items() if text(view, "record", "$type") and not _from_view(view)]
    return Lookup(records, sorted(set(refs) - views.keys()), barred + emptied)


def ref_from_link(link: str) -> str | None:
    match = LINK.match(link)
    if not match:
        return None
    actor = unquote(match[1])
    if not actor.startswith("did:"):
        profiles = _get_all("app.bsky.actor.getProfiles", "actors", [actor], "profiles")
        if not profiles:
            raise Refusal(f"Bluesky has no account named {actor}.")
        actor = text(profiles[0], "did")
    return f"at://{actor}/{POSTS}/{match[2]}"
