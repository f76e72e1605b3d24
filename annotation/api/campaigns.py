"""Campaigns, their ground truth and their files, for admins."""

import io
import tempfile
from typing import Any, cast

from django.db.models import QuerySet
from django.http import FileResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import campaigns, exchange, references
from annotation.api.annotators import AnnotatorSerializer
from annotation.models import Campaign, Item, Reference, Team
from annotation.truth import GroundTruth
from newsroom.accounts.permissions import IsAdmin
from newsroom.models import User

CSV = {(200, "text/csv"): OpenApiTypes.BINARY}


def team_field() -> serializers.ChoiceField:
    about = "Sets `min_votes` and `max_votes`, where those are not given. Null when they are no team's."
    return serializers.ChoiceField(Team.choices, required=False, allow_null=True, help_text=about)


class CampaignSerializer(serializers.ModelSerializer):
    team = team_field()

    class Meta:
        model = Campaign
        fields = ["id", "stories", "sampling", "created_at", "team", *campaigns.SETTINGS]
        read_only_fields = ["stories", "sampling"]

    def update(self, instance: Campaign, validated_data: dict[str, Any]) -> Campaign:
        return campaigns.change(instance, validated_data)


class NewCampaignSerializer(serializers.ModelSerializer):
    team = team_field()
    size = serializers.IntegerField(min_value=1, max_value=campaigns.MAX_SIZE, write_only=True)

    class Meta:
        model = Campaign
        fields = [*CampaignSerializer.Meta.fields, "size"]

    def create(self, validated_data: dict[str, Any]) -> Campaign:
        return campaigns.create(created_by=self.context["request"].user, **validated_data)


class ItemSerializer(serializers.ModelSerializer):
    item = serializers.CharField(source="picture.sha256", read_only=True)
    grade = serializers.FloatField(read_only=True, allow_null=True)

    class Meta:
        model = Item
        fields = ["id", "item", "reference", "held_out", "yes", "no", "missing", "grade", "gold"]
        read_only_fields = ["reference", "held_out", "yes", "no", "missing"]

    def update(self, instance: Item, validated_data: dict[str, Any]) -> Item:
        return campaigns.set_gold(instance, validated_data.get("gold", instance.gold))


class StandingSerializer(serializers.Serializer):
    pictures = serializers.IntegerField()
    graded = serializers.IntegerField()
    held_out = serializers.IntegerField()
    votes = serializers.IntegerField()
    votes_missing = serializers.IntegerField()
    voters = serializers.IntegerField()
    obstacles = serializers.ListField(child=serializers.CharField())


class AgreementSerializer(serializers.Serializer):
    agreement = serializers.IntegerField(help_text="Per cent.")
    pictures = serializers.IntegerField()
    high_quality = serializers.IntegerField()
    low_to_high = serializers.FloatField(allow_null=True)


class PerformanceSerializer(serializers.Serializer):
    annotator = AnnotatorSerializer()
    votes = serializers.IntegerField()
    skips = serializers.IntegerField()
    seconds = serializers.FloatField(allow_null=True, help_text="The median for a picture.")
    agreement = serializers.FloatField(allow_null=True, help_text="With the majority of the others.")
    gold_right = serializers.IntegerField()
    gold_seen = serializers.IntegerField()
    reliability = serializers.FloatField(allow_null=True, help_text="1 is always right, and 0 a coin.")
    careless = serializers.BooleanField()


class ResultsSerializer(serializers.Serializer):
    standing = StandingSerializer()
    alpha = serializers.FloatField(allow_null=True, help_text="Krippendorff's.")
    agreement = AgreementSerializer(many=True, help_text="The last row is for all pictures.")
    annotators = PerformanceSerializer(many=True)
    pool = serializers.ListField(child=serializers.DictField(), help_text="How each pooled model ranks the pool.")


class ReferenceSerializer(serializers.ModelSerializer):
    class Meta:
        model = Reference
        fields = ["name", "settled", "reason"]


