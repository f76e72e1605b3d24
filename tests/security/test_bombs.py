import io
import resource
import struct
import zipfile
import zlib

import pytest
from PIL import Image

from tests.support.pictures import photo

# For each process. Any one of the bombs below would need several times these.
MAX_BYTES = 1500 * 2**20
MAX_CPU_SECONDS = 30


def png(side):
    def chunk(kind, body):
        return struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 6, 0, 0, 0))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", zlib.compress(bytes(2**24))) + chunk(b"IEND", b"")


def jpeg(side):
    out = io.BytesIO()
    Image.new("RGB", (333, 222)).save(out, "JPEG", progressive=True)
    return out.getvalue().replace(struct.pack(">HH", 222, 333), struct.pack(">HH", side, side))


def zip_of_zeros(path, name):
    """A thousand entries that share one compressed run of 50 MB."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, bytes(50 * 2**20))
        archive.filelist *= 1000


def cap():
    resource.setrlimit(resource.RLIMIT_DATA, (MAX_BYTES, MAX_BYTES))
    resource.setrlimit(resource.RLIMIT_CPU, (MAX_CPU_SECONDS, MAX_CPU_SECONDS))


@pytest.mark.one_set_up
def test_bombs_are_refused_under_a_cap_on_memory_and_time_and_the_rest_go_on(site, tmp_path):
    folder = tmp_path / "bombs"
    folder.mkdir()
    (folder / "good.jpg").write_bytes(photo(1))
    (folder / "pixels.png").write_bytes(png(50_000))
    (folder / "pixels.jpg").write_bytes(jpeg(60_000))
    zip_of_zeros(folder / "zeros.zip", "a.jpg")
    zip_of_zeros(folder / "zeros.xlsx", "xl/workbook.xml")
    (folder / "nested.jsonl").write_text('{"images": ' + "[" * 500_000)
    for name, start in (("line.csv", b"images\n"), ("line.jsonl", b'{"images": "'), ("bytes.jpg", photo(2))):
        with (folder / name).open("wb") as sparse:
            sparse.write(start)
            sparse.truncate(5 * 2**30)

    rows = site.rank(*sorted(path.name for path in folder.iterdir()), cwd=folder, preexec_fn=cap)

    reasons = {row["file"]: row["reason"] for row in rows if row["verdict"] == "refused"}
    causes = {
        "pixels.png": "pixels",
        "pixels.jpg": "pixels",
        "bytes.jpg": "100 MB",
        "zeros.zip": "expands",
        "zeros.xlsx": "MB",
        "line.csv": "MB",
        "line.jsonl": "MB",
        "nested.jsonl": "nested",
    }
    assert {name: cause in reasons.get(name, "") for name, cause in causes.items()} == dict.fromkeys(causes, True), rows
    assert [row["file"] for row in rows if row["score"] is not None] == ["good.jpg"]
