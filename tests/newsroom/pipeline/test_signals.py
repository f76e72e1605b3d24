from datetime import UTC, datetime

import pytest

from newsroom.pipeline.signals import Signals, assess, disputes
from newsroom.sources.records import PostRecord

POSTED = datetime(2012, 10, 30, tzinfo=UTC)


def post(text="", created_at=POSTED, **fields):
    return PostRecord("file", "1", (), text, created_at=created_at, **fields)


@pytest.mark.parametrize(
    "text",
    [
        "FAKE!",
        "#fake #storm",
        "No, fake.",
        "faaaake",
        "#FakePhoto",
        "This isn’t real",
        "obviously AI-generated",
        "Esta foto es falsa",
        "Isso é montagem",
        "Photo truquée",
        "Das Bild ist gefälscht",
        "Это фейк",
        "الصورة مفبركة",
        "यह तस्वीर फर्जी है",
        "这张照片是假的",
        "これはフェイクです",
        "가짜 사진입니다",
        "Not photoshopped, they said. It is a hoax",
    ],
)
def test_a_post_that_calls_the_picture_fake_disputes_it(text):
    assert disputes(text)


@pytest.mark.parametrize(
    "text",
    [
        "Flooding in Fakenham and Nepal",
        "thanks @fake https://example.org/fake",
        "This is not a fake",
        "No Photoshop here",
        "no es falsa",
        "Ce n'est pas un fake",
        "sahte değil",
        "这不是假的",
        "フェイクではない",
        "false alarm on our street",
        "",
    ],
)
def test_denials_links_and_parts_of_words_do_not(text):
    assert not disputes(text)


def test_disputing_posts_are_counted():
    assert assess([post("wow"), post("fake, a hoax"), post("fake")], []).disputed == 2


def test_only_the_earliest_post_makes_a_repost():
    assert assess([post("Wow RT @someone: our street"), post("our street")], []).repost
    assert assess([post(is_repost=True)], []).repost
    assert not assess([post("modern art @someone"), post("RT @someone: our street")], []).repost


@pytest.mark.parametrize(
    ("text", "agency"),
    [
        ("Ground Zero floods (AP)", "Associated Press"),
        ("Photo: EPA", "European Pressphoto Agency"),
        ("REUTERS/Staff", "Reuters"),
        ("via @nytimes", "The New York Times"),
        ("Staff/The Seattle Times", "The Seattle Times"),
        ("@nytimes look at my street", ""),
        ("The EPA warns of sewage, so no AP exam", ""),
        ("Empty by Times Square https://example.org/ap", ""),
        ("tout le monde est parti", ""),
    ],
)
def test_an_agency_is_named_only_as_a_source(text, agency):
    assert assess([post(text)], []).agency == agency


def test_an_agency_is_found_in_a_file_or_an_account():
    assert assess([], [{}, {"credit": "AP"}]).agency == "Associated Press"
    assert assess([], [{"copyright": "2012 Getty Images"}]).agency == "Getty Images"
    assert assess([post(author="reuters.com")], []).agency == "Reuters"
    assert assess([post(author="guardian angel")], []).agency == ""


def test_the_earliest_believable_date_is_taken():
    dates = [
        "1970-01-03T00:00:00",
        "2000-01-09T03:00:00",
        "2009-01-01T00:12:00",
        "2031-05-05",
        "0001-02-02T00:00+09:00",
    ]
    assert assess([post()], [{"taken": date} for date in dates]).taken_at is None
    dates += ["2012-10-29T10:00:00", "2011-08-28T09:00:00-04:00"]
    assert assess([post()], [{"taken": date} for date in dates]).taken_at == datetime(2011, 8, 28, 13, tzinfo=UTC)


def test_new_years_night_is_no_reset_clock():
    posts = [post(created_at=datetime(2016, 1, 1, 3, tzinfo=UTC))]
    assert assess(posts, [{"taken": "2016-01-01T00:20:00"}]).taken_at == datetime(2016, 1, 1, 0, 20, tzinfo=UTC)


def test_one_declared_copy_marks_the_stack_as_ai_generated():
    assert assess([], [{}, {"ai_generated": True}]) == Signals(0, False, "", True, None)
