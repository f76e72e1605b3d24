"""From the PQ and HLG signals of ITU-R BT.2100 to what a plain screen or a page can show."""

from io import BytesIO

import cv2
import numpy as np
import pillow_heif
from PIL import Image

from ranking.vision import boxes, limits, spaces
from ranking.vision.scale import fit

# Nits: a white shirt in HDR by ITU-R BT.2408, and the screen that HLG is graded on.
WHITE, HLG_PEAK = 203, 1000
# Light below this share of white is kept as it is. All above is eased into what is left.
KNEE = 0.5
STRIP_PIXELS = 2**20
LEVELS = 4095


def load(image: Image.Image, data: bytes, space: spaces.Space, longest: int | None) -> Image.Image:
    """The picture that Pillow has opened, in sRGB, and turned no further than Pillow would have turned it."""
    limits.check(*image.size, "HDR")
    signal, bits = _signal(image, data)
    signal = np.atleast_3d(fit(signal, longest, longest) if longest else signal)
    colours = signal[..., :3] if signal.shape[2] > 2 else signal[..., [0, 0, 0]]
    shown = Image.fromarray(tone_map(colours, bits, space))
    if signal.shape[2] in (2, 4):
        shown.putalpha(Image.fromarray((signal[..., -1] >> (bits - 8)).astype(np.uint8)))
    return shown


def _signal(image: Image.Image, data: bytes) -> tuple[np.ndarray, int]:
    """The values at their full depth, and that depth. Pillow's eight bits would blotch a sky with false colours."""
    import imagecodecs

    if image.format == "AVIF":
        values = imagecodecs.avif_decode(data, 0)
        depth = next((body[5] for kind, body in boxes.properties(data) if kind == b"pixi"), 10)
        return values, depth if values.itemsize > 1 else 8
    if image.format == "HEIF":
        values = np.array(pillow_heif.open_heif(BytesIO(data), convert_hdr_to_8bit=False))
    else:
        values = imagecodecs.png_decode(data) if image.format == "PNG" else np.asarray(image.convert("RGB"))
    return values, 8 * values.itemsize


def tone_map(rgb: np.ndarray, bits: int, space: spaces.Space) -> np.ndarray:
    """8-bit sRGB. The curve is the same for every picture, so a thumbnail, a crop and an export agree."""
    to_srgb = np.linalg.solve(spaces.to_xyz(spaces.SRGB), spaces.to_xyz(space.primaries))
    luminance = spaces.to_xyz(space.primaries)[1].astype(np.float32)
    signal = np.linspace(0, 1, 2**bits)
    linear = (_pq(signal) if space.transfer == spaces.PQ else _hlg(signal)).astype(np.float32)
    encoded = np.round(255 * _srgb(np.linspace(0, 1, LEVELS + 1))).astype(np.uint8)
    out, rows = np.empty(rgb.shape, np.uint8), max(1, STRIP_PIXELS // rgb.shape[1])
    for top in range(0, len(rgb), rows):
        light = linear.take(rgb[top : top + rows], mode="clip")
        if space.transfer == spaces.HLG:
            light *= (HLG_PEAK * (light @ luminance) ** 0.2)[..., None]
        light = cv2.transform(light, to_srgb / WHITE).clip(0)
        # The brightest channel sets the gain of all three, which keeps the hue.
        peak = np.maximum(np.maximum(light[..., 0], light[..., 1]), light[..., 2]).clip(KNEE)
        eased = KNEE + (1 - KNEE) * (peak - KNEE) / (peak + 1 - 2 * KNEE)
        out[top : top + rows] = encoded[(light * (LEVELS * eased / peak)[..., None] + 0.5).astype(np.uint16)]
    return out


def _pq(signal: np.ndarray) -> np.ndarray:
    """Nits."""
    root = signal ** (1 / 78.84375)
    return 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)


def _hlg(signal: np.ndarray) -> np.ndarray:
    """The scene's light, from 0 to 1."""
    return np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)


def _srgb(light: np.ndarray) -> np.ndarray:
    gamma, gain, offset, slope, knee = spaces.SRGB_CURVE
    return np.where(light < knee * slope, light / slope, (light ** (1 / gamma) - offset) / gain)
