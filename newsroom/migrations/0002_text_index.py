"""Each database has its own kind of full-text index over Wording, which it keeps up to date by itself."""

from typing import Any

from django.db import migrations

INSERT = "INSERT INTO newsroom_wording_index (rowid, words) VALUES (new.entry_id, new.words);"
DELETE = (
    "INSERT INTO newsroom_wording_index (newsroom_wording_index, rowid, words) "
    "VALUES ('delete', old.entry_id, old.words);"
)
STATEMENTS = {
    "sqlite": [
        "CREATE VIRTUAL TABLE newsroom_wording_index USING fts5(words, content=newsroom_wording, "
        "content_rowid=entry_id, tokenize=ascii, detail=none, columnsize=0)",
        f"CREATE TRIGGER wording_added AFTER INSERT ON newsroom_wording BEGIN {INSERT} END",
        f"CREATE TRIGGER wording_removed AFTER DELETE ON newsroom_wording BEGIN {DELETE} END",
        f"CREATE TRIGGER wording_changed AFTER UPDATE ON newsroom_wording BEGIN {DELETE} {INSERT} END",
    ],
    "postgresql": [
        "ALTER TABLE newsroom_wording ADD COLUMN terms tsvector "
        "GENERATED ALWAYS AS (array_to_tsvector(string_to_array(words, ' '))) STORED",
        "CREATE INDEX wording_terms ON newsroom_wording USING gin (terms)",
    ],
}


def create(apps: Any, editor: Any) -> None:
    for statement in STATEMENTS[editor.connection.vendor]:
        editor.execute(statement)


class Migration(migrations.Migration):
    dependencies = [("newsroom", "0001_initial")]
    operations = [migrations.RunPython(create)]
