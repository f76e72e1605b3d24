from typing import Any

from django.core.management import BaseCommand

from ranking.vision import weights


class Command(BaseCommand):
    help = "Download and build the models now, rather than at the first picture."
    requires_system_checks: list[str] = []

    def handle(self, *args: Any, **options: Any) -> None:
        weights.prepare()
