"""What admins do to accounts. `by` is the admin, or None for the operator's commands."""

import logging
from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet

from newsroom.models import Invite, Role, User
from ranking.errors import Refusal

log = logging.getLogger(__name__)

INVITE_DAYS = 7
RESET_DAYS = 1
MAX_DAYS = 90
MAX_USES = 1000


def invite(role: str, by: User | None, days: int = INVITE_DAYS, uses: int = 1) -> tuple[Invite, str]:
    log.info("%s made an invite for the role %s.", _name(by), role)
    return Invite.issue(role, days, uses_left=uses, created_by=by)


def open_invites() -> QuerySet[Invite]:
    return Invite.usable().select_related("user", "created_by").order_by("-pk")


def revoke(invite: Invite, by: User | None) -> None:
    Invite.objects.filter(pk=invite.pk).update(revoked=True)
    log.info("%s revoked invite %d.", _name(by), invite.pk)


@transaction.atomic
def reset(user: User, by: User | None) -> tuple[Invite, str]:
    """A link that sets a new password, in place of any earlier one. The old password works until it is used."""
    if not User.objects.select_for_update(no_key=True).get(pk=user.pk).is_active:
        raise Refusal(f"{user} is disabled. Enable them first.")
    Invite.objects.filter(user=user).update(revoked=True)
    log.info("%s made a reset link for %s.", _name(by), user)
    return Invite.issue(user.role, RESET_DAYS, user=user, created_by=by)


@transaction.atomic
def save_password(user: User) -> None:
    """A new password may answer a stolen one, so whatever else would let the thief in ends with it."""
    # Saving every field could undo what an admin has just done to the account.
    user.save(update_fields=["password"])
    user.tokens.all().delete()
    Invite.objects.filter(user=user).update(revoked=True)


@transaction.atomic
def change(user: User, values: Mapping[str, Any], by: User | None) -> User:
    """Set `role`, `is_active` or both."""
    admin = Q(role=Role.ADMIN, is_active=True)
    # Two admins who demote each other at once take turns here.
    list(User.objects.select_for_update(no_key=True).filter(admin | Q(pk=user.pk)).order_by("pk"))
    before = User.objects.get(pk=user.pk)
    row = User.objects.filter(pk=user.pk)
    row.update(**values)
    after = row.get()
    if before.is_admin and before.is_active and not User.objects.filter(admin).exists():
        raise Refusal(f"{user} is the only admin. Make someone else an admin first.")
    if not after.is_active:
        row.update(times_disabled=F("times_disabled") + 1)
        after.tokens.all().delete()
    if not after.is_active or (before.is_admin and not after.is_admin):
        # A link that they made would let them back in.
        Invite.objects.filter(Q(user=user) | Q(created_by=user)).update(revoked=True)
    elif not before.acts_as(after.role):
        # Whoever holds a reset link was trusted with the lesser account.
        Invite.objects.filter(user=user).update(revoked=True)
    log.info("%s made %s an %s%s.", _name(by), user, after.role, "" if after.is_active else ", disabled")
    return after


def _name(by: User | None) -> str:
    return by.username if by else "The operator"
