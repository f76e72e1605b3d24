from django.db import models
from django.utils import timezone

from newsroom.models.people import ByEditorOrWitness


class Wording(models.Model):
    """The stems that an entry is found by. A migration adds each database's own full-text index over them."""

    entry = models.OneToOneField("Entry", models.CASCADE, primary_key=True, related_name="+")
    words = models.TextField()


class Action(models.TextChoices):
    """The labels follow an editor's name."""

    PICK = "pick", "picked"
    REJECT = "reject", "rejected"
    OFF_TOPIC = "off_topic", "rejected as not this story"
    CLEAR = "clear", "left undecided"
    NOTE = "note", "noted"
    SPAM = "spam", "marked as spam"
    RESTORE = "restore", "restored"
    VEIL = "veil", "marked as sensitive"
    UNVEIL = "unveil", "marked as not sensitive"
    CHOOSE = "choose", "chose a copy"
    SPLIT = "split", "split off a copy"
    MERGE = "merge", "merged"
    VERIFY = "verify", "set the verification"
    PERMISSION = "permission", "recorded permission"
    ORIGINAL = "original", "attached the original"
    MOVE = "move", "moved on the shortlist"
    CAPTION = "caption", "wrote the caption"
    CROP = "crop", "set the crop"
    ASK = "ask", "made a link for the witness"
    ANSWER = "answer", "answered"
    SUBMIT = "submit", "sent in"
    DISMISS = "dismiss", "set an answer aside"
    SEND = "send", "sent"
    HANDOVER = "handover", "pinned a note"
    UNDO = "undo", "undid a decision"


# They change nothing about a picture, so they are never stale and stand in the way of no undo.
REMARKS = (Action.NOTE, Action.HANDOVER, Action.SEND)


class Decision(ByEditorOrWitness, models.Model):
    """Who did what. Rows are only added: taking one back is a decision too."""

    story = models.ForeignKey("Story", models.CASCADE, related_name="decisions")
    action = models.CharField(max_length=16, choices=Action)
    text = models.TextField(blank=True)
    copies = models.ManyToManyField("Copy", related_name="decisions")
    by = models.ForeignKey("User", models.PROTECT, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    passed_over = models.JSONField(default=list, help_text="For a pick, the ids of the pictures around it.")

    # What undoing it needs: the values that it changed or the rows that it added, and the pictures of each stack that
    # it made or joined.
    changes = models.JSONField(default=list)
    groups = models.JSONField(default=list)
    undoes = models.OneToOneField("self", models.CASCADE, null=True, related_name="undone")

    class Meta:
        indexes = [models.Index(fields=["story", "id"], condition=models.Q(action="handover"), name="handover_notes")]


class EntryChange(models.Model):
    """Word for open pages that an entry looks different, or has gone. It is written under the story's lock."""

    story = models.ForeignKey("Story", models.CASCADE, related_name="+", db_index=False)
    entry = models.BigIntegerField()
    at = models.DateTimeField(default=timezone.now)
    shelved = models.BooleanField(default=False, help_text="It was set aside, or brought back.")
    rescored = models.BooleanField(default=False, help_text="The order has changed. An entry of 0 means all.")
    # Only if the entry has gone. Links to it then lead to wherever the story shows this picture now.
    picture = models.ForeignKey("ranking.Picture", models.CASCADE, null=True, related_name="+")

    class Meta:
        indexes = [
            models.Index(fields=["story", "id"], name="change_in_story"),
            models.Index(fields=["entry"], condition=models.Q(picture__isnull=False), name="change_of_gone_entry"),
        ]
