"""A run of retraining, from the button to a new version. The live model changes in one place, at the very end."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta

from django.db import transaction
from django.db.models import Max
from django.utils import timezone

from annotation.models import Training, Vote
from newsroom.core.queue import enqueue
from newsroom.models import User
from newsroom.models.gallery import Action, Decision
from ranking import deep, predicting
from ranking.errors import Refusal
from ranking.learning.retraining import gate
from ranking.locks import exclusive
from ranking.models import DeepAnalysis, ModelVersion, Priority, State
from ranking.vision import schema

log = logging.getLogger(__name__)

# Above any score, since a picture that people voted on is worth more than the best of an import.
URGENCY = 2
POLL_SECONDS = 0.2
# An automatic run waits for this many new votes and decisions, and for a pause in them.
MIN_NEW = 20
PAUSE, BETWEEN_RUNS = timedelta(minutes=2), timedelta(hours=1)


def request(user: User | None = None) -> Training:
    """Queue a run, or take over the one that is under way. Refuses at once if nothing can be learnt."""
    from annotation import dataset

    dataset.split().check()
    asked = {"automatic": False}
    return Training.objects.update_or_create(asked, {**asked, "started_by": user}, state=State.WAITING)[0]


def request_if_due() -> None:
    """Queue an automatic run, if there is something new to learn and enough held out to prove a model better."""
    now, last = timezone.now(), Training.objects.aggregate(last=Max("created_at"))["last"]
    if last and last > now - BETWEEN_RUNS:
        return
    taught = (
        (Decision.objects.filter(action__in=(Action.PICK, Action.REJECT, Action.SEND), undone=None), "at"),
        (Vote.objects.filter(item__campaign__teaches=True).counted(), "created_at"),
    )
    new = [
        at
        for rows, column in taught
        for at in rows.order_by("-pk").values_list(column, flat=True)[:MIN_NEW]
        if not last or at > last
    ]
    if len(new) < MIN_NEW or max(new) > now - PAUSE:
        return
    from annotation import dataset

    with suppress(Refusal):
        split = dataset.split()
        split.check()
        if gate.is_enough(len(split.test), sum(example.share > 0.5 for example in split.test)):
            Training.objects.get_or_create(state=State.WAITING, defaults={"automatic": True})


def promote(version: ModelVersion | None) -> None:
    predicting.promote(version)
    enqueue("newsroom.tasks.rescore_stories")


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

    step(5, "Reading the votes and picks")
    from annotation import dataset, desk
    from ranking.learning.model import Model
    from ranking.learning.retraining import fitting, report
    from ranking.learning.tuned import Tuned

    split = dataset.split()
    split.check()
    pictures = [example.picture for example in (*split.training, *split.test)]
    _deepen(pictures, lambda left: step(15, f"Analysing pictures in depth: {left:,} left"))
    known, test = dataset.graded(split.training), dataset.graded(split.test)
    corrections, spam_record = dataset.corrections(split.test)
    samples = desk.samples(split)

    step(25, "Fitting the new model")
    tuned, importances = fitting.fit(Model.starter(), known, corrections, desk.to_level(samples))
    saved = tuned.dumps()

    step(60, "Comparing it with the live model")
    live_key = predicting.live_key()
    live = predicting.load(live_key)
    # What is measured is what was saved.
    tuned = Tuned.loads(saved)
    found = report.compare(tuned, live, known, test, [example.sha256 for example in split.test], importances)
    found["spam"] = report.spam_summary(tuned, live, corrections)
    found["compared_with"] = predicting.version_of(live_key)

    step(85, "Checking it on your stories")
    found["stories"] = desk.check(samples, tuned, live, test, split.test)
    if harmed := sum(bool(story["harm"]) for story in found["stories"]):
        found["beats_live"] = False
        found["verdict"] += f" It fails the check on {harmed} of your stories."

    step(95, "Saving the report")
    version = ModelVersion(
        analysis_version=schema.VERSION,
        vocabulary=schema.VOCABULARY,
        weights=saved,
        report=found,
        trained_on=split.record() | {"spam_corrections": spam_record},
    )
    # An admin who changed the live model meanwhile has the last word.
    _settle(training, version, better=found["beats_live"] and predicting.live_key() == live_key)


def _settle(training: Training, version: ModelVersion, better: bool) -> None:
    """A run that an admin asked for puts a better model live. An automatic one only offers it."""
    with transaction.atomic():
        training.refresh_from_db(from_queryset=Training.objects.select_for_update())
        if training.automatic:
            if better:
                ModelVersion.objects.filter(offered=True).update(offered=False)
                version.offered = True
                version.save()
            training.finish(percent=100, step="Done", version=version if better else None)
            return
        version.save()
        Training.objects.filter(pk=training.pk).update(version=version)
    if better:
        promote(version)
    training.finish(percent=100, step="Done")
