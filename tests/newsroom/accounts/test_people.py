import re
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test import Client

from newsroom.accounts import people
from newsroom.models import Invite, Token, User
from ranking.errors import Refusal
from tests.support.site import PASSWORD

NEW = "another password for tests"


def browser_of(user):
    client = Client()
    client.force_login(user)
    return client


def signed_in(client):
    return client.get("/password/").status_code == 200


def change(client, user, **values):
    return client.patch(f"/api/users/{user.pk}/", values, "application/json")


def join(link, name):
    return Client().post(link, {"username": name, "password1": PASSWORD, "password2": PASSWORD})


def test_an_invite_makes_as_many_accounts_as_it_was_made_for(admin):
    link = browser_of(admin).post("/api/invites/", {"role": "editor", "uses": 2}).json()["link"]
    assert [join(link, f"editor-{n}").status_code for n in range(3)] == [302, 302, 410]
    assert User.objects.filter(role="editor").count() == 2


def test_a_revoked_invite_lets_nobody_in_and_no_list_shows_a_link(admin):
    client = browser_of(admin)
    made = client.post("/api/invites/", {"role": "admin"}).json()
    token = made["link"].split("/")[-2]
    assert token not in client.get("/api/invites/").text + client.get("/people/").text
    assert client.delete(f"/api/invites/{made['id']}/").status_code == 204
    assert join(made["link"], "late").status_code == 410
    assert client.get("/api/invites/").json()["results"] == []


@pytest.mark.parametrize("values", [{"role": "editor"}, {"is_active": False}])
def test_the_last_admin_stays(admin, editor, values):
    client = browser_of(admin)
    User.objects.create(username="former", role="admin", is_active=False)
    assert "only admin" in change(client, admin, **values).json()["detail"]
    assert "only admin" in client.post(f"/people/{admin.pk}/", values, follow=True).text
    assert change(client, editor, role="admin").status_code == 200
    assert change(client, admin, **values).status_code == 200


def test_admins_who_demote_each_other_at_once_leave_one(transactional_db):
    admins = [User.objects.create(username=f"admin-{n}", role="admin") for n in range(6)]

    def demote(user):
        try:
            people.change(user, {"role": "editor"}, None)
        except Refusal:
            return user
        finally:
            connection.close()

    with ThreadPoolExecutor(6) as pool:
        assert list(filter(None, pool.map(demote, admins))) == list(User.objects.filter(role="admin"))
    assert User.objects.filter(role="admin").count() == 1


def test_disabling_ends_sessions_tokens_and_links_for_good(admin):
    leaver = User.objects.create(username="leaver", role="admin")
    session, (_, secret) = browser_of(leaver), Token.issue(leaver, "script")
    people.invite("admin", leaver)
    people.reset(leaver, admin)
    client = browser_of(admin)
    change(client, leaver, is_active=False)
    assert client.post(f"/api/users/{leaver.pk}/reset/").status_code == 400
    change(client, leaver, is_active=True)
    assert not signed_in(session)
    assert Client().get("/api/stories/", headers={"Authorization": f"Bearer {secret}"}).status_code == 401
    assert not Invite.usable().exists()


def test_a_link_does_not_outlive_the_role_that_it_was_made_under(admin, editor, annotator):
    people.change(editor, {"role": "admin"}, admin)
    people.invite("admin", editor)
    people.change(editor, {"role": "editor"}, admin)
    people.reset(annotator, admin)
    people.change(annotator, {"role": "admin"}, admin)
    assert not Invite.usable().exists()


def test_changing_a_role_on_the_page_disables_nobody(admin, editor):
    session = browser_of(editor)
    browser_of(admin).post(f"/people/{editor.pk}/", {"role": "annotator"})
    assert signed_in(session)
    assert session.get("/api/stories/").status_code == 403


def test_only_the_latest_reset_link_works_and_it_shuts_out_whoever_had_the_old_password(admin, editor):
    session, client = browser_of(editor), browser_of(admin)
    Token.issue(editor, "stolen")
    first, second = (client.post(f"/api/users/{editor.pk}/reset/").json()["link"] for _ in range(2))
    form = {"new_password1": NEW, "new_password2": NEW}
    assert [Client().post(link, form).status_code for link in (first, second, second)] == [410, 302, 410]
    assert Client().login(username="editor", password=NEW)
    assert not signed_in(session)
    assert not editor.tokens.exists()


def test_changing_ones_password_needs_the_old_one_and_signs_out_other_browsers(annotator):
    annotator.set_password(PASSWORD)
    annotator.save()
    here, there = browser_of(annotator), browser_of(annotator)
    form = {"new_password1": NEW, "new_password2": NEW}
    assert here.post("/password/", {**form, "old_password": "wrong"}).status_code == 200
    assert here.post("/password/", {**form, "old_password": PASSWORD}).status_code == 302
    assert signed_in(here)
    assert not signed_in(there)
    assert Client().login(username="annotator", password=NEW)


def test_an_operator_can_print_links(admin, capsys, settings):
    from newsroom.management.commands.invite import Command

    settings.SITE_URL = "https://desk.example"
    Command().handle(role=None, reset="admin", port=8000)
    Command().handle(role="admin", reset=None, port=8000)
    reset, invite = re.findall(r"^https://desk\.example(/join/\S+)$", capsys.readouterr().out, re.MULTILINE)
    assert "A new password for admin" in Client().get(reset).text
    assert "Join as an admin" in Client().get(invite).text
    with pytest.raises(Refusal, match="no user 'root'. The admins are: admin"):
        Command().handle(role=None, reset="root", port=8000)


def test_an_admin_invites_resets_and_disables_in_the_browser(visit, admin, editor):
    page = visit(admin, "/people/")
    page.get_by_label("Role", exact=True).select_option("annotator")
    page.get_by_role("button", name="Make a link").click()
    assert join(page.locator("#link").input_value(), "annotator-1").status_code == 302
    row = page.get_by_role("row").filter(has=page.get_by_role("rowheader", name="editor"))
    row.get_by_role("button", name="Reset password").click()
    assert "A new password for editor" in Client().get(page.locator("#link").input_value()).text
    row.get_by_role("button", name="Disable").click()
    row.get_by_role("button", name="Enable").wait_for()
    users = set(User.objects.values_list("username", "role", "is_active"))
    assert users == {("admin", "admin", True), ("editor", "editor", False), ("annotator-1", "annotator", True)}
