"""What every source yields, whatever network or file it reads."""

from dataclasses import dataclass
from datetime import datetime


@dataclass(frozen=True, slots=True)
class ImageRecord:
    location: str  # of a picture or a video: a URL, or a path below a post file's folder
    alt: str = ""


@dataclass(frozen=True, slots=True)
class PostRecord:
    network: str  # "bluesky", "mastodon", "x", "feed" or "file"
    key: str  # the post's identity on its network, so that reading it again adds nothing
    images: tuple[ImageRecord, ...]
    text: str = ""
    author: str = ""
    author_key: str = ""  # the account's identity, which outlives a change of handle
    url: str = ""
    created_at: datetime | None = None
    # None is "not known", which is not zero.
    reposts: int | None = None
    followers: int | None = None
    # None leaves these to be counted from the text.
    hashtags: int | None = None
    mentions: int | None = None
    links: int | None = None
    sensitive: bool = False
    warning: str = ""
    is_repost: bool = False  # it passes on someone else's post, as a quote does
    tags: tuple[str, ...] = ()  # without "#"; a network can hold some that are not in the text
    ref: str = ""  # what its service knows it by, where that is not the key
    version: int = 0  # higher after each edit
    doubt: str = ""  # what the network's moderators call it, such as "misinformation"
