"""Any address as a post: a picture or video file, or what a page declares of itself. No site is scraped."""

import json
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from email.message import Message
from typing import Any
from urllib.parse import quote

from newsroom.core import fetcher
from newsroom.sources.markup import Markup, absolute, is_video
from newsroom.sources.records import ImageRecord, PostRecord
from newsroom.tables.dates import date_reader
from ranking.errors import Refusal

NETWORK = "link"
MAX_PAGE_BYTES = 3 * 2**20  # the rest is not read
MAX_IMAGES = 10
# What servers call a file when they do not know better.
FILE_TYPES = ("image/", "video/", "application/octet-stream", "binary/octet-stream", "application/mp4")
# Sites that offer oEmbed, and whose pages do not say so to a visitor without a browser.
OEMBED = {"tiktok.com": "https://www.tiktok.com/oembed?url="}


def read(url: str) -> PostRecord:
    """Raises a Refusal that says why the address gives no picture."""
    host = str(fetcher.parse(url).host)
    post = PostRecord(NETWORK, url, (), url=url)
    if (endpoint := OEMBED.get(host.removeprefix("www."))) and (
        found := _oembed(post, endpoint + quote(url, safe=""))
    ).images:
        return found
    reply = fetcher.request(url, max_bytes=MAX_PAGE_BYTES, cut=True).check()
    content = Message()
    content["Content-Type"] = reply.headers.get("Content-Type", FILE_TYPES[-2])
    if content.get_content_type().startswith(FILE_TYPES):
        return replace(post, images=(ImageRecord(url),))
    if "html" not in content.get_content_type():
        raise Refusal(f"{host} answered with {content.get_content_type()}, which is no picture, video or page.")
    try:
        html = reply.body.decode(content.get_content_charset("utf-8"), errors="replace")
    except LookupError:
        raise Refusal(f"{host} answered with a page in an unknown encoding.") from None
    post = _page(post, Markup(html), reply.url)
    if not post.images:
        raise Refusal(f"{host} shows no picture to a visitor who is not signed in.")
    return post


def _page(post: PostRecord, markup: Markup, base: str) -> PostRecord:
    declared: dict[str, list[str]] = {}
    for meta in markup.metas:
        if content := meta.get("content"):
            declared.setdefault((meta.get("property") or meta.get("name") or "").lower(), []).append(content)

    def every(*names: str) -> list[str]:
        return next((declared[name] for name in names if name in declared), [])

    def first(*names: str) -> str:
        return next(iter(every(*names)), "")

    post = replace(
        post,
        text=first("og:description", "twitter:description", "og:title", "twitter:title"),
        created_at=_date(first("article:published_time")),
    )
    # Most of what pages call their video is a player.
    videos = [
        each
        for each in every("og:video:secure_url", "og:video", "og:video:url")
        if is_video(each, first("og:video:type"))
    ]
    pictures = every("og:image", "og:image:url", "og:image:secure_url", "twitter:image", "twitter:image:src")
    embedded = post
    for link in [link for link in markup.links if link.get("type", "").lower() == "application/json+oembed"][:1]:
        embedded = _oembed(post, absolute(base, link.get("href", "")))
    largest = max(markup.pictures(base), key=lambda shown: shown.width, default=None)
    alt = first("og:image:alt", "twitter:image:alt") if len(pictures) == 1 else ""
    offers = (
        [ImageRecord(absolute(base, each)) for each in videos[:1]],
        embedded.images if embedded.ref == "photo" else (),
        [ImageRecord(absolute(base, each), alt) for each in dict.fromkeys(pictures)],
        embedded.images,
        [ImageRecord(each) for each in markup.videos(base)[:1]],
        [ImageRecord(largest.address, largest.alt)] if largest else [],
    )
    on_the_web = ([image for image in offer if _is_on_the_web(image.location)] for offer in offers)
    return replace(embedded, images=tuple(next(filter(None, on_the_web), [])[:MAX_IMAGES]), ref="")


def _oembed(post: PostRecord, endpoint: str) -> PostRecord:
    """The post with what the provider says, if anything, and with the type of that as its `ref`."""
    with suppress(Refusal, ValueError, RecursionError):
        reply: Any = json.loads(fetcher.fetch(endpoint, max_bytes=MAX_PAGE_BYTES))
        said = (
            {name: value for name, value in reply.items() if isinstance(value, str)} if isinstance(reply, dict) else {}
        )
        address = said.get("url" if said.get("type") == "photo" else "thumbnail_url", "")
        # The author of an article that embeds as "rich" or "link" is its writer, and not its photographer.
        author = said.get("author_name", "") if said.get("type") in ("photo", "video") else ""
        images = (ImageRecord(address),) if _is_on_the_web(address) else ()
        return replace(
            post, images=images, text=post.text or said.get("title", ""), author=author, ref=said.get("type", "")
        )
    return post


def _is_on_the_web(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def _date(text: str) -> datetime | None:
    with suppress(ValueError):
        return date_reader([text], None)(text) if text else None
    return None
