from django.test import Client

from newsroom.core.errors import PLAIN
from tests.support.pipeline import add_photos


def test_no_framework_sentence_reaches_a_user(editor):
    client = Client(enforce_csrf_checks=True)
    client.force_login(editor)
    for path in ("/api/stories/9/", "/api/stories/9/entries/", "/api/entries/9/", "/api/nothing/"):
        assert client.get(path).json() == {"detail": PLAIN[404]}
    assert client.post("/api/stories/").json() == {"detail": PLAIN[403]}
    assert b"That page was out of date" in client.post("/").content


def test_an_id_too_large_for_the_database_is_not_found(story, editor, client):
    (entry,) = add_photos(story, [1])
    client.force_login(editor)
    for prefix in ("", "/api"):
        assert client.get(f"{prefix}/entries/{entry.pk}/differences/{2**63}/").status_code == 404
