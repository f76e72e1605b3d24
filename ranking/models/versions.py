from django.db import models
from django.db.models import Q
from django.utils import timezone


class ModelVersion(models.Model):
    """A retrained model. While none is live, the starter model is."""

    created_at = models.DateTimeField(default=timezone.now)
    live = models.BooleanField(default=False)
    offered = models.BooleanField(default=False, help_text="It is better than the live model, and waits for an admin.")
    # It can read only features made by the same analysis, and only labels from the same vocabulary.
    analysis_version = models.CharField(max_length=64)
    vocabulary = models.CharField(max_length=64)
    trained_on = models.JSONField(default=dict)
    report = models.JSONField(default=dict)
    weights = models.BinaryField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["live"], condition=Q(live=True), name="one_live_model")]
