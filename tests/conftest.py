import uuid
from functools import lru_cache
from unittest.mock import patch

import pytest

pytest_plugins = ["tests.support.listening", "tests.support.prepared"]

STORING = {"db", "transactional_db", "site"}
LEFT_OUT = ("slow", "servers_only")  # of `make test` on SQLite


def pytest_addoption(parser):
    parser.addoption("--only-stored", action="store_true", help="run only the tests that depend on the database")
    parser.addoption("--soak", action="store_true", help="run what `make test` leaves out or shrinks")


def pytest_collection_modifyitems(config, items):
    soak = config.getoption("--soak")
    if not soak:
        items[:] = [item for item in items if not item.get_closest_marker("slow")]
    if config.getoption("--only-stored"):
        items[:] = [item for item in items if _depends_on_the_database(item) or (soak and _soaks(item))]
    elif soak:
        items[:] = [item for item in items if _soaks(item) or any(map(item.get_closest_marker, LEFT_OUT))]
    else:
        items[:] = [item for item in items if not item.get_closest_marker("servers_only")]


def _soaks(item):
    return "soak" in item.fixturenames


def _depends_on_the_database(item):
    stores = STORING & {*item.fixturenames} or item.get_closest_marker("django_db")
    return stores and "browser" not in item.fixturenames and not item.get_closest_marker("one_set_up")


@pytest.fixture
def soak(request):
    """Whether this is `make soak`, in which a test runs for as long as it needs."""
    return request.config.getoption("--soak")


@pytest.fixture(scope="session", autouse=True)
def cached_analysis():
    """The same bytes always give the same reading, and many tests bring the same few pictures."""
    from ranking import reading

    with patch.object(reading, "read", lru_cache(maxsize=256)(reading.read)):
        yield


@pytest.fixture(scope="session")
def django_db_setup(django_test_environment, django_db_modify_db_settings, django_db_blocker):
    """Made as a new home's is: replaying the migrations takes ten times as long, and one test compares the two."""
    from django.contrib.contenttypes.management import create_contenttypes
    from django.core.management.commands import migrate
    from django.db.models.signals import post_migrate
    from django.test.utils import setup_databases, teardown_databases

    from newsroom.operations import migrating

    # A new home has no such rows, which Django would make again after every test that commits.
    post_migrate.disconnect(create_contenttypes)
    post_migrate.disconnect(dispatch_uid="django.contrib.auth.management.create_permissions")
    with django_db_blocker.unblock(), patch.object(migrate.Command, "handle", lambda *_, **__: migrating.migrate()):
        made = setup_databases(verbosity=0, interactive=False, serialized_aliases=())
    yield
    with django_db_blocker.unblock():
        teardown_databases(made, verbosity=0)


@pytest.fixture(scope="session")
def shared():
    """The folder of real data, which is not part of the repository."""
    from benchmarks.home import DATA

    if not DATA.is_dir():
        pytest.skip("real data is absent: set PHOTODESK_SHARED")
    return DATA


@pytest.fixture(autouse=True)
def own_files(request, settings, tmp_path_factory, monkeypatch):
    """Each test starts with empty storage. The local S3 server is slow, so only the tests about storage get it."""
    settings.MEDIA_ROOT = tmp_path_factory.mktemp("files")
    if settings.S3_BUCKET and not request.node.get_closest_marker("s3"):
        monkeypatch.delenv("PHOTODESK_S3_BUCKET")
        settings.S3_BUCKET = ""
        settings.STORAGES = {**settings.STORAGES, "default": {"BACKEND": "ranking.storage.DiskStorage"}}
    elif settings.S3_BUCKET:
        default = settings.STORAGES["default"]
        options = {**default["OPTIONS"], "location": uuid.uuid4().hex}
        settings.STORAGES = {**settings.STORAGES, "default": {**default, "OPTIONS": options}}


@pytest.fixture
def deep_model(settings):
    from tests.support.pipeline import prepare_deep

    settings.DEEP = True
    prepare_deep()


def _user(role):
    from newsroom.models import User

    return User.objects.create(username=role, role=role)


@pytest.fixture
def annotator(db):
    return _user("annotator")


@pytest.fixture
def editor(db):
    return _user("editor")


@pytest.fixture
def admin(db):
    return _user("admin")


@pytest.fixture
def story(db):
    from newsroom.models import Story

    return Story.objects.create(name="Flood")


@pytest.fixture(scope="session")
def browser():
    from tests.support.browser import chromium

    with chromium() as launched:
        yield launched


@pytest.fixture
def visit(browser, live_server):
    """`visit(user, path)` gives a signed-in page. A script error or a blocked resource fails the test."""
    from tests.support.browser import Visitor

    visitor = Visitor(browser, live_server.url)
    yield visitor.visit
    visitor.close()
    assert not visitor.faults


@pytest.fixture
def site(tmp_path):
    from tests.support.site import Site

    with Site(tmp_path / "site") as own:
        yield own
