import random
import uuid
from datetime import timedelta
from unittest.mock import patch

import numpy as np
import pytest
from django.db.models import F, Q
from django.utils import timezone

from newsroom.models import Post, Story
from ranking import prepared

pytestmark = pytest.mark.django_db

NAMES = ["Flood", "100% 'sure'", "%s", "Fire"]


@pytest.fixture
def stories():
    return [Story.objects.create(name=name, min_side=number) for number, name in enumerate(NAMES)]


def among(ids, names, least, story):
    return lambda: (
        Story.objects.filter(Q(pk__in=ids) | Q(name__in=names) | Q(topic__story=story), min_side__gte=least)
        .exclude(pk__in=ids, name__in=names)
        .annotate(odd=F("min_side") % 2)
        .order_by("-pk")
        .values_list("name", "odd", "created_at")
    )


def test_a_prepared_query_reads_what_django_would(stories):
    chance = random.Random(0)
    for _ in range(100):
        ids = {story.pk for story in chance.sample(stories, chance.randrange(4))}
        query = among(ids, chance.sample(NAMES, chance.randrange(3)), chance.randrange(3), chance.choice(stories))
        rows = list(query())
        assert prepared.fetch(query) == rows
        assert prepared.fetch(query, 2) == rows[:2]
        assert prepared.first(query) == next(iter(rows), None)
        assert (prepared.count(query), prepared.exists(query)) == (len(rows), bool(rows))


@pytest.mark.parametrize("odd", [2**63, np.int64(1), "1"])
def test_values_that_the_database_would_misread_are_left_to_django(stories, odd):
    ids = [np.int64(stories[0].pk), None]
    assert prepared.fetch(lambda: Story.objects.filter(pk__in=ids)) == stories[:1]
    assert prepared.count(lambda: Story.objects.filter(min_side=odd)) == Story.objects.filter(min_side=odd).count()


def test_models_come_new_each_time_with_what_was_joined(story, django_assert_num_queries):
    Post.objects.create(story=story, key=(key := str(uuid.uuid4())), created_at=story.created_at)

    def read():
        return prepared.first(lambda: Post.objects.filter(key=key).select_related("story"))

    read().story.name = "Changed"
    with django_assert_num_queries(1):
        post = read()
        assert (post.story.name, post.created_at) == ("Flood", story.created_at)


def test_the_time_is_that_of_each_run(story):
    def old():
        return prepared.count(lambda: Story.objects.filter(created_at__lt=prepared.now(-timedelta(hours=1))))

    assert old() == 0
    with patch.object(timezone, "now", return_value=timezone.now() + timedelta(hours=2)):
        assert old() == 1


def test_twin_lambdas_of_two_modules_keep_their_own_queries(stories):
    def read(module, name):
        names = {"Story": Story, "NAME": name}
        return prepared.fetch(eval(compile("lambda: Story.objects.filter(name=NAME)", module, "eval"), names))

    assert (read("one.py", "Flood"), read("other.py", "Fire")) == (stories[:1], stories[-1:])


def test_the_tests_notice_a_query_that_varies_by_anything_else(story):
    def read():
        return prepared.count(lambda: Story.objects.filter(created_at__lt=timezone.now()))

    read()
    with pytest.raises(AssertionError, match="varies"):
        read()
    with pytest.raises(AssertionError, match="reads the database"):
        prepared.count(lambda: Post.objects.filter(story=Story.objects.first()))
