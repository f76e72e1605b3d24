"""All that a site holds, read without the backup's code, for comparing two sites."""

import hashlib
import json
import tarfile
from pathlib import Path

from django.apps import apps
from django.core.files.storage import default_storage

ROOT = Path(__file__).parents[2]
TOKEN = "pd_a_token_for_tests"


def record():
    """Each table's rows by primary key, and each file's hash."""
    rows = {}
    for model in apps.get_models(include_auto_created=True):
        if model._meta.app_label in ("ranking", "newsroom", "annotation") and not hasattr(model, "TRANSIENT"):
            names = [field.attname for field in model._meta.concrete_fields if not field.generated]
            found = model._base_manager.values(*names)
            rows[model._meta.db_table] = {str(row[model._meta.pk.attname]): row for row in found}
    return json.loads(json.dumps({"rows": rows, "files": dict(_files(""))}, default=_plain))


def record_of(site):
    return site.ask(f"import sys; sys.path.append({str(ROOT)!r})\nfrom {__name__} import record\nanswer = record()")


def unpack(release, folder):
    """A release's `home`, `backup.tar` and `record.json`."""
    with tarfile.open(release) as archive:
        archive.extractall(folder, filter="data")
    return json.loads((folder / "record.json").read_text())


def _plain(value):
    return hashlib.sha256(value).hexdigest() if isinstance(value, bytes | memoryview) else str(value)


def _files(folder):
    below, names = default_storage.listdir(folder)
    for name in names:
        with default_storage.open(folder + name) as file:
            yield folder + name, _plain(file.read())
    for name in below:
        yield from _files(f"{folder}{name}/")
