import hashlib
import io
import json
import random
import stat
import tarfile
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command
from django.db import connection

from newsroom.backup import archive, tables
from newsroom.backup.restoring import restore
from newsroom.backup.saving import save
from newsroom.intake import uploads
from newsroom.models import Invite, Story
from newsroom.storage import cleanup, integrity, inventory
from newsroom.stories import deleting
from ranking.errors import Refusal
from ranking.models import Picture
from tests.support.analytics import zipped
from tests.support.pictures import photo
from tests.support.pipeline import add_photos, work
from tests.support.records import record

pytestmark = [pytest.mark.django_db(transaction=True), pytest.mark.s3]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "backup.tar"


@pytest.fixture
def saved(story, path):
    """The record of a home that has been backed up, and then emptied."""
    add_photos(story, [1, 2])
    save(path)
    before = record()
    empty_the_home()
    return before


def empty_the_home():
    call_command("flush", interactive=False, reset_sequences=True)
    for name in list(inventory.stored()):
        default_storage.delete(name)


def is_empty():
    found = record()
    return not found["files"] and not any(found["rows"].values())


def contents(path):
    with tarfile.open(path) as tar:
        return {member.name: tar.extractfile(member).read() for member in tar if member.name != archive.CHECKSUM}


def forge(path, members):
    """With a checksum that matches."""
    with path.open("wb") as out:
        writer = archive.Writer(out)
        for name, data in members.items():
            writer.add(name, data)
        writer.finish()


def test_a_backup_is_its_owners_alone_and_restores_over_an_unused_invite(saved, path):
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    assert list(path.parent.iterdir()) == [path]
    Invite.issue("admin")
    restore(path)
    assert record() == saved


def test_an_id_that_was_deleted_does_not_come_again(story, path):
    gone = Story.objects.create(name="Gone").pk
    Story.objects.filter(pk=gone).delete()
    save(path)
    empty_the_home()
    restore(path)
    assert Story.objects.create(name="New").pk == gone + 1


def test_a_backup_is_of_one_moment_and_holds_nobody_up(story, path, monkeypatch):
    doomed = Story.objects.create(name="Doomed")
    add_photos(doomed, [1])
    uploads.receive(story, [("more.zip", SimpleUploadedFile("file", zipped({"2.jpg": photo(2)})))])
    before = record()

    def carry_on():
        try:
            add_photos(story, [3])
            deleting.delete(doomed, "admin")
        finally:
            connection.close()

    def dump(model, real=tables.dump):
        yield from real(model)
        if model is Picture:
            with ThreadPoolExecutor() as other:
                other.submit(carry_on).result(120)

    monkeypatch.setattr(tables, "dump", dump)
    assert not save(path).faulty
    assert story.copies.count() == 2
    cleanup.flush()
    assert len(list(inventory.stored())) == 2 * len(Picture.FILES)

    empty_the_home()
    restore(path)
    assert record() == before
    work()
    assert story.copies.get().picture.read() == photo(2)
    assert not list(integrity.faults())


def test_a_home_that_holds_data_is_left_alone(saved, path):
    Story.objects.create(name="Today")
    before = record()
    with pytest.raises(Refusal, match="already holds data"):
        restore(path)
    assert record() == before


@pytest.mark.one_set_up
def test_any_damage_is_refused_before_anything_is_written(saved, path):
    whole, dice = path.read_bytes(), random.Random(0)
    with tarfile.open(path) as tar:
        places = [
            dice.randrange(start, start + size)
            for m in tar
            for start, size in ((m.offset, 100), (m.offset_data, m.size))
        ]
        last = tar.getmember(archive.CHECKSUM).offset
    flipped = [whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in places]
    cut = [whole[:at] for at in [0, last, len(whole) - 1, *dice.sample(range(len(whole)), 10)]]
    for damaged in [*flipped, *cut, whole[:last] + archive.END, zipped({"1.jpg": photo(1)})]:
        path.write_bytes(damaged)
        with pytest.raises(Refusal, match="damaged|not a Photodesk backup"):
            restore(path)
    assert is_empty()


