from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from newsroom.management.base import HomeCommand
from newsroom.models import Invite, Role, User
from newsroom.operations import supervisor

RUNNING = "Photodesk is running, and Ctrl-C stops it."


class Command(HomeCommand):
    help = "Run the web server alone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--port", type=int, default=8000, metavar="N")
        parser.add_argument("--host", default="127.0.0.1", help="the address to listen on")

    def handle(self, *args: Any, host: str, port: int, **options: Any) -> None:
        with supervisor.listen(host, port) as listening:
            commands = {**supervisor.web(listening), **self.other_processes()}
            supervisor.supervise(commands, self.greeting(settings.SITE_URL or f"http://127.0.0.1:{port}"))

    def other_processes(self) -> supervisor.Commands:
        return {}

    def greeting(self, site: str) -> str:
        if User.objects.filter(role=Role.ADMIN, is_active=True).exists():
            return f"{RUNNING} Sign in at\n\n    {site}/sign-in/\n"
        Invite.objects.filter(role=Role.ADMIN, created_by=None, user=None).update(revoked=True)
        _, path = Invite.issue(Role.ADMIN, days=1)
        return f"{RUNNING} This link works once, and creates the first admin:\n\n    {site}{path}\n"
