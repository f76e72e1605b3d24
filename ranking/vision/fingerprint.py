"""What stacking needs to know of a picture, so that it never has to open the file."""

import struct
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np
from PIL import Image

from ranking.vision import keypoints
from ranking.vision.content import content_box
from ranking.vision.decode import Frame
from ranking.vision.merit import merit
from ranking.vision.scale import fit, resize

VERSION = 1

AREA = 26_000  # pixels in the miniature, whatever its shape
_HEADER = struct.Struct("<BfH8q")  # version, merit, number of keypoints, layout hashes
_COSINES = np.cos(np.pi * np.outer(np.arange(8), np.arange(32) + 0.5) / 32)


def phash(frame: Frame) -> int:
    """The paper's perceptual hash, as a signed 64-bit number. It is ImageHash's, which takes long to import."""
    grey = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)
    small = Image.fromarray(fit(grey, max(128, grey.shape[1] // 4), max(128, grey.shape[0] // 4)))
    # Rounded, so that the waves that a flat picture lacks are equal.
    waves = (_COSINES @ np.asarray(small.resize((32, 32), Image.Resampling.LANCZOS)) @ _COSINES.T).round(6)
    bits = waves > np.median(waves)
    return int.from_bytes(np.packbits(bits).tobytes(), "big", signed=True)


def fingerprint(frame: Frame) -> bytes:
    """The merit, keypoints and a grey miniature of the picture inside any border. `Fingerprint` reads it."""
    grey = cv2.cvtColor(frame.rgb, cv2.COLOR_RGB2GRAY)
    box = content_box(grey)
    height, width = grey[box].shape
    scale = (AREA / (width * height)) ** 0.5
    miniature = resize(grey[box], *(int(np.clip(round(side * scale), 48, 512)) for side in (width, height)))
    # Stretched, so that JPEG keeps the detail of a dark or foggy frame.
    darkest, lightest = cv2.minMaxLoc(miniature)[:2]
    miniature = cv2.convertScaleAbs(miniature - np.uint8(darkest), alpha=min(4, 255 / (lightest - darkest + 1)))
    points = keypoints.find(miniature)
    _, jpeg = cv2.imencode(".jpg", miniature, [cv2.IMWRITE_JPEG_QUALITY, 75])
    header = _HEADER.pack(VERSION, merit(frame, grey, box), len(points), *_layouts(miniature))
    return header + points.tobytes() + jpeg.tobytes()


def _layouts(miniature: np.ndarray) -> list[int]:
    """Hashes of the miniature as it is and in its seven other turns and flips.

    They find what neither pHash nor the embedding does: a picture on its side, or small within a screenshot.
    """
    # The first row and column of waves are left out, as banners and vignettes change those most.
    waves = cv2.dct(resize(miniature, 32, 32).astype(np.float32))[1:9, 1:9]
    flip = (-1) ** np.arange(1, 9)
    variants = np.array([waves, waves * flip, waves * flip[:, None], waves * flip * flip[:, None]])
    return np.packbits(np.concatenate([variants, variants.transpose(0, 2, 1)]) > 0).view(">i8").tolist()


@dataclass(eq=False)
class Fingerprint:
    """The parts of `fingerprint`'s bytes, each unpacked when first needed: most comparisons stop at the keypoints."""

    data: bytes

    @property
    def is_current(self) -> bool:
        """Another version's is unreadable, until its picture has been analysed again."""
        return len(self.data) > _HEADER.size and self.data[0] == VERSION

    @property
    def merit(self) -> float:
        return _HEADER.unpack_from(self.data)[1] if self.is_current else 0

    @property
    def layouts(self) -> tuple[int, ...]:
        return _HEADER.unpack_from(self.data)[3:] if self.is_current else (0,) * 8

    @cached_property
    def keypoints(self) -> np.ndarray:
        return np.frombuffer(self.data, keypoints.KEYPOINT, _HEADER.unpack_from(self.data)[2], _HEADER.size)

    @cached_property
    def miniature(self) -> np.ndarray:
        jpeg = np.frombuffer(self.data, np.uint8, offset=_HEADER.size + self.keypoints.nbytes)
        return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE))
