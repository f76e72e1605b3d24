import time
from argparse import ArgumentParser
from typing import Any

from annotation import retraining, tasks
from annotation.models import Training
from newsroom import placing, rescoring
from newsroom.management.base import HomeCommand
from ranking.errors import Refusal
from ranking.learning.retraining.measures import MEASURES
from ranking.models import ModelVersion, State


class Command(HomeCommand):
    help = "Trains a model on the votes and prints its report. It goes live if it clearly beats the live model."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--background", action="store_true", help="leave the task to the workers, and return")

    def handle(self, background: bool, **options: Any) -> None:
        if background:
            self.stdout.write(f"Run {tasks.start_retraining().pk} is queued.")
            return
        training = retraining.request()
        while training.state == State.WAITING:
            # The task runs here, so that no server is needed, unless a worker has it already.
            Training.free_abandoned()
            tasks.retrain.apply(throw=True)
            training.refresh_from_db()
            time.sleep(0.5 if training.state == State.WAITING else 0)
        if training.version is None:
            raise Refusal(f"Retraining failed, and the live model is unchanged. {training.reason}")
        rescoring.rescore_outdated(wait=True)
        while placing.place_next():
            pass
        self.show(training.version)

    def show(self, version: ModelVersion) -> None:
        self.stdout.write(f"{'Model':<8}" + "".join(f"{title:>11}" for title in MEASURES.values()))
        for model in version.report["models"]:
            values = [model["measures"][name] for name in MEASURES]
            cells = ["-" if value is None else f"{value:.3f}" for value in values]
            self.stdout.write(f"{model['name']:<8}" + "".join(f"{cell:>11}" for cell in cells))
        outcome = "is live" if version.live else "is kept, and can be made live on the Models page"
        self.stdout.write(f"\nVersion {version.pk} {outcome}. {version.report['verdict']}")
