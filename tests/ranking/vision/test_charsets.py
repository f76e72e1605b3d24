import pytest

from newsroom.export.embed import embed
from newsroom.export.notice import Notice
from ranking.vision.metadata import read_metadata
from tests.ranking.vision.test_metadata import exif, packet
from tests.support.cameras import with_iim
from tests.support.tagged import plain

KEYWORDS, BYLINE, CITY, CREDIT, CAPTION = 25, 80, 90, 110, 120
UNDECLARED = [
    ("Jürgen Groß", "mac_roman"),
    ("Łukasz Wójcik", "cp1250"),
    ("Ольга Петрова", "cp1251"),
    ("Şahin Doğan", "cp1254"),
    ("Søren Holm", "cp1252"),
    ("山田太郎", "cp932"),
]


@pytest.mark.parametrize(
    ("name", "encoding", "declared"),
    [
        ("Přemysl Šťastný", "iso8859_2", b"\x1b-B"),
        ("Ольга Петрова", "iso8859_5", b"\x1b(B\x1b.L"),
        ("Søren Holm", "latin-1", b"\x1b.A"),
        ("山田太郎", "iso2022_jp", b"\x1b$B"),
        ("Søren 山田", "utf-8", b"\x1b%G"),
        ("© 2019 Jürgen", "cp1252", b""),
    ],
)
def test_a_declared_character_set_is_read_and_exported_as_utf8(name, encoding, declared):
    data = with_iim(plain(), dict.fromkeys((BYLINE, KEYWORDS), name.encode(encoding)), declared)
    assert read_metadata(data) == {"creator": name}
    assert embed(data, Notice()).data.count(name.encode()) == 3  # both datasets, and XMP


@pytest.mark.parametrize(("name", "encoding"), UNDECLARED)
def test_a_name_in_an_unknown_encoding_is_offered_for_checking_and_keeps_its_bytes(name, encoding):
    raw = name.encode(encoding)
    in_iim = with_iim(plain(), {BYLINE: raw, CITY: raw})
    for data in (in_iim, plain(exif=exif({0x13B: raw}))):
        found = read_metadata(data)
        assert "creator" not in found and name in found["unsure"]["creator"]
        exported = embed(data, Notice(credit="Zoë", place="")).data
        assert raw in exported and read_metadata(exported) == found | {"credit": "Zoë"}


def test_the_name_that_an_editor_gives_replaces_the_unknown_bytes():
    data = with_iim(plain(), {BYLINE: "Ольга".encode("cp1251")})
    exported = embed(data, Notice(creator="Ольга")).data
    assert read_metadata(exported) == {"creator": "Ольга"} and exported.count("Ольга".encode()) == 2


def test_xmp_settles_a_name_and_its_twin_in_iim_stays():
    raw = "Ольга".encode("cp1251")
    data = with_iim(plain(xmp=packet("<dc:creator>Ольга</dc:creator>")), {BYLINE: raw, KEYWORDS: raw})
    assert read_metadata(data) == {"creator": "Ольга"}
    assert embed(data, Notice()).data.count(raw) == 2
