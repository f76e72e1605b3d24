"""A fault of the machine's is not a picture's."""

import io
import resource
import sys
from contextlib import contextmanager

import psutil
import pytest
from PIL import Image

from newsroom.operations import failures
from ranking import analysis, faces, faults, pictures
from ranking.errors import Refusal
from ranking.models import Picture
from ranking.vision.decode import decode
from tests.support.pictures import photo

pytestmark = pytest.mark.django_db


@contextmanager
def memory_for(megabytes):
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (psutil.Process().memory_info().vms + megabytes * 2**20, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the limit")
@pytest.mark.parametrize("room", [5, 100])  # Pillow fails in the first, and libjpeg, as if on bad data, in the second
def test_too_little_memory_is_named_and_the_picture_is_tried_again(room):
    out = io.BytesIO()
    Image.new("L", (8000, 8000)).save(out, "JPEG", progressive=True)
    pictures.store(out.getvalue())
    for _ in range(Picture.MAX_ATTEMPTS + 1):
        for picture in Picture.claim():
            with memory_for(room), picture.attempt():
                decode(out.getvalue(), None)
        Picture.objects.update(due_at=picture.created_at)
    assert Picture.objects.values_list("state", "reason").get() == ("refused", faults.SHORT_OF_MEMORY)
    assert failures.retry_blameless() == Picture.due().count() == 1


def test_a_damaged_picture_is_not_tried_again():
    pictures.store(photo(1)[:300])
    analysis.analyse_next()
    assert "damaged" in Picture.retryable().get().reason
    assert not failures.retry_blameless()


def test_a_truncated_model_is_named_and_costs_no_picture_an_attempt(tmp_path, monkeypatch):
    (tmp_path / "cut.npz").write_bytes(faces.HEAD.read_bytes()[:200])
    pictures.store(photo(1))
    with monkeypatch.context() as patch:
        patch.setattr(faces, "HEAD", tmp_path / "cut.npz")
        faces.head.cache_clear()
        with pytest.raises(Refusal, match="model"):
            analysis.analyse_next()
    assert Picture.due().get().attempts == 0
    analysis.analyse_next()
    assert Picture.objects.get().state == "done"
