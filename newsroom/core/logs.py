"""Making Django's own log lines fit for an operator."""

import re
from logging import LogRecord

LINK = re.compile(r"/(join|witness)(/[\w-]+)+")


def tidy(record: LogRecord) -> bool:
    """A filter that lets every line through."""
    if record.name == "django.security.DisallowedHost":
        # Every scanner on the internet causes one, and Django's advice names a setting that is not the operator's.
        host = record.getMessage().partition(". You may need")[0].rstrip(".")
        record.msg, record.args, record.exc_info = f"{host}. If people use it, set PHOTODESK_URL.", (), None
    elif record.name.startswith("django."):
        # Whoever reads the log must not find a way in.
        record.msg, record.args = LINK.sub(r"/\1/…", record.getMessage()), ()
    return True
