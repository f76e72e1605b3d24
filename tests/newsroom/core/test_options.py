import pytest

from tests.support.api import populate
from tests.support.routes import address, routes


@pytest.mark.one_set_up
def test_every_api_route_describes_itself_and_no_page_fails(story, admin, client):
    populate(story, admin)
    client.force_login(admin)
    client.raise_request_exception = False
    replies = {path: client.options(path).status_code for path in map(address, routes())}
    assert [path for path, status in replies.items() if status >= 500] == []
    assert replies["/api/live-model/"] == replies["/api/users/1/reset/"] == 200
