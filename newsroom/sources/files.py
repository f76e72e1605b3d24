"""Any file of posts: one that a tool saved from a network, or else a plain post file."""

import io
import json
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import Any, BinaryIO

from newsroom.sources import gallery_dl, instagram, postfile, telegram, tweets
from newsroom.sources.fields import Json
from newsroom.sources.records import PostRecord
from newsroom.tables.formats import encoding_name
from newsroom.tables.table import quote
from ranking.errors import Refusal

MAX_DOCUMENT_CHARACTERS = 50_000_000  # one line, or a file that is one JSON value
LINES_TO_RECOGNISE = 5


@dataclass(frozen=True)
class Format:
    origin: str
    recognises: Callable[[Any], bool]
    records: Callable[[Json], Iterator[PostRecord]]
    advice: str = ""  # for a file without one picture


def read_posts(
    stream: BinaryIO, name: str, on_note: Callable[[str], object] = lambda note: None
) -> Iterator[PostRecord | Refusal]:
    """The posts with pictures, and a Refusal for each bad line. Raises Refusal if the file is not one of posts.

    `on_note` is given a summary of how the file was read.
    """
    encoding = json.detect_encoding(stream.read(4))
    stream.seek(0)
    lines = io.TextIOWrapper(stream, encoding, errors="replace")
    note = f"Read as {encoding_name(encoding)}."
    try:
        documents = _documents(lines)
        opening = list(islice(documents, LINES_TO_RECOGNISE))
        if found := _format([document for _, document in opening], name):
            bare = yield from _posts(found, chain(opening, documents), name)
            on_note(f"{note} Posts with no picture: {bare:,}." if bare else note)
            return
        if opening and opening[0][0].startswith("Item") and name.lower().endswith(".json"):
            if isinstance(opening[0][1], Refusal):
                raise Refusal(f"{name} {opening[0][1]}")
            rows = "\n".join(json.dumps(document) for _, document in chain(opening, documents))
            yield from postfile.read_posts(io.BytesIO(rows.encode()), name)
            on_note(note)
            return
    finally:
        if not stream.closed:
            lines.detach()  # or it would close the caller's stream
    stream.seek(0)
    yield from postfile.read_posts(stream, name, on_note)


def _format(opening: list[Any], name: str) -> Format | None:
    sites = set(map(instagram.platform, opening)) - {""}
    if sites and not any(site == "x.com" or "twitter" in site or "instagram" in site for site in sites):
        raise Refusal(
            f"{name} was collected on {quote(min(sites))}. Of Zeeschuimer's files, X's and Instagram's are read."
        )
    # X comes last, since the others share some of its field names.
    formats = [
        Format("Instagram", instagram.is_post, instagram.records),
        Format("Telegram", telegram.is_export, telegram.records, " Export the chat again with Photos ticked."),
        Format("gallery-dl", gallery_dl.is_sidecar, partial(gallery_dl.records, name=name)),
        Format("X", tweets.is_tweet, tweets.records),
    ]
    return next((found for found in formats if any(map(found.recognises, opening))), None)


def _posts(
    found: Format, documents: Iterator[tuple[str, Any]], name: str
) -> Generator[PostRecord | Refusal, None, int]:
    """Returns how many posts had no picture."""
    pictured = bare = 0
    for place, document in documents:
        if isinstance(document, Refusal):
            yield Refusal(f"{place} of {name} {document}")
        elif found.recognises(document):
            for record in found.records(document):
                if record.images:
                    pictured += 1
                    yield record
                else:
                    bare += 1
        # A stream's own notices, of a deletion or a dropped connection, are no fault of the file's.
        elif not (isinstance(document, dict) and document.keys() & {"errors", "delete", "limit"}):
            yield Refusal(f"{place} of {name} is not a post from {found.origin}.")
    if not pictured:
        raise Refusal(
            f"{name} holds no post from {found.origin} with the address of a photograph or a video.{found.advice}"
        )
    return bare


def _documents(lines: io.TextIOWrapper) -> Iterator[tuple[str, Any]]:
    """Each JSON value and where it is, whether the file has one a line or is one list or object."""
    opening = lines.read(4096).lstrip()
    lines.seek(0)
    if opening.startswith("[") or opening.partition("\n")[0].strip() == "{":
        whole = _parse(lines.read(MAX_DOCUMENT_CHARACTERS + 1))
        for number, document in enumerate(whole if isinstance(whole, list) else [whole], 1):
            yield f"Item {number}", document
        return
    number = 0
    while line := lines.readline(MAX_DOCUMENT_CHARACTERS + 1):
        number += 1
        if line.strip():
            yield f"Line {number}", _parse(line)


def _parse(text: str) -> Any:
    if len(text) > MAX_DOCUMENT_CHARACTERS:
        return Refusal(f"is longer than {MAX_DOCUMENT_CHARACTERS:,} characters.")
    try:
        return json.loads(text.lstrip("\ufeff"))  # files joined end to end keep their byte-order marks
    except (ValueError, RecursionError):
        return Refusal("is not valid JSON; it may have been cut off.")
