"""The deep analysis as commands and workers run it, with its model and without."""

import shutil

import pytest

from ranking.vision import weights
from tests.support.pictures import photo
from tests.support.pipeline import prepare_deep
from tests.support.servers import wait_for
from tests.support.site import Site


@pytest.fixture
def folder(tmp_path):
    prepare_deep()
    (tmp_path / "pictures").mkdir()
    for seed in range(1, 6):
        (tmp_path / "pictures" / f"{seed}.jpg").write_bytes(photo(seed))
    return tmp_path / "pictures"


def scores(rows):
    return {row["file"]: row["score"] for row in rows}


@pytest.mark.slow
def test_rank_or_the_workers_finish_what_a_quick_run_left(tmp_path, folder):
    with Site(tmp_path / "command", PHOTODESK_DEEP="") as site:
        quick = scores(site.rank(folder, "--quick"))
        deep = scores(site.rank(folder))
    assert all(deep[name] != quick[name] for name in quick)
    with Site(tmp_path / "workers", PHOTODESK_DEEP="") as site:
        site.rank(folder, "--quick")
        site.start()
        client = site.join()
        wait_for(lambda: not client.get("/api/stories/1/progress/").json()["provisional"])
        found = sorted(row["score"] for row in client.get("/api/stories/1/entries/?fold=none").json()["results"])
        assert found == pytest.approx(sorted(deep.values()), abs=1e-5)
        assert client.get("/api/status/").json()["deep_model"] == 1


@pytest.mark.one_set_up
def test_without_the_model_rank_is_quick_and_says_so_once(tmp_path, folder):
    (tmp_path / "cache").mkdir()
    shutil.copy(weights.QUICK.prepare(), tmp_path / "cache")
    offline = {"PHOTODESK_CACHE": str(tmp_path / "cache"), "HF_HOME": str(tmp_path / "hub"), "HF_HUB_OFFLINE": "1"}
    with Site(tmp_path / "site", PHOTODESK_DEEP="", **offline) as site:
        done, quick = (site.run("rank", folder, *flags) for flags in ([], ["--quick"]))
    assert done.stdout == quick.stdout
    assert (done.stderr.count("Cannot download"), done.stderr.count("quick analysis alone")) == (1, 1)
