"""The whole API against its own schema."""

import os
import re
import socket
import uuid
from urllib.parse import urlsplit

import hypothesis
import pytest
import schemathesis
from django.core.management import call_command
from django.core.signals import request_finished, request_started
from django.core.wsgi import get_wsgi_application
from django.db import close_old_connections, transaction
from django.urls import reverse
from hypothesis import strategies
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from newsroom.models import Token
from tests.support.api import populate

CHECKS = [not_a_server_error, status_code_conformance, content_type_conformance, response_schema_conformance]
# It fetches the link that it is given, and is tested against local servers elsewhere.
CALLS_OUT = "/links/"


@pytest.fixture
def application(db, settings, monkeypatch):
    """The site within the test's transaction, and cut off from every server but the suite's own."""
    ours = {urlsplit(url).port for url in (settings.REDIS_URL, os.environ.get("PHOTODESK_S3_ENDPOINT", "")) if url}
    resolve = socket.getaddrinfo

    def guarded(host, port, *arguments, **options):
        if host not in ("127.0.0.1", "localhost") or port not in ours:
            raise socket.gaierror("Generated requests reach no other server.")
        return resolve(host, port, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", guarded)
    for signal in (request_started, request_finished):
        signal.disconnect(close_old_connections)
    yield get_wsgi_application()
    for signal in (request_started, request_finished):
        signal.connect(close_old_connections)


def test_the_schema_is_valid_and_describes_every_view(tmp_path):
    call_command("spectacular", "--validate", "--fail-on-warn", file=tmp_path / "schema.yaml")


def test_every_operation_wants_a_user(client, admin):
    client.force_login(admin)
    paths = client.get(reverse("api-schema")).json()["paths"]
    client.logout()
    for path, operations in paths.items():
        for method in operations:
            url = re.sub(r"\{\w+\}", "1", path.replace("{token}", str(uuid.UUID(int=1))))
            assert client.generic(method, url).status_code == 401, (method, path)


@pytest.mark.slow
def test_generated_requests_get_the_documented_answers(application, story, admin, subtests):
    ids = populate(story, admin)
    headers = {"Authorization": f"Bearer {Token.issue(admin, 'Tests')[1]}"}
    schema = schemathesis.openapi.from_wsgi(reverse("api-schema"), application, headers=headers)
    schema.config.generation.update(with_security_parameters=False)
    operations = [result.ok() for result in schema.exclude(path_regex=CALLS_OUT).get_all_operations()]
    assert len(operations) > 30
    for operation in operations:
        real = {name: ids[kind] for kind, name in re.findall(r"(\w+)/\{(\w+)\}", operation.path) if kind in ids}
        for mode in schemathesis.GenerationMode:
            with subtests.test(operation.label, mode=mode.value):
                exercise(operation, mode, real, headers, 20)


def exercise(operation, mode, real, headers, examples):
    @hypothesis.given(operation.as_strategy(generation_mode=mode), strategies.integers(0, 4))
    @hypothesis.settings(
        max_examples=examples,
        derandomize=True,
        deadline=None,
        phases=[hypothesis.Phase.generate],
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    def send(case, die):
        # Most requests go to rows that exist, or nearly all would end at "not found".
        if real and die < 4:
            case.path_parameters.update(real)
        with transaction.atomic():
            case.call_and_validate(headers=headers, checks=CHECKS)
            transaction.set_rollback(True)

    try:
        send()
    except hypothesis.errors.Unsatisfiable:
        # An operation that takes no input cannot be sent a wrong one.
        if mode.is_positive:
            raise
