"""Reader interest in the background: fetch articles' pictures, train, and bring galleries up to date."""

from newsroom.celery import WAITING_QUEUE, app, nudge
from newsroom.interest import estimates, training
from newsroom.models import Illustration, Publisher
from newsroom.tasks import take_turn
from ranking.locks import exclusive


@app.task(queue=WAITING_QUEUE)
def sweep_interest() -> None:
    Illustration.free_abandoned()
    if Illustration.due().exists():
        nudge(fetch_illustrations)
    if Publisher.due().exists() or estimates.outdated().exists():
        nudge(learn_interest)


@app.task(queue=WAITING_QUEUE)
def fetch_illustrations() -> None:
    from newsroom.interest.illustrations import fetch_next

    # One at a time, so that a long archive leaves the other threads to breaking news.
    with exclusive("illustrations", wait=False) as held:
        if held:
            take_turn(fetch_illustrations, fetch_next)


@app.task
def learn_interest() -> None:
    take_turn(learn_interest, learn_next)


def learn_next(wait: bool = False) -> int:
    """Update one story or train one publisher, and return 0 if there was none."""
    with exclusive("interest", wait) as held:
        if held and (story := estimates.outdated().first()):
            estimates.estimate_story(story)
        elif held and (publisher := Publisher.due().first()):
            training.train_publisher(publisher)
        else:
            return 0
    return 1
