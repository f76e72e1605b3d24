"""Files from the Hugging Face hub, pinned by their hash.

The hub's client throws away an unfinished download when its process ends, so the partial file is kept here and only
the transfer is left to the client.
"""

import hashlib
import os
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from platformdirs import user_cache_path

from ranking.errors import Refusal


def cache_folder() -> Path:
    return Path(os.environ.get("PHOTODESK_CACHE") or user_cache_path("photodesk", appauthor=False)).expanduser()


@dataclass(frozen=True)
class HubFile:
    repository: str
    revision: str
    name: str
    size: int
    sha256: str

    @property
    def path(self) -> Path:
        return cache_folder() / "downloads" / f"{self.sha256[:16]}-{self.name}"

    @property
    def partial(self) -> Path:
        return self.path.with_suffix(".part")

    def progress(self) -> float | None:
        """The share that has arrived, of a download that is under way or was cut short."""
        with suppress(OSError):
            return self.partial.stat().st_size / self.size
        return None

    def fetch(self, verify: bool = True) -> Path:
        """The file, downloaded unless it is whole here or in the client's cache. Without `verify`, its size decides."""
        if not self.path.exists() and (theirs := self._in_the_clients_cache()) and self._is_whole(theirs, verify):
            return theirs
        if self._is_whole(self.path, verify):
            return self.path  # with no lock, which a read-only cache could not give
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(self.path.with_suffix(".lock")):
            if not self._is_whole(self.path, verify):
                self.path.unlink(missing_ok=True)
                self._download()
        return self.path

    def is_here(self) -> bool:
        path = self.path if self.path.exists() else self._in_the_clients_cache()
        return path is not None and self._is_whole(path, verify=False)

    def _in_the_clients_cache(self) -> Path | None:
        os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
        os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # or it reports each of its retries
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(self.repository, self.name, revision=self.revision)
        return Path(found) if isinstance(found, str) else None

    def _is_whole(self, path: Path, verify: bool = True) -> bool:
        if not path.exists() or path.stat().st_size != self.size:
            return False
        with path.open("rb") as file:
            return not verify or hashlib.file_digest(file, "sha256").hexdigest() == self.sha256

    def _download(self) -> None:
        resumed = self.partial.exists()
        self._transfer()
        if self._is_whole(self.partial):
            self.partial.replace(self.path)
            return
        self.partial.unlink()
        if not resumed:
            raise Refusal(f"The download of {self.repository} arrived damaged: try again.")
        self._download()  # the part from before was at fault

    def _transfer(self) -> None:
        from huggingface_hub import hf_hub_url
        from huggingface_hub.file_download import http_get
        from huggingface_hub.utils import build_hf_headers

        try:
            with self.partial.open("ab") as out:
                if out.tell() < self.size:
                    http_get(
                        hf_hub_url(self.repository, self.name, revision=self.revision),
                        out,
                        resume_size=out.tell(),
                        headers=build_hf_headers(),
                        expected_size=self.size,
                        displayed_filename=self.repository,
                    )
        except Exception as error:  # The client passes on whatever its transport or the disk raises.
            raise Refusal(
                f"Cannot download {self.repository} from the Hugging Face hub ({type(error).__name__}): "
                "check the connection and the free disk space, then try again."
            ) from error
