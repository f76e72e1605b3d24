"""Release 0.1.0 decided on whole stacks. Each decision now goes to the file that the editor had on screen."""

import hashlib
from collections import defaultdict
from datetime import timedelta
from typing import Any

from django.db import migrations
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone


def free_picks(apps: Any, editor: Any) -> None:
    """A pick used to restore its copy for good. Now it does so only while it stands."""
    Copy, Decision = (apps.get_model("newsroom", name) for name in ("Copy", "Decision"))
    standing = Decision.objects.filter(undone=None)
    for decision in standing.filter(action__in=("pick", "split")).iterator():
        restoring = [change for change in decision.changes if change[:2] == ["copy", "override"]]
        restored_since = standing.filter(action="restore", pk__gt=decision.pk, copies=OuterRef("pk"))
        for *_, before, after, ids in restoring:
            Copy.objects.filter(~Exists(restored_since), pk__in=ids, override=after).update(override=before, dirty=True)
        if restoring:
            decision.changes = [change for change in decision.changes if change not in restoring]
            decision.save(update_fields=["changes"])


def narrow_findings(apps: Any, editor: Any) -> None:
    """A finding has always named the file that was on screen."""
    Copy, Finding = (apps.get_model("newsroom", name) for name in ("Copy", "Finding"))
    Picture = apps.get_model("ranking", "Picture")
    verified = Finding.objects.filter(state="verified", story=OuterRef("story"), picture=OuterRef("picture"))
    Copy.objects.filter(~Exists(verified), verification="verified").update(verification="unchecked", dirty=True)
    marked = Picture.objects.filter(manipulated=True)
    Copy.objects.filter(picture__stack__in=marked.values("stack")).update(dirty=True)
    latest = dict(Finding.objects.filter(everywhere=True).order_by("pk").values_list("picture", "state"))
    marked.exclude(pk__in=[picture for picture, state in latest.items() if state == "manipulated"]).update(
        manipulated=False
    )


def pin_checked_copies(apps: Any, editor: Any) -> None:
    Copy, Original, Permission = (apps.get_model("newsroom", name) for name in ("Copy", "Original", "Permission"))
    Permission.objects.filter(state="granted", credit__iexact="anonymous").update(anonymous=True)
    asked = Exists(Permission.objects.filter(copy=OuterRef("pk")).exclude(state="not_asked"))
    checked = Q(asked) | Q(verification="verified")
    by_entry = defaultdict(list)
    for copy in Copy.objects.filter(checked | Q(chosen=True) | Q(status="picked")).exclude(entry=None).order_by("pk"):
        by_entry[copy.entry_id].append(copy)
    for entry, decided in by_entry.items():
        copies = Copy.objects.filter(entry=entry)
        if chosen := next((copy for copy in decided if copy.chosen), None):
            others = copies.exclude(pk=chosen.pk)
            last = Permission.objects.filter(copy__in=others).order_by("pk").last()
            base = last.copy if last else others.filter(verification="verified").first()
            Original.objects.filter(copy=chosen).update(of=base or others.filter(status="picked").first())
            if others.filter(status="picked").update(status="undecided"):
                copies.filter(pk=chosen.pk).update(status="picked")
        else:
            copies.filter(checked).update(chosen=True)
        copies.update(dirty=True)


def give_each_feed_picture_a_post(apps: Any, editor: Any) -> None:
    Post, Copy = (apps.get_model("newsroom", name) for name in ("Post", "Copy"))
    for pk in list(Post.objects.filter(network="feed").values_list("pk", flat=True)):
        post = Post.objects.get(pk=pk)
        attachments, key = list(post.attachments.select_related("arrival").order_by("pk")), post.key
        for number, attachment in enumerate(attachments):
            post.key = f"{key} {hashlib.sha256(attachment.arrival.name.encode()).hexdigest()[:16]}"
            post.key = post.key if len(post.key) <= 300 else hashlib.sha256(post.key.encode()).hexdigest()
            if len(attachments) > 1:
                # The one credit may be another picture's. The feed fills it in when it is next read.
                post.pk, post.author = None if number else pk, ""
                Copy.objects.filter(story=post.story_id, picture=attachment.arrival.picture_id).update(dirty=True)
            post.save()
            attachment.post_id = post.pk
            attachment.save(update_fields=["post"])


def forget_future_dates(apps: Any, editor: Any) -> None:
    Post, Copy = (apps.get_model("newsroom", name) for name in ("Post", "Copy"))
    future = Post.objects.filter(created_at__gt=timezone.now() + timedelta(minutes=10))
    Copy.objects.filter(picture__in=future.values("attachments__arrival__picture")).update(dirty=True)
    future.update(created_at=None)


class Migration(migrations.Migration):
    dependencies = [("newsroom", "0004_decisions_about_files")]

    operations = [
        migrations.RunPython(step, elidable=True)
        for step in (
            free_picks,
            narrow_findings,
            pin_checked_copies,
            give_each_feed_picture_a_post,
            forget_future_dates,
        )
    ]
