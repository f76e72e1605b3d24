"""Posts as other tools save them."""

import io
import json
from datetime import UTC, datetime

import pytest

from newsroom.sources.files import read_posts
from newsroom.tables.writing import csv_bytes
from ranking.errors import Refusal

WHEN, UNIX = datetime(2012, 10, 29, 20, tzinfo=UTC), 1351540800
A, B = "https://i.test/w_3,h_2/a.jpg", "https://i.test/b.jpg"


def read(content, name):
    notes = []
    data = content if isinstance(content, bytes) else json.dumps(content, indent=1).encode()
    return list(read_posts(io.BytesIO(data), name, notes.append)), " ".join(notes)


def files(post):
    return [image.location for image in post.images]


@pytest.mark.parametrize(
    ("codec", "name"), [("utf-8", "UTF-8"), ("utf-8-sig", "UTF-8"), ("utf-16", "UTF-16"), ("cp1252", "Windows-1252")]
)
def test_a_post_files_encoding_is_read_and_named(codec, name):
    [post], note = read("images\ttext\r\na.jpg\t“Köln” – 5 €…\r\n".encode(codec), "posts.txt")
    assert (post.text, note) == ("“Köln” – 5 €…", f"Read as {name}.")


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *((f"{A}{mark}{B}", [A, B]) for mark in ("|", ",", ", ", " ", ";", "\n")),
        (json.dumps([A, B]), [A, B]),
        (repr([A, B]), [A, B]),
        ("a.jpg, clips/b.MOV", ["a.jpg", "clips/b.MOV"]),
        ("Pier, at night.jpg", ["Pier, at night.jpg"]),
        ("https://i.test/resize/https://j.test/a.jpg", ["https://i.test/resize/https://j.test/a.jpg"]),
    ],
)
def test_several_pictures_share_a_cell(cell, expected):
    assert files(read(csv_bytes(["id", "images"], [[1, cell]]), "posts.csv")[0][0]) == expected


def test_a_4cat_export_gives_text_warning_and_video_and_counts_posts_without_a_picture():
    header = ["id", "thread_id", "unix_timestamp", "body", "possibly_sensitive", "images", "videos"]
    rows = [[1, 1, UNIX, "Pier", "no", f"{A},{B}", ""], [2, 2, UNIX, "Clip", "yes", "", "https://i.test/c.mp4?tag=1"]]
    posts, note = read(csv_bytes(header, rows + [[n, n, UNIX, "Words", "no", "", ""] for n in range(3, 1203)]), "x.csv")
    assert [(post.text, post.sensitive, post.created_at, files(post)) for post in posts] == [
        ("Pier", False, WHEN, [A, B]),
        ("Clip", True, WHEN, ["https://i.test/c.mp4?tag=1"]),
    ]
    assert note == "Read as UTF-8. Posts with no picture: 1,200."


def test_both_of_twarcs_tables_are_read():
    media = json.dumps([{"type": "photo", "url": A, "alt_text": "A pier"}, {}])
    header = ["id", "text", "author.username", "public_metrics.retweet_count", "attachments.media"]
    [new], _ = read(csv_bytes(header, [[20, "Wind &amp; rain", "pia", 5, media], [21, "", "pia", 0, "[{}]"]]), "2.csv")
    assert (new.text, new.author, new.reposts, new.url) == ("Wind & rain", "pia", 5, "https://x.com/pia/status/20")
    assert (files(new), new.images[0].alt) == ([A], "A pier")
    header = ["id", "parsed_created_at", "user_screen_name", "media", "user_followers_count", "retweet_id"]
    [old], _ = read(csv_bytes(header, [[20, WHEN, "pia", f"{A} {B}", 90, 19]]), "1.csv")
    assert (old.author, old.followers, old.is_repost, files(old)) == ("pia", 90, True, [A, B])


@pytest.mark.parametrize("whole_account", [False, True])
def test_a_telegram_album_shares_its_words(whole_account):
    sent = {"type": "message", "from": "Pia", "date": "2012-10-29T22:00:00", "date_unixtime": str(UNIX)}
    messages = [
        {"id": 1, "photo": "photos/1.jpg", "text": ["The ", {"type": "bold", "text": "pier"}]},
        {"id": 2, "file": "video_files/2.mp4", "mime_type": "video/mp4", "text": ""},
        {"id": 3, "photo": "photos/3.jpg", "text": "Look", "forwarded_from": "Town", "media_spoiler": True},
        {"id": 4, "file": "stickers/4.webp", "media_type": "sticker"},
        {"id": 5, "photo": "(File not included. Change data exporting settings to download.)"},
    ]
    chat = {"id": 9, "type": "private_group", "messages": [sent | message for message in messages]}
    posts, note = read({"chats": {"list": [chat]}} if whole_account else chat, "result.json")
    assert [(*files(post), post.text, post.author, post.created_at, post.sensitive) for post in posts] == [
        ("photos/1.jpg", "The pier", "Pia", WHEN, False),
        ("video_files/2.mp4", "The pier", "Pia", WHEN, False),
        ("photos/3.jpg", "Look", "Town", WHEN, True),
    ]
    assert note.endswith("Posts with no picture: 2.")


@pytest.mark.parametrize("name", ["20_1.jpg.json", "20_1.json"])
@pytest.mark.parametrize(
    "fields",
    [
        {
            "category": "twitter",
            "tweet_id": 20,
            "retweet_id": 0,
            "conversation_id": 20,
            "author": {"name": "pia"},
            "content": "Pier",
        },
        {
            "category": "instagram",
            "post_id": "20",
            "username": "pia",
            "description": "Pier",
            "post_url": "https://i.test/20",
        },
        {"category": "reddit", "id": "20", "author": "pia", "title": "Pier"},
    ],
)
def test_a_gallery_dl_sidecar_is_the_post_of_the_file_beside_it(name, fields):
    [post], _ = read({"filename": "abc", "extension": "jpg", "date": "2012-10-29 20:00:00"} | fields, name)
    assert (files(post), post.author, post.text, post.created_at) == (["./20_1.jpg"], "pia", "Pier", WHEN)
    assert post.url.endswith("/20")


def test_an_instagram_carousel_gives_each_slide_uncropped():
    sizes = [
        {"url": "s", "width": 3, "height": 2},
        {"url": A, "width": 9, "height": 6},
        {"url": "q", "width": 10, "height": 10},
    ]
    slides = [{"image_versions2": {"candidates": sizes}}, {"video_versions": [{"url": "https://i.test/c.mp4"}]}]
    data = {"code": "Cx", "taken_at": UNIX, "user": {"username": "pia"}, "caption": None, "carousel_media": slides}
    envelope = {"source_platform": "instagram.com"}
    for document in (envelope | {"data": data}, data | {"__import_meta": envelope}):
        [post], _ = read(json.dumps(document).encode(), "saved.ndjson")
        assert (files(post), post.author, post.created_at) == ([A, "https://i.test/c.mp4"], "pia", WHEN)


def test_a_json_list_of_plain_posts_is_read():
    assert [files(post) for post in read([{"images": [A]}, {"images": B}], "posts.json")[0]] == [[A], [B]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"source_platform": "tiktok.com", "data": {}}, "collected on “tiktok.com”"),
        ({"type": "private_group", "messages": [{"photo": "(File not included.)"}]}, "with Photos ticked"),
        ({"theme": "dark"}, "no “images” column"),
        (b'{\n "messages": [', "cut off"),
    ],
)
def test_other_json_is_refused_in_words_that_fit(content, cause):
    with pytest.raises(Refusal, match=cause):
        read(content, "result.json")