def changed_manifest(change):
    def apply(members):
        manifest = json.loads(members[archive.MANIFEST])
        change(manifest)
        members[archive.MANIFEST] = json.dumps(manifest).encode()

    return apply


STORIES = "tables/newsroom_story/000001.jsonl"
FORGERIES = {
    "climbing": (lambda members: members.update({"files/../secret-key": b"x"}), "no backup does"),
    "absolute": (lambda members: members.update({"/tmp/file": b"x"}), "no backup does"),
    "sessions": (lambda members: members.update({"tables/django_session/1.jsonl": b"[]"}), "no backup does"),
    "nesting": (lambda members: members.update({STORIES: b"[" * 100_000}), "do not fit"),
    "short row": (lambda members: members.update({STORIES: b"[1]"}), "do not fit"),
    "wrong type": (lambda members: members.update({STORIES: members[STORIES].replace(b"200", b'"x"')}), "do not fit"),
    "twice": (lambda members: members.update({STORIES: members[STORIES] * 2}), "do not fit"),
    "dangling": (lambda members: members.pop(STORIES), "do not fit"),
    "column": (changed_manifest(lambda m: m["tables"]["newsroom_story"]["columns"].append("x); --")), "not as its"),
    "last id": (changed_manifest(lambda m: m["tables"]["newsroom_story"].update(last_id="x")), "do not fit"),
    "no migrations": (changed_manifest(lambda m: m.update(migrations={})), "not as its"),
    "no tables": (changed_manifest(lambda m: m.pop("tables")), "manifest"),
    "format": (changed_manifest(lambda m: m.update(format=2, more=1)), "newer release"),
    "migration": (changed_manifest(lambda m: m["migrations"].update(newsroom="9999_later")), "newer release"),
}


@pytest.mark.one_set_up
def test_a_forged_or_newer_archive_is_refused_by_its_cause(saved, path):
    members = contents(path)
    for name, (change, cause) in FORGERIES.items():
        forged = dict(members)
        change(forged)
        forge(path, forged)
        with pytest.raises(Refusal, match=cause):
            restore(path)
        assert is_empty(), name


@pytest.mark.one_set_up
def test_a_link_in_an_archive_is_refused(saved, path):
    link = tarfile.TarInfo(f"files/originals/00/{'0' * 64}")
    link.type, link.linkname = tarfile.SYMTYPE, "../../../secret-key"
    with path.open("r+b") as file, tarfile.open(path) as tar:
        file.seek(tar.getmember(archive.CHECKSUM).offset)
        file.write(link.tobuf() + archive.END)
    with pytest.raises(Refusal, match="not a plain file"):
        restore(path)


def test_a_restore_that_fails_leaves_only_what_was_there_and_can_be_run_again(saved, path):
    name = f"originals/{(sha256 := hashlib.sha256(photo(1)).hexdigest())[:2]}/{sha256}"
    default_storage.save(name, io.BytesIO(photo(1)))

    def fail():
        raise OSError(28, "No space left on device")

    with pytest.raises(OSError, match="No space"):
        restore(path, fail)
    assert list(inventory.stored()) == [name]
    assert not tables.holds_data()
    restore(path)
    assert record() == saved


def test_a_backup_that_fails_leaves_the_earlier_one(story, path):
    add_photos(story, [1])
    save(path)
    earlier = path.read_bytes()
    with pytest.raises(ZeroDivisionError):
        save(path, lambda: 1 / 0)
    assert (list(path.parent.iterdir()), path.read_bytes()) == ([path], earlier)
    add_photos(story, [2])
    assert save(path).files == 6


def test_a_backup_never_replaces_something_better(story, path):
    picture = add_photos(story, [1])[0].picture
    save(path)
    earlier, other = path.read_bytes(), path.with_name("notes.txt")
    other.write_text("Notes")
    with pytest.raises(Refusal, match="not a backup"):
        save(other)

    default_storage.save(picture.path(), ContentFile(b"rot"))
    with pytest.raises(Refusal, match="may hold them"):
        save(path)
    assert save(path.with_name("second.tar")).faulty == [picture.path()]

    empty_the_home()
    with pytest.raises(Refusal, match="home is empty"):
        save(path)
    assert (path.read_bytes(), other.read_text()) == (earlier, "Notes")
