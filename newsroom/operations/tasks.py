from django.contrib.sessions.backends.db import SessionStore

from newsroom.accounts import once, throttle
from newsroom.core.queue import app, take_turn
from newsroom.operations import clock, failures, heartbeat
from newsroom.pipeline import changes
from newsroom.storage import cleanup
from newsroom.stories import deleting
from newsroom.trust import states
from ranking.locks import exclusive


# A broker may hold messages from an earlier release, so a task keeps its name wherever its code is.
@app.task(name="newsroom.upkeep.tasks.delete_what_is_due")
def delete_what_is_due() -> None:
    # One at a time, so that a large story leaves the other threads to breaking news.
    with exclusive("deleting", wait=False) as held:
        if held:
            take_turn(delete_what_is_due.name, lambda: deleting.delete_next() + cleanup.flush())


@app.task(name="newsroom.upkeep.tasks.forget_what_has_lapsed")
def forget_what_has_lapsed() -> None:
    SessionStore.clear_expired()
    throttle.forget_old()
    changes.forget_old()
    heartbeat.forget_old()
    once.forget_old()
    states.expire()
    failures.retry_blameless()


@app.task(name="newsroom.upkeep.tasks.follow_the_clock")
def follow_the_clock() -> None:
    clock.mend()
