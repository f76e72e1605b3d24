"""From any of Pillow's modes and an embedded profile to 8-bit sRGB."""

from functools import lru_cache
from io import BytesIO

import cv2
import numpy as np
from PIL import Image, ImageCms


def eight_bit(image: Image.Image) -> Image.Image:
    """The picture as L, RGB or CMYK, with whatever was transparent laid on white."""
    if image.mode.startswith("I") or image.mode == "F":
        # Pillow's own conversion clips deep greys at 255 instead of scaling them.
        values = np.asarray(image)
        white = 1 if image.mode == "F" and values.max() <= 1 else 255 if image.mode == "F" else 65535
        return Image.fromarray(cv2.convertScaleAbs(values.astype(np.float32), alpha=255 / white))
    if image.has_transparency_data:
        grey = image.mode in ("1", "L", "LA")
        layer = image if image.mode in ("LA", "RGBA") else image.convert("LA" if grey else "RGBA")
        paper = Image.new("L" if grey else "RGB", image.size, "white")
        paper.paste(layer, mask=layer)
        return paper
    if image.mode in ("L", "RGB", "CMYK"):
        return image
    return image.convert("L" if image.mode == "1" else "RGB")


def srgb(image: Image.Image, profile: bytes | None) -> Image.Image:
    """An RGB picture is changed in place."""
    transform = _transform(profile, image.mode) if isinstance(profile, bytes) else None
    if transform:
        return transform.apply(image, image if image.mode == "RGB" and not image.readonly else None)
    return image if image.mode == "RGB" else image.convert("RGB")


@lru_cache(maxsize=16)
def _transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform | None:
    """None where the profile changes nothing, or is broken or made for another mode, which browsers ignore too."""
    try:
        transform = ImageCms.buildTransform(BytesIO(profile), ImageCms.createProfile("sRGB"), mode, "RGB")
    except (ImageCms.PyCMSError, OSError):
        return None
    if mode == "RGB":
        # Most embedded profiles are sRGB under one name or another, and applying one costs more than the decode.
        cube = (np.indices((6, 6, 6)).reshape(3, 1, -1).T * 51).astype(np.uint8)
        if cv2.absdiff(np.asarray(transform.apply(Image.fromarray(cube))), cube).max() <= 2:
            return None
    return transform
