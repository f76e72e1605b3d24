"""Seals the secrets that 0.1.0 kept in clear, and sees to what it stored wrongly."""

from functools import partial

from django.apps.registry import Apps
from django.core.files.storage import default_storage
from django.db import migrations, models, transaction
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models.functions import Cast
from django.utils import timezone

import newsroom.models.secrets
from ranking.pictures import SIGNATURE

SECRETS = {"Services": ["bluesky_password", "x_token", "vision_key"], "Source": ["address", "token"]}


def seal_secrets(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    for name, columns in SECRETS.items():
        rows = apps.get_model("newsroom", name).objects
        for pk, *values in list(rows.values_list("pk", *(Cast(column, models.TextField()) for column in columns))):
            rows.filter(pk=pk).update(**dict(zip(columns, values, strict=True)))

    def rewrite() -> None:
        """Both databases leave old rows in their files, those of sources that were removed long ago included."""
        with editor.connection.cursor() as cursor:
            if editor.connection.vendor == "sqlite":
                cursor.execute("VACUUM")
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            else:
                cursor.execute("VACUUM FULL newsroom_services, newsroom_source")

    transaction.on_commit(rewrite)


def drop_files_that_are_no_pictures(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """The row stays, to say why the file was refused."""
    pictures = apps.get_model("ranking", "Picture").objects
    never_read = pictures.filter(
        state="refused", reason__startswith="The file is not a readable", width=0, erased=False
    )
    for pk, sha256 in list(never_read.values_list("pk", "sha256")):
        path = f"originals/{sha256[:2]}/{sha256}"
        if default_storage.exists(path):
            with default_storage.open(path) as file:
                if SIGNATURE.match(file.read(32)):
                    continue
        pictures.filter(pk=pk).update(erased=True)
        transaction.on_commit(partial(default_storage.delete, path))


def read_manifests_again(apps: Apps, editor: BaseDatabaseSchemaEditor) -> None:
    """The workers do it, behind all other work."""
    signed = apps.get_model("ranking", "Picture").objects.filter(metadata__has_key="c2pa", state="done", erased=False)
    signed.update(state="waiting", priority=2, attempts=0, due_at=timezone.now())


class Migration(migrations.Migration):
    dependencies = [
        ("newsroom", "0002_text_index"),
        ("ranking", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="story",
            name="vision",
            field=models.CharField(
                choices=[
                    ("off", "None"),
                    ("posted", "Those fetched from posts and feeds"),
                    ("all", "Those and uploads too"),
                ],
                default="off",
                help_text="Google labels their thumbnails, and bills for each. A picture marked as sensitive is never sent.",
                max_length=8,
                verbose_name="pictures to send to Google Cloud Vision",
            ),
        ),
        migrations.AlterField(
            model_name="services",
            name="bluesky_password",
            field=newsroom.models.secrets.SecretField(blank=True, max_length=200, verbose_name="Bluesky app password"),
        ),
        migrations.AlterField(
            model_name="services",
            name="vision_key",
            field=newsroom.models.secrets.SecretField(blank=True, max_length=200, verbose_name="Google Cloud API key"),
        ),
        migrations.AlterField(
            model_name="services",
            name="x_token",
            field=newsroom.models.secrets.SecretField(blank=True, max_length=500, verbose_name="X bearer token"),
        ),
        migrations.AlterField(
            model_name="source",
            name="address",
            field=newsroom.models.secrets.AddressField(
                blank=True, help_text="A Mastodon server, or a feed's URL.", max_length=2000
            ),
        ),
        migrations.AlterField(
            model_name="source",
            name="token",
            field=newsroom.models.secrets.SecretField(
                blank=True, help_text="If a Mastodon server needs one.", max_length=500, verbose_name="access token"
            ),
        ),
        migrations.RunPython(seal_secrets),
        migrations.RunPython(drop_files_that_are_no_pictures),
        migrations.RunPython(read_manifests_again),
    ]
