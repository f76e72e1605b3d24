"""Any file of posts: X's, as twarc2, the v1.1 API or Zeeschuimer saved them, or else a plain post file."""

import io
import json
from collections.abc import Callable, Iterator
from itertools import chain, islice
from typing import Any, BinaryIO

from newsroom.sources import postfile, tweets
from newsroom.sources.records import PostRecord
from ranking.errors import Refusal

MAX_DOCUMENT_CHARACTERS = 50_000_000  # one line, or a file that is one JSON value
LINES_TO_RECOGNISE = 5


def read_posts(
    stream: BinaryIO, name: str, on_note: Callable[[str], object] = lambda note: None
) -> Iterator[PostRecord | Refusal]:
    """The posts with pictures, and a Refusal for each bad line. Raises Refusal if the file is not one of posts."""
    encoding = json.detect_encoding(stream.read(4))
    stream.seek(0)
    lines = io.TextIOWrapper(stream, encoding, errors="replace")
    try:
        documents = _documents(lines)
        opening = list(islice(documents, LINES_TO_RECOGNISE))
        if any(tweets.is_tweet(document) for _, document in opening):
            yield from _tweets(chain(opening, documents), name)
            return
    finally:
        if not stream.closed:
            lines.detach()  # or it would close the caller's stream
    stream.seek(0)
    yield from postfile.read_posts(stream, name)


def _tweets(documents: Iterator[tuple[str, Any]], name: str) -> Iterator[PostRecord | Refusal]:
    photographs = 0
    for place, document in documents:
        if isinstance(document, Refusal):
            yield Refusal(f"{place} of {name} {document}")
        elif tweets.is_tweet(document):
            for record in tweets.records(document):
                if record.images:
                    photographs += 1
                    yield record
        # A stream's own notices, of a deletion or a dropped connection, are no fault of the file's.
        elif not (isinstance(document, dict) and document.keys() & {"errors", "delete", "limit"}):
            yield Refusal(f"{place} of {name} is not a post from X.")
    if not photographs:
        raise Refusal(f"{name} holds no post from X with the address of a photograph.")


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
