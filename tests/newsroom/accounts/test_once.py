import copy
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from pathlib import Path
from threading import Barrier

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.db import connection
from django.db.models import F
from django.test import Client

from annotation.models import Campaign, Import
from newsroom.models import Invite, Token, User
from newsroom.models.gallery import Decision
from newsroom.models.people import Submission
from tests.support.site import PASSWORD
from tests.support.voting import add_entries, campaign_of

ACCOUNT = {"username": "maria", "password1": PASSWORD, "password2": PASSWORD}


@pytest.fixture(autouse=True)
def quick_hashing(settings):
    settings.PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]


def browser_of(user=None):
    client = Client(enforce_csrf_checks=True)
    if user:
        client.force_login(user)
    return client


def form(client, path, **fields):
    """As filled in on a page that has just been opened."""
    return {"csrfmiddlewaretoken": re.search(r'csrfmiddlewaretoken" value="(\w+)', client.get(path).text)[1], **fields}


def at_once(client, path, fields, **options):
    """Three clicks. As in a browser, only the last one's cookies are kept."""
    tabs, start = [browser_of() for _ in range(3)], Barrier(3)

    def click(tab):
        tab.cookies = copy.deepcopy(client.cookies)
        start.wait()
        try:
            return tab.post(path, fields, **options)
        finally:
            connection.close()

    with ThreadPoolExecutor(3) as pool:
        replies = list(pool.map(click, tabs))
    client.cookies = tabs[-1].cookies
    return replies


def later():
    Submission.objects.update(expires_at=F("expires_at") - timedelta(hours=1))


def name_in(client):
    found = re.search(r"signed in as (\w+)", client.get("/password/").text)
    return found and found[1]


def test_a_double_click_starts_one_campaign(transactional_db, story, admin):
    add_entries(story, 20)
    client = browser_of(admin)
    fields = form(client, "/campaigns/new/", name="Taste", stories=story.pk, size=5, sampling="random", question="Q?")
    replies = [*at_once(client, "/campaigns/new/", fields), client.post("/campaigns/new/", fields)]
    assert {reply["Location"] for reply in replies} == {Campaign.objects.get().get_absolute_url()}


@pytest.mark.parametrize("uses", [1, 50])
def test_a_double_click_makes_one_account_and_signs_it_in(transactional_db, uses):
    (invite, link), client = Invite.issue("annotator", uses_left=uses), browser_of()
    fields = form(client, link, **ACCOUNT)
    # The last click comes with the first one's cookies.
    replies = [*at_once(client, link, fields), client.post(link, fields)]
    assert {reply["Location"] for reply in replies} == {"/"}
    assert (name_in(client), User.objects.count(), Invite.objects.get(pk=invite.pk).uses_left) == ("maria", 1, uses - 1)


def test_a_reload_after_reset_password_shows_the_same_working_link(transactional_db, admin, editor):
    client, path = browser_of(admin), f"/people/{editor.pk}/reset/"
    fields = form(client, "/people/")
    replies = at_once(client, path, fields)
    later()
    (link,) = {re.search(r"/join/[\w-]+/", reply.text)[0] for reply in [*replies, client.post(path, fields)]}
    assert link.encode() not in bytes(Submission.objects.get().response)

    theirs = browser_of()
    new = form(theirs, link, username="editor", new_password1=PASSWORD, new_password2=PASSWORD)
    assert [theirs.post(link, new)["Location"] for _ in range(2)] == ["/", "/"]
    assert name_in(theirs) == "editor"


def test_a_secret_is_shown_again_only_to_the_session_that_made_it(editor):
    client = browser_of(editor)
    fields = form(client, "/tokens/", name="Script")
    client.post("/tokens/", fields)
    client.cookies["sessionid"] = browser_of(editor).cookies["sessionid"].value
    assert (client.post("/tokens/", fields).status_code, Token.objects.count()) == (409, 1)


def test_a_refused_form_can_be_reloaded_once_the_cause_has_passed(story, admin):
    client = browser_of(admin)
    fields = form(client, "/campaigns/new/", name="Taste", stories=story.pk, size=5, sampling="random", question="Q?")
    assert "no picture to ask about" in client.post("/campaigns/new/", fields).text
    add_entries(story, 20)
    later()
    assert client.post("/campaigns/new/", fields).status_code == 302


