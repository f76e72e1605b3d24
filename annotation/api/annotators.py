"""Annotators and their invite links, for admins."""

from typing import Any

from django.db.models import QuerySet
from rest_framework import generics, serializers

from annotation import ballots, invites
from annotation.models import Annotator
from newsroom.api.permissions import IsAdmin
from newsroom.models import Invite


class AnnotatorSerializer(serializers.ModelSerializer):
    class Meta:
        model = Annotator
        fields = ["id", "name", "excluded"]
        read_only_fields = ["name"]

    def update(self, instance: Annotator, validated_data: dict[str, Any]) -> Annotator:
        ballots.set_excluded(instance, validated_data.get("excluded", instance.excluded))
        return instance


class AnnotatorInviteSerializer(serializers.Serializer):
    id = serializers.IntegerField(read_only=True)
    days = serializers.IntegerField(
        min_value=1, max_value=invites.MOST_DAYS, default=invites.USUAL_DAYS, write_only=True
    )
    expires_at = serializers.DateTimeField(read_only=True)
    link = serializers.CharField(read_only=True, default=None, allow_null=True, help_text="Given only when it is made.")

    def create(self, validated_data: dict[str, Any]) -> dict[str, Any]:
        request = self.context["request"]
        invite, path = invites.issue(request.user, validated_data["days"])
        return {"id": invite.pk, "expires_at": invite.expires_at, "link": request.build_absolute_uri(path)}


class Annotators(generics.ListAPIView):
    permission_classes = [IsAdmin]
    queryset = Annotator.objects.all()
    serializer_class = AnnotatorSerializer


class OneAnnotator(generics.RetrieveUpdateAPIView):
    permission_classes = [IsAdmin]
    queryset = Annotator.objects.all()
    serializer_class = AnnotatorSerializer


class InviteView(generics.GenericAPIView):
    permission_classes = [IsAdmin]
    serializer_class = AnnotatorInviteSerializer

    def get_queryset(self) -> QuerySet[Invite]:
        return invites.usable()


class Invites(InviteView, generics.ListCreateAPIView):
    pass


class OneInvite(InviteView, generics.DestroyAPIView):
    """Revoke a link. Those who joined by it stay."""

    def perform_destroy(self, instance: Invite) -> None:
        invites.revoke(instance.pk)
