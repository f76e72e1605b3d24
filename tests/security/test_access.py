"""Every route, by every method, as each role and as nobody. A route that is not listed here must be an editor's."""

import copy

import pytest
from django.db import transaction
from django.test import Client
from django.urls import reverse

from newsroom.models import Token, User
from tests.support.pipeline import add_photos
from tests.support.routes import address, routes

RANKS = ["nobody", "annotator", "editor", "admin"]
METHODS = ["GET", "POST", "PUT", "PATCH", "DELETE"]
WITNESS = "witness witness-picture witness-receipt"
OPEN_TO = {
    "nobody": f"sign-in sign-out join health {WITNESS}",
    "annotator": """home password viewing tokens revoke-token api-docs api-schema
        vote vote-in api-questions api-hand api-ballot api-ballot-picture""",
    "admin": """people change-user reset-user revoke-invite api-users api-user api-reset-user api-invites api-invite
        status retry-failures delete-story api-status api-retry-failures api-expiry evidence evidence-file services
        terms api-terms destinations new-destination destination check-destination remove-destination
        api-destination api-check-destination
        analytics-columns delete-publisher api-analytics
        campaigns new-campaign campaign campaign-pictures campaign-files campaign-settings
        import take-back-import api-campaign-imports api-import
        exclude-annotator models promote decline-model model-report
        api-campaigns api-campaign api-campaign-results api-campaign-items api-campaign-references api-campaign-votes
        api-campaign-grades api-campaign-pictures api-item api-annotators api-annotator
        api-trainings api-training api-models api-model api-live-model""",
}
MIN_ROLE = {name: role for role, names in OPEN_TO.items() for name in names.split()}
ADMINS_METHODS = {"api-story": {"DELETE"}, "publishers": {"POST"}}
ADMINS_METHODS |= dict.fromkeys(("api-publisher", "api-destinations"), set(METHODS) - {"GET"})


def turned_away(reply):
    return reply.status_code in (401, 403) or reply.get("Location", "").startswith(reverse("sign-in") + "?next=")


def test_the_list_names_only_routes_that_exist():
    assert {*MIN_ROLE, *ADMINS_METHODS} <= {route.name for route in routes()}


@pytest.mark.parametrize("role", RANKS)
@pytest.mark.one_set_up
def test_each_role_reaches_its_own_routes_and_no_others(role, db):
    client = Client()
    if role != "nobody":
        client.force_login(User.objects.create(username=role, role=role))
    cookies, wrong = client.cookies, []
    for route in routes():
        for method in METHODS:
            least = "admin" if method in ADMINS_METHODS.get(route.name, ()) else MIN_ROLE.get(route.name, "editor")
            with transaction.atomic():
                client.cookies = copy.deepcopy(cookies)  # one of the routes signs out
                reply = client.generic(method, address(route, pk=987654))
                transaction.set_rollback(True)
            if turned_away(reply) != (RANKS.index(role) < RANKS.index(least)):
                wrong.append((method, route.name, reply.status_code))
            assert "default-src 'self'" in reply["Content-Security-Policy"]
            assert "unsafe" not in reply["Content-Security-Policy"]
    assert wrong == []


@pytest.mark.parametrize("kind", ["thumbnail", "preview", "full"])
def test_a_picture_is_for_editors_alone(kind, story, annotator, editor, client):
    (entry,) = add_photos(story, [1])
    path = reverse("picture-file", args=[entry.picture.sha256, kind])
    assert turned_away(client.get(path))
    client.force_login(annotator)
    assert turned_away(client.get(path))
    client.logout()
    for secret, status in {Token.issue(annotator, "")[1]: 403, "unknown": 401, Token.issue(editor, "")[1]: 200}.items():
        assert client.get(path, headers={"Authorization": f"Bearer {secret}"}).status_code == status
    client.force_login(editor)
    reply = client.get(path)
    assert (reply.status_code, reply["Content-Type"]) == (200, "image/jpeg")
    assert reply["Cache-Control"].startswith("private")


def test_no_route_takes_a_change_from_another_site(admin):
    client = Client(enforce_csrf_checks=True)
    client.force_login(admin)
    # A witness's link is its own secret, and acts as nobody.
    assert [route.name for route in routes() if client.post(address(route)).status_code != 403] == WITNESS.split()
