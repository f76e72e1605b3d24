"""A video's frames."""

from typing import cast

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from newsroom.core.validation import validated
from newsroom.gallery import frames
from newsroom.gallery.api.decisions import MadeDecisionSerializer
from newsroom.models import Entry, User
from newsroom.pipeline.seen import SEEN


class FrameStepSerializer(serializers.Serializer):
    frames = serializers.IntegerField(
        min_value=-frames.MAX_STEP, max_value=frames.MAX_STEP, help_text="How many frames later; negative for earlier."
    )
    seen = serializers.CharField(default="", max_length=200, help_text=SEEN)

    def validate_frames(self, count: int) -> int:
        if not count:
            raise serializers.ValidationError("Step by at least one frame.")
        return count


class Frame(APIView):
    """Show a neighbouring frame of the video that an entry's picture is from. That frame is then the one exported."""

    @extend_schema(request=FrameStepSerializer, responses={201: MadeDecisionSerializer})
    def post(self, request: Request, pk: int) -> Response:
        entry = generics.get_object_or_404(Entry, pk=pk)
        asked = validated(FrameStepSerializer(data=request.data))
        made = frames.step(entry, cast(User, request.user), asked["frames"], asked["seen"])
        return Response(MadeDecisionSerializer(made).data, status=201)
