from django.core.management import call_command
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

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
        if executor.migration_plan(loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