class ReferenceFilesSerializer(serializers.Serializer):
    files = serializers.ListField(child=serializers.FileField(allow_empty_file=True), min_length=1)


class TableFileSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="CSV, XLSX or JSON Lines.", write_only=True)
    detail = serializers.CharField(read_only=True)


class CampaignView(generics.GenericAPIView):
    permission_classes = [IsAdmin]
    queryset = Campaign.objects.prefetch_related("stories")

    def sent(self) -> dict[str, Any]:
        serializer = self.get_serializer(data=self.request.data)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def download(self, stream: Any, name: str) -> FileResponse:
        return FileResponse(stream, as_attachment=True, filename=f"campaign-{self.kwargs['pk']}-{name}")


class Campaigns(CampaignView, generics.ListCreateAPIView):
    serializer_class = NewCampaignSerializer


class OneCampaign(CampaignView, generics.RetrieveUpdateDestroyAPIView):
    serializer_class = CampaignSerializer

    def perform_destroy(self, instance: Campaign) -> None:
        campaigns.delete(instance)


class Results(CampaignView):
    serializer_class = ResultsSerializer

    def get(self, request: Request, pk: int) -> Response:
        return Response(self.get_serializer(GroundTruth(self.get_object()).results()).data)


class Items(generics.ListAPIView):
    permission_classes = [IsAdmin]
    queryset = Item.objects.none()
    serializer_class = ItemSerializer

    def get_queryset(self) -> QuerySet[Item]:
        return generics.get_object_or_404(Campaign, pk=self.kwargs["pk"]).items.select_related("picture")


class OneItem(generics.RetrieveUpdateAPIView):
    permission_classes = [IsAdmin]
    queryset = Item.objects.all()
    serializer_class = ItemSerializer


class References(CampaignView):
    """Newswire photos to mix in. Each is settled once it has been analysed: admitted, or left out with a reason."""

    serializer_class = ReferenceFilesSerializer
    parser_classes = [MultiPartParser]
    pagination_class = None

    @extend_schema(responses=ReferenceSerializer(many=True))
    def get(self, request: Request, pk: int) -> Response:
        return Response(ReferenceSerializer(self.get_object().references.order_by("pk"), many=True).data)

    @extend_schema(responses={202: None})
    def post(self, request: Request, pk: int) -> Response:
        references.receive(self.get_object(), self.sent()["files"])
        return Response(status=202)


class VoteFile(CampaignView):
    serializer_class = TableFileSerializer
    parser_classes = [MultiPartParser]

    @extend_schema(responses=CSV)
    def get(self, request: Request, pk: int) -> FileResponse:
        return self.download(io.BytesIO(exchange.votes_csv(self.get_object())), "votes.csv")

    def post(self, request: Request, pk: int) -> Response:
        campaign, file = self.get_object(), self.sent()["file"]
        return Response({"detail": exchange.import_votes(campaign, file, file.name, cast(User, request.user))})


class GradeFile(CampaignView):
    serializer_class = TableFileSerializer
    parser_classes = [MultiPartParser]

    @extend_schema(responses=CSV)
    def get(self, request: Request, pk: int) -> FileResponse:
        return self.download(io.BytesIO(exchange.grades_csv(self.get_object())), "grades.csv")

    def post(self, request: Request, pk: int) -> Response:
        campaign, file = self.get_object(), self.sent()["file"]
        return Response({"detail": exchange.import_grades(campaign, file, file.name, cast(User, request.user))})


class PictureArchive(CampaignView):
    @extend_schema(responses={(200, "application/zip"): OpenApiTypes.BINARY})
    def get(self, request: Request, pk: int) -> FileResponse:
        """What annotators see, for an outside crowd."""
        campaign = self.get_object()
        archive = tempfile.TemporaryFile()  # noqa: SIM115  The response closes it.
        exchange.write_pictures(campaign, archive)
        archive.seek(0)
        return self.download(archive, "pictures.zip")
