from typing import Any, cast

from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from newsroom.accounts import people
from newsroom.accounts.permissions import IsAdmin
from newsroom.models import Invite, Role, User


class UserSerializer(serializers.ModelSerializer):
    class Meta:
        model = User
        read_only_fields = ["username", "created_at", "last_login"]
        fields = ["id", "role", "is_active", *read_only_fields]

    def update(self, instance: User, validated_data: dict[str, Any]) -> User:
        return people.change(instance, validated_data, self.context["request"].user)


class InviteSerializer(serializers.ModelSerializer):
    class Meta:
        model = Invite
        fields = ["id", "role", "user", "uses_left", "created_by", "created_at", "expires_at"]


class IssuedInviteSerializer(InviteSerializer):
    link = serializers.SerializerMethodField(help_text="It cannot be had again.")

    class Meta(InviteSerializer.Meta):
        fields = [*InviteSerializer.Meta.fields, "link"]

    def get_link(self, invite: Invite) -> str:
        return self.context["link"]


class NewInviteSerializer(serializers.Serializer):
    role = serializers.ChoiceField(Role.choices)
    uses = serializers.IntegerField(min_value=1, max_value=people.MAX_USES, default=1)
    days = serializers.IntegerField(min_value=1, max_value=people.MAX_DAYS, default=people.INVITE_DAYS)


def _issued(request: Request, invite: Invite, path: str) -> Response:
    return Response(IssuedInviteSerializer(invite, context={"link": request.build_absolute_uri(path)}).data, status=201)


class Users(generics.ListAPIView):
    permission_classes = [IsAdmin]
    queryset = User.objects.all()
    serializer_class = UserSerializer


class OneUser(generics.RetrieveUpdateAPIView):
    """Disabling a user ends their sessions, and revokes their tokens and the links that they made."""

    permission_classes = [IsAdmin]
    queryset = User.objects.all()
    serializer_class = UserSerializer


class Reset(generics.GenericAPIView):
    """Make a link that sets the user's password."""

    permission_classes = [IsAdmin]
    queryset = User.objects.all()

    @extend_schema(request=None, responses={201: IssuedInviteSerializer})
    def post(self, request: Request, pk: int) -> Response:
        return _issued(request, *people.reset(self.get_object(), cast(User, request.user)))


class OpenInvites(generics.GenericAPIView):
    permission_classes = [IsAdmin]
    serializer_class = InviteSerializer

    def get_queryset(self) -> Any:
        return people.open_invites()


class Invites(OpenInvites, generics.ListAPIView):
    """Invites and reset links that can still be used."""

    @extend_schema(request=NewInviteSerializer, responses={201: IssuedInviteSerializer})
    def post(self, request: Request) -> Response:
        sent = NewInviteSerializer(data=request.data)
        sent.is_valid(raise_exception=True)
        return _issued(request, *people.invite(by=cast(User, request.user), **sent.validated_data))


class OneInvite(OpenInvites, generics.DestroyAPIView):
    """Revoke the link."""

    def perform_destroy(self, instance: Invite) -> None:
        people.revoke(instance, cast(User, self.request.user))
