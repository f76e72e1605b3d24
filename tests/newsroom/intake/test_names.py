import io
import struct
import unicodedata
import zipfile
import zlib

import pytest
from inflate64 import Deflater

from newsroom.intake import archives
from newsroom.intake.files import File, on_disk
from ranking.errors import Refusal


def archive(files, extra=b""):
    """Names are bytes, and are stored with no word on their encoding."""
    with zipfile.ZipFile(out := io.BytesIO(), "w") as packed:
        for number, (name, data) in enumerate(files.items()):
            info = zipfile.ZipInfo(str(number).ljust(len(name), "~"))
            info.extra = extra
            packed.writestr(info, data)
    data = out.getvalue()
    for number, name in enumerate(files):
        data = data.replace(str(number).ljust(len(name), "~").encode(), name)
    return data


def members(data):
    return archives.members(File("a.zip", lambda: io.BytesIO(data), on_disk, "a.zip"))


@pytest.mark.parametrize(
    ("name", "encoding"),
    [
        ("Straße", "cp437"),
        ("São João", "cp850"),
        ("Łódź", "cp852"),
        ("Река", "cp866"),
        ("表示", "cp932"),
        ("洪水", "gbk"),
    ]
    + [(unicodedata.normalize("NFD", "Zürich"), "utf-8")],
)
def test_a_post_finds_its_picture_in_any_name_encoding(name, encoding):
    files = {f"{name}/posts.csv": b"images", f"{name}/{name}.jpg": b"picture"}
    with members(archive({path.encode(encoding): data for path, data in files.items()})) as (table, listed):
        found = table.beside(unicodedata.normalize("NFC", f"{name}.jpg").upper())
        assert (found.name, found.identity, found.read()) == (f"a.zip/{name}/{name}.jpg", listed.identity, b"picture")


def test_a_declared_unicode_name_is_used():
    field = b"\1" + struct.pack("<I", zlib.crc32(b"????.jpg")) + "Река.jpg".encode()
    with members(archive({b"????.jpg": b"x"}, struct.pack("<HH", 0x7075, len(field)) + field)) as (member,):
        assert member.name == "a.zip/Река.jpg"


def test_a_post_finds_its_picture_on_disk_in_any_case_and_form(tmp_path):
    (tmp_path / "Fotos").mkdir()
    (path := tmp_path / "Fotos" / unicodedata.normalize("NFD", "Café.JPG")).write_bytes(b"x")
    assert on_disk(tmp_path / "posts.csv").beside("fotos\\café.jpg").identity == on_disk(path).identity


def test_the_exact_name_wins_and_two_near_ones_are_not_guessed_between():
    with members(archive({b"posts.csv": b"x", b"img.jpg": b"lower", b"IMG.jpg": b"upper"})) as (table, *_):
        assert table.beside("IMG.jpg").read() == b"upper"
        with pytest.raises(Refusal, match="could mean IMG.jpg or img.jpg"):
            table.beside("Img.jpg")


def deflate64(data, size):
    deflater = Deflater()
    packed = deflater.deflate(data) + deflater.flush()
    stored = archive({b"a.jpg": packed})
    (info,) = zipfile.ZipFile(io.BytesIO(stored)).infolist()
    entry = struct.Struct("<HHHIII")  # method, time, date, checksum and both sizes
    before = entry.pack(0, 0, 33, info.CRC, len(packed), len(packed))
    return stored.replace(before, entry.pack(9, 0, 33, zlib.crc32(data), len(packed), size))


def test_deflate64_is_read_and_held_to_its_declared_size():
    data = 3 * b"".join(struct.pack("<I", zlib.crc32(b"%d" % number)) for number in range(10_000))
    with members(deflate64(data, len(data))) as (member,):
        assert member.read() == data
    with members(deflate64(data, 100)) as (member,), pytest.raises(Refusal, match="damaged"):
        member.read()
