from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request
from rest_framework.response import Response

from newsroom.accounts.permissions import IsAdmin, IsEditor
from newsroom.interest import candidates, drafts
from newsroom.interest.analytics import NAMES
from newsroom.interest.importing import Options, delete_publisher, import_export
from newsroom.models import Entry, Publisher, Story, Subject
from newsroom.pipeline import estimates


class MeasuresSerializer(serializers.Serializer):
    spearman = serializers.FloatField(allow_null=True)
    precision_at_10 = serializers.FloatField(allow_null=True)
    precision_at_10_percent = serializers.FloatField(allow_null=True)
    average_precision_at_10_percent = serializers.FloatField(allow_null=True)
    coverage = serializers.FloatField(allow_null=True)


class EvaluationSerializer(MeasuresSerializer):
    method = serializers.CharField()
    split = serializers.CharField(help_text="time or random; empty with too few articles to test.")
    repeats = serializers.IntegerField()
    tested = serializers.IntegerField()
    chance = MeasuresSerializer()
    beats_chance = serializers.BooleanField()


class PublisherSerializer(serializers.ModelSerializer):
    learning = serializers.BooleanField(read_only=True, help_text="The figures are about to change.")
    typical = serializers.FloatField(
        read_only=True, allow_null=True, help_text="Impressions of its typical article. Every ratio is against this."
    )
    evaluations = EvaluationSerializer(many=True, read_only=True)
    obstacle = serializers.SerializerMethodField(help_text="Why it has no estimates; empty when it has.")

    class Meta:
        model = Publisher
        read_only_fields = ["name", "provider", "method"]
        fields = [
            "id",
            *read_only_fields,
            "label_count",
            "period",
            "match_words",
            "learning",
            "obstacle",
            "typical",
            "evaluations",
        ]

    def get_obstacle(self, publisher: Publisher) -> str:
        return estimates.obstacle(publisher)

    def update(self, instance: Publisher, validated_data: dict[str, Any]) -> Publisher:
        instance.revise(**validated_data)
        return instance


class SubjectSerializer(serializers.ModelSerializer):
    mean = serializers.FloatField(help_text="The paper's figure. No ratio is made from it.")
    typical = serializers.FloatField(help_text="Impressions of its typical article.")

    class Meta:
        model = Subject
        fields = ["label", "articles", "impressions", "mean", "typical", "ratio", "low", "high"]


class AnalyticsSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="CSV, XLSX or JSON Lines, or a ZIP of one with its pictures.")
    pictures = serializers.FileField(required=False, help_text="A ZIP of the pictures that the file names by path.")
    publisher = serializers.CharField(default="", max_length=200, help_text="If no column gives it.")
    publisher_id = serializers.PrimaryKeyRelatedField(
        queryset=Publisher.listed(),
        pk_field=serializers.IntegerField(),
        default=None,
        allow_null=True,
        help_text="An existing publisher that takes every row, whatever the file calls it.",
    )
    provider = serializers.CharField(default="", max_length=64, help_text="Who made the file's labels.")
    day_first = serializers.BooleanField(allow_null=True, default=None, help_text="Settles 01/02/2024.")
    replace = serializers.BooleanField(default=False, help_text="Forget earlier uploads for these publishers.")

    def get_fields(self) -> dict[str, Any]:
        heading: dict[str, Any] = {
            "required": False,
            "allow_blank": True,
            "help_text": "Its heading, if that is not a usual one.",
        }
        return super().get_fields() | {f"{field}_column": serializers.CharField(**heading) for field in NAMES}


class ReceiptSerializer(serializers.Serializer):
    publishers = PublisherSerializer(many=True)
    added = serializers.IntegerField()
    updated = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    uncounted = serializers.IntegerField(help_text="Rows left out for having no impressions.")
    missing_pictures = serializers.IntegerField()
    encoding = serializers.CharField(allow_blank=True, help_text="Such as UTF-16. Empty for a workbook.")


class LabelWorthSerializer(serializers.Serializer):
    name = serializers.CharField(source="label")
    ratio = serializers.FloatField()


class EstimateSerializer(serializers.Serializer):
    ratio = serializers.FloatField(help_text="Against the publisher's typical article.")
    impressions = serializers.FloatField()
    typical = serializers.FloatField()
    labels = LabelWorthSerializer(many=True, help_text="Empty when none of the picture's labels is known.")
    saw_picture = serializers.BooleanField(help_text="Its embedding and visual features counted too.")


