"""X's posts in each shape they come in: API v2, flattened by twarc2, v1.1, and the web app's, saved by Zeeschuimer.

A retweet is read as the post it repeats. Each carries the original's count, so reading many adds nothing.
"""

import re
from collections.abc import Iterator
from html import unescape
from typing import Any

from newsroom.sources.fields import Json, count, dig, moment, objects, text
from newsroom.sources.records import ImageRecord, PostRecord

MARKS = {
    *("__twarc", "includes", "public_metrics", "conversation_id", "edit_history_tweet_ids"),
    *("id_str", "statuses", "rest_id", "source_platform", "__import_meta"),
}
PHOTO = re.compile(r"https?://(pbs\.twimg\.com/media/[\w-]+)(?:\.|\?(?:.*&)?format=)(\w+)(?:[:?&].*)?")
MAX_BIT_RATE = 12_000_000  # takes 1080p, and leaves 4K, of which a minute is some 190 MB
OWN_MEDIA_LINK = re.compile(r"/status/\d+/(photo|video)/\d")


def is_tweet(document: Any) -> bool:
    """Whether this is a post or a page of posts from X. A plain post file has its "images"."""
    if not isinstance(document, dict) or "images" in document:
        return False
    return bool(MARKS & document.keys() or dig(document, "meta", "result_count") is not None)


def records(document: Json) -> Iterator[PostRecord]:
    """Every post in a document, those without a photograph or a video too."""
    if "statuses" in document:
        found = [_from_v1(status) for status in objects(document, "statuses")]
    elif "source_platform" in document:
        found = [_from_web(document.get("data"))]
    elif "rest_id" in document or "__import_meta" in document:
        found = [_from_web(document)]
    elif "id_str" in document:
        found = [_from_v1(document)]
    elif "id" in document:
        found = [_from_v2(document)]
    else:
        found = [_from_v2(post) for post in _flatten(document)]
    return (record for record in found if record.key)


def _references(post: Json) -> list[Json]:
    # X's specification says "post" where its guides and older replies say "tweet".
    return objects(post, "referenced_tweets") or objects(post, "referenced_posts")


def _flatten(page: Json) -> Iterator[Json]:
    """Join each post of a v2 reply to its author, media and the posts it refers to, as twarc2 does."""
    users = {text(user, "id"): user for user in objects(page, "includes", "users")}
    media = {text(item, "media_key"): item for item in objects(page, "includes", "media")}
    others = {text(post, "id"): post for name in ("tweets", "posts") for post in objects(page, "includes", name)}

    def join(post: Json) -> Json:
        keys = dig(post, "attachments", "media_keys")
        attached = [media.get(str(key)) for key in keys] if isinstance(keys, list) else []
        return post | {"author": users.get(text(post, "author_id")), "attachments": {"media": attached}}

    for post in objects(page, "data"):
        references = [join(others.get(text(other, "id"), {})) | other for other in _references(post)]
        yield join(post) | {"referenced_tweets": references}


def _from_v2(post: Json) -> PostRecord:
    media = objects(post, "attachments", "media")
    post = next((other for other in _references(post) if other.get("type") == "retweeted"), post)
    # A reply often lists a retweeted post's media under the retweet alone.
    media = [item for item in objects(post, "attachments", "media") if item] or media
    long = post.get("note_tweet") or post.get("note_post")
    entities = dig(long, "entities") or post.get("entities")
    reposts = count(post, "public_metrics", "retweet_count")
    return _record(
        key=text(post, "id"),
        words=text(long, "text") or text(post, "text"),
        author=text(post, "author", "username"),
        author_key=text(post, "author_id"),
        reposts=count(post, "public_metrics", "repost_count") if reposts is None else reposts,
        followers=count(post, "author", "public_metrics", "followers_count"),
        post=post,
        entities=entities,
        media=media,
    )


