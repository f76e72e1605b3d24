"""Picks, rejections, notes and every other decision of an editor."""

from typing import cast

from django.db.models import QuerySet
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from newsroom.gallery import decisions
from newsroom.gallery.params import Id
from newsroom.gallery.undoing import undo
from newsroom.models import Copy, Entry, Story, User
from newsroom.models.gallery import Decision
from newsroom.pipeline.seen import SEEN, Seen
from ranking import prepared


class NewDecisionSerializer(serializers.Serializer):
    action = serializers.ChoiceField([(action.value, action.label) for action in decisions.ACTIONS])
    entries = serializers.ListField(child=Id(), min_length=1, max_length=decisions.MAX_ENTRIES)
    text = serializers.CharField(default="", allow_blank=True, max_length=decisions.MAX_NOTE, help_text="A note's.")
    picture = Id(required=False, help_text="The copy to choose, or to split off.")
    before = Id(required=False, allow_null=True, help_text="The entry that a move goes ahead of. Default: the end.")
    seen = serializers.ListField(
        child=serializers.CharField(max_length=200), default=list, max_length=decisions.MAX_ENTRIES, help_text=SEEN
    )


class DecisionSerializer(serializers.ModelSerializer):
    by = serializers.CharField(source="who")
    entries = serializers.SerializerMethodField(help_text="As they are now, after any merge or split.")
    undo = serializers.SerializerMethodField(help_text="The path that takes it back.")

    class Meta:
        model = Decision
        fields = ["id", "action", "text", "by", "at", "entries", "undoes", "undo"]

    def get_entries(self, decision: Decision) -> list[int]:
        return decisions.entries_of(decision)

    def get_undo(self, decision: Decision) -> str:
        return reverse("api-undo", args=[decision.pk])


class MadeDecisionSerializer(DecisionSerializer):
    seen = serializers.SerializerMethodField(help_text='The "seen" of each of its entries, afterwards.')

    class Meta(DecisionSerializer.Meta):
        fields = [*DecisionSerializer.Meta.fields, "seen"]

    def get_seen(self, decision: Decision) -> list[str]:
        entries = prepared.fetch(
            lambda: Entry.objects.filter(pk__in=Copy.objects.filter(decisions=decision).values("entry")).order_by("pk")
        )
        return [str(Seen.of(entry)) for entry in entries]


class Decisions(generics.ListAPIView):
    queryset = Decision.objects.none()
    serializer_class = DecisionSerializer

    def get_queryset(self) -> QuerySet[Decision]:
        story = generics.get_object_or_404(Story, pk=self.kwargs["pk"])
        return story.decisions.select_related("by").prefetch_related("copies")

    @extend_schema(request=NewDecisionSerializer, responses={201: MadeDecisionSerializer})
    def post(self, request: Request, pk: int) -> Response:
        """Decide on one entry or many. It holds for all of them, or for none."""
        story = generics.get_object_or_404(Story, pk=pk)
        sent = NewDecisionSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        asked = sent.validated_data
        made = decisions.decide(
            story,
            cast(User, request.user),
            *(asked.get(name) for name in ("action", "entries", "text", "picture", "seen", "before")),
        )
        return Response(MadeDecisionSerializer(made).data, status=201)


class Undo(APIView):
    """Take back one of your own decisions, unless a colleague has decided on the same picture since."""

    @extend_schema(request=None, responses={201: MadeDecisionSerializer})
    def post(self, request: Request, pk: int) -> Response:
        made = undo(generics.get_object_or_404(Decision, pk=pk), cast(User, request.user))
        return Response(MadeDecisionSerializer(made).data, status=201)
