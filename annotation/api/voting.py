"""All that an annotator can reach. A ballot tells nothing of its picture but whether to blur it."""

from typing import Any
from uuid import UUID

from django.http import Http404, HttpResponseBase
from django.shortcuts import get_object_or_404
from django.urls import reverse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from annotation import ballots, campaigns
from annotation.models import Annotator, Answer, Campaign, Item, Vote
from newsroom.accounts.permissions import IsAnnotator
from newsroom.models import User
from newsroom.storage.serving import serve
from ranking import prepared

MAX_SECONDS = 3600  # seconds; past that the page was left open
BALLOTS = Item.objects.select_related("campaign", "picture").defer("picture__metadata")


class QuestionSerializer(serializers.ModelSerializer):
    left = serializers.SerializerMethodField(help_text="How many pictures still want your vote.")

    class Meta:
        model = Campaign
        fields = ["id", "question", "left"]

    def get_left(self, campaign: Campaign) -> int:
        return ballots.left(campaign, Annotator.of(self.context["request"].user))


class BallotSerializer(serializers.Serializer):
    id = serializers.UUIDField(source="token")
    image = serializers.SerializerMethodField()
    sensitive = serializers.BooleanField()

    def get_image(self, item: Item) -> str:
        return reverse("api-ballot-picture", args=[item.token])


class PreferenceSerializer(serializers.Serializer):
    skips_sensitive = serializers.BooleanField(required=False, allow_null=True, help_text="Kept until it is changed.")


class HandSerializer(serializers.Serializer):
    ballots = BallotSerializer(many=True)
    voted = serializers.IntegerField(help_text="Your own votes in this campaign.")
    skips_sensitive = serializers.BooleanField()
    message = serializers.CharField(help_text="Why there are no ballots.")


class AnswerSerializer(serializers.Serializer):
    answer = serializers.ChoiceField(Answer.choices)
    seconds = serializers.FloatField(required=False, allow_null=True, min_value=0)

    def validate_seconds(self, seconds: float | None) -> float | None:
        return round(seconds, 2) if seconds is not None and seconds <= MAX_SECONDS else None


class Questions(generics.ListAPIView):
    """The campaigns that are open for voting."""

    permission_classes = [IsAnnotator]
    queryset = Campaign.objects.filter(is_open=True)
    serializer_class = QuestionSerializer


class VotingView(APIView):
    permission_classes = [IsAnnotator]

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        assert isinstance(request.user, User)
        self.annotator = Annotator.of(request.user)

    def item(self, token: UUID) -> Item:
        if not (item := prepared.first(lambda: BALLOTS.filter(token=token))):
            raise Http404("No Item matches the given query.")
        return item


class Hand(VotingView):
    @extend_schema(request=PreferenceSerializer, responses=HandSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Your next ballots. They are held for five minutes from each call."""
        campaign = get_object_or_404(Campaign, pk=pk)
        sent = PreferenceSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        if (skips := sent.validated_data.get("skips_sensitive")) is not None:
            self.annotator.skips_sensitive = skips
            self.annotator.save(update_fields=["skips_sensitive"])
        annotator = self.annotator
        hand = ballots.deal(campaign, annotator)
        dealt = {
            "ballots": hand,
            "voted": prepared.count(lambda: Vote.objects.filter(annotator=annotator, item__campaign=campaign).given()),
            "skips_sensitive": self.annotator.skips_sensitive,
            "message": "" if hand else campaigns.why_nothing_for(campaign, self.annotator),
        }
        return Response(HandSerializer(dealt).data)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, pk: int) -> Response:
        """Give your ballots back to the queue."""
        ballots.release(get_object_or_404(Campaign, pk=pk), self.annotator)
        return Response(status=204)


class Ballot(VotingView):
    @extend_schema(request=AnswerSerializer, responses={204: None})
    def put(self, request: Request, token: UUID) -> Response:
        """Answer. It is safe to send again."""
        item, sent = self.item(token), AnswerSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        ballots.cast(item, self.annotator, **sent.validated_data)
        return Response(status=204)

    @extend_schema(responses={204: None})
    def delete(self, request: Request, token: UUID) -> Response:
        """Undo your answer."""
        ballots.undo(self.item(token), self.annotator)
        return Response(status=204)


class BallotPicture(VotingView):
    @extend_schema(responses={(200, "image/jpeg"): OpenApiTypes.BINARY})
    def get(self, request: Request, token: UUID) -> HttpResponseBase:
        """The picture of a ballot that you hold or have answered, with no metadata."""
        item = self.item(token)
        if not ballots.was_dealt(item, self.annotator) or item.picture.erased:
            raise Http404
        return serve(item.picture, "preview")
