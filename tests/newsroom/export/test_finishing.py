import io
import random

import numpy as np
import pytest
from django.urls import reverse

from newsroom.export import captions, crops, delivery, wording
from newsroom.export.embed import embed
from newsroom.export.notice import Notice
from newsroom.gallery.decisions import decide
from newsroom.gallery.undoing import undo
from newsroom.models import Entry
from newsroom.pipeline import shortlist
from newsroom.tables.dates import as_typed
from newsroom.trust import states
from ranking import cropping
from ranking.errors import Refusal
from ranking.vision.box import Box
from ranking.vision.decode import decode
from tests.support.pictures import drawing, photo
from tests.support.pipeline import add_photos, upload
from tests.support.tagged import tagged, tags
from tests.support.trust import attached, posted


def exported(story):
    return delivery.credited(next(delivery.in_batches(story, [Entry.objects.get()])))


@pytest.mark.parametrize(
    ("post", "draft"),
    [
        ("RT @a_1: Imagen: Inundaciones en el puerto https://t.co/x", "Inundaciones en el puerto"),
        ("wow 😱 RT @a: RT @b: The bridge is gone 🌊🇺🇸 #flood #help pic.twitter.com/x", "The bridge is gone"),
        ("“@a: Water &amp; mud in #RedHook http://t.co/x”", "Water & mud in Red Hook"),
        ("@desk @news.example #Sandy hits 5th Ave. (via @b@social.example) htt…", "Sandy hits 5th Ave."),
        ('[PHOTO] He said "run"', 'He said "run"'),
        ("So sad RT @a: https://t.co/x", "So sad"),
        ("#flood 😱 https://t.co/x", ""),
    ],
)
def test_a_draft_has_the_words_and_nothing_of_the_network(post, draft):
    assert wording.from_post(post) == draft


def test_a_cameras_name_for_itself_is_no_caption():
    for text in (
        "OLYMPUS DIGITAL CAMERA  ",
        "SONY DSC",
        "<Samsung D70 / D75>",
        "IMG_0001.JPG",
        r"DCIM\100GOPRO",
        "   ",
    ):
        assert wording.from_file(text) == ""
    for text in ("A man holds a digital camera", "Flood", "Image of the pier"):
        assert wording.from_file(text) == text


def test_a_time_keeps_just_what_was_typed():
    assert [as_typed(text) for text in ("29.10.2012", "Oct 29 2012 6pm", "2012-10-29 00:00 -04:00")] == [
        *("2012-10-29", "2012-10-29T18:00:00", "2012-10-29T00:00:00-04:00")
    ]
    for text, cause in {"03/04/2012": "day or the month", "October 2012": "no day", "last night": "not a date"}.items():
        with pytest.raises(ValueError, match=cause):
            as_typed(text)


def test_the_file_carries_what_the_api_shows_and_nothing_that_it_replaced(story, editor, client):
    own = ("-ImageDescription=Old", "-IPTC:Caption-Abstract=Old", "-IPTC:City=Old", "-XMP:Country=Old")
    entry = posted(story, tagged(photo(1), *own, "-DateTimeOriginal=2011:02:03 04:05:06", "-AltTextAccessibility=Old"))
    client.force_login(editor)
    url = reverse("api-caption", args=[entry.pk])
    seen = client.get(url).json()["seen"]
    typed = {"caption": "The pier\r\nfloods.", "alt": "", "place": "Pier 4, Hoboken", "taken": "29 Oct 2012"}
    shown = client.post(url, typed | {"seen": seen}).json()["embedded"]

    read = tags(exported(story).data)
    assert [read["XMP:Description"], read["XMP:Location"], read["IPTC:DateCreated"]] == [
        "The pier floods.",
        shown["place"],
        "2012:10:29",
    ]
    assert (read["XMP:Instructions"], shown["caption"]) == (shown["instructions"], "The pier floods.")
    assert "Old" not in repr(read) and "2011" not in repr(read)
    for stale in (url, reverse("api-download", args=[entry.pk])):
        assert "its caption was changed" in client.post(stale, {"seen": seen, "confirm": True}).json()["detail"]
    assert client.post(url, {"place": None}, "application/json").json()["embedded"] == shown | {"place": "Old"}


