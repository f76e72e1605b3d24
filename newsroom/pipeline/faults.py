"""Keeping a fault in one piece of work from stopping the rest."""

import logging
from collections.abc import Callable
from typing import Any

from django.db import InterfaceError, OperationalError

log = logging.getLogger(__name__)


def fails(work: Callable[..., object], *arguments: Any) -> bool:
    """Do the work, and log its fault if it has one. A database that is down is no fault of this work's."""
    try:
        work(*arguments)
    except (OperationalError, InterfaceError):
        raise
    except Exception:
        log.exception("%s failed", work.__name__)
        return True
    return False
