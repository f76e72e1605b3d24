from annotation import references, retraining
from annotation.models import Training
from newsroom.celery import WAITING_QUEUE, app, nudge
from newsroom.models import User


@app.task(time_limit=1800)
def retrain() -> None:
    retraining.run_next()


@app.task(queue=WAITING_QUEUE)
def sweep() -> None:
    """Send word of a run that waits, and take in the reference photos that are ready."""
    Training.free_abandoned()
    if Training.due().exists():
        nudge(retrain)
    references.admit()


def start_retraining(user: User | None = None) -> Training:
    training = retraining.request(user)
    nudge(retrain)
    return training