class CandidatesSerializer(serializers.Serializer):
    pictures = serializers.ListField(child=serializers.FileField(allow_empty_file=True), default=list)
    headline = serializers.CharField(default="", allow_blank=True, max_length=candidates.MAX_HEADLINE)
    story = serializers.PrimaryKeyRelatedField(
        queryset=Story.objects.all(),
        pk_field=serializers.IntegerField(),
        default=None,
        allow_null=True,
        help_text="In place of pictures: rank this story's for the headline.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if attrs["story"] and attrs["pictures"]:
            raise serializers.ValidationError("Send pictures or a story, not both.")
        return attrs


class CandidateSerializer(serializers.Serializer):
    name = serializers.CharField(help_text="The file's name or, for a story's picture, who posted it.")
    entry = serializers.IntegerField(source="entry.pk", allow_null=True, help_text="For a story's picture.")
    match = serializers.FloatField(allow_null=True, help_text="Its cosine to the headline, if it was compared.")
    fits = serializers.BooleanField(allow_null=True, help_text="It seems to show what the headline says.")
    estimate = EstimateSerializer(allow_null=True)
    reason = serializers.CharField(help_text="Why it has no estimate.")


class EntryInterestSerializer(serializers.Serializer):
    estimate = EstimateSerializer(allow_null=True)
    reason = serializers.CharField(help_text="Why it has no estimate.")


class Publishers(generics.ListAPIView):
    queryset = Publisher.listed()
    serializer_class = PublisherSerializer


class OnePublisher(generics.RetrieveUpdateDestroyAPIView):
    queryset = Publisher.listed()
    serializer_class = PublisherSerializer

    def get_permissions(self) -> list[BasePermission]:
        return [IsEditor() if self.request.method in SAFE_METHODS else IsAdmin()]

    def perform_destroy(self, instance: Publisher) -> None:
        delete_publisher(instance)


class Subjects(generics.ListAPIView):
    """Each label's articles and impressions, and its typical article against the publisher's."""

    queryset = Subject.objects.all()
    serializer_class = SubjectSerializer

    def filter_queryset(self, queryset: Any) -> Any:
        publisher = get_object_or_404(Publisher.listed(), pk=self.kwargs["pk"])
        return publisher.subjects.all() if publisher.readable else queryset.none()


class Analytics(generics.GenericAPIView):
    """Import an analytics export. Its publishers are trained and tested in the background."""

    serializer_class = AnalyticsSerializer
    parser_classes = [MultiPartParser]
    permission_classes = [IsAdmin]

    @extend_schema(responses={202: ReceiptSerializer})
    def post(self, request: Request) -> Response:
        form = self.get_serializer(data=request.data)
        form.is_valid(raise_exception=True)
        sent = form.validated_data
        columns = {field: sent[f"{field}_column"] for field in NAMES if f"{field}_column" in sent}
        options = Options(
            sent["publisher"], sent["provider"], columns, sent["day_first"], sent["replace"], into=sent["publisher_id"]
        )
        archive = drafts.sent(sent["pictures"]) if "pictures" in sent else None
        return Response(ReceiptSerializer(import_export(drafts.sent(sent["file"]), archive, options)).data, status=202)


class Candidates(generics.GenericAPIView):
    """Order a few pictures, which are not stored, or a story's: by expected reader interest and by a headline."""

    queryset = Publisher.listed()
    serializer_class = CandidatesSerializer
    parser_classes = [MultiPartParser, JSONParser]
    pagination_class = None

    @extend_schema(responses=CandidateSerializer(many=True))
    def post(self, request: Request, pk: int) -> Response:
        publisher, form = self.get_object(), self.get_serializer(data=request.data)
        form.is_valid(raise_exception=True)
        sent = form.validated_data
        if sent["story"]:
            ordered = candidates.order_story(publisher, sent["story"], sent["headline"])
        else:
            ordered = candidates.order(publisher, [*map(drafts.sent, sent["pictures"])], sent["headline"])
        return Response(CandidateSerializer(ordered, many=True).data)


class EntryInterest(generics.GenericAPIView):
    """A picture's expected reader interest, with the labels behind it."""

    queryset = Entry.objects.all()
    serializer_class = EntryInterestSerializer

    def get(self, request: Request, pk: int) -> Response:
        entry = self.get_object()
        publisher = Publisher.listed().filter(stories=entry.story_id).first()
        reason = estimates.obstacle(publisher) if publisher else "Its story belongs to no publisher."
        estimate = publisher and estimates.explain_entry(entry, publisher)
        return Response(self.get_serializer({"estimate": estimate, "reason": reason}).data)
