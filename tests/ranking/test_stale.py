from io import BytesIO

import pytest
from PIL import Image

from ranking import analysis, pictures
from ranking.models import Analysis, DeepAnalysis, Picture, Priority, State
from ranking.vision.decode import decode
from tests.support.cameras import dng
from tests.support.pictures import photo

pytestmark = pytest.mark.django_db


def test_pictures_that_an_earlier_release_misread_or_refused_come_right_once():
    raw = dng(Image.open(BytesIO(photo(1))), preview_side=480)
    misread, sound, refused, erased = stored = [pictures.store(data) for data in (raw, photo(2), photo(3), photo(4))]
    analysis.analyse(stored[:2])
    DeepAnalysis.objects.bulk_create(DeepAnalysis(picture=picture, state=State.DONE) for picture in stored[:2])
    analysis._save(misread, {"preview": photo(1, (48, 32))})
    Analysis.objects.filter(picture=misread).update(fingerprint=b"of the thumbnail")
    Analysis.objects.update(phash=7)
    Picture.objects.filter(pk=misread.pk).update(format="TIFF", width=48)
    Picture.objects.filter(pk__in=[refused.pk, erased.pk]).update(state=State.REFUSED)
    Picture.objects.filter(pk=erased.pk).update(erased=True)
    Picture.objects.update(stale=True)

    assert analysis.queue_outdated() == 3
    assert set(Picture.waiting().values_list("priority", flat=True)) == {Priority.BACKGROUND}
    analysis.analyse_next()

    found = Picture.objects.filter(state=State.DONE).order_by("pk").values_list("format", "width")
    assert list(found) == [("RAW", 480), ("JPEG", 480), ("JPEG", 480)]
    assert decode(misread.read("preview")).width == 480
    assert Analysis.objects.get(phash=7).picture == sound
    assert DeepAnalysis.waiting().get().picture == misread
    assert analysis.queue_outdated() == 0 and not Picture.objects.filter(stale=True).exists()


def test_a_stale_picture_that_is_brought_again_does_not_wait_its_turn():
    analysis.analyse([pictures.store(photo(1))])
    Picture.objects.update(stale=True)
    picture = pictures.store(photo(1), Priority.LIVE)
    assert (picture.state, picture.priority, picture.stale) == (State.WAITING, Priority.LIVE, False)
