"""From a post's words, or a camera's, to the first draft of a caption."""

import html
import re
from functools import lru_cache

from newsroom.pipeline.search_index import HUMP
from ranking.vision.metadata import UNPRINTABLE

HANDLE = r"@[\w.-]*\w(?:@[\w.-]*\w)?"
QUOTED = re.compile(rf"(?:\b(?:RT|MT)\b:? ?{HANDLE} ?:?|[\"“]{HANDLE}:)", re.IGNORECASE)
# Networks shorten a link's text, and a repost cuts it off anywhere.
LINK = re.compile(
    r"https?:\S*|\b(?:www\.\S+|[\w-]+(?:\.[\w-]+)*\.[a-z]{2,}/\S*)|\bht{1,2}p?s? ?(?:…|\.\.\.)$", re.IGNORECASE
)
THANKS = re.compile(
    rf"[(\[]?\b(?:(?:photo|foto|pic)(?: by| de| di| von)?|via|vía|cc|h/t|ht|by|por)\b:? ?(?:{HANDLE} ?)+[)\]]?",
    re.IGNORECASE,
)
LABEL = re.compile(r"^\W*(?:photos?|pics?|pictures?|image[mn]?s?|fotos?|bild)\s*(?::|\]|\)| -)", re.IGNORECASE)
ADDRESSED = re.compile(rf"^[\s.]*(?:{HANDLE}[\s,:]*)+")
TAG = re.compile(r"(?<![\w&])[#@](\w+)(?:@[\w.-]*\w)?")
LEADING_ON = re.compile("a|after|and|at|by|during|for|from|in|into|near|of|on|over|the|to|with|del?|el|en|la|por")
DANGLING = ' "“”:;,-–—|>/'
# What cameras, phones and programs write where a description belongs.
BOILERPLATE = re.compile(
    r"""
    (?:[\w.-]+\ ){0,3}(?:digital\ (?:still\ )?cam(?:era|corder)?|camera\ pictures|dsc)
    |digital\ (?:stillcamera|image|photo)
    |<[^<>]*(?:digimax|samsung|kenox|vluu)[^<>]*>|exif_jpeg\w*|dcim[\\/]?\d*\w*\S*|my\ beautiful\ picture
    |(?:img|dsc[fn]?|pict|pxl|dji|gopr|p)[_ -]?\d[\d_-]*(?:\.\w{3,4})?|[\w-]+\.(?:jpe?g|png|heic|tiff?)
    |(?:created|processed|edited|made)\ (?:with|by|in)\ (?:the\ )?(?:gimp|vsco|snapseed|picasa|photoshop).*
    |default|untitled|unknown|image|picture|photo|screenshot|binary\ comment|user\ comments?|maker:.*
    |cof|sdr|dav|hdr|mde|rpt|ptr|btf|nor|fbt|edf|rhdr|oznor|ozedf|smart|bty|mmexport\d+|[\W\d_]*
    """,
    re.IGNORECASE | re.VERBOSE,
)


@lru_cache(maxsize=1000)  # a page asks for each draft more than once
def from_post(text: str) -> str:
    """The words of whoever first wrote them, without what only makes sense on a network."""
    from emoji import replace_emoji

    parts = QUOTED.split(replace_emoji(html.unescape(text), " "))
    return next(filter(None, map(_plain, reversed(parts))), "")


def from_file(text: str) -> str:
    text = one_paragraph(text)
    return "" if len(text) < 200 and BOILERPLATE.fullmatch(text) else text


def one_paragraph(text: str) -> str:
    return " ".join(UNPRINTABLE.sub(" ", text).split())


def _plain(text: str) -> str:
    words = ADDRESSED.sub("", THANKS.sub(" ", LINK.sub(" ", one_paragraph(text)))).split()
    tags = []
    while words and (words[-1][0] in "#@" or not words[-1].strip(DANGLING)):
        tags.append(words.pop())
    # "Flooding in #Hoboken" needs its last tag, and "The bridge is gone #flood" does not.
    if words and tags and LEADING_ON.fullmatch(words[-1].lower()):
        words.append(tags[-1])
    text = TAG.sub(lambda tag: HUMP.sub(" ", tag[1]), LABEL.sub("", " ".join(words)))
    text = re.sub(r"[(\[]\s*[)\]]| (?=[.,!?:](?:\s|$))", "", text)
    text = re.sub(r"(?<=[.!?:]):", "", text)
    quotes = sum(map(text.count, '"“”'))
    text = one_paragraph(text).strip(DANGLING if quotes % 2 else DANGLING.translate(str.maketrans("", "", '"“”')))
    return text if re.search(r"\w", text) else ""
