"""How the API describes an entry."""

from django.urls import reverse
from drf_spectacular.utils import extend_schema_field
from rest_framework import serializers

from newsroom.gallery.api.decisions import DecisionSerializer
from newsroom.gallery.details import Details
from newsroom.models import Entry, Post
from newsroom.pipeline import reasons
from newsroom.pipeline.seen import Seen
from newsroom.trust.warnings import warnings
from ranking.models import Picture


class PictureSerializer(serializers.ModelSerializer):
    files = serializers.SerializerMethodField(help_text='The paths of its "thumbnail", "preview" and "full" files.')

    class Meta:
        model = Picture
        fields = ["id", "sha256", "format", "width", "height", "files"]

    def get_files(self, picture: Picture) -> dict[str, str]:
        folder = reverse("picture-file", args=[picture.sha256, "full"]).removesuffix("full")
        return {kind: folder + kind for kind in ("thumbnail", "preview", "full")}


class WarningSerializer(serializers.Serializer):
    key = serializers.CharField()
    detail = serializers.CharField()
    grave = serializers.BooleanField()


class EntrySerializer(serializers.ModelSerializer):
    picture = PictureSerializer(help_text="The copy that stands for the stack.")
    overall = serializers.FloatField(help_text="The score joined with relevance to the story: the default order.")
    page = serializers.SerializerMethodField()
    reason = serializers.SerializerMethodField(help_text="Why it is set aside, in words.")
    warnings = serializers.SerializerMethodField()
    seen = serializers.SerializerMethodField(
        help_text="Its state. Send it with a write, so that a stale one is refused."
    )
    folded = serializers.IntegerField(help_text='Other shots that this list folds behind it. "scene" lists them.')

    class Meta:
        model = Entry
        fields = [
            *("id", "story", "stack", "scene", "folded", "page", "picture", "copy_count", "verdict", "reason"),
            *(
                "overall",
                "score",
                "plain",
                "newsworthy",
                "interest",
                "faces",
                "network",
                "author",
                "posted_at",
                "shares",
            ),
            *("marked", "status", "verification", "permission", "sensitive", "warnings"),
            *("pinned", "better_copy", "provisional", "sent", "seen", "timecode"),
        ]
        extra_kwargs = {
            "score": {"help_text": "News quality from 0 to 1. It judges how a picture looks, not whether it is true."},
            "newsworthy": {"help_text": "The probability that it is of news quality."},
            "interest": {"help_text": "Predicted reader interest. The publisher's typical article has 1."},
            "sensitive": {"help_text": "Blur it until it is asked for."},
        }

    def get_page(self, entry: Entry) -> str:
        return reverse("picture", args=[entry.pk])

    def get_seen(self, entry: Entry) -> str:
        return str(Seen.of(entry))

    def get_reason(self, entry: Entry) -> str | None:
        return reasons.describe(entry.kind) or None

    @extend_schema_field(WarningSerializer(many=True))
    def get_warnings(self, entry: Entry) -> list[dict[str, object]]:
        return [{"key": flag.key, "detail": flag.detail, "grave": flag.grave} for flag in warnings(entry, entry.story)]


class CopySerializer(serializers.Serializer):
    picture = PictureSerializer()
    shown = serializers.BooleanField()
    chosen = serializers.BooleanField(help_text="By an editor.")
    better = serializers.BooleanField(help_text="It would be shown, had no editor pinned another.")
    verification = serializers.CharField()
    permission = serializers.CharField(help_text="The latest step about this very file.")
    posts = serializers.IntegerField()
    objection = serializers.CharField(allow_blank=True, help_text="Why this copy would be set aside by itself.")
    timecode = serializers.CharField(allow_blank=True)


class ReasonSerializer(serializers.Serializer):
    text = serializers.CharField()
    weight = serializers.FloatField(help_text="What it adds to the score's log-odds.")


class CarrierSerializer(serializers.ModelSerializer):
    class Meta:
        model = Post
        fields = ["id", "network", "author", "text", "url", "created_at", "reposts", "followers", "warning"]


class DetailsSerializer(serializers.Serializer):
    entry = EntrySerializer()
    rank = serializers.IntegerField(allow_null=True)
    reasons = ReasonSerializer(many=True)
    labels = serializers.ListField(child=serializers.CharField())
    alts = serializers.ListField(child=serializers.CharField())
    copies = CopySerializer(many=True, help_text="A page of them: the one shown, and then the best.")
    next_copies = serializers.SerializerMethodField(help_text="The path of this answer with the next page of copies.")
    post_count = serializers.IntegerField()
    posts = CarrierSerializer(many=True, help_text="The earliest, and then the most reposted.")
    shots = EntrySerializer(many=True, help_text="The best other shots of its scene.")
    history = DecisionSerializer(many=True)

    def get_next_copies(self, details: Details) -> str | None:
        path = reverse("api-entry", args=[details.entry.pk])
        return f"{path}?copies={details.page.next_page_number()}" if details.page.has_next() else None
