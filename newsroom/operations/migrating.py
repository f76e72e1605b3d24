from importlib import import_module

from django.apps import apps
from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.db.migrations.recorder import MigrationRecorder

from ranking.errors import Refusal
from ranking.locks import exclusive


def migrate() -> None:
    """Bring the database up to date, so that an empty home or one from an earlier release just works."""
    with exclusive("migrate"):
        executor = MigrationExecutor(connection)
        loader = executor.loader
        ours = {app for app, _ in loader.graph.nodes}
        if any(app in ours and (app, name) not in loader.disk_migrations for app, name in loader.applied_migrations):
            raise Refusal("This data was written by a newer release of Photodesk. Upgrade to open it.")
        if not connection.introspection.table_names():
            _create(loader)
        elif executor.migration_plan(loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def _create(loader: MigrationLoader) -> None:
    """Straight from the models, since replaying every migration on an empty database takes seconds."""
    with connection.schema_editor() as editor:
        editor.create_model(MigrationRecorder.Migration)
        for model in apps.get_models():
            editor.create_model(model)
        import_module("newsroom.migrations.0002_text_index").create(apps, editor)
        done = [MigrationRecorder.Migration(app=app, name=name) for app, name in loader.graph.nodes]
        MigrationRecorder.Migration.objects.bulk_create(done)
