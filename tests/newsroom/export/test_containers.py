import io
import random

import pytest
from PIL import Image

from newsroom.export.containers import bare_jpeg
from newsroom.export.embed import embed
from newsroom.export.notice import Notice
from tests.support.pictures import photo

POSITION = b"+48.8584+002.2945"
VIDEO = b"\0\0\0\x18ftypmp42\xa9xyz" + POSITION


def jpeg(**options):
    Image.open(io.BytesIO(photo(1, (160, 120)))).save(out := io.BytesIO(), "JPEG", **options)
    return out.getvalue()


def pixels(data):
    return Image.open(io.BytesIO(data)).tobytes()


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"restart_marker_rows": 1}])
def test_a_jpeg_with_no_end_marker_loses_its_trailer_and_keeps_its_pixels(options):
    whole = jpeg(**options)
    noise = [random.Random(seed).randbytes(3000) for seed in range(8)]
    for rest in [b"", b"\xff\xd9 by chance", whole, *noise]:
        bare = b"".join(bare_jpeg(whole[:-2] + VIDEO + rest + VIDEO))
        assert b"ftyp" not in bare and POSITION not in bare and pixels(bare) == pixels(whole)
        assert b"".join(bare_jpeg(whole + VIDEO + rest)) == b"".join(bare_jpeg(whole[:-2])) == whole


@pytest.mark.parametrize("rest", [b"", random.Random(1).randbytes(30_000)], ids=["header", "video"])
def test_such_a_file_is_exported_without_being_converted(rest):
    exported = embed(jpeg()[:-2] + VIDEO + rest, Notice(credit="A witness"))
    assert exported.untouched and POSITION not in exported.data
