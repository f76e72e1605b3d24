from argparse import ArgumentParser
from typing import Any

from annotation import retraining, tasks
from newsroom.management.base import HomeCommand
from newsroom.operations import inline
from newsroom.pipeline import placing, rescoring
from ranking.errors import Refusal
from ranking.learning.retraining import gate
from ranking.learning.retraining.measures import MEASURES
from ranking.models import ModelVersion, State


class Command(HomeCommand):
    help = "Trains a model on votes and picks, and prints its report. It goes live if it clearly beats the live model."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--background", action="store_true", help="leave the task to the workers, and return")

    def handle(self, background: bool, **options: Any) -> None:
        if background:
            self.stdout.write(f"Run {tasks.start_retraining().pk} is queued.")
            return
        training = retraining.request()

        def done() -> bool:
            training.refresh_from_db()
            return not (training.state == State.WAITING or rescoring.outdated().exists() or placing.has_work())

        inline.work_until(done, [retraining.run_next])
        if training.version is None:
            raise Refusal(f"Retraining failed, and the live model is unchanged. {training.reason}")
        self.show(training.version)

    def show(self, version: ModelVersion) -> None:
        self.stdout.write(f"{gate.summary(version.report)}\n\n")
        self.stdout.write(f"{'Model':<8}" + "".join(f"{title:>11}" for title in MEASURES.values()))
        for model in version.report["models"]:
            values = [model["measures"][name] for name in MEASURES]
            cells = ["-" if value is None else f"{value:.3f}" for value in values]
            self.stdout.write(f"{model['name']:<8}" + "".join(f"{cell:>11}" for cell in cells))
        for story in version.report["stories"]:
            if story["harm"]:
                self.stdout.write(f"Story {story['story']}: {story['harm']}")
        outcome = "is live" if version.live else "is kept, and can be made live on the Models page"
        self.stdout.write(f"\nVersion {version.pk} {outcome}. {version.report['verdict']}")
