import pytest

from newsroom.gallery import tray
from newsroom.models import Story
from newsroom.operations import failures
from ranking.models import Picture
from tests.support.analytics import zipped
from tests.support.pictures import photo
from tests.support.pipeline import entry_of, upload
from tests.support.webserver import WebServer

POSTS = b"author,images\nwitness,A.JPG\n"


def causes(story):
    return dict(tray.refusals(story).values_list("name", "cause"))


@pytest.mark.parametrize(
    "first", [{}, {"a.jpg": b"no picture"}, {"a.jpg": photo(1)[:200]}], ids=["none", "text", "cut"]
)
def test_a_picture_that_comes_later_takes_over_the_refused_one_s_post(story, first):
    upload(story, {**first, "posts.csv": POSTS})
    assert len(causes(story)) == 1
    upload(story, {"a.jpg": photo(1)})
    assert not causes(story)
    assert entry_of(story, "a.jpg").author == "witness"
    assert Picture.objects.count() == story.copies.count() == 1


def test_a_corrected_post_file_clears_its_own_refusals_and_no_others(story):
    upload(story, {"a.jpg": photo(1), "posts.csv": b"author,images\nother,gone.jpg\n"})
    upload(story, {"posts.csv": b"author,reposts,images\nwitness,1,typo.jpg\nwitness,many,a.jpg\n"})
    assert causes(story).keys() == {"gone.jpg", "typo.jpg", "posts.csv"}
    upload(story, {"posts.csv": POSTS})
    assert causes(story).keys() == {"gone.jpg"}
    assert sorted(story.posts.values_list("author", flat=True)) == ["other", "witness"]


@pytest.mark.parametrize("retry", [tray.fetch_again, lambda story: failures.retry("picture")], ids=["story", "status"])
def test_a_download_that_came_damaged_is_fetched_again(story, monkeypatch, retry):
    monkeypatch.setenv("PHOTODESK_FETCH_ALLOW", "127.0.0.1")
    with WebServer({"/a.jpg": photo(1)[:200]}) as server:
        for each in (story, Story.objects.create(name="Other")):
            upload(each, {"posts.csv": f"images\n{server.url}/a.jpg\n".encode()})
        assert len(causes(story)) == 1
        server.routes["/a.jpg"] = photo(1)
        retry(story)
        upload(story, {})
    assert not causes(story)
    assert story.copies.get().picture.read() == photo(1)


def test_an_empty_archive_is_named_until_it_holds_something(story):
    upload(story, {"a.zip": zipped({}), "b.zip": zipped({"folder/": b"", ".DS_Store": b"x"})})
    assert [name for name, cause in sorted(causes(story).items()) if "empty" in cause] == ["a.zip", "b.zip"]
    upload(story, {"a.zip": zipped({"a.jpg": photo(1)})})
    assert causes(story).keys() == {"b.zip"}
