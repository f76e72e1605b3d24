"""Downloads, for pages and the API alike."""

import io
import tempfile
from collections.abc import Mapping
from typing import Any

from django.http import FileResponse

from newsroom.export import delivery
from newsroom.models import Entry, Story
from newsroom.trust.dossier import dossier_of

NO_STORE = {"Cache-Control": "no-store"}


def one_picture(entry: Entry, asked: Mapping[str, Any]) -> FileResponse:
    (entry,) = delivery.selection(entry.story, ids=[entry.pk])
    delivery.check(entry.story, [entry], asked["confirm"], asked["seen"])
    result = delivery.credited(dossier_of(entry), asked["release"])
    name = f"{delivery.file_name(entry.story)}-{entry.pk}{result.suffix}"
    kind = {".jpg": "jpeg", ".tif": "tiff"}.get(result.suffix, result.suffix[1:])
    return FileResponse(
        io.BytesIO(result.data), as_attachment=True, filename=name, content_type=f"image/{kind}", headers=NO_STORE
    )


def selected(story: Story, asked: Mapping[str, Any]) -> list[Entry]:
    return delivery.selection(story, asked.get("top"), asked.get("entry", ()), delivery.MAX_ON_THE_WEB)


def archive(story: Story, asked: Mapping[str, Any]) -> FileResponse:
    entries = selected(story, asked)
    delivery.check(story, entries, asked["confirm"], asked["seen"])
    # Built whole before it is sent, so that a failure is an error page and not half a ZIP.
    out = tempfile.TemporaryFile()  # noqa: SIM115  The response closes it.
    try:
        delivery.write_zip(story, entries, out, asked["release"])
    except BaseException:
        out.close()
        raise
    out.seek(0)
    return FileResponse(out, as_attachment=True, filename=f"{delivery.file_name(story)}.zip", headers=NO_STORE)
