"""Reader interest in the background: fetch articles' pictures, train, and bring galleries up to date."""

from newsroom.core.queue import app, enqueue, take_turn
from newsroom.interest import training
from newsroom.interest.illustrations import fetch_next
from newsroom.models import Illustration, Publisher
from newsroom.pipeline import estimates
from ranking import prepared
from ranking.locks import exclusive


@app.task
def sweep_interest() -> None:
    Illustration.free_abandoned()
    if Illustration.count_due(1):
        enqueue(fetch_illustrations.name)
    if Publisher.next_due() or prepared.exists(estimates.outdated):
        enqueue(learn_interest.name)


@app.task
def fetch_illustrations() -> None:
    # One at a time, so that a long archive leaves the other threads to breaking news.
    with exclusive("illustrations", wait=False) as held:
        if held:
            take_turn(fetch_illustrations.name, fetch_next)


@app.task
def learn_interest() -> None:
    take_turn(learn_interest.name, learn_next)


def learn_next(wait: bool = False) -> int:
    """Update one story or train one publisher, and return 0 if there was none."""
    with exclusive("interest", wait) as held:
        if held and (story := estimates.outdated().first()):
            estimates.estimate_story(story)
        elif held and (publisher := Publisher.next_due()):
            training.train_publisher(publisher)
        else:
            return 0
    return 1
