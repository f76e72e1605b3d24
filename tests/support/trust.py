"""A picture that three posts carry."""

from newsroom.models import Entry
from newsroom.pipeline import changes
from newsroom.tables.writing import csv_bytes
from newsroom.trust import originals
from tests.support.pictures import photo
from tests.support.pipeline import entry_of, upload

POSTS = [
    ("1", "2012-10-29T20:00:00Z", "witness", "=1+1 <b>Our street</b> is under water", "https://example.org/post/1"),
    ("2", "2012-10-29T20:30:00Z", "doubter", "This one is fake", ""),
    ("3", "2012-10-29T23:00:00Z", "echo", "RT @doubter: This one is fake", ""),
]


def posted(story, data=None):
    table = csv_bytes(["id", "created_at", "author", "text", "url", "images"], [(*row, "a.jpg") for row in POSTS])
    upload(story, {"a.jpg": data or photo(1), "posts.csv": table})
    return entry_of(story, "a.jpg")


def attached(entry, editor, data):
    """The entry, once this original is attached to it."""
    originals.attach(entry, editor, data)
    return Entry.objects.get(pk=changes.successor(entry.pk) or entry.pk)
