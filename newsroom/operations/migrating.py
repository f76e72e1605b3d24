from contextlib import nullcontext
from importlib import import_module
from typing import Any

from django.apps import apps
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from ranking.errors import Refusal
from ranking.locks import exclusive


class Executor(MigrationExecutor):
    """Notes each migration in its own transaction. Django notes some afterwards, and may be stopped in between."""

    def apply_migration(self, state: Any, migration: Any, fake: bool = False, fake_initial: bool = False) -> Any:
        # SQLite cannot switch its checks off inside a transaction.
        with connection.constraint_checks_disabled(), transaction.atomic() if migration.atomic else nullcontext():
            return super().apply_migration(state, migration, fake, fake_initial)


def migrate() -> None:
    """Bring the database up to date, so that an empty home or one from an earlier release just works."""
    with exclusive("migrate"):
        executor = Executor(connection)
        loader = executor.loader
        ours = {app for app, _ in loader.graph.nodes}
        if any(app in ours and (app, name) not in loader.disk_migrations for app, name in loader.applied_migrations):
            raise Refusal("This data was written by a newer release of Photodesk. Upgrade to open it.")
        if not connection.introspection.table_names():
            _create(loader)
        elif executor.migration_plan(loader.graph.leaf_nodes()):
            # Release 0.1.0 could be stopped with an app's first tables made, and not noted.
            executor.migrate(loader.graph.leaf_nodes(), fake_initial=True)


def _create(loader: MigrationLoader) -> None:
    """Straight from the models, since replaying every migration on an empty database takes seconds."""
    with connection.schema_editor() as editor:
        editor.create_model(MigrationRecorder.Migration)
        for model in apps.get_models():
            editor.create_model(model)
        import_module("newsroom.migrations.0002_text_index").create(apps, editor)
        done = [MigrationRecorder.Migration(app=app, name=name) for app, name in loader.graph.nodes]
        MigrationRecorder.Migration.objects.bulk_create(done)
