"""The weights that come with the package."""

from pathlib import Path

SHIPPED = Path(__file__).parents[1] / "weights"
RANGES = SHIPPED / "ranges.npz"
DEEP_RANGES = SHIPPED / "deep_ranges.npz"
TEXT_RANGES = SHIPPED / "text_ranges.npz"
TYPICAL = SHIPPED / "typical.npy"
