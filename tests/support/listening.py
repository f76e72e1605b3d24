"""Fixtures that point every service at a local stand-in."""

import pytest

from newsroom.sources import service
from tests.support import services


@pytest.fixture
def local_services(monkeypatch):
    monkeypatch.setenv("PHOTODESK_FETCH_ALLOW", "127.0.0.1")
    monkeypatch.setattr(service, "_resume_at", {})
    monkeypatch.setattr(service, "_left", {})
    monkeypatch.setattr("newsroom.listening.bookmarks._numbers", {})


@pytest.fixture
def fake_bluesky(local_services, settings):
    with services.Bluesky() as server:
        settings.JETSTREAM_URL = server.stream_url
        settings.BLUESKY_API_URL = settings.BLUESKY_PDS_URL = settings.BLUESKY_CDN_URL = server.url
        yield server


@pytest.fixture
def fake_mastodon(local_services):
    with services.Mastodon() as server:
        yield server


@pytest.fixture
def fake_x(local_services, settings):
    with services.X() as server:
        settings.X_API_URL = server.url
        yield server


@pytest.fixture
def fake_vision(settings):
    with services.Vision() as server:
        settings.VISION_URL = server.url
        yield server


@pytest.fixture
def listening(story):
    """A story with a keyword."""
    from newsroom.listening import muting

    muting.set_words(story, {"keywords": "storm"})
    return story
