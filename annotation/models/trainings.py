from django.conf import settings
from django.db import models
from django.db.models import Q

from ranking.models import Job


class Training(Job):
    """One run of retraining. As a job, it waits for a worker."""

    MAX_ATTEMPTS = 2

    started_by = models.ForeignKey(settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+")
    automatic = models.BooleanField(default=False, help_text="It offers a better model, and keeps no other.")
    step = models.CharField(max_length=100, default="Waiting for a worker")
    percent = models.PositiveSmallIntegerField(default=0)
    version = models.OneToOneField("ranking.ModelVersion", models.SET_NULL, null=True, related_name="training")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["state"], condition=Q(state="waiting"), name="one_training")]
