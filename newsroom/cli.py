"""The `photodesk` command."""

import gc
import io
import os
import sys

from ranking.errors import Refusal


def configure() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "newsroom.settings"
    # Work is spread as one process a core, so each library's own threads would only compete.
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OMP_THREAD_LIMIT"):
        os.environ.setdefault(name, "1")
    if sys.platform == "darwin":
        # FAISS, scikit-learn and XGBoost each load an OpenMP of their own, and by default the second one aborts.
        os.environ.setdefault("KMP_DUPLICATE_LIB_OK", "True")
    # Otherwise glibc gives each thread a heap of its own, and keeps what was freed in each. It acts on child processes.
    os.environ.setdefault("MALLOC_ARENA_MAX", "1")
    # Python looks for cycles after every 700 new objects, which slows starting up and any work on many rows.
    gc.set_threshold(50_000)
    sys.setswitchinterval(0.001)  # after each query a thread waits this long behind a busy one, perhaps with a lock


def main() -> None:
    configure()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # results are the same in every locale
    os.environ["PYTHONSAFEPATH"] = "1"  # or a process that is started would import the current folder's files
    from django.conf import settings
    from django.core.management import execute_from_command_line
    from django.db import OperationalError

    try:
        settings.HOME  # noqa: B018  Read first, since Django would hide a bad setting behind "unknown command".
        execute_from_command_line(["photodesk", *sys.argv[1:]])
    except Refusal as refusal:
        sys.exit(str(refusal))
    except OperationalError as error:
        sys.exit(f"The database cannot be used: {str(error).strip().splitlines()[0]}")
    except BrokenPipeError:
        # The reader, such as `head`, has seen enough. Python would complain again while flushing at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}." if error.filename else f"{error}.")
    except KeyboardInterrupt:
        sys.exit(130)
