import os
import uuid
from pathlib import Path

import pytest

pytest_plugins = ["tests.support.listening"]

STORING = {"db", "transactional_db", "live_server", "site"}


def pytest_addoption(parser):
    parser.addoption("--only-stored", action="store_true", help="leave out tests that use no database or storage")


def pytest_collection_modifyitems(config, items):
    if config.getoption("--only-stored"):
        stored = [item for item in items if STORING & {*item.fixturenames} or item.get_closest_marker("django_db")]
        items[:] = [item for item in stored if not item.get_closest_marker("one_set_up")]


@pytest.fixture(scope="session")
def shared():
    """The folder of real data, which is not part of the repository."""
    folder = Path(os.environ.get("PHOTODESK_SHARED", Path(__file__).parents[2] / "shared")) / "data"
    if not folder.is_dir():
        pytest.skip("real data is absent: set PHOTODESK_SHARED")
    return folder


@pytest.fixture(autouse=True)
def own_files(settings, tmp_path_factory):
    """Each test starts with empty storage."""
    settings.MEDIA_ROOT = tmp_path_factory.mktemp("files")
    if settings.S3_BUCKET:
        default = settings.STORAGES["default"]
        options = {**default["OPTIONS"], "location": uuid.uuid4().hex}
        settings.STORAGES = {**settings.STORAGES, "default": {**default, "OPTIONS": options}}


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
