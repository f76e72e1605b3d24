from annotation import references, retraining
from annotation.models import Training
from newsroom.core.queue import app, enqueue
from newsroom.models import User


@app.task(time_limit=1800)
def retrain() -> None:
    retraining.run_next()


@app.task
def sweep() -> None:
    """Send word of a run that waits, and take in the reference photos that are ready."""
    Training.free_abandoned()
    if Training.count_due(1):
        enqueue(retrain.name)
    references.admit()


@app.task
def sweep_choices() -> None:
    """Look for a better model when the desk has made enough new choices. `sweep` sends word of the run."""
    retraining.request_if_due()


def start_retraining(user: User | None = None) -> Training:
    training = retraining.request(user)
    enqueue(retrain.name)
    return training
