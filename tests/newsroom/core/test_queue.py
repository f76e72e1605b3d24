import pytest
from celery.fixups.django import DjangoWorkerFixup
from django.conf import settings
from django.db import connection

from newsroom import tasks
from newsroom.core.queue import app
from newsroom.operations import supervisor

NAMES = {
    "waiting": "newsroom.tasks.unpack_uploads newsroom.tasks.fetch_pictures newsroom.tasks.sweep annotation.tasks.sweep"
    " newsroom.interest.tasks.sweep_interest newsroom.interest.tasks.fetch_illustrations"
    " newsroom.upkeep.tasks.delete_what_is_due newsroom.upkeep.tasks.forget_what_has_lapsed",
    "celery": "newsroom.tasks.rank_pictures newsroom.tasks.rescore_stories newsroom.interest.tasks.learn_interest"
    " annotation.tasks.retrain",
}


@pytest.mark.parametrize("queue", NAMES)
def test_every_task_that_a_release_may_have_queued_has_its_name_and_its_queue(queue):
    app.loader.import_default_modules()
    for name in NAMES[queue].split():
        assert name in app.tasks
        assert app.amqp.router.route({}, name)["queue"].name == queue
    assert settings.PERIODIC_TASKS.keys() <= app.tasks.keys()


@pytest.mark.django_db(transaction=True)
def test_a_worker_keeps_its_database_connection_from_one_task_to_the_next():
    worker = DjangoWorkerFixup(app)
    connection.ensure_connection()
    held = connection.connection
    for _ in range(5):
        worker.on_task_prerun(tasks.sweep)
        worker.on_task_postrun(tasks.sweep)
    assert connection.connection is held


def test_each_queue_has_a_worker_of_its_own():
    taken = [[word for word in command if word.startswith("--queues=")] for command in supervisor.workers(2).values()]
    assert sorted(taken) == [[f"--queues={queue}"] for queue in sorted(NAMES)]
