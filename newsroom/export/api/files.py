from typing import Any, cast

from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request

from newsroom.export import responses
from newsroom.export.delivery import MAX_ON_THE_WEB
from newsroom.models import Entry, Story, User
from newsroom.pipeline.seen import SEEN


class DownloadSerializer(serializers.Serializer):
    confirm = serializers.BooleanField(default=False, help_text="Needed if a picture is not cleared.")
    release = serializers.ListField(
        child=serializers.IntegerField(),
        default=list,
        max_length=MAX_ON_THE_WEB,
        help_text="The ids of manipulated, miscaptioned or refused entries that are to go out all the same.",
    )
    seen = serializers.ListField(
        child=serializers.CharField(max_length=200), default=list, max_length=MAX_ON_THE_WEB, help_text=SEEN
    )


class ExportSerializer(DownloadSerializer):
    top = serializers.IntegerField(min_value=1, max_value=MAX_ON_THE_WEB, required=False, help_text="The best N.")
    entry = serializers.ListField(
        child=serializers.IntegerField(min_value=1, max_value=2**63 - 1),
        max_length=MAX_ON_THE_WEB,
        required=False,
        help_text="These pictures, whatever `top` says.",
    )


class FileView(generics.GenericAPIView):
    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        """A client that accepts only the file's type still gets its errors in JSON."""
        return super().perform_content_negotiation(request, force=True)


class Download(FileView):
    """One picture, with its credit embedded and its position removed."""

    queryset = Entry.objects.select_related("story")
    serializer_class = DownloadSerializer

    @extend_schema(responses={(200, f"image/{kind}"): OpenApiTypes.BINARY for kind in ("jpeg", "png", "webp", "tiff")})
    def post(self, request: Request, pk: int) -> FileResponse:
        entry, sent = self.get_object(), DownloadSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        return responses.one_picture(entry, sent.validated_data, cast(User, request.user))


class Export(FileView):
    """A ZIP of credited pictures with a CSV manifest. With neither `top` nor `entry`, it holds the shortlist."""

    queryset = Story.objects.all()
    serializer_class = ExportSerializer

    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def post(self, request: Request, pk: int) -> FileResponse:
        story, sent = self.get_object(), ExportSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        return responses.archive(story, sent.validated_data, cast(User, request.user))
