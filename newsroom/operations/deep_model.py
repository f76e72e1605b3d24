"""Getting the deep model in the background, so that no gallery waits for it."""

import logging
import os
import subprocess
import sys
import time

from django.conf import settings

from ranking.vision import weights

log = logging.getLogger(__name__)

RETRY_SECONDS = 600
WITHOUT = "Pictures are ranked by the quick analysis alone until the deep model is here."


class Download:
    """In a process of its own, which gives back the memory that building takes. Stopped, it resumes next time."""

    def __init__(self, wanted: bool = True) -> None:
        self.wanted = wanted and settings.DEEP
        self.process: subprocess.Popen[str] | None = None
        self.failed_at: float | None = None

    def share(self) -> float | None:
        """How much of the model is here: 1 is ready, and None is none to come. Asking starts the download."""
        if not self.wanted:
            return None
        if weights.DEEP.is_ready() and weights.can_read_text():
            return 1
        if self.process and self.process.poll() is not None:
            cause = self.process.communicate()[1].strip().rpartition("\n")[2] or "The deep model could not be built."
            if self.failed_at is None:
                log.warning("%s %s", cause, WITHOUT)
            self.process, self.failed_at = None, time.monotonic()
        if not self.process and (self.failed_at is None or time.monotonic() - self.failed_at > RETRY_SECONDS):
            command = [sys.executable, "-P", "-m", "newsroom", "weights"]
            quiet = {**os.environ, "HF_HUB_DISABLE_PROGRESS_BARS": "1"}
            self.process = subprocess.Popen(command, env=quiet, stderr=subprocess.PIPE, text=True)
        if not self.process:
            return None
        # Building takes the last few seconds.
        arrived = weights.SIGLIP.progress()
        return 0.99 * (float(weights.SIGLIP.path.exists()) if arrived is None else arrived)

    def stop(self) -> None:
        if self.process:
            self.process.terminate()
            self.process.communicate()
