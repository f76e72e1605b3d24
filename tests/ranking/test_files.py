import pytest

from ranking.files import atomic_write, remove_drafts


def test_a_failed_write_leaves_the_earlier_file_and_no_draft(tmp_path):
    path = tmp_path / ("n" * 250)
    path.write_bytes(b"earlier")
    with pytest.raises(OSError, match="full"), atomic_write(path) as out:
        out.write(b"later")
        raise OSError("The disk is full")
    assert [(found, found.read_bytes()) for found in tmp_path.iterdir()] == [(path, b"earlier")]


def test_a_file_is_private_and_absent_until_it_is_whole(tmp_path):
    with atomic_write(tmp_path / "a") as out:
        out.write(b"whole")
        assert not (tmp_path / "a").exists()
    assert ((tmp_path / "a").read_bytes(), (tmp_path / "a").stat().st_mode & 0o777) == (b"whole", 0o600)


def test_only_a_files_own_drafts_are_removed(tmp_path):
    killed = [atomic_write(tmp_path / name) for name in ("[a]", "a")]
    for writer in killed:
        writer.__enter__()
    remove_drafts(tmp_path / "[a]")
    assert [path.name[:3] for path in tmp_path.iterdir()] == [".a."]
