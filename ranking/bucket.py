"""Files on S3 that fail as a disk does: with an OSError, which counts against no picture and is told in a line."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import SpooledTemporaryFile

from boto3.exceptions import Boto3Error
from botocore.exceptions import BotoCoreError, ClientError
from django.core.files import File
from storages.backends.s3 import S3Storage

IN_MEMORY_BYTES = 2**20


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except (Boto3Error, BotoCoreError, ClientError) as error:
        if isinstance(error, ClientError) and error.response.get("Error", {}).get("Code") == "NoSuchKey":
            raise FileNotFoundError(str(error)) from error
        raise OSError(f"PHOTODESK_S3_BUCKET cannot be used: {' '.join(str(error).split()).rstrip('.')}") from error


class BucketStorage(S3Storage):
    @_as_os_errors()
    def _open(self, name: str, mode: str = "rb") -> File:
        # One request, where the parent makes three and takes a missing bucket for a missing file.
        try:
            body = self.bucket.Object(self._normalize_name(name)).get()["Body"]
        except ClientError as error:
            if (code := error.response.get("Error", {}).get("Code")) in ("AccessDenied", "InvalidObjectState"):
                raise PermissionError(errno.EACCES, f"S3 answers {code}", name) from error
            raise
        copy = SpooledTemporaryFile(IN_MEMORY_BYTES)  # noqa: SIM115  The caller closes it.
        for chunk in body.iter_chunks(2**20):
            copy.write(chunk)
        copy.seek(0)
        return File(copy, name)

    _save = _as_os_errors()(S3Storage._save)
    delete = _as_os_errors()(S3Storage.delete)
    exists = _as_os_errors()(S3Storage.exists)
    listdir = _as_os_errors()(S3Storage.listdir)
    get_modified_time = _as_os_errors()(S3Storage.get_modified_time)
