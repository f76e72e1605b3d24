"""Destinations, and sending pictures to them."""

from typing import Any, cast

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from newsroom.accounts.permissions import IsAdmin
from newsroom.export.api.files import ExportSerializer
from newsroom.export.delivery import MAX_ON_THE_WEB
from newsroom.models import Story, User
from newsroom.models.sending import Destination, Send
from newsroom.sending import destinations, sends


class DestinationNameSerializer(serializers.ModelSerializer):
    class Meta:
        model = Destination
        fields = ["id", "name", "kind"]


class DestinationSerializer(serializers.ModelSerializer):
    where = serializers.CharField(read_only=True)

    class Meta:
        model = Destination
        fields = ["id", "name", "kind", "address", "folder", "username", "secret", "host_key", "where", "error"]
        read_only_fields = ["error"]
        extra_kwargs = {
            "address": {"write_only": True, "max_length": 2000},
            "secret": {"write_only": True, "max_length": 20_000, "trim_whitespace": False},
        }

    def create(self, validated_data: dict[str, Any]) -> Destination:
        return self.update(Destination(kind=validated_data["kind"]), validated_data)

    def update(self, instance: Destination, validated_data: dict[str, Any]) -> Destination:
        if validated_data.get("kind", instance.kind) != instance.kind:
            raise serializers.ValidationError({"kind": ["A destination keeps its kind. Add another."]})
        return destinations.save(instance, validated_data, self.context["request"].build_absolute_uri("/")[:-1])


class SendingSerializer(ExportSerializer):
    destination = serializers.IntegerField(
        min_value=1, max_value=2**53, required=False, help_text="Default: the one that you last used, or the first."
    )
    again = serializers.ListField(
        child=serializers.IntegerField(),
        default=list,
        max_length=MAX_ON_THE_WEB,
        help_text="The ids of sends that arrived, and are to be repeated though nothing has changed.",
    )

    def validate_destination(self, pk: int) -> Destination:
        if not (found := Destination.for_pictures().filter(pk=pk).first()):
            raise serializers.ValidationError("There is no such destination for pictures.")
        return found


class SendSerializer(serializers.ModelSerializer):
    entry = serializers.IntegerField(source="copy.entry_id", read_only=True, allow_null=True)
    picture = serializers.IntegerField(source="copy.picture_id", read_only=True)
    to = serializers.CharField(source="decision.text", read_only=True, help_text="The destination's name at the time.")
    by = serializers.CharField(source="decision.who", read_only=True)

    class Meta:
        model = Send
        read_only_fields = ["destination", "name", "state", "reason", "attempts", "created_at", "sent_at"]
        fields = ["id", "entry", "picture", "to", "by", *read_only_fields, "dismissed"]
        extra_kwargs = {"dismissed": {"help_text": "A failure no longer waits for anyone."}}

    def update(self, instance: Send, validated_data: dict[str, Any]) -> Send:
        Send.objects.filter(pk=instance.pk).update(**validated_data)  # a worker may be writing its other fields
        return sends.listed().get(pk=instance.pk)


class OutcomeSerializer(serializers.Serializer):
    entry = serializers.IntegerField()
    send = SendSerializer(allow_null=True)
    queued = serializers.BooleanField(help_text="False if the same file has gone there already, or is on its way.")
    problem = serializers.CharField(help_text="Why it is held back.")


class SentSerializer(serializers.Serializer):
    summary = serializers.CharField()
    results = OutcomeSerializer(many=True)


class Destinations(generics.ListCreateAPIView):
    """Editors see only their names."""

    queryset = Destination.objects.all()

    def get_permissions(self) -> Any:
        return super().get_permissions() if self.request.method == "GET" else [IsAdmin()]

    def get_serializer_class(self) -> type[serializers.ModelSerializer]:
        return DestinationNameSerializer if self.request.method == "GET" else DestinationSerializer


class OneDestination(generics.RetrieveUpdateDestroyAPIView):
    permission_classes = [IsAdmin]
    queryset = Destination.objects.all()
    serializer_class = DestinationSerializer


class CheckDestination(generics.GenericAPIView):
    """Try it, with no picture. A failure is answered with 400 and its cause."""

    permission_classes = [IsAdmin]
    queryset = Destination.objects.all()
    serializer_class = DestinationSerializer

    @extend_schema(request=None)
    def post(self, request: Request, pk: int) -> Response:
        destinations.check(self.get_object())
        return Response(self.get_serializer(self.get_object()).data)


class Sends(generics.ListAPIView):
    queryset = Send.objects.none()
    serializer_class = SendSerializer

    def get_queryset(self) -> QuerySet[Send]:
        return sends.listed().filter(copy__story=generics.get_object_or_404(Story, pk=self.kwargs["pk"]))

    @extend_schema(request=SendingSerializer, responses={202: SentSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Send pictures, under the rules of an export. With neither `top` nor `entry`, it sends the shortlist."""
        story, sent = generics.get_object_or_404(Story, pk=pk), SendingSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        outcomes = sends.request(story, cast(User, request.user), sent.validated_data)
        return Response(SentSerializer({"summary": sends.summary(outcomes), "results": outcomes}).data, status=202)


class OneSend(generics.RetrieveUpdateAPIView):
    queryset = sends.listed()
    serializer_class = SendSerializer
