"""One half of SigLIP 2's checkpoint, read a tensor at a time: the whole would take 1.5 GB."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from safetensors import safe_open

from ranking.vision.graph import Affine, Block

LAYERS = 12
ATTENTION = tuple(f"self_attn.{part}_proj" for part in ("q", "k", "v", "out"))
BLOCK = ("layer_norm1", *ATTENTION, "layer_norm2", "mlp.fc1", "mlp.fc2")


class Tower:
    def __init__(self, checkpoint: Path, prefix: str) -> None:
        self._checkpoint, self._prefix = checkpoint, prefix

    def tensor(self, name: str) -> np.ndarray:
        # Opened each time, since the pages that were read count as the process's memory until the file is closed.
        with safe_open(self._checkpoint, "np") as file:
            return file.get_tensor(f"{self._prefix}.{name}")

    def rows(self, name: str, numbers: Iterable[int]) -> np.ndarray:
        with safe_open(self._checkpoint, "np") as file:
            table = file.get_slice(f"{self._prefix}.{name}")
            return np.concatenate([table[number : number + 1] for number in numbers])

    def affine(self, name: str) -> Affine:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")

    def blocks(self) -> Iterator[Block]:
        for layer in range(LAYERS):
            yield Block(*(self.affine(f"encoder.layers.{layer}.{part}") for part in BLOCK))
