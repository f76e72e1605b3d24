"""From HDR video, which phones record by default, to sRGB. FFmpeg's own conversion takes seconds to set up."""

from functools import cache

import numpy as np
from PIL.ImageFilter import Color3DLUT

PQ, HLG = 16, 18  # as H.273 numbers them
WHITE_NITS = 203  # BT.2408
KNEE = 0.6  # of white; brighter light is squeezed into what is left
STEPS = 33
BT2020_LUMA = np.array([0.2627, 0.6780, 0.0593])
BT2020_TO_SRGB = np.array([[1.6605, -0.5876, -0.0728], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1187]])


@cache
def to_srgb(transfer: int) -> Color3DLUT:
    signal = np.indices((STEPS,) * 3).reshape(3, -1).T[:, ::-1] / (STEPS - 1)  # red changes fastest
    light = ((_pq if transfer == PQ else _hlg)(signal) / WHITE_NITS @ BT2020_TO_SRGB.T).clip(0)
    peak = light.max(1, keepdims=True).clip(KNEE)
    light *= (KNEE + (1 - KNEE) * np.tanh((peak - KNEE) / (1 - KNEE))) / peak
    return Color3DLUT(STEPS, np.where(light < 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055))


def _pq(signal: np.ndarray) -> np.ndarray:
    power = signal ** (1 / 78.84375)
    return 10_000 * ((power - 0.8359375).clip(0) / (18.8515625 - 18.6875 * power)) ** (1 / 0.1593017578125)


def _hlg(signal: np.ndarray) -> np.ndarray:
    """As a display of 1,000 nits shows it."""
    scene = np.where(signal <= 0.5, signal**2 / 3, (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12)
    return 1000 * scene * (scene @ BT2020_LUMA)[:, None] ** 0.2
