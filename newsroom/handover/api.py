from typing import cast

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from newsroom.gallery.decisions import MAX_NOTE
from newsroom.handover import notes
from newsroom.handover.waiting import waiting_for
from newsroom.models import Story, User


class PinnedNoteSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True, help_text="0 if the story has never had one.")
    text = serializers.CharField(allow_blank=True, max_length=MAX_NOTE)
    by = serializers.CharField(read_only=True)
    at = serializers.DateTimeField(read_only=True, allow_null=True)
    replaces = serializers.IntegerField(
        required=False, write_only=True, help_text="The id that you read. If there is a later note, the answer is 409."
    )


class WaitingItemSerializer(serializers.Serializer):
    id = serializers.IntegerField(help_text="Of the send, answer, notice or step of permission.")
    story = serializers.IntegerField(source="story.pk")
    entry = serializers.IntegerField(source="copy.entry_id", allow_null=True)
    text = serializers.CharField()
    at = serializers.DateTimeField()


class WaitingSerializer(serializers.Serializer):
    kind = serializers.CharField(help_text="failed, answered, notes, submitted or asked")
    count = serializers.IntegerField()
    items = WaitingItemSerializer(many=True, help_text="The latest.")


class PinnedNote(generics.GenericAPIView):
    """The note that stands above a story's pages. An empty one takes it down."""

    queryset = Story.objects.all()
    serializer_class = PinnedNoteSerializer

    def get(self, request: Request, pk: int) -> Response:
        note = notes.pinned(self.get_object())
        found = {"id": note.pk, "text": note.text, "by": note.who, "at": note.at} if note else {}
        return Response(self.get_serializer({"id": 0, "text": "", "by": "", "at": None} | found).data)

    def put(self, request: Request, pk: int) -> Response:
        story, sent = self.get_object(), self.get_serializer(data=request.data)
        sent.is_valid(raise_exception=True)
        notes.pin(story, cast(User, request.user), **sent.validated_data)
        return self.get(request, pk)


class Waiting(APIView):
    """What waits for you, in every open story."""

    @extend_schema(responses=WaitingSerializer(many=True))
    def get(self, request: Request) -> Response:
        return Response(WaitingSerializer(waiting_for(cast(User, request.user)), many=True).data)
