import pytest

from tests.support.site import Site

SCHEMA = """
from django.db import connection
from django.db.migrations.recorder import MigrationRecorder

look, cursor = connection.introspection, connection.cursor()
answer = {"applied": sorted(MigrationRecorder(connection).applied_migrations())}
# Django never widened the id of this table of its own, which nothing here uses.
for table in set(look.table_names()) - {"auth_group_permissions"}:
    columns = [(c.name, c.type_code, c.null_ok, c.default) for c in look.get_table_description(cursor, table)]
    rules = [str(sorted(rule.items())) for rule in look.get_constraints(cursor, table).values()]
    answer[table] = sorted(map(str, columns)), sorted(rules)
"""


def test_a_new_database_is_what_the_migrations_would_make(site, tmp_path):
    with Site(tmp_path / "replayed", new=True) as replayed:
        replayed.run("migrate", "--skip-checks")
        created, migrated = site.ask(SCHEMA), replayed.ask(SCHEMA)
    assert created.keys() == migrated.keys()
    for name in created:
        assert created[name] == migrated[name], name


STOPPED = """
from unittest.mock import patch
from django.db import connection
from django.db.migrations.executor import MigrationExecutor
from newsroom.operations.migrating import Executor, migrate

def stop(executor, target):
    with patch.object(executor, "record_migration", side_effect=KeyboardInterrupt):
        try:
            executor(connection).migrate([target])
        except KeyboardInterrupt:
            return "ranking_picture" in connection.introspection.table_names()

answer = [stop(executor, ("ranking", "0001_initial")) for executor in (Executor, MigrationExecutor)]
migrate()
answer.append(Picture.objects.count())
"""


@pytest.mark.slow
def test_a_stopped_migration_leaves_nothing_and_what_an_earlier_release_left_starts(tmp_path):
    with Site(tmp_path, new=True) as new:
        assert new.ask(STOPPED) == [False, True, 0]
