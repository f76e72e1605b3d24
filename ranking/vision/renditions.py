"""The sizes that pages show. All are sRGB JPEGs with no metadata, so none leaks where it was taken."""

from typing import IO

import cv2
import numpy as np

from ranking.vision.decode import Frame, whole
from ranking.vision.scale import fit

THUMBNAIL_HEIGHT = 400
THUMBNAIL_WIDTH = 1200  # only panoramas reach it
PREVIEW_QUALITY = 86


def thumbnail(frame: Frame) -> bytes:
    return _jpeg(fit(frame.rgb, THUMBNAIL_WIDTH, THUMBNAIL_HEIGHT), quality=78)


def preview(frame: Frame) -> bytes:
    return _jpeg(frame.rgb, quality=PREVIEW_QUALITY)


def write_full(file: bytes, out: IO[bytes]) -> None:
    whole(file).save(out, "JPEG", quality=PREVIEW_QUALITY)


def _jpeg(rgb: np.ndarray, quality: int) -> bytes:
    _, encoded = cv2.imencode(".jpg", cv2.cvtColor(rgb, cv2.COLOR_RGB2BGR), [cv2.IMWRITE_JPEG_QUALITY, quality])
    return encoded.tobytes()
