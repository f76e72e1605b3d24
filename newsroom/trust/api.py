"""Where a picture came from, and the states that editors set."""

from collections.abc import Callable
from typing import Any

from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from newsroom.models import Clearance, Entry, Post, Verification
from newsroom.models.gallery import Decision
from newsroom.pipeline import changes
from newsroom.pipeline.seen import SEEN
from newsroom.trust import originals, states
from newsroom.trust.dossier import Dossier, dossier_of
from ranking.pictures import check_size

OPTIONAL: dict[str, Any] = {"required": False, "allow_blank": True}


class SeenSerializer(serializers.Serializer):
    seen = serializers.CharField(source="saw", max_length=200, help_text=SEEN, **OPTIONAL)


class FindingSerializer(SeenSerializer):
    state = serializers.ChoiceField(Verification.choices)
    lift = serializers.BooleanField(default=False, help_text='Needed to take "manipulated" off a file.')
    picture = serializers.IntegerField(required=False, help_text="One of its copies. Default: the one shown.")
    note = serializers.CharField(max_length=2000, **OPTIONAL)


class PermissionSerializer(SeenSerializer):
    state = serializers.ChoiceField(states.STEPS, help_text="The last three need no asking, and count as granted.")
    post = serializers.IntegerField(
        required=False, allow_null=True, help_text="Whose author was asked. Default: as before, or the earliest."
    )
    credit = serializers.CharField(max_length=200, help_text="A grant needs it, unless it is anonymous.", **OPTIONAL)
    anonymous = serializers.BooleanField(default=False, help_text="Nothing that goes out will identify the giver.")
    creator = serializers.CharField(max_length=200, help_text="Who took it, if that is established.", **OPTIONAL)
    terms = serializers.CharField(max_length=1000, **OPTIONAL)
    expires_on = serializers.DateField(required=False, allow_null=True, help_text="A grant's last day, in UTC.")
    note = serializers.CharField(max_length=2000, **OPTIONAL)
    proof = serializers.FileField(required=False, allow_null=True, help_text="A screenshot of what was said.")

    def validate_proof(self, file: Any) -> bytes | None:
        if file and file.size > states.MAX_PROOF_BYTES:
            raise serializers.ValidationError(f"The screenshot is over {states.MAX_PROOF_BYTES >> 20} MB.")
        return file.read() if file else None


class OriginalSerializer(SeenSerializer):
    file = serializers.FileField(source="data")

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
    this_copy = serializers.BooleanField(help_text="False if it is about another file of the stack.")
    credit = serializers.CharField()
    note = serializers.CharField()
    proof = serializers.CharField(help_text="The path of its screenshot, if it has one.")


class DossierSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="entry.pk")
    seen = serializers.CharField()
    picture = serializers.IntegerField(source="picture.pk", help_text="The copy that all this is about.")
    verification = serializers.ChoiceField(Verification.choices)
    permission = serializers.ChoiceField(Clearance.choices, source="clearance")
    basis = serializers.CharField(source="grant.basis", default="", help_text="staff, agency, handout, or empty.")
    expires_on = serializers.DateField(source="grant.expires_on", allow_null=True)
    credit = serializers.CharField()
    anonymous = serializers.BooleanField()
    bar = serializers.CharField(help_text="Why downloads leave it out unless it is released. Empty if they do not.")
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


class Undoable(serializers.Serializer):
    undo = serializers.SerializerMethodField(help_text="The path that takes this step back.")

    def get_undo(self, dossier: Dossier) -> str:
        return reverse("api-undo", args=[self.context["decision"].pk])


class DecidedSerializer(Undoable, DossierSerializer):
    pass


class EntryView(generics.GenericAPIView):
    queryset = Entry.objects.select_related("story")
    result_class: type[serializers.Serializer] = DecidedSerializer

    def sent(self) -> dict[str, Any]:
        serializer = self.get_serializer(data=self.request.data)
        serializer.is_valid(raise_exception=True)
        return serializer.validated_data

    def decided(self, act: Callable[..., Decision], **values: Any) -> Response:
        entry = self.get_object()
        decision = act(entry, self.request.user, **values)
        now = self.get_queryset().get(pk=changes.successor(entry.pk) or entry.pk)
        return Response(
            self.result_class(dossier_of(now), context={"request": self.request, "decision": decision}).data
        )


class Trust(EntryView):
    """A picture's earliest post, spread, disputes, metadata, states and history."""

    serializer_class = DossierSerializer

    def get(self, request: Request, pk: int) -> Response:
        return Response(DossierSerializer(dossier_of(self.get_object()), context={"request": request}).data)


class Verify(EntryView):
    """Set a file's verification. "Manipulated" holds in every story, and "miscaptioned" for its stack in this one."""

    serializer_class = FindingSerializer

    @extend_schema(responses=DecidedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        return self.decided(states.verify, **self.sent())


class Clear(EntryView):
    """Record that permission was asked, granted or refused for this copy in this story, or that it needs none."""

    serializer_class = PermissionSerializer

    @extend_schema(responses=DecidedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        return self.decided(states.clear, **self.sent())


class AttachOriginal(EntryView):
    """Attach the photographer's own file, which becomes the copy that is shown and exported. The id may change."""

    serializer_class = OriginalSerializer
    parser_classes = [MultiPartParser]

    @extend_schema(responses=DecidedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        return self.decided(originals.attach, **self.sent())
