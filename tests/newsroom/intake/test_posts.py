from datetime import UTC, datetime

import pytest

from newsroom.intake.posts import add_posts
from newsroom.sources.records import ImageRecord, PostRecord


@pytest.mark.parametrize(("network", "year"), [("bluesky", 2001), ("feed", 2020)])
def test_only_a_networks_own_date_replaces_a_stored_one(story, network, year):
    for said in (2020, 2001):
        when = datetime(said, 1, 1, tzinfo=UTC)
        add_posts(story, [PostRecord(network, "1", (ImageRecord("https://example.org/1.jpg"),), created_at=when)])
    assert story.posts.get().created_at.year == year
