"""Failures that lie with the machine, and so must neither be blamed on a picture nor stop the others."""

import errno
import mmap
from collections.abc import Iterator
from contextlib import contextmanager

from ranking.errors import Refusal

UNUSABLE_FILE = "A stored file cannot be used"
SHORT_OF_MEMORY = "The server was short of memory."
# A full disk, a lost server or a lack of descriptors is not among them, since it fails every file alike.
ONE_FILE = {
    *(errno.EACCES, errno.EPERM, errno.EIO, errno.EBADMSG, errno.ESTALE),
    *(errno.EISDIR, errno.ENOTDIR, errno.ENOTEMPTY, errno.ELOOP, errno.ENXIO),
}
ENOUGH_BYTES = 2**30  # to decode any picture within the limits


class UnusableFile(Refusal):
    status = 503

    def __init__(self, error: OSError) -> None:
        super().__init__(f"{UNUSABLE_FILE} ({error.strerror}). `photodesk integrity` lists such files.")


@contextmanager
def one_file() -> Iterator[None]:
    """Around work on a stored file: turn a failure of that file alone into a refusal."""
    try:
        yield
    except OSError as error:
        if error.errno not in ONE_FILE:
            raise
        raise UnusableFile(error) from None


@contextmanager
def loading_models() -> Iterator[None]:
    try:
        yield
    except Refusal:
        raise
    except Exception as error:  # Each format has its own ways to fail.
        if is_lack_of_memory(error):
            raise Refusal("There is too little memory to load the models.") from error
        raise Refusal(f"A model's file is damaged ({type(error).__name__}). Install Photodesk again.") from error


def is_lack_of_memory(error: BaseException) -> bool:
    """Decoders report a failed allocation as broken data, so their word counts only if memory can be had."""
    cause = error.__cause__ if isinstance(error, Refusal) else error
    if cause is None or isinstance(cause, MemoryError):
        return cause is not None
    try:
        mmap.mmap(-1, ENOUGH_BYTES, mmap.MAP_PRIVATE).close()  # never touched, and so free
    except OSError:
        return True
    return False
