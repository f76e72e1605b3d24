from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from newsroom.accounts import people
from newsroom.management.base import HomeCommand
from newsroom.models import Role, User
from ranking.errors import Refusal


class Command(HomeCommand):
    help = "Print a link that makes an account, or one that sets a forgotten password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        purpose = parser.add_mutually_exclusive_group(required=True)
        purpose.add_argument("--role", choices=Role.values, help="make an account with this role")
        purpose.add_argument("--reset", metavar="USERNAME", help="set this user's password")
        parser.add_argument("--port", type=int, default=8000, metavar="N", help="the site's, without PHOTODESK_URL")

    def handle(self, *args: Any, role: str | None, reset: str | None, port: int, **options: Any) -> None:
        if role:
            _, path = people.invite(role, None)
        elif user := User.objects.filter(username=reset).first():
            _, path = people.reset(user, None)
        else:
            admins = ", ".join(User.objects.filter(role=Role.ADMIN, is_active=True).values_list("username", flat=True))
            raise Refusal(f"There is no user {reset!r}. The admins are: {admins or 'none yet'}.")
        self.stdout.write(f"{settings.SITE_URL or f'http://127.0.0.1:{port}'}{path}")
