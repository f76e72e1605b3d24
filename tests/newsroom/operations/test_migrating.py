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
    with Site(tmp_path / "new", new=True) as new:
        new.run("integrity")
        created, migrated = new.ask(SCHEMA), site.ask(SCHEMA)
    assert created.keys() == migrated.keys()
    for name in created:
        assert created[name] == migrated[name], name
