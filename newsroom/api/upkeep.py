from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from newsroom.api.permissions import IsAdmin
from newsroom.models import Story
from newsroom.models.upkeep import Expiry, Process
from newsroom.upkeep import deleting, failures
from newsroom.upkeep.status import RATE_SECONDS, status


class QueueSerializer(serializers.Serializer):
    name = serializers.CharField()
    waiting = serializers.IntegerField()
    age_seconds = serializers.FloatField()


class ProcessSerializer(serializers.ModelSerializer):
    running = serializers.BooleanField()

    class Meta:
        model = Process
        fields = ["host", "name", "running", "started_at", "seen_at", "restarts", "tesseract"]


class FailureSerializer(serializers.Serializer):
    kind = serializers.CharField()
    reason = serializers.CharField()
    count = serializers.IntegerField()
    latest = serializers.IntegerField(help_text="Send it as `like` to retry these.")
    example = serializers.CharField()


class DeadSourceSerializer(serializers.Serializer):
    id = serializers.IntegerField()
    story = serializers.IntegerField(source="story_id")
    name = serializers.CharField()
    trouble = serializers.CharField()


class DiskSerializer(serializers.Serializer):
    pictures = serializers.IntegerField()
    originals_bytes = serializers.IntegerField()
    database_bytes = serializers.IntegerField()
    free_bytes = serializers.IntegerField()
    total_bytes = serializers.IntegerField()


class SiteStatusSerializer(serializers.Serializer):
    problems = serializers.ListField(child=serializers.CharField(), help_text="Empty when all is well.")
    waiting = serializers.IntegerField()
    backlog_age_seconds = serializers.FloatField(source="oldest.age_seconds")
    pictures_a_second = serializers.FloatField(help_text=f"Over the last {RATE_SECONDS} seconds.")
    queues = QueueSerializer(many=True)
    processes = ProcessSerializer(many=True)
    failures = FailureSerializer(many=True)
    dead_sources = DeadSourceSerializer(many=True)
    disk = DiskSerializer()
    tesseract = serializers.BooleanField()
    live_model = serializers.IntegerField(allow_null=True, help_text="Null for the starter model.")
    setup = serializers.CharField()


class RetryFailuresSerializer(serializers.Serializer):
    kind = serializers.ChoiceField(list(failures.kinds()), required=False, write_only=True, help_text="Default: all.")
    like = serializers.IntegerField(required=False, write_only=True, help_text="Only those refused for its reason.")
    retried = serializers.IntegerField(read_only=True)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if "like" in attrs and "kind" not in attrs:
            raise serializers.ValidationError("Give the kind that `like` is of.")
        return attrs


class ExpirySerializer(serializers.ModelSerializer):
    due_at = serializers.DateTimeField(read_only=True, allow_null=True, help_text="Null while the story is open.")

    class Meta:
        model = Expiry
        fields = ["days", "due_at", "begun"]
        read_only_fields = ["begun"]

    def update(self, instance: Expiry, validated_data: dict[str, Any]) -> Expiry:
        return deleting.set_expiry(instance.story, validated_data.get("days", instance.days))


class SiteStatus(APIView):
    permission_classes = [IsAdmin]

    @extend_schema(responses=SiteStatusSerializer)
    def get(self, request: Request) -> Response:
        return Response(SiteStatusSerializer(status()).data)


class Retry(generics.GenericAPIView):
    """Queue refused work again."""

    permission_classes = [IsAdmin]
    serializer_class = RetryFailuresSerializer

    def post(self, request: Request) -> Response:
        sent = self.get_serializer(data=request.data)
        sent.is_valid(raise_exception=True)
        return Response({"retried": failures.retry(**sent.validated_data)})


class StoryDeletion(generics.GenericAPIView):
    def get_permissions(self) -> Any:
        return [IsAdmin()] if self.request.method == "DELETE" else super().get_permissions()

    @extend_schema(responses={204: None, 202: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Delete the story with its files. 202 means that it is large, and that the workers will finish."""
        done = deleting.delete(self.get_object(), request.user.get_username(), deleting.REQUEST_SECONDS)
        return Response(status=204 if done else 202)


class StoryExpiry(generics.RetrieveUpdateAPIView):
    """Have the story deleted some days after it is closed. Null keeps it."""

    permission_classes = [IsAdmin]
    queryset = Story.objects.all()
    serializer_class = ExpirySerializer

    def get_object(self) -> Expiry:
        return deleting.expiry_of(super().get_object())
