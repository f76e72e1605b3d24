import io

from django.core.files.uploadedfile import SimpleUploadedFile
from PIL import Image, ImageDraw

from newsroom.gallery.decisions import decide
from newsroom.models import Entry, Verdict
from tests.support.analytics import labelled, trained
from tests.support.pipeline import add_photos, deepen, entry_of, upload


def painted(colour, shape):
    image = Image.new("RGB", (400, 400), "white")
    getattr(ImageDraw.Draw(image), shape)((60, 60, 340, 340), fill=colour)
    image.save(out := io.BytesIO(), "JPEG")
    return out.getvalue()


def test_a_headline_ranks_a_storys_pictures_or_uploaded_ones(story, client, editor, deep_model):
    files = {"circle.jpg": painted("red", "ellipse"), "square.jpg": painted("blue", "rectangle")}
    upload(story, files)
    circle, square = (entry_of(story, name).pk for name in files)
    decide(story, editor, "restore", [circle, square])
    deepen()
    (late,) = add_photos(story, [0])
    publisher = trained(labelled(["Black and white", "Drawing"]))
    publisher.revise(match_words=True)
    client.force_login(editor)
    api, page = f"/api/publishers/{publisher.pk}/candidates/", f"/publishers/{publisher.pk}/compare/"

    def ranked(headline):
        return client.post(api, {"story": story.pk, "headline": headline}, "application/json").json()

    assert [row["entry"] for row in ranked("A red circle")] == [circle, square, late.pk]
    first, _, last = ranked("A blue square")
    assert (first["entry"], first["name"], first["fits"], last["match"]) == (square, "square.jpg", True, None)
    assert first["estimate"]["typical"] == publisher.typical

    sent = {"headline": "A blue square", "pictures": [SimpleUploadedFile(*file) for file in files.items()]}
    assert [(row["name"], row["entry"]) for row in client.post(api, sent).json()] == [
        ("square.jpg", None),
        ("circle.jpg", None),
    ]

    decide(story, editor, "reject", [square])
    Entry.objects.filter(pk=late.pk).update(verdict=Verdict.DISCREDITED)
    Entry.objects.filter(pk=circle).update(sensitive=True)
    shown = client.post(page, {"story": story.pk, "headline": "A blue square"}, follow=True)
    assert [candidate.entry.pk for candidate in shown.context["candidates"]] == [circle]
    assert 'class="veiled"' in shown.text


def test_a_comparison_that_cannot_be_made_says_why(story, client, editor):
    publisher = trained(labelled())
    client.force_login(editor)
    for sent, cause in [
        ({"story": story.pk, "headline": " "}, "Give a headline"),
        ({"headline": "Flood"}, "or a story and a headline"),
        ({"story": story.pk, "headline": "Flood"}, "needs the deep model"),
        ({"story": story.pk, "headline": "x" * 301}, "300 characters"),
    ]:
        reply = client.post(f"/api/publishers/{publisher.pk}/candidates/", sent)
        assert reply.status_code == 400 and cause in reply.text
        assert cause in client.post(f"/publishers/{publisher.pk}/compare/", sent, follow=True).text
