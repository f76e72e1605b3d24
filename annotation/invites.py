"""Links by which annotators join. One link serves a whole team until it expires or is revoked."""

from django.db.models import QuerySet

from newsroom.models import Invite, Role, User

USUAL_DAYS, MOST_DAYS = 7, 90


def issue(admin: User, days: int) -> tuple[Invite, str]:
    return Invite.issue(Role.ANNOTATOR, days, uses_left=None, created_by=admin)


def usable() -> QuerySet[Invite]:
    return Invite.usable().filter(role=Role.ANNOTATOR, user=None)


def revoke(pk: int) -> None:
    usable().filter(pk=pk).update(revoked=True)
