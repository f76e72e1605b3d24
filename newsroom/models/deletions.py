"""What left the desk, what its editors must be told, and what remains when an author deletes a post."""

from django.db import models
from django.utils import timezone


class Notice(models.Model):
    """Shown to one editor on every page, or on the home page if it is a `note`, until they dismiss it."""

    user = models.ForeignKey("User", models.CASCADE, related_name="+")
    story = models.ForeignKey("Story", models.CASCADE, related_name="+")
    text = models.TextField()
    created_at = models.DateTimeField(default=timezone.now)
    copy = models.ForeignKey("Copy", models.SET_NULL, null=True, related_name="+")
    note = models.ForeignKey("Decision", models.CASCADE, null=True, related_name="+", help_text="It names the editor.")


class Evidence(models.Model):
    """A deleted post whose picture was exported or cleared. Only admins see it."""

    story = models.ForeignKey("Story", models.CASCADE, related_name="evidence")
    created_at = models.DateTimeField(default=timezone.now)
    author = models.TextField(blank=True)
    url = models.TextField(blank=True)
    text = models.TextField(blank=True)
    posted_at = models.DateTimeField(null=True)
    history = models.JSONField(help_text="A line for each export and each step of its clearance.")
    sha256 = models.CharField(max_length=64)
    format = models.CharField(max_length=8)
    # Here rather than in storage, where the rest of the site could reach it.
    file = models.BinaryField()


class Handout(models.Model):
    """A picture left the desk as a file, credited to this post."""

    story = models.ForeignKey("Story", models.CASCADE, related_name="+")
    picture = models.ForeignKey("ranking.Picture", models.CASCADE, related_name="+")
    post = models.ForeignKey("Post", models.SET_NULL, null=True, related_name="+")
    at = models.DateTimeField(default=timezone.now)
    by = models.ForeignKey("User", models.PROTECT, null=True, related_name="+", help_text="Null for the command.")
    destination = models.TextField(blank=True, help_text="Its name at the time. Empty for a download.")
    trouble = models.TextField(blank=True, help_text="What is wrong with it, as far as its sender knows.")
