"""A stranger with a link, and no cookies."""

import secrets

from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from newsroom.models.people import digest
from newsroom.models.services import Desk
from newsroom.models.witnesses import WitnessLink
from newsroom.witnesses import links
from newsroom.witnesses.forms import terms_of


def ask(entry, editor):
    links.ask(entry, editor)
    return WitnessLink.objects.filter(copy__entry=entry).latest("pk").path


def answer(path, pictures=(), address="127.0.0.1", **typed):
    form = {"receipt": secrets.token_urlsafe(16), "terms_seen": digest(terms_of(Desk.current()))}
    form |= {"reply": "agreed", "own_work": "on", "credit": "A. Witness"}
    form["uploads"] = [SimpleUploadedFile("my own name.jpg", data) for data in pictures]
    return Client(enforce_csrf_checks=True, REMOTE_ADDR=address, SERVER_NAME="localhost").post(path, form | typed)
