"""One stored file that cannot be read or removed stops nothing else."""

import errno
import io
import os
import tarfile
import zipfile
from pathlib import Path

import pytest
from django.core.files.storage import default_storage
from django.core.management import call_command

from annotation import campaigns, exchange
from newsroom.models.operations import Discard
from newsroom.operations import failures
from newsroom.storage import cleanup, integrity
from ranking import pictures
from ranking.errors import Refusal
from ranking.models import Picture
from ranking.storage import DiskStorage
from tests.support.pictures import photo
from tests.support.pipeline import add_photos, work

pytestmark = pytest.mark.django_db


def on_disk(picture, kind="original"):
    return Path(default_storage.path(picture.path(kind)))


def replace(path, make=Path.mkdir):
    path.unlink()
    make(path)


class FailingDisk(io.BytesIO):
    def read(self, *_):
        raise OSError(errno.EIO, "Input/output error")

    readinto = read


@pytest.fixture(params=["folder", "pipe", "permission", "disk"])
def spoil(request, monkeypatch):
    """The last two are simulated, since tests may run as root, and on a sound disk."""

    def spoil(picture):
        if make := {"folder": Path.mkdir, "pipe": os.mkfifo}.get(request.param):
            replace(on_disk(picture), make)
            return
        real = DiskStorage._open

        def opened(self, name, mode="rb"):
            file = real(self, name, mode)
            if name == picture.path():
                file.close()
                if request.param == "permission":
                    raise PermissionError(errno.EACCES, "Permission denied")
                file.file = FailingDisk()
            return file

        monkeypatch.setattr(DiskStorage, "_open", opened)

    return spoil


def test_the_rest_is_ranked_and_checked_and_the_picture_heals(story, spoil, monkeypatch):
    bad = pictures.store(photo(1))
    spoil(bad)
    add_photos(story, [2])
    assert Picture.retryable().get().reason.startswith("A stored file cannot be used (")
    monkeypatch.setattr(integrity, "SETTLE_SECONDS", 0)
    assert f"unreadable\t{bad.path()}" in map(str, integrity.faults())

    monkeypatch.undo()
    pictures.write(photo(1))
    assert failures.retry_blameless() == 1
    work()
    assert Picture.objects.get(pk=bad.pk).state == "done"


@pytest.mark.django_db(transaction=True)
def test_a_backup_holds_the_rest(tmp_path):
    bad, good = pictures.store(photo(1)), pictures.store(photo(2))
    replace(on_disk(bad))
    with pytest.raises(Refusal, match=r"is written, but .* unreadable .*\(1\)"):
        call_command("backup", tmp_path / "all.tar")
    with tarfile.open(tmp_path / "all.tar") as archive:
        assert [name for name in archive.getnames() if name.startswith("files/")] == [f"files/{good.path()}"]


def test_a_file_in_place_of_a_folder_is_listed():
    Path(default_storage.path("videos")).touch()
    assert list(map(str, integrity.faults())) == ["unreadable\tvideos/"]


def test_a_file_that_will_not_go_keeps_no_other():
    stuck, other = pictures.write(photo(1)), pictures.write(photo(2))
    replace(on_disk(stuck))
    (on_disk(stuck) / "someone's").touch()
    cleanup.discard([stuck.path(), other.path()])
    assert (cleanup.flush(), cleanup.flush()) == (1, 0)
    assert not on_disk(other).exists() and Discard.objects.get().path == stuck.path()


def test_a_campaigns_export_makes_a_lost_preview_again_and_lists_what_it_cannot(story):
    _, remade, lost = (entry.picture for entry in add_photos(story, [1, 2, 3]))
    campaign = campaigns.create([story], 3, name="First round")
    on_disk(remade, "preview").unlink()
    on_disk(lost, "preview").unlink()
    replace(on_disk(lost))
    exchange.write_pictures(campaign, out := io.BytesIO())
    archive = zipfile.ZipFile(out)
    assert archive.read(f"pictures/{remade.sha256}.jpg").startswith(b"\xff\xd8")
    assert lost.sha256.encode() in archive.read("left-out.csv")
    assert len(archive.read("items.csv").splitlines()) == 3
