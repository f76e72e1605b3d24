from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from newsroom.accounts.permissions import IsAdmin
from newsroom.models.operations import Process
from newsroom.operations import failures
from newsroom.operations.status import RATE_SECONDS, status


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
    deep_model = serializers.FloatField(
        allow_null=True, help_text="1 is ready, less is downloading, and null is absent."
    )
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