def test_another_file_of_the_same_name_and_size_is_another_submission(story, admin):
    add_entries(story, 20)
    campaign, client = campaign_of(story, 1), browser_of(admin)
    path, item = f"/campaigns/{campaign.pk}/files/", campaign.items.get().picture.sha256
    fields = form(client, path, kind="votes")
    for worker in "ab":
        client.post(
            path, {**fields, "file": SimpleUploadedFile("v.csv", f"item,worker,answer\n{item},{worker},1".encode())}
        )
    assert Import.objects.count() == 2


def test_a_form_that_a_script_sends_acts_once_for_each_key(transactional_db, story, editor):
    add_entries(story, 2)
    client, path = browser_of(editor), f"/api/stories/{story.pk}/decisions/"
    note = {"action": "note", "entries": story.entries.first().pk, "text": "Call them"}
    token = {"X-CSRFToken": form(client, "/password/")["csrfmiddlewaretoken"]}
    replies = at_once(client, path, note, headers={**token, "Idempotency-Key": "1"})
    assert {reply.json()["id"] for reply in replies} == {Decision.objects.get().pk}
    client.post(path, note, headers={**token, "Idempotency-Key": "2"})
    assert browser_of().post(path, note, headers={"Idempotency-Key": "1"}).status_code == 401
    assert Decision.objects.count() == 2


def test_every_plain_form_has_the_token_that_names_its_submission(settings):
    folder = Path(settings.TEMPLATES[0]["DIRS"][0])
    bare = {
        str(path.relative_to(folder))
        for path in folder.rglob("*.html")
        for tag, inside in re.findall(r'(<form[^>]*method="post"[^>]*>)(.*?)</form>', path.read_text(), re.DOTALL)
        if "csrf_token" not in inside and "data-action" not in tag
    }
    assert bare == {"witnesses/page.html"}  # which has no cookies, and a receipt in their place


@pytest.fixture
def maria(db):
    user = User(username="maria")
    user.set_password(PASSWORD)
    user.save()
    return user


def test_signing_in_from_a_second_tab_goes_where_it_was_going(maria):
    client = browser_of()
    tabs = [
        form(client, "/sign-in/", username="maria", password=PASSWORD, next=to) for to in ("", "/vote/", "//x.test")
    ]
    assert [client.post("/sign-in/", tab)["Location"] for tab in tabs] == ["/", "/vote/", "/"]


def test_a_second_tab_that_names_someone_else_says_so_and_then_works(maria):
    client, (_, link) = browser_of(), Invite.issue("annotator")
    joining, other = form(client, link, **ACCOUNT | {"username": "lee"}), form(client, "/sign-in/", username="lee")
    client.post("/sign-in/", form(client, "/sign-in/", username="maria", password=PASSWORD))
    assert "join as someone else" in client.post(link, joining, follow=True).text
    page = client.post("/sign-in/", other, follow=True)
    assert (page.status_code, User.objects.count()) == (200, 1) and "You signed in as maria" in page.text

    assert client.post("/sign-out/", form(client, link, next=link))["Location"] == link
    assert "out of date" in client.post(link, joining, follow=True).text
    client.post(link, form(client, link, **ACCOUNT | {"username": "lee"}))
    assert name_in(client) == "lee"


def test_reopening_the_team_link_leads_to_the_same_account(maria):
    invite, link = Invite.issue("annotator", uses_left=50)
    stranger, client = browser_of(), browser_of(maria)
    assert "Joined before?" in stranger.get(link).text
    assert (
        "If it is yours, sign in" in stranger.post(link, form(stranger, link, **ACCOUNT | {"username": "Maria"})).text
    )
    assert "Create account" not in client.get(link).text
    assert client.post(link, form(client, link, accept=""))["Location"] == "/"
    assert Invite.objects.get(pk=invite.pk).uses_left == 50


def test_a_link_to_a_greater_role_promotes_the_same_account(maria):
    client, (_, link) = browser_of(maria), Invite.issue("editor")
    client.post(link, form(client, link, accept=""))
    spent = browser_of().get(link)
    assert (User.objects.get().role, spent.status_code) == ("editor", 410) and "/sign-in/" in spent.text
