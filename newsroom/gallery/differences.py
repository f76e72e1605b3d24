"""Showing an editor where another copy differs from the one on screen."""

from base64 import b64encode
from typing import TYPE_CHECKING, Any

from django.db.models import Q
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.http import require_safe
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from newsroom.accounts.access import SignedIn
from newsroom.models import Entry
from newsroom.models.witnesses import Answer
from newsroom.trust.originals import compare_previews
from ranking.models import Picture

if TYPE_CHECKING:
    from ranking.learning.differences import Comparison


class RegionSerializer(serializers.Serializer):
    x = serializers.FloatField()
    y = serializers.FloatField()
    width = serializers.FloatField()
    height = serializers.FloatField()


class ComparisonSerializer(serializers.Serializer):
    aligned = serializers.BooleanField(help_text="False if the two could not be laid over each other.")
    mirrored = serializers.BooleanField()
    shared = serializers.FloatField(help_text="The share of the shown copy that the other covers.")
    beyond = serializers.FloatField(help_text="The share of the other that lies outside it, and is not compared.")
    regions = RegionSerializer(many=True, help_text="Where they differ, as shares of the shown copy's sides.")


def _compare(pk: int, picture: int) -> tuple[Entry, Picture, "Comparison"]:
    """With another of its copies, or with a file that its witness sent."""
    entry = get_object_or_404(Entry.objects.select_related("picture"), pk=pk)
    offered = Answer.objects.filter(copy__entry=entry).values("upload")
    known = Q(pk__in=entry.copies.filter(hidden=False).values("picture")) | Q(pk__in=offered)
    other = get_object_or_404(Picture.objects.filter(known), pk=picture)
    return entry, other, compare_previews(entry.picture, other)


@require_safe
def page(request: SignedIn, pk: int, picture: int) -> HttpResponse:
    """The inside of the viewer's dialog."""
    import cv2

    entry, other, found = _compare(pk, picture)
    jpeg = cv2.imencode(".jpg", found.second[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])[1].tobytes()
    context: dict[str, Any] = {"entry": entry, "other_picture": other, "found": found}
    context["is_copy"] = entry.copies.filter(picture=other).exists()
    context["other"] = f"data:image/jpeg;base64,{b64encode(jpeg).decode()}"
    return render(request, "gallery/differences.html", context)


class Differences(APIView):
    """Lay another copy over the one that is shown, and find the regions in which they differ."""

    @extend_schema(responses=ComparisonSerializer)
    def get(self, request: Request, pk: int, picture: int) -> Response:
        return Response(ComparisonSerializer(_compare(pk, picture)[2]).data)
