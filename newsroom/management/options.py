"""Options that several commands take."""

from argparse import ArgumentTypeError


def column(text: str) -> tuple[str, str]:
    field, equals, heading = text.partition("=")
    if not equals:
        raise ArgumentTypeError("write it as FIELD=HEADING")
    return field.strip().lower(), heading
