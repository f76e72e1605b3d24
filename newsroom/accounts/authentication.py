from datetime import timedelta

from django.utils import timezone
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed

from newsroom.models import User
from newsroom.models.people import digest
from newsroom.models.tokens import Token


class BearerToken(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[User, Token]:
        token = Token.objects.select_related("user").filter(digest=digest(key), user__is_active=True).first()
        if token is None:
            raise AuthenticationFailed("The token is unknown or has been revoked.")
        # Noted only now and then, so that reading does not wait for the database's one writer.
        if token.used_at is None or timezone.now() - token.used_at > timedelta(hours=1):
            Token.objects.filter(pk=token.pk).update(used_at=timezone.now())
        return token.user, token
