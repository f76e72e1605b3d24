"""Whom an editor means by a handle, a first part of one, or a link to a profile or a post."""

import re
from typing import NamedTuple
from urllib.parse import unquote

from newsroom.intake.post_filter import plain_name
from newsroom.models import Story
from ranking.errors import Refusal

MAX_LISTED = 5
LINK = re.compile(r"(?:https?://|(?=[\w-]+(?:\.[\w-]+)+/))(?:www\.)?([^?#]*)")
PROFILES = [
    ("bluesky", r"(?:\w+\.)?bsky\.app/profile/@?([^/]+)", r"\1"),
    ("x", r"(?:\w+\.)?(?:x|twitter)\.com/@?(?!i/|intent/)(\w+)", r"\1"),
    ("mastodon", r"[^/]+/(?:deck/)?@([^/@]+@[^/@]+)", r"\1"),
    ("", r"(?:\w+\.)?(?:tiktok|youtube|threads|medium|instagram)\.(?:com|net)/@?(?!p/|reel/)([\w.-]+)(?:/|$)", r"\1"),
    ("mastodon", r"([^/:]+)(?::\d+)?/(?:deck/)?(?:@|users/)([^/@]+)", r"\2@\1"),
]


class Author(NamedTuple):
    name: str
    network: str = ""  # "" is any
    key: str = ""  # the account, so that a change of handle is no way back in


def find(story: Story, typed: str, network: str = "") -> Author:
    """One of the story's authors, or else the handle as typed, for one who has not posted yet."""
    name = plain_name(typed)
    if not name:
        raise Refusal("Give the author's handle.")
    posts = story.posts.exclude(author="").filter(**({"network": network} if network else {}))

    def resembling(word: str) -> set[Author]:
        rows = posts.values_list("author", "network", "author_key").iterator()
        return {Author(plain_name(row[0]), *row[1:]) for row in rows if word in row[0].casefold() or word == row[2]}

    known = resembling(name)
    found = {author for author in known if author.name == name}
    if not found and (path := _path(name)):
        name, network = _profile(path)
        linked = posts.exclude(url="").values_list("url", "author", "network", "author_key") if "/" in path else ()
        last = path.rpartition("/")[2]
        found = {
            Author(plain_name(author), *account)
            for url, author, *account in linked
            if (last in url.casefold() or "%" in url) and f"{_path(url)}/".startswith(f"{path}/")
        }
        if name and not found:
            found = {a for a in resembling(name) if name in (a.name, a.key) and network in ("", a.network)}
        if not found and not name:
            raise Refusal("That link names no author of this story. Give the author's handle.")
    elif not found:
        found = {author for author in known if re.match(rf"(?:/?u/)?{re.escape(name)}(?:[@.]|$)", author.name)}
    names = sorted({author.name for author in found})
    if len(found) == 1:
        return found.pop()
    if len(names) > 1:
        more = " and others" if names[MAX_LISTED:] else ""
        raise Refusal(f"That could be {', '.join(names[:MAX_LISTED])}{more}. Give the whole handle.")
    return Author(names[0] if names else name, network)


def _path(link: str) -> str:
    """A link's host and path, or "" for anything else."""
    match = LINK.match(link.casefold())
    return unquote(match[1]).rstrip("/") if match else ""


def _profile(path: str) -> tuple[str, str]:
    for network, pattern, handle in PROFILES:
        if match := re.match(pattern, path):
            return match.expand(handle), network
    return "", ""
