"""Instagram's posts as Zeeschuimer saves them, and as 4CAT stores them again."""

from collections.abc import Iterator
from typing import Any

from newsroom.sources.fields import Json, count, objects, text, unix_time
from newsroom.sources.records import ImageRecord, PostRecord


def platform(document: Any) -> str:
    """The site on which Zeeschuimer collected this, if it did."""
    return text(document, "source_platform") or text(document, "__import_meta", "source_platform")


def is_post(document: Any) -> bool:
    return "instagram" in platform(document)


def records(document: Json) -> Iterator[PostRecord]:
    post = next(iter(objects(document, "data")), document)
    code = text(post, "code") or text(post, "shortcode")
    if not (key := code or text(post, "id")) or post.get("product_type") == "ad":
        return
    # The names with "edge" are those of the site's older replies.
    slides = objects(post, "carousel_media") or _nodes(post, "edge_sidecar_to_children") or [post]
    captions = objects(post, "caption") or _nodes(post, "edge_media_to_caption")
    author = text(post, "user", "username") or text(post, "owner", "username")
    yield PostRecord(
        network="file",
        key=f"instagram:{key}",
        images=tuple(ImageRecord(file, text(s, "accessibility_caption")) for s in slides if (file := _file(s))),
        text=text(captions[0], "text") if captions else "",
        author=author,
        author_key=author.casefold(),
        url=f"https://www.instagram.com/p/{code}/" if code else "",
        created_at=unix_time(post, "taken_at") or unix_time(post, "taken_at_timestamp"),
        followers=count(post, "user", "follower_count"),
    )


def _nodes(post: Json, name: str) -> list[Json]:
    return [node for edge in objects(post, name, "edges") for node in objects(edge, "node")]


def _file(slide: Json) -> str:
    def merit(version: Json) -> tuple[bool, int]:
        width = count(version, "width") or 0
        return width != count(version, "height"), width  # square crops are listed among the whole picture's sizes

    versions = objects(slide, "video_versions") or objects(slide, "image_versions2", "candidates")
    largest = text(max(versions, key=merit, default=None), "url")
    return largest or text(slide, "video_url") or text(slide, "display_url") or text(slide, "display_uri")
