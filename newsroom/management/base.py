from typing import Any

from django.core.management import BaseCommand

from newsroom.operations.migrating import migrate


class HomeCommand(BaseCommand):
    """A command that works on the stored data."""

    # Django's checks import every view, which would slow each command down.
    requires_system_checks: list[str] = []

    def execute(self, *args: Any, **options: Any) -> Any:
        migrate()
        return super().execute(*args, **options)


def harmless(text: str) -> str:
    """A stranger's file name must not be able to steer the terminal."""
    return "".join(character if character.isprintable() else "?" for character in text)
