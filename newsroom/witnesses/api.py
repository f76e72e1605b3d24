"""The editors' side: links, answers, and the readers' page."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from newsroom.accounts.permissions import IsAdmin
from newsroom.core.addresses import absolute
from newsroom.models import Story
from newsroom.models.services import Desk
from newsroom.models.witnesses import Answer, WitnessLink
from newsroom.trust.api import DecidedSerializer, EntryView, SeenSerializer, Undoable
from newsroom.trust.dossier import Dossier, dossier_of
from newsroom.witnesses import answers, links


class AskSerializer(SeenSerializer):
    post = serializers.IntegerField(required=False, allow_null=True, help_text="Whose author is asked.")
    days = serializers.IntegerField(min_value=1, max_value=links.MAX_DAYS, default=links.DAYS)


class SettlingSerializer(SeenSerializer):
    answer = serializers.IntegerField(min_value=1, max_value=2**53)


class ConfirmingSerializer(SettlingSerializer):
    use_upload = serializers.BooleanField(default=False, help_text="Attach their file as the original.")


class WitnessLinkSerializer(serializers.ModelSerializer):
    url = serializers.SerializerMethodField(help_text="Empty on a restored site, where the link still works.")

    class Meta:
        model = WitnessLink
        fields = ["id", "url", "post", "created_at", "expires_at"]

    def get_url(self, link: WitnessLink) -> str:
        return link.path and absolute(self.context["request"], link.path)


class MatchSerializer(serializers.Serializer):
    text = serializers.CharField()
    usable = serializers.BooleanField(help_text="It can be attached as the original.")
    same = serializers.BooleanField(help_text="It shows the whole posted copy, and no difference was found.")
    better = serializers.BooleanField(help_text="It is the same, and larger.")


class AnswerSerializer(serializers.ModelSerializer):
    code = serializers.CharField(help_text="Shown to whoever answered, to send back from their own account.")
    confirmed = serializers.BooleanField()
    picture = serializers.IntegerField(source="copy.picture_id", help_text="The copy that it is about.")
    match = serializers.SerializerMethodField(help_text="How the upload compares with that copy.")

    class Meta:
        model = Answer
        fields = ["id", "at", "submitted", "reply", "terms", "credit", "anonymous", "caption", "place", "taken"]
        fields += ["contact", "code", "picture", "upload", "match", "confirmed", "dismissed"]

    @extend_schema_field(MatchSerializer(allow_null=True))
    def get_match(self, answer: Answer) -> Any:
        return (match := answers.match_of(answer)) and MatchSerializer(match).data


class WitnessesSerializer(serializers.Serializer):
    id = serializers.IntegerField(source="entry.pk")
    seen = serializers.CharField()
    links = serializers.SerializerMethodField(help_text="Those that work, latest first.")
    answers = serializers.SerializerMethodField(help_text="Latest first.")

    @extend_schema_field(WitnessLinkSerializer(many=True))
    def get_links(self, dossier: Dossier) -> Any:
        return WitnessLinkSerializer(links.links_of(dossier), many=True, context=self.context).data

    @extend_schema_field(AnswerSerializer(many=True))
    def get_answers(self, dossier: Dossier) -> Any:
        return AnswerSerializer(answers.answers_of(dossier), many=True).data


class AskedSerializer(Undoable, WitnessesSerializer):
    pass


class ReadersPageSerializer(serializers.Serializer):
    open = serializers.BooleanField()
    prompt = serializers.CharField(max_length=300, required=False, allow_blank=True, help_text="What they are asked.")
    renew = serializers.BooleanField(default=False, write_only=True, help_text="End its address, and make another.")
    url = serializers.CharField(read_only=True)


class DeskSerializer(serializers.ModelSerializer):
    class Meta:
        model = Desk
        fields = ["name", "terms"]


class Witnesses(EntryView):
    serializer_class = AskSerializer
    result_class = AskedSerializer

    @extend_schema(responses=WitnessesSerializer)
    def get(self, request: Request, pk: int) -> Response:
        """A picture's private links, and what witnesses and readers have answered."""
        return Response(WitnessesSerializer(dossier_of(self.get_object()), context={"request": request}).data)

    @extend_schema(responses=AskedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        """Make a private link for the witness, unless they have one, and record that permission is asked."""
        return self.decided(links.ask, **self.sent())


class Confirm(EntryView):
    """Confirm that the right person gave an answer, which clears the picture as they asked. The id may change."""

    serializer_class = ConfirmingSerializer

    @extend_schema(responses=DecidedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        return self.decided(answers.confirm, **self.sent())


class Dismiss(EntryView):
    """Set an answer aside, as seen or as from the wrong person."""

    serializer_class = SettlingSerializer

    @extend_schema(responses=DecidedSerializer)
    def post(self, request: Request, pk: int) -> Response:
        return self.decided(answers.dismiss, **self.sent())


class OneLink(generics.DestroyAPIView):
    """End a link. Its answers stay."""

    queryset = WitnessLink.objects.all()
    serializer_class = WitnessLinkSerializer

    def perform_destroy(self, instance: WitnessLink) -> None:
        links.revoke(instance)


class ReadersPage(generics.GenericAPIView):
    """The public page through which readers send pictures to a story."""

    queryset = Story.objects.all()
    serializer_class = ReadersPageSerializer

    def get(self, request: Request, pk: int) -> Response:
        link = links.readers_page(self.get_object()) or WitnessLink(revoked=True)
        is_open = not link.revoked and not link.story.closed_at
        url = absolute(request, link.path) if is_open and link.path else ""
        return Response({"open": is_open, "prompt": link.prompt, "url": url})

    def put(self, request: Request, pk: int) -> Response:
        story, sent = self.get_object(), self.get_serializer(data=request.data)
        sent.is_valid(raise_exception=True)
        links.set_readers_page(story, *(sent.validated_data.get(name) for name in ("open", "prompt", "renew")))
        return self.get(request, pk)


class Terms(generics.RetrieveUpdateAPIView):
    """The desk's name and terms, as witnesses and readers see them."""

    permission_classes = [IsAdmin]
    serializer_class = DeskSerializer

    def get_object(self) -> Desk:
        return Desk.current()
