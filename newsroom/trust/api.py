"""Where a picture came from, and the states that editors set."""

from typing import Any, cast

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from newsroom.models import Clearance, Entry, Post, User, Verification
from newsroom.trust import states
from newsroom.trust.dossier import Dossier, dossier_of
from ranking.pictures import check_size

OPTIONAL: dict[str, Any] = {"required": False, "allow_blank": True}


class FindingSerializer(serializers.Serializer):
    state = serializers.ChoiceField(Verification.choices)
    note = serializers.CharField(max_length=2000, **OPTIONAL)


class PermissionSerializer(serializers.Serializer):
    state = serializers.ChoiceField(Clearance.choices)
    post = serializers.IntegerField(
        required=False, allow_null=True, help_text="Whose author was asked. Default: as before, or the earliest."
    )
    credit = serializers.CharField(max_length=200, help_text="Needed when it is granted.", **OPTIONAL)
    creator = serializers.CharField(max_length=200, help_text="Who took it, if that is established.", **OPTIONAL)
    terms = serializers.CharField(max_length=1000, **OPTIONAL)
    note = serializers.CharField(max_length=2000, **OPTIONAL)


class OriginalSerializer(serializers.Serializer):
    file = serializers.FileField()

    def validate_file(self, file: Any) -> bytes:
        check_size(file.size)
        return file.read()


class TrustPostSerializer(serializers.ModelSerializer):
    class Meta:
        model = Post
        fields = ["id", "network", "author", "url", "text", "created_at"]


class TrustFlagSerializer(serializers.Serializer):
    key = serializers.CharField()
    text = serializers.CharField(source="label")
    detail = serializers.CharField()
    grave = serializers.BooleanField()


class SpreadSerializer(serializers.Serializer):
    start = serializers.DateTimeField()
    end = serializers.DateTimeField()
    step = serializers.CharField()
    counts = serializers.ListField(child=serializers.IntegerField(), help_text="Posts in each step from the start.")


class ReverseSearchSerializer(serializers.Serializer):
    name = serializers.CharField()
    url = serializers.CharField()


class PrintSizeSerializer(serializers.Serializer):
    use = serializers.CharField()
    ppi = serializers.IntegerField()
    width_cm = serializers.FloatField()
    height_cm = serializers.FloatField()


class StepSerializer(serializers.Serializer):
    kind = serializers.CharField(help_text="verification, permission or original")
    state = serializers.CharField()
    by = serializers.CharField()
    at = serializers.DateTimeField()
    credit = serializers.CharField()
    note = serializers.CharField()


class DossierSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="entry.pk")
    verification = serializers.ChoiceField(Verification.choices, source="entry.verification")
    permission = serializers.ChoiceField(Clearance.choices, source="clearance")
    credit = serializers.CharField()
    obstacle = serializers.CharField(help_text="Why it is not cleared to publish. Empty when it is.")
    warnings = TrustFlagSerializer(many=True, source="flags")
    earliest = TrustPostSerializer(allow_null=True)
    spread = SpreadSerializer(allow_null=True)
    quotes = TrustPostSerializer(many=True, help_text="Posts that dispute it.")
    file = serializers.DictField(help_text="Camera, time, place, credit and C2PA, as the file claims them.")
    searches = ReverseSearchSerializer(many=True)
    print_sizes = PrintSizeSerializer(many=True)
    is_original = serializers.BooleanField()
    history = StepSerializer(many=True)
    request = serializers.SerializerMethodField(help_text="A message that asks for permission.")

    def get_request(self, dossier: Dossier) -> str:
        return dossier.request_from(self.context["request"].user.username)


class EntryView(generics.GenericAPIView):
    queryset = Entry.objects.select_related("story")

    def sent(self) -> dict[str, Any]:
        serializer = self.get_serializer(data=self.request.data)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def dossier(self, entry: Entry) -> Response:
        return Response(DossierSerializer(dossier_of(entry), context={"request": self.request}).data)


class Trust(EntryView):
    """A picture's earliest post, spread, disputes, metadata, states and history."""

    serializer_class = DossierSerializer

    def get(self, request: Request, pk: int) -> Response:
        return self.dossier(self.get_object())


class Verify(EntryView):
    """Set the verification. "Miscaptioned" holds in this story, and "manipulated" in every story."""

    serializer_class = FindingSerializer

    @extend_schema(responses=DossierSerializer)
    def post(self, request: Request, pk: int) -> Response:
        states.verify(self.get_object(), cast(User, request.user), **self.sent())
        return self.dossier(self.get_object())


class Clear(EntryView):
    """Record that permission was asked, granted or refused, for this story only."""

    serializer_class = PermissionSerializer

    @extend_schema(responses=DossierSerializer)
    def post(self, request: Request, pk: int) -> Response:
        states.clear(self.get_object(), cast(User, request.user), **self.sent())
        return self.dossier(self.get_object())


class AttachOriginal(EntryView):
    """Attach the photographer's own file, which becomes the copy that is shown and exported. The id may change."""

    serializer_class = OriginalSerializer
    parser_classes = [MultiPartParser]

    @extend_schema(responses=DossierSerializer)
    def post(self, request: Request, pk: int) -> Response:
        return self.dossier(states.attach_original(self.get_object(), cast(User, request.user), self.sent()["file"]))
