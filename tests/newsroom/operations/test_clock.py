import re
from datetime import timedelta

import pytest
from django.apps import apps
from django.utils import timezone

from newsroom.models import Arrival, Post
from newsroom.models.sending import Destination
from newsroom.models.services import NEVER, Services
from newsroom.models.sources import Source, Watch
from newsroom.models.stories import Topic
from newsroom.operations import clock
from ranking.models.jobs import in_seconds


def scheduled(story, by):
    """Rows as a clock that is `by` ahead writes them, each with its wait in seconds."""
    now = timezone.now() + by

    def row(model, wait, **values):
        return model.objects.create(due_at=now + timedelta(seconds=wait), **values), wait

    return [
        row(Arrival, 0, story=story, key="new"),
        row(Arrival, 60, story=story, key="leased", attempts=1, holder="elsewhere:1"),
        row(Arrival, 900, story=story, key="backing off", attempts=2),
        row(Source, 0, story=story, kind="bluesky"),
        row(Source, 120, story=story, kind="feed", last_success_at=now),
        row(Source, 7200, story=story, kind="x", faults=1, last_error_at=now),
        row(Watch, 7200, post=Post.objects.create(story=story), checked_at=now),
        row(Topic, 1, story=story),
        row(Destination, 30, name="Desk", kind="chat"),
    ]


@pytest.mark.parametrize("by", [timedelta(minutes=20), timedelta(days=400)])
def test_nothing_waits_longer_for_a_clock_that_was_set_back(story, by, caplog):
    rows = scheduled(story, by)
    clock.mend()
    for row, wait in rows:
        row.refresh_from_db()
        assert row.due_at <= in_seconds(wait), row
        if wait in (60, 7200):  # a lease, and the waits that a service asks for, are kept
            assert row.due_at > in_seconds(wait - 30), row
    assert "clock" in caplog.text
    assert not clock.mend()


def test_a_right_clock_changes_nothing(story):
    scheduled(story, timedelta(0))
    Services.current()
    Services.objects.update(vision_due_at=NEVER)
    assert not clock.mend()


def test_every_table_with_a_due_time_is_looked_at(db, django_assert_max_num_queries):
    timed = {model for model in apps.get_models() if any(field.name.endswith("due_at") for field in model._meta.fields)}
    with django_assert_max_num_queries(2) as asked:
        clock.mend()
    sql = " ".join(query["sql"] for query in asked)
    assert timed and not [model for model in timed if not re.search(rf'"{model._meta.db_table}"\."\w*due_at" >', sql)]
