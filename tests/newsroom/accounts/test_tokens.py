from django.test import Client
from django.urls import reverse

from newsroom.models import Token


def program(secret):
    return Client(enforce_csrf_checks=True, headers={"Authorization": f"Bearer {secret}"})


def test_a_token_is_shown_once_stored_hashed_and_works_until_revoked(client, editor):
    client.force_login(editor)
    secret = client.post(reverse("tokens"), {"name": "Wire feed"}).context["secret"]
    assert secret not in client.get(reverse("tokens")).text and secret not in str(Token.objects.values().get())
    assert program(secret).post("/api/stories/", {"name": "Fire"}).status_code == 201
    assert Token.objects.get().used_at
    client.post(reverse("revoke-token", args=[Token.objects.get().pk]))
    assert program(secret).get("/api/stories/").status_code == 401


def test_a_token_has_its_users_present_role_and_opens_no_page(editor):
    client = program(Token.issue(editor, "Feed")[1])
    assert client.get(reverse("tokens")).status_code == 302
    editor.role = "annotator"
    editor.save()
    assert client.get("/api/stories/").status_code == 403
    editor.is_active = False
    editor.save()
    assert client.get("/api/stories/").status_code == 401


def test_nobody_sees_or_revokes_anothers_token(client, editor, annotator):
    token, _ = Token.issue(editor, "Wire feed")
    client.force_login(annotator)
    assert "Wire feed" not in client.get(reverse("tokens")).text
    assert client.post(reverse("revoke-token", args=[token.pk])).status_code == 404


def test_a_new_password_revokes_its_users_tokens_and_a_refused_one_does_not(client, editor, admin):
    editor.set_password("the password of old")
    editor.save()
    client.force_login(editor)
    own, others = (program(Token.issue(user, "Feed")[1]) for user in (editor, admin))
    assert "revokes your 1 " in client.get(reverse("password")).text
    for old, status in {"a wrong guess": 200, "the password of old": 401}.items():
        new = dict.fromkeys(("new_password1", "new_password2"), "a password that is new")
        client.post(reverse("password"), {"old_password": old, **new})
        assert [each.get("/api/stories/").status_code for each in (own, others)] == [status, 200]
