from django.contrib.sessions.backends.db import SessionStore

from newsroom import guesses
from newsroom.celery import WAITING_QUEUE, app
from newsroom.tasks import take_turn
from newsroom.upkeep import deleting, discards, heartbeat
from ranking.locks import exclusive


@app.task(queue=WAITING_QUEUE)
def delete_what_is_due() -> None:
    # One at a time, so that a large story leaves the other threads to breaking news.
    with exclusive("deleting", wait=False) as held:
        if held:
            take_turn(delete_what_is_due, lambda: deleting.delete_next() + discards.flush())


@app.task(queue=WAITING_QUEUE)
def forget_what_has_lapsed() -> None:
    SessionStore.clear_expired()
    guesses.forget_old()
    heartbeat.forget_old()
