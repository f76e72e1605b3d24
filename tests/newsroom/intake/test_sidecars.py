import pytest

from newsroom.export.delivery import credited
from newsroom.intake.files import walk
from newsroom.intake.importer import Importer
from newsroom.models import Arrival
from newsroom.trust.dossier import dossier_of
from ranking import analysis
from ranking.models import Picture
from ranking.vision.metadata import read_metadata
from tests.ranking.vision.test_metadata import packet
from tests.support.analytics import zipped
from tests.support.cameras import with_iim
from tests.support.pictures import photo
from tests.support.pipeline import entry_of, upload, work

pytestmark = pytest.mark.django_db


def sidecar(creator):
    return packet(f"<dc:creator>{creator}</dc:creator><dc:rights>© {creator}</dc:rights>")


def creators(story):
    arrivals = story.arrivals.exclude(picture=None)
    return {arrival.name.rpartition("/")[2]: arrival.picture.metadata.get("creator") for arrival in arrivals}


def test_a_sidecar_credits_its_namesakes_in_its_own_folder(story, tmp_path):
    files = {
        "day/A.XMP": sidecar("Ana"),
        "day/a.jpg": photo(1),
        "day/a.jpeg": photo(2),
        "day/a.jpeg.xmp": sidecar("Bo").decode().encode("utf-16"),
        "night/a.JPE": photo(3),
        "b.jpg": photo(4),
        "b.xmp": sidecar("Cy"),
    }
    (tmp_path / "all.zip").write_bytes(zipped(files))
    (tmp_path / "c.jpg").write_bytes(photo(5))
    (tmp_path / "c.xmp").write_bytes(sidecar("Di"))
    Importer(story).take([*walk(tmp_path / "all.zip"), *walk(tmp_path / "c.jpg")])
    assert creators(story) == {"a.jpg": "Ana", "a.jpeg": "Bo", "a.JPE": None, "b.jpg": "Cy", "c.jpg": "Di"}
    assert not story.arrivals.filter(picture=None).exists()


def test_a_later_sidecar_outlasts_analysis_and_reaches_the_page_and_the_export(story, editor, client):
    upload(story, {"a.jpg": with_iim(photo(1), {80: b"Camera owner", 116: b"Owner", 120: b"A hill"})})
    upload(story, {"a.xmp": sidecar("Wrong")})
    upload(story, {"a.xmp": sidecar("Ana")})
    Picture.objects.update(stale=True)
    analysis.queue_outdated()
    work()
    entry = entry_of(story, "a.jpg")
    found = read_metadata(credited(dossier_of(entry)).data)
    assert [found[name] for name in ("creator", "credit", "copyright", "caption")] == ["Ana", "Ana", "© Ana", "A hill"]
    client.force_login(editor)
    assert "The picture itself names <bdi>Camera owner" in client.get(f"/entries/{entry.pk}/panel/").text


def test_a_sidecar_that_is_damaged_or_alone_is_named_until_that_is_mended(story):
    upload(story, {"a.xmp": sidecar("Ana"), "b.xmp": b"<x:xmpmeta"})
    alone, damaged = Arrival.objects.filter(remark=True).order_by("name").values_list("reason", flat=True)
    assert "no picture beside it" in alone and "not a readable XMP" in damaged
    upload(story, {"a.xmp": sidecar("Ana"), "a.jpg": photo(1)})
    assert creators(story) == {"a.jpg": "Ana"}
    assert Arrival.objects.get(remark=True).name == "b.xmp"


def test_a_name_in_an_unknown_encoding_is_shown_and_goes_out_as_it_came(story, editor, client):
    name, caption = "Ольга Петрова".encode("cp1251"), "Мост закрыт".encode("cp1251")
    upload(story, {"a.jpg": with_iim(photo(1), {110: name, 120: caption})})
    entry = entry_of(story, "a.jpg")
    client.force_login(editor)
    assert "<bdi>Ольга Петрова</bdi>" in client.get(f"/entries/{entry.pk}/panel/").text
    exported = credited(dossier_of(entry)).data
    assert name in exported and caption in exported and b"Check the name" in exported
