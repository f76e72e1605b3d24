from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone


class Import(models.Model):
    """A file of votes or of grades. Its rows are kept, so that it can be taken back or put down to other people."""

    campaign = models.ForeignKey("Campaign", models.CASCADE, related_name="imports")
    name = models.TextField()
    votes = models.JSONField(default=list, help_text="Each is an item's id, a worker's name, and true for yes.")
    grades = models.JSONField(default=list, help_text="Each is an item's id and its grade.")
    workers = models.JSONField(default=list)
    people = models.JSONField(
        default=dict, help_text="What an admin has said of a worker: a user's id, or null for someone with no account."
    )
    created_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("import", args=[self.pk])
