"""The backbone model, downloaded and built once into the user's cache folder."""

import os
import zlib
from pathlib import Path

from platformdirs import user_cache_path

from ranking.errors import Refusal
from ranking.files import atomic_write, remove_drafts
from ranking.vision.schema import VERSION
from ranking.vision.shipped import RANGES

REPOSITORY = "facebook/dinov2-small"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"


def cache_folder() -> Path:
    return Path(os.environ.get("PHOTODESK_CACHE") or user_cache_path("photodesk", appauthor=False)).expanduser()


def model_path() -> Path:
    return cache_folder() / f"dinov2-small-{VERSION}-{zlib.crc32(RANGES.read_bytes()):08x}.onnx"


def prepare() -> None:
    """Make sure that the model is built. Costs next to nothing when it is."""
    target = model_path()
    if target.exists():
        return
    from filelock import FileLock

    from ranking.vision import dino

    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(target.with_suffix(".lock")):
            if not target.exists():
                graph = dino.build(download(REPOSITORY, REVISION, "model.safetensors"))
                remove_drafts(target)
                with atomic_write(target, mode=0o666) as out:
                    out.write(graph)
    except OSError as error:
        raise Refusal(
            f"Cannot write the model to {target.parent} ({error.strerror}): set PHOTODESK_CACHE to another folder."
        ) from error


def download(repository: str, revision: str, name: str) -> Path:
    """A file from the Hugging Face hub, or from its client's own cache. The client shows the progress."""
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")  # or it reports each of its retries
    from huggingface_hub import hf_hub_download

    try:
        return Path(hf_hub_download(repository, name, revision=revision))
    except Exception as error:  # The client passes on whatever its transport or the disk raises.
        raise Refusal(
            f"Cannot download {repository} from the Hugging Face hub ({type(error).__name__}): "
            "check the connection and the free disk space, then try again."
        ) from error
