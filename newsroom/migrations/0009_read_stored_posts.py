"""What 0.1.0 stored gets its blur for warning words, and its uploads their names."""

from pathlib import PurePosixPath
from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery

from newsroom.pipeline.signals import warns


def blur_on_warning_words(apps: Any, editor: Any) -> None:
    Post, Attachment, Entry = (apps.get_model("newsroom", name) for name in ("Post", "Attachment", "Entry"))
    rows = Attachment.objects.filter(post__sensitive=False).values_list("post", "post__text", "alt")
    for post in {post for post, text, alt in rows.iterator() if warns(text) or warns(alt)}:
        Post.objects.filter(pk=post).update(sensitive=True)
        stacks = Attachment.objects.filter(post=post).values("arrival__picture__stack")
        Entry.objects.filter(stack__in=stacks).update(sensitive=True)


def name_uploads(apps: Any, editor: Any) -> None:
    Arrival, Entry = (apps.get_model("newsroom", name) for name in ("Arrival", "Entry"))
    files = Arrival.objects.filter(story=OuterRef("story"), picture=OuterRef("picture"), file__isnull=False)
    uploads = Entry.objects.filter(network="upload").annotate(path=Subquery(files.order_by("pk").values("name")[:1]))
    named = [Entry(pk=pk, file_name=PurePosixPath(path or "").name) for pk, path in uploads.values_list("pk", "path")]
    Entry.objects.bulk_update(named, ["file_name"], batch_size=500)


class Migration(migrations.Migration):
    dependencies = [("newsroom", "0008_relevance")]

    operations = [migrations.RunPython(step, elidable=True) for step in (blur_on_warning_words, name_uploads)]
