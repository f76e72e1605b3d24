import pytest

from tests.support.voting import add_entries


@pytest.fixture
def taste(story):
    """Twenty entries in the story."""
    return add_entries(story, 20)


@pytest.fixture
def as_admin(client, admin):
    client.force_login(admin, backend="django.contrib.auth.backends.ModelBackend")
    return client
