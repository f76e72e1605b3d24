"""The pipeline as Celery tasks: unpack, fetch, analyse quickly and then deeply, place, rescore, send.

No task is told what to work on. Each takes the most urgent work from the database, so a live picture overtakes an
import, and a message that is lost or comes twice changes nothing.
"""

from celery.worker import state

from newsroom.core import shares
from newsroom.core.queue import app, enqueue, take_turn
from newsroom.intake.fetching import fetch_next
from newsroom.intake.uploads import unpack_next
from newsroom.intake.videos import extract_next
from newsroom.listening import muting
from newsroom.models import Arrival, Upload, Video
from newsroom.models.sending import Send
from newsroom.pipeline import deepening, placing, relevance, rescoring
from newsroom.pipeline.enqueueing import wake, wake_analysis
from newsroom.sending import alerts, delivering
from newsroom.witnesses import answers
from ranking import analysis, deep, prepared
from ranking.locks import exclusive
from ranking.models import DeepAnalysis, Picture

_unpack = shares.at_most(shares.UNPACKING, unpack_next)
_fetch = shares.at_most(shares.FETCHING, fetch_next)
_deliver = shares.at_most(shares.SENDING, delivering.deliver_next)


@app.task
def unpack_uploads() -> None:
    take_turn(unpack_uploads.name, _unpack)


@app.task
def fetch_pictures() -> None:
    _fetch(wake_analysis, carry_on=lambda: state.should_stop is None)


@app.task
def extract_stills() -> None:
    take_turn(extract_stills.name, extract_next)


# A picture that hangs its worker is then killed with it, and counted like one that crashes it.
@app.task(time_limit=300)
def rank_pictures() -> None:
    take_turn(
        rank_pictures.name, lambda: deepening.analyse_next() + placing.place_next(wait=False) or placing.place_next()
    )


@app.task
def rescore_stories() -> None:
    rescoring.rescore_outdated()
    wake_analysis()


@app.task
def update_relevance() -> None:
    with exclusive("relevance", wait=False) as held:
        if held:
            take_turn(update_relevance.name, relevance.update_next)


@app.task
def update_muted() -> None:
    with exclusive("sifting", wait=False) as held:
        if held:
            take_turn(update_muted.name, muting.sift_next)


@app.task
def compare_uploads() -> None:
    with exclusive("comparing", wait=False) as held:
        if held:
            take_turn(compare_uploads.name, answers.compare_next)


@app.task
def send_pictures() -> None:
    take_turn(send_pictures.name, _deliver)


@app.task
def send_alerts() -> None:
    with exclusive("alerts", wait=False) as held:
        if held:
            alerts.post_due()


@app.task
def sweep() -> None:
    """Send word of all that waits, which covers every message lost and every worker killed."""
    for job in (Upload, Arrival, Video, Picture, DeepAnalysis, Send):
        job.free_abandoned()
    analysis.queue_outdated()
    deep.queue_outdated()
    if rescoring.outdated().exists():
        enqueue(rescore_stories.name)
    if prepared.exists(muting.due):
        enqueue(update_muted.name)
    if prepared.exists(answers.uncompared):
        enqueue(compare_uploads.name)
    wake()
