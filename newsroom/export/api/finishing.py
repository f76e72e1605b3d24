"""Captions and crops."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from newsroom.export import captions, crops, wording
from newsroom.export.notice import notice_of
from newsroom.tables.dates import as_typed
from newsroom.trust.api import EntryView, SeenSerializer, Undoable
from newsroom.trust.dossier import Dossier, dossier_of
from ranking.vision.box import Box


class Words(serializers.CharField):
    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, allow_blank=True, allow_null=True, **options)

    def to_internal_value(self, data: Any) -> str:
        return wording.one_paragraph(super().to_internal_value(data))


class CaptionSerializer(SeenSerializer):
    caption = Words(max_length=captions.MAX_CAPTION)
    alt = Words(max_length=captions.MAX_ALT)
    place = Words(max_length=captions.MAX_PLACE)
    taken = Words(max_length=80, help_text="A date, with its time and zone if they are known.")

    def validate_taken(self, text: str | None) -> str | None:
        try:
            return text and as_typed(text)
        except ValueError as error:
            raise serializers.ValidationError(f"“{text}” {error}.") from None


class BoxSerializer(serializers.Serializer):
    """In pixels of the upright picture, from its top left."""

    x = serializers.IntegerField()
    y = serializers.IntegerField()
    width = serializers.IntegerField()
    height = serializers.IntegerField()


class CropSerializer(SeenSerializer):
    box = BoxSerializer(required=False, allow_null=True)
    shape = serializers.ChoiceField(list(crops.SHAPES), required=False, help_text="Take the suggestion for it.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if ("box" in attrs) == ("shape" in attrs):
            raise serializers.ValidationError("Give either a box or a shape.")
        return attrs | {"box": Box(**attrs["box"]) if attrs.get("box") else None}


class SuggestionSerializer(serializers.Serializer):
    shape = serializers.CharField()
    ratio = serializers.FloatField(allow_null=True)
    box = BoxSerializer()


class CropsSerializer(serializers.Serializer):
    picture = serializers.IntegerField(help_text="The copy that they are for.")
    suggestions = SuggestionSerializer(many=True)


class NoticeFieldsSerializer(serializers.Serializer):
    caption = serializers.CharField()
    alt = serializers.CharField()
    place = serializers.CharField()
    taken = serializers.CharField(source="date")
    creator = serializers.CharField()
    credit = serializers.CharField()
    copyright = serializers.CharField()
    source = serializers.CharField()  # type: ignore[assignment]
    url = serializers.CharField()
    terms = serializers.CharField()
    instructions = serializers.CharField()
    event = serializers.CharField()
    source_type = serializers.CharField()


class FinishSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="entry.pk")
    seen = serializers.CharField()
    crop = BoxSerializer(allow_null=True)
    embedded = serializers.SerializerMethodField(help_text="Just what its file will carry.")

    @extend_schema_field(NoticeFieldsSerializer)
    def get_embedded(self, dossier: Dossier) -> Any:
        return NoticeFieldsSerializer(notice_of(dossier)).data


class FinishedSerializer(Undoable, FinishSerializer):
    pass


class Caption(EntryView):
    serializer_class = CaptionSerializer
    result_class = FinishedSerializer

    @extend_schema(responses=FinishSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A picture's crop, and all that will be embedded in its file."""
        return Response(FinishSerializer(dossier_of(self.get_object())).data)

    @extend_schema(responses=FinishedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Write its caption, alt text, place or time taken. One that is left out stays, and null restores the draft."""
        return self.decided(captions.write, **self.sent())


class Crop(EntryView):
    serializer_class = CropSerializer
    result_class = FinishedSerializer

    @extend_schema(responses=CropsSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A crop of each shape that keeps the faces and the subject."""
        picture = self.get_object().picture
        boxes = crops.suggestions(picture)
        found = [{"shape": shape, "ratio": ratio, "box": boxes[shape]} for shape, ratio in crops.SHAPES.items()]
        return Response(CropsSerializer({"picture": picture.pk, "suggestions": found}).data)

    @extend_schema(responses=FinishedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Crop what goes out, to a box or as suggested for a shape. A null box takes the crop off."""
        return self.decided(crops.crop, **self.sent())