def test_a_caption_follows_the_picture_to_its_original_but_not_into_anonymity_and_a_crop_stays_with_its_file(
    story, editor
):
    entry = posted(story)
    captions.write(entry, editor, caption="Seen from the witness's flat")
    crops.crop(entry, editor, Box(0, 0, 100, 100))
    upload(story, {"larger.jpg": photo(1, (960, 640))})
    assert tags(exported(story).data)["File:ImageWidth"] == 100
    entry = attached(entry, editor, photo(1, (720, 480)))
    assert exported(story).untouched and b"witness's flat" in exported(story).data
    states.clear(entry, editor, "granted", anonymous=True)
    captions.write(entry, editor, place="Hoboken")
    assert b"flat" not in exported(story).data and b"Hoboken" in exported(story).data


def test_a_crop_is_of_the_upright_picture_and_can_be_undone(story, editor):
    original = tagged(photo(1, format="PNG"), "-Orientation#=6")
    entry = posted(story, original)
    made = crops.crop(entry, editor, Box(20, 300, 200, 150))
    assert np.array_equal(decode(exported(story).data).rgb, decode(original).rgb[300:450, 20:220])
    with pytest.raises(Refusal, match="320 × 480"):
        crops.crop(entry, editor, Box(200, 0, 200, 100))
    undo(made, editor)
    assert exported(story).untouched and entry.picture.read() == original
    assert embed(photo(1), Notice(), crop=Box(0, 0, 16, 16)).suffix == ".jpg"


def test_a_suggestion_has_its_shape_and_keeps_the_subject():
    random_ = random.Random(0)
    for left in (40, 380):
        rgb = decode(photo(1)).rgb.copy()
        rgb[130:210, left : left + 60] = decode(drawing(1, (60, 80))).rgb
        weights = cropping.importance(rgb)
        box = cropping.suggest(weights, 480, 320, 4 / 5)
        assert box.x <= left and left + 60 <= box.x + box.width and box[2:] == (256, 320)
        for _ in range(100):
            width, height = random_.randint(1, 9000), random_.randint(1, 9000)
            box = cropping.suggest(weights, width, height, random_.choice(list(crops.SHAPES.values())))
            assert 0 <= box.x < box.x + box.width <= width and 0 <= box.y < box.y + box.height <= height


def test_the_shortlist_keeps_the_order_that_editors_gave_it(story, editor, client):
    everything, order, random_ = [entry.pk for entry in add_photos(story, range(5))], [], random.Random(1)
    for _ in range(25):
        pk, before = random_.choice(everything), random_.choice([None, *order])
        earlier = order
        if pk not in order:
            made, order = decide(story, editor, "pick", [pk]), [*order, pk]
        elif pk == before:
            made, order = decide(story, editor, "clear", [pk]), [each for each in order if each != pk]
        else:
            made, order = decide(story, editor, "move", [pk], before=before), [each for each in order if each != pk]
            order.insert(order.index(before) if before else len(order), pk)
        if random_.random() < 0.3:
            undo(made, editor)
            order = earlier
        Entry.objects.filter(pk=pk).update(score=random_.random())
        assert shortlist.entries(story) == order
    rows = delivery.write_zip(story, delivery.selection(story), io.BytesIO())
    assert [row["file"] for row in rows] == [f"{n:03}-flood-{pk}.jpg" for n, pk in enumerate(order, 1)]
    client.force_login(editor)
    listed = client.get(reverse("api-entries", args=[story.pk]), {"shortlist": True}).json()["results"]
    assert [entry["id"] for entry in listed] == order
