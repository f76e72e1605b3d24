"""The models, each downloaded and built once into the user's cache folder."""

import zlib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from ranking.errors import Refusal
from ranking.files import atomic_write, remove_drafts
from ranking.vision.downloads import HubFile, cache_folder
from ranking.vision.schema import DEEP_VERSION, VERSION
from ranking.vision.shipped import DEEP_RANGES, RANGES, TEXT_RANGES

_DINO = ("facebook/dinov2-small", "ed25f3a31f01632728cabb09d1542f84ab7b0056")
_SIGLIP = ("google/siglip2-base-patch16-224", "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2")
DINO = HubFile(
    *_DINO, "model.safetensors", 88_249_960, "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"
)
SIGLIP = HubFile(
    *_SIGLIP, "model.safetensors", 1_500_800_904, "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b"
)
TOKENISER = HubFile(
    *_SIGLIP, "tokenizer.model", 4_241_003, "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2"
)

# A built file ends in its own checksum, written as ONNX's `doc_string` field so that the file stays a valid model.
SEAL = b"\x32\x0ecrc32 "
SEAL_SIZE = len(SEAL) + 8


@dataclass(frozen=True)
class Weights:
    name: str
    ranges: Path
    build: Callable[[], bytes]

    @property
    def path(self) -> Path:
        return cache_folder() / f"{self.name}-{zlib.crc32(self.ranges.read_bytes()):08x}.onnx"

    def is_ready(self) -> bool:
        """Whether it has been built. This never waits, and so does not look for damage."""
        with suppress(OSError):
            return self.path.exists()
        return False

    def prepare(self) -> Path:
        """The model's file, built first if it is absent or damaged."""
        path = self.path
        try:
            if not _is_sound(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                with FileLock(path.with_suffix(".lock")):
                    if not _is_sound(path):
                        path.unlink(missing_ok=True)
                        remove_drafts(path)
                        _write(path, self.build())
        except OSError as error:
            raise Refusal(
                f"Cannot write the model to {path.parent} ({error.strerror}): set PHOTODESK_CACHE to another folder."
            ) from error
        return path


def _seal(graph: bytes | memoryview) -> bytes:
    return SEAL + b"%08x" % zlib.crc32(graph)


def _write(path: Path, graph: bytes) -> None:
    with atomic_write(path, mode=0o666) as out:
        out.writelines([graph, _seal(graph)])


def _is_sound(path: Path) -> bool:
    try:
        data = path.read_bytes()
    except FileNotFoundError:
        return False
    if data[-SEAL_SIZE:].startswith(SEAL):
        return data.endswith(_seal(memoryview(data)[:-SEAL_SIZE]))
    # Either it is cut short, or release 0.1.0 built it, perhaps for a machine that cannot reach the hub.
    from ranking.vision import engine

    try:
        engine.session(data)
    except Exception:  # ONNX Runtime's errors have no common class.
        return False
    with suppress(OSError):
        _write(path, data)
    return True


def _build_quick() -> bytes:
    from ranking.vision import dino

    return dino.build(DINO.fetch())


def _build_deep() -> bytes:
    from ranking.vision import siglip

    return siglip.build(SIGLIP.fetch())


def _build_text() -> bytes:
    from ranking.vision import siglip

    return siglip.build_text(SIGLIP.fetch(), TEXT.path.name)


def prepare_deep() -> None:
    """Phrases come first, so that no picture has a deep analysis which a description cannot be compared with."""
    TOKENISER.fetch()
    SIGLIP.fetch(verify=False)
    TEXT.prepare()
    DEEP.prepare()


def can_read_text() -> bool:
    """Whether a phrase can be embedded with no download."""
    return TEXT.is_ready() and SIGLIP.is_here() and TOKENISER.is_here()


QUICK = Weights(f"dinov2-small-{VERSION}", RANGES, _build_quick)
DEEP = Weights(f"siglip2-base-{DEEP_VERSION}", DEEP_RANGES, _build_deep)
TEXT = Weights(f"siglip2-text-{DEEP_VERSION}", TEXT_RANGES, _build_text)
# Nothing can be ranked without the quick model, so that is the one that commands wait for.
prepare = QUICK.prepare
