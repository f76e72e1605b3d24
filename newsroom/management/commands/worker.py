from argparse import ArgumentParser
from typing import Any

from django.conf import settings

from newsroom.management.base import HomeCommand
from newsroom.operations import supervisor
from ranking.errors import Refusal
from ranking.vision import weights


class Command(HomeCommand):
    help = "Run the Celery workers alone."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--jobs", type=int, default=settings.JOBS, metavar="N", help="default: one a core")

    def handle(self, *args: Any, jobs: int, **options: Any) -> None:
        if jobs < 1:
            raise Refusal("--jobs must be 1 or more.")
        weights.prepare()
        supervisor.supervise(supervisor.workers(jobs))
