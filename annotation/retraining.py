"""A run of retraining, from the button to a new version. The live model changes in one place, at the very end."""

import logging
import time
from collections.abc import Callable

from django.db import transaction

from annotation.models import Training
from newsroom.models import User
from ranking import deep, predicting
from ranking.locks import exclusive
from ranking.models import DeepAnalysis, ModelVersion, Priority, State
from ranking.vision import schema

log = logging.getLogger(__name__)

# Above any score, since a picture that people voted on is worth more than the best of an import.
URGENCY = 2
POLL_SECONDS = 0.2


def request(user: User | None = None) -> Training:
    """Queue a run, or return the one that is under way. Refuses at once if the votes cannot teach anything."""
    from annotation import dataset
    from ranking.learning.retraining.graded import check

    check(dataset.labels(dataset.split().training))
    return Training.objects.get_or_create(state=State.WAITING, defaults={"started_by": user})[0]


def version_of(key: str) -> int | None:
    """The number of the version with this key, or None for the starter."""
    return None if key == predicting.starter_key() else int(key.partition("-")[0])


def run_next() -> int:
    # The lock outlasts a lease, so a slow run is never started a second time.
    with exclusive("retraining", wait=False) as held:
        claimed = Training.claim() if held else []
        for training in claimed:
            with training.attempt():
                _run(training)
    return len(claimed)


def _deepen(pictures: list[int], report: Callable[[int], None]) -> None:
    """Ask for these pictures' deep analyses, and help to make them. Without the model, they are left for next time."""
    deep.request(dict.fromkeys(pictures, URGENCY), Priority.BULK)
    while deep.is_ready() and (left := DeepAnalysis.waiting().filter(urgency=URGENCY).count()):
        report(left)
        if not deep.analyse_next():  # other processes hold the last of them
            DeepAnalysis.free_abandoned()
            time.sleep(POLL_SECONDS)


def _run(training: Training) -> None:
    def step(percent: int, words: str) -> None:
        log.info("Retraining, %d%%: %s", percent, words)
        Training.objects.filter(pk=training.pk).update(percent=percent, step=words)
        training.renew()

    step(5, "Reading the votes")
    from annotation import dataset
    from ranking.learning.model import Model
    from ranking.learning.retraining import fitting, graded, report
    from ranking.learning.tuned import Tuned

    split = dataset.split()
    graded.check(dataset.labels(split.training))
    pictures = [example.picture for example in (*split.training, *split.test)]
    _deepen(pictures, lambda left: step(15, f"Analysing pictures in depth: {left:,} left"))
    known, test = dataset.graded(split.training), dataset.graded(split.test)
    corrections, spam_record = dataset.corrections()

    step(25, "Fitting the new model")
    tuned, importances = fitting.fit(Model.starter(), known, corrections)
    saved = tuned.dumps()

    step(60, "Comparing it with the live model")
    live_key = predicting.live_key()
    live = predicting.load(live_key)
    # What is measured is what was saved.
    tuned = Tuned.loads(saved)
    found = report.compare(tuned, live, known, test, [example.sha256 for example in split.test], importances)
    found["spam"] = report.spam_summary(tuned, live, corrections)
    found["compared_with"] = version_of(live_key)

    step(95, "Saving the report")
    with transaction.atomic():
        version = ModelVersion.objects.create(
            analysis_version=schema.VERSION,
            vocabulary=schema.VOCABULARY,
            weights=saved,
            report=found,
            trained_on=split.record() | {"spam_corrections": spam_record},
        )
        Training.objects.filter(pk=training.pk).update(version=version)
    # An admin who changed the live model meanwhile has the last word.
    if found["beats_live"] and predicting.live_key() == live_key:
        predicting.promote(version)
    training.finish(percent=100, step="Done")
