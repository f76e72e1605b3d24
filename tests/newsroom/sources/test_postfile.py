import io

import pytest

from newsroom.sources.postfile import read_posts
from ranking.errors import Refusal

HEADER = "id,created_at,author,text,images,reposts\n"


def posts(text, name="posts.csv"):
    return list(read_posts(io.BytesIO(text.encode()), name))


def test_only_images_are_required():
    first, second = posts("Images\na.jpg | https://example.org/b.jpg\nc.jpg\n")
    assert [image.location for image in first.images] == ["a.jpg", "https://example.org/b.jpg"]
    assert (first.reposts, first.created_at) == (None, None)
    assert first.key != second.key


def test_a_post_keeps_its_key_in_another_format_with_newer_counts():
    (old,) = posts(HEADER + "1,2024-01-31 10:00,editor,Flood,a.jpg|b.jpg,3\n")
    line = '{"id":1,"created_at":"2024-01-31T10:00Z","author":"editor","images":["a.jpg","b.jpg"],"reposts":90}'
    (new,) = posts(line, "later.jsonl")
    assert (new.key, new.reposts) == (old.key, 90)


def test_unrelated_files_may_use_the_same_ids():
    assert posts(HEADER + "1,,,Flood,a.jpg,\n")[0].key != posts(HEADER + "1,,,Fire,a.jpg,\n")[0].key


def test_a_bad_row_is_named_and_the_rest_go_on():
    bad_date, no_image, good = posts(HEADER + "1,soon,,,a.jpg,\n2,,,,,\n3,,,,c.jpg,4\n")
    assert "row 2: “soon”" in str(bad_date)
    assert "row 3: it names no image" in str(no_image)
    assert good.reposts == 4


@pytest.mark.parametrize("text", ["item,worker,answer\n1,2,3\n", HEADER, "{broken"])
def test_another_kind_of_file_is_refused(text):
    with pytest.raises(Refusal):
        posts(text)


def test_every_sandy_post_is_read(shared):
    with (shared / "sandy/posts.csv").open("rb") as stream:
        assert len({post.key for post in read_posts(stream, "posts.csv")}) == 9777