def _from_v1(post: Json) -> PostRecord:
    post = next(iter(objects(post, "retweeted_status")), post)
    post = post | next(iter(objects(post, "extended_tweet")), {})
    return _record(
        key=text(post, "id_str"),
        words=text(post, "full_text") or text(post, "text"),
        author=text(post, "user", "screen_name"),
        author_key=text(post, "user", "id_str") or text(post, "user_id_str"),
        reposts=count(post, "retweet_count"),
        followers=count(post, "user", "followers_count"),
        post=post,
        entities=post.get("entities"),
        media=objects(post, "extended_entities", "media") or objects(post, "entities", "media"),
    )


def _from_web(post: Any) -> PostRecord:
    """The web app wraps a v1.1 post, and has moved the author's fields more than once."""
    post = dig(post, "tweet") or post
    post = dig(post, "legacy", "retweeted_status_result", "result") or post
    post = dig(post, "tweet") or post
    user = dig(post, "core", "user_results", "result")
    followers = count(user, "legacy", "followers_count")
    moved = {
        "screen_name": text(user, "core", "screen_name") or text(user, "legacy", "screen_name"),
        "followers_count": count(user, "relationship_counts", "followers") if followers is None else followers,
    }
    inner = {"id_str": text(post, "rest_id"), "user": moved} | next(iter(objects(post, "legacy")), {})
    inner["edit_history"] = dig(post, "edit_control", "edit_control_initial") or dig(post, "edit_control")
    if long := dig(post, "note_tweet", "note_tweet_results", "result"):
        inner |= {"full_text": text(long, "text"), "entities": dig(long, "entity_set")}
    return _from_v1(inner)


def _record(
    *, key: str, words: str, author: str, post: Json, entities: Any, media: list[Json], **rest: Any
) -> PostRecord:
    withheld = any(post.get(name) for name in ("withheld", "withheld_copyright", "withheld_in_countries"))
    images = [
        ImageRecord(address, text(item, "alt_text") or text(item, "ext_alt_text"))
        for item in media
        if not withheld and (address := _address(item))
    ]
    tags = tuple(text(tag, "tag") or text(tag, "text") for tag in objects(entities, "hashtags"))
    links = [link for link in objects(entities, "urls") if not OWN_MEDIA_LINK.search(text(link, "expanded_url"))]
    mentions = objects(entities, "mentions") or objects(entities, "user_mentions")
    warned = any(item.get("sensitive_media_warning") or item.get("ext_sensitive_media_warning") for item in media)
    edits = versions(post)
    return PostRecord(
        network="x",
        # An edit gets a new id, and is still the same post.
        key=edits[0] if edits else key,
        ref=key,
        version=edits.index(key) if key in edits else 0,
        images=tuple(images),
        text=unescape(words),
        author=author,
        url=f"https://x.com/{author or 'i'}/status/{key}",
        created_at=moment(post, "created_at"),
        hashtags=len(tags) if entities else None,
        mentions=len(mentions) if entities else None,
        links=len(links) if entities else None,
        sensitive=bool(post.get("possibly_sensitive")) or warned,
        tags=tags,
        **rest,
    )


def versions(post: Json) -> list[str]:
    """The ids that a post has had, oldest first."""
    ids = post.get("edit_history_tweet_ids") or post.get("edit_history_post_ids")
    ids = ids or dig(post, "edit_history", "edit_tweet_ids")
    return [text(one) for one in ids] if isinstance(ids, list) else []


def _address(media: Json) -> str:
    """A photo as it was uploaded, where "large" stops at 2,048 px, or a video's best MP4."""
    if media.get("type") == "video":
        variants = objects(media, "variants") or objects(media, "video_info", "variants")
        files = {
            count(variant, "bit_rate") or count(variant, "bitrate") or 0: text(variant, "url")
            for variant in variants
            if variant.get("content_type") == "video/mp4"
        }
        return files[max((rate for rate in files if rate <= MAX_BIT_RATE), default=min(files))] if files else ""
    if media.get("type") != "photo":
        return ""
    address = text(media, "media_url_https") or text(media, "media_url") or text(media, "url")
    photo = PHOTO.fullmatch(address)
    return f"https://{photo[1]}?format={photo[2]}&name=orig" if photo else address
