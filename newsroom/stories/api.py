from datetime import datetime
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from newsroom.accounts.permissions import IsAdmin
from newsroom.intake.posts import CLOCK_SLACK
from newsroom.models import Post, Story
from newsroom.models.operations import Expiry
from newsroom.pipeline.progress import progress_of
from newsroom.stories import deleting, editing, links


class StorySerializer(serializers.ModelSerializer):
    class Meta:
        model = Story
        fields = ["id", "name", "about", "created_at", "closed_at", "event_start", "publisher", "vision"]
        fields += editing.FILTER_FIELDS
        read_only_fields = ["created_at", "closed_at"]

    def update(self, instance: Story, validated_data: dict[str, Any]) -> Story:
        return editing.change(instance, validated_data)


class UploadSerializer(serializers.Serializer):
    files = serializers.ListField(
        child=serializers.FileField(allow_empty_file=True), min_length=1, help_text="Pictures, ZIPs and post files."
    )
    paths = serializers.ListField(
        child=serializers.CharField(max_length=1000, trim_whitespace=False),
        required=False,
        help_text="Each file's path in its folder, by which a post file can name it. The default is its name.",
    )

    link = serializers.CharField(max_length=2000, required=False, allow_blank=True, help_text="Where they were posted.")
    poster = serializers.CharField(max_length=200, required=False, allow_blank=True)
    posted_at = serializers.DateTimeField(required=False, allow_null=True)

    def validate_posted_at(self, moment: datetime | None) -> datetime | None:
        if moment and moment > timezone.now() + CLOCK_SLACK:
            raise serializers.ValidationError("That time is in the future. Times are in UTC.")
        return moment

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        attrs["paths"] = attrs.get("paths") or [file.name for file in attrs["files"]]
        if len(attrs["paths"]) != len(attrs["files"]):
            raise serializers.ValidationError("Give one path for each file, or none.")
        return attrs


class LinkSerializer(serializers.ModelSerializer):
    link = serializers.CharField(write_only=True, max_length=2000, help_text="To a post, a picture, a video or a page.")

    class Meta:
        model = Post
        read_only_fields = ["id", "network", "author", "url", "muted"]
        fields = ["link", *read_only_fields]


class ProgressSerializer(serializers.Serializer):
    waiting = serializers.IntegerField(help_text="Zero when the gallery is up to date.")
    unpacking = serializers.IntegerField()
    fetching = serializers.IntegerField()
    analysing = serializers.IntegerField()
    ranked = serializers.IntegerField()
    refused = serializers.IntegerField()
    provisional = serializers.IntegerField(help_text="Entries that are ranked, and await the deep analysis.")
    notes = serializers.ListField(child=serializers.CharField(), help_text="How the latest post files were read.")


class ExpirySerializer(serializers.ModelSerializer):
    due_at = serializers.DateTimeField(read_only=True, allow_null=True, help_text="Null while the story is open.")

    class Meta:
        model = Expiry
        fields = ["days", "due_at", "begun"]
        read_only_fields = ["begun"]

    def update(self, instance: Expiry, validated_data: dict[str, Any]) -> Expiry:
        return deleting.set_expiry(instance.story, validated_data.get("days", instance.days))


class Stories(generics.ListCreateAPIView):
    queryset = Story.objects.all()
    serializer_class = StorySerializer


class OneStory(generics.RetrieveUpdateAPIView):
    queryset = Story.objects.all()
    serializer_class = StorySerializer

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


class Uploads(generics.GenericAPIView):
    """Add files to a story. They are ranked in the background; one that cannot be read shows in the tray."""

    queryset = Story.objects.all()
    serializer_class = UploadSerializer
    parser_classes = [MultiPartParser]

    @extend_schema(responses={202: ProgressSerializer})
    def post(self, request: Request, pk: int) -> Response:
        story = self.get_object()
        sent = self.get_serializer(data=request.data)
        sent.is_valid(raise_exception=True)
        source = dict(sent.validated_data)
        links.receive(story, zip(source.pop("paths"), source.pop("files"), strict=True), **source)
        return Response(ProgressSerializer(progress_of(story)).data, status=202)


class Links(generics.CreateAPIView):
    """Add the pictures that a link leads to. One that gives none is refused, and kept among the story's refusals."""

    queryset = Story.objects.all()
    serializer_class = LinkSerializer

    def perform_create(self, serializer: serializers.BaseSerializer[Any]) -> None:
        serializer.instance = links.add(self.get_object(), serializer.validated_data["link"])


class StoryProgress(generics.GenericAPIView):
    queryset = Story.objects.all()
    serializer_class = ProgressSerializer

    def get(self, request: Request, pk: int) -> Response:
        return Response(self.get_serializer(progress_of(self.get_object())).data)
