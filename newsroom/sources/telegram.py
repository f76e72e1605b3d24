"""Telegram Desktop's result.json, of one chat or of a whole account."""

from collections.abc import Iterator
from typing import Any

from newsroom.sources.fields import Json, dig, moment, objects, text, unix_time
from newsroom.sources.markup import is_picture, is_video
from newsroom.sources.records import ImageRecord, PostRecord


def is_export(document: Any) -> bool:
    return any("type" in chat and isinstance(chat.get("messages"), list) for chat in _chats(document))


def records(document: Json) -> Iterator[PostRecord]:
    for chat in _chats(document):
        messages = [message for message in objects(chat, "messages") if message.get("type") != "service"]
        # An album is several messages sent at once, of which one holds the words.
        captions = {_sending(message): words for message in messages if _file(message) and (words := _words(message))}
        for message in messages:
            file = _file(message)
            yield PostRecord(
                network="file",
                key=f"telegram:{text(chat, 'id') or text(chat, 'name')}:{text(message, 'id')}",
                images=(ImageRecord(file),) if file else (),
                text=_words(message) or captions.get(_sending(message), ""),
                author=text(message, "forwarded_from") or text(message, "from") or text(chat, "name"),
                author_key="" if message.get("forwarded_from") else text(message, "from_id"),
                # "date" is in the zone of the computer that made the export, and old exports have nothing else.
                created_at=unix_time(message, "date_unixtime") or moment(message, "date"),
                sensitive=message.get("media_spoiler") is True,
                is_repost="forwarded_from" in message,
            )


def _chats(document: Any) -> list[Json]:
    return [*objects(document), *objects(document, "chats", "list"), *objects(document, "left_chats", "list")]


def _sending(message: Json) -> tuple[str, ...]:
    return tuple(text(message, name) for name in ("from_id", "from", "forwarded_from", "date_unixtime", "date"))


def _words(message: Json) -> str:
    parts = dig(message, "text")
    return "".join(text(part) or text(part, "text") for part in (parts if isinstance(parts, list) else [parts]))


def _file(message: Json) -> str:
    path, kind = text(message, "photo") or text(message, "file"), text(message, "mime_type")
    # In place of a file that it did not download, Telegram writes why, in brackets.
    if path.startswith("(") or message.get("media_type") == "sticker":
        return ""
    return path if "photo" in message or is_picture(path, kind) or is_video(path, kind) else ""
