"""Downloads, for pages and the API alike."""

from collections.abc import Mapping
from typing import Any

from django.http import FileResponse

from newsroom.core.memory import converting, filling
from newsroom.export import delivery
from newsroom.models import Entry, Story, User
from newsroom.trust.dossier import dossier_of

NO_STORE = {"Cache-Control": "no-store"}


def one_picture(entry: Entry, asked: Mapping[str, Any], by: User) -> FileResponse:
    # It is checked when its turn comes, since the entry may change while it waits.
    with converting(), filling() as out:
        (entry,) = delivery.selection(entry.story, ids=[entry.pk])
        delivery.check(entry.story, [entry], asked["confirm"], asked["seen"])
        dossier = dossier_of(entry)
        result = delivery.credited(dossier, asked["release"])
        out.write(result.data)
        name, media_type = delivery.stem(dossier) + result.suffix, result.media_type
        del result
    delivery.record_download(dossier, by)
    return FileResponse(out, as_attachment=True, filename=name, content_type=media_type, headers=NO_STORE)


def selected(story: Story, asked: Mapping[str, Any]) -> list[Entry]:
    return delivery.selection(story, asked.get("top"), asked.get("entry", ()), delivery.MAX_ON_THE_WEB)


def archive(story: Story, asked: Mapping[str, Any], by: User) -> FileResponse:
    entries = selected(story, asked)
    delivery.check(story, entries, asked["confirm"], asked["seen"])
    # Built whole before it is sent, so that a failure is an error page and not half a ZIP.
    with filling() as out:
        delivery.write_zip(story, entries, out, asked["release"], by)
    return FileResponse(out, as_attachment=True, filename=f"{delivery.file_name(story)}.zip", headers=NO_STORE)
