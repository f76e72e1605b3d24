import io
import json
import random
from datetime import UTC, datetime

import pytest

from newsroom.sources import tweets
from newsroom.sources.files import read_posts
from newsroom.sources.records import ImageRecord, PostRecord
from ranking.errors import Refusal

PHOTO = "https://pbs.twimg.com/media/abc.jpg"
TEXT = "Wind &amp; rain #Sandy"
EXPECTED = PostRecord(
    network="x",
    key="20",
    ref="20",
    images=(ImageRecord("https://pbs.twimg.com/media/abc?format=jpg&name=orig", "A pier"),),
    text="Wind & rain #Sandy",
    author="witness",
    author_key="7",
    url="https://x.com/witness/status/20",
    created_at=datetime(2012, 10, 29, 20, tzinfo=UTC),
    reposts=5,
    followers=90,
    hashtags=1,
    mentions=0,
    links=0,
    sensitive=True,
    tags=("Sandy",),
)

USER = {"id": "7", "username": "witness", "public_metrics": {"followers_count": 90}}
MEDIA = [
    {"media_key": "3_1", "type": "photo", "url": PHOTO, "alt_text": "A pier"},
    {"media_key": "7_1", "type": "video"},
]
V2 = {
    "id": "20",
    "text": TEXT,
    "author_id": "7",
    "created_at": "2012-10-29T20:00:00.000Z",
    "possibly_sensitive": True,
    "public_metrics": {"retweet_count": 5},
    "attachments": {"media_keys": ["3_1", "7_1"]},
    "entities": {"hashtags": [{"tag": "Sandy"}], "urls": [{"expanded_url": "https://x.com/witness/status/20/photo/1"}]},
}
INCLUDES = {"users": [USER], "media": MEDIA}
FLAT = V2 | {"author": USER, "attachments": {"media": [*MEDIA, {}]}}
RETWEETED = {"type": "retweeted", "id": "20"}
V1 = {
    "id_str": "20",
    "full_text": TEXT,
    "created_at": "Mon Oct 29 20:00:00 +0000 2012",
    "possibly_sensitive": True,
    "retweet_count": 5,
    "entities": {"hashtags": [{"text": "Sandy"}]},
    "extended_entities": {"media": [{"type": "photo", "media_url_https": PHOTO, "ext_alt_text": "A pier"}]},
}
V1_USER = {"id_str": "7", "screen_name": "witness", "followers_count": 90}
NEW_USER = {"core": {"screen_name": "witness"}, "relationship_counts": {"followers": 90}}
WEB = {"rest_id": "20", "legacy": V1 | {"user_id_str": "7"}, "core": {"user_results": {"result": NEW_USER}}}
SHAPES = {
    "raw": {"data": [V2], "includes": INCLUDES},
    "streamed": {"data": V2, "includes": INCLUDES},
    "raw retweet": {"data": [{"id": "21", "referenced_tweets": [RETWEETED]}], "includes": INCLUDES | {"tweets": [V2]}},
    "newer names": {
        "data": [{"id": "21", "referenced_posts": [RETWEETED]}],
        "includes": INCLUDES | {"posts": [V2 | {"public_metrics": {"repost_count": 5}}]},
    },
    "flat": FLAT,
    "flat retweet": {"id": "21", "referenced_tweets": [FLAT | RETWEETED], "__twarc": {}},
    "v1.1": V1 | {"user": V1_USER},
    "v1.1 streamed": V1 | {"user": V1_USER, "full_text": None, "text": "Wind…", "extended_tweet": {"full_text": TEXT}},
    "v1.1 retweet": {"id_str": "21", "retweeted_status": V1 | {"user": V1_USER}},
    "v1.1 search": {"statuses": [V1 | {"user": V1_USER}]},
    "zeeschuimer": {"source_platform": "twitter.com", "data": WEB},
    "zeeschuimer retweet": {
        "source_platform": "twitter.com",
        "data": {"rest_id": "21", "legacy": {"retweeted_status_result": {"result": {"tweet": WEB}}}},
    },
    "4cat": WEB | {"__import_meta": {}, "core": {"user_results": {"result": {"legacy": V1_USER}}}},
}


def read(content, name="posts.jsonl"):
    return list(read_posts(io.BytesIO(content if isinstance(content, bytes) else content.encode()), name))


@pytest.mark.parametrize("shape", SHAPES)
def test_every_shape_of_one_tweet_is_the_same_post(shape):
    assert read(json.dumps(SHAPES[shape])) == [EXPECTED]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("text", [json.dumps([FLAT]), json.dumps(FLAT, indent=2), f"\r\n{json.dumps(FLAT)}\r\n\r\n"])
def test_layout_and_encoding_make_no_difference(text, encoding):
    assert read(text.encode(encoding)) == [EXPECTED]


def test_a_bad_line_is_named_and_the_rest_go_on():
    line = json.dumps(FLAT)
    found = read("\n".join([line[20:], line, "", "[1]", '{"errors": []}', line, line[:50]]))
    assert [str(item) if isinstance(item, Refusal) else item for item in found] == [
        "Line 1 of posts.jsonl is not valid JSON; it may have been cut off.",
        EXPECTED,
        "Line 4 of posts.jsonl is not a post from X.",
        EXPECTED,
        "Line 7 of posts.jsonl is not valid JSON; it may have been cut off.",
    ]


def test_tweets_without_any_photograph_are_refused_as_a_file():
    with pytest.raises(Refusal, match="holds no post from X with the address of a photograph"):
        read(json.dumps({"data": [{"id": "1", "text": "words"}], "meta": {"result_count": 1}}))


@pytest.mark.parametrize(
    ("name", "text"), [("a.csv", "id,images\n1,a.jpg\n"), ("a.jsonl", '{"id_str": "1", "images": "a.jpg"}')]
)
def test_other_files_are_read_as_plain_post_files(name, text):
    [post] = read(text, name)
    assert (post.network, post.images) == ("file", (ImageRecord("a.jpg"),))


def test_any_field_may_have_the_wrong_type():
    chance = random.Random(1)

    def damaged(value):
        if chance.random() < 0.08:
            return chance.choice([None, 7, -1, 10**30, "\0\ud800", [], [None], {}, True])
        if isinstance(value, dict):
            return {name: damaged(inner) for name, inner in value.items()}
        return [damaged(inner) for inner in value] if isinstance(value, list) else value

    documents = [damaged(shape) for shape in SHAPES.values() for _ in range(60)]
    posts = [post for document in documents if tweets.is_tweet(document) for post in tweets.records(document)]
    assert len(posts) > 300
    assert all(b"\0" not in (post.key + post.text + post.author).encode() for post in posts)


@pytest.mark.parametrize(
    "name",
    ["twarc2_raw.jsonl", "twarc2_flat.jsonl", "twarc2_stream.jsonl", "v11_tweets.jsonl", "v2_search_recent.json"]
    + ["zeeschuimer_CONSTRUCTED_ENVELOPE.ndjson"],
)
def test_recorded_files_give_complete_posts(shared, name):
    found = read((shared / "services/x" / name).read_bytes(), name)
    posts = [item for item in found if isinstance(item, PostRecord)]
    assert len(found) - len(posts) == (name == "twarc2_stream.jsonl")  # its last line is cut off
    assert posts
    for post in posts:
        assert post.author and post.created_at and None not in (post.reposts, post.followers)
        assert not post.text.startswith("RT @")
        assert all(image.location.endswith("&name=orig") or ".mp4" in image.location for image in post.images)
