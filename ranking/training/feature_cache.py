"""Runs the models over examples, on every core, and keeps the results in the cache folder for the next run."""

from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from more_itertools import chunked
from tqdm import tqdm

from ranking import describe
from ranking.files import atomic_write
from ranking.training.examples import Example
from ranking.vision import encoder, engine, ocr, phrases, siglip, weights
from ranking.vision.downloads import cache_folder
from ranking.vision.graph import Graph
from ranking.vision.schema import FEATURES

# A run that is cut short loses no more than this many results.
SAVE_EVERY = 1000


@dataclass(frozen=True)
class FeatureCache:
    """Results are kept by name, so after changing a picture or an edit, delete `training` in the cache folder."""

    folder: Path  # of the data
    jobs: int | None = None

    def measure(self, wanted: Sequence[Example]) -> tuple[np.ndarray, np.ndarray]:
        """Features and embeddings."""
        rows = self._each(_measure, wanted, weights.QUICK.prepare().stem)
        return rows[:, : len(FEATURES)].copy(), rows[:, len(FEATURES) :].astype(np.float16)

    def embed(self, wanted: Sequence[Example]) -> np.ndarray:
        """Deep embeddings."""
        return self._each(_embed, wanted, weights.DEEP.prepare().stem)

    def read_captions(self, wanted: Sequence[Example]) -> np.ndarray:
        return self._each(_read_caption, wanted, "tesseract")

    def read_phrases(self, wanted: Sequence[str]) -> np.ndarray:
        stored = DiskCache(f"phrases-{weights.SIGLIP.sha256[:8]}")
        if missing := [phrase for phrase in wanted if phrase not in stored.rows]:
            graph = Graph()  # in float32, since these become weights
            outputs = siglip.assemble_text(graph, weights.SIGLIP.fetch())
            stored.add(missing, phrases.embed(missing, engine.session(graph.serialise(siglip.TEXT_INPUTS, outputs))))
        return np.array([stored.rows[phrase] for phrase in wanted])

    def _each(self, work: Callable[[Path, Example], np.ndarray], wanted: Sequence[Example], name: str) -> np.ndarray:
        stored = DiskCache(name)
        if missing := list({example.name: example for example in wanted if example.name not in stored.rows}.values()):
            with ProcessPoolExecutor(self.jobs, get_context("spawn")) as pool:
                results = tqdm(pool.map(partial(work, self.folder), missing, chunksize=8), name, len(missing))
                for done in chunked(zip(missing, results, strict=True), SAVE_EVERY):
                    stored.add([example.name for example, _ in done], np.array([row for _, row in done]))
        return np.array([stored.rows[example.name] for example in wanted])


class DiskCache:
    def __init__(self, name: str) -> None:
        self.path = cache_folder() / "training" / f"{name}.npz"
        self.rows: dict[str, np.ndarray] = {}
        if self.path.exists():
            with np.load(self.path) as stored:
                self.rows = dict(zip(stored["names"].tolist(), stored["rows"], strict=True))

    def add(self, names: Sequence[str], rows: np.ndarray) -> None:
        self.rows.update(zip(names, rows, strict=True))
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(self.path) as out:
            np.savez(out, names=list(self.rows), rows=list(self.rows.values()))


def _measure(folder: Path, example: Example) -> np.ndarray:
    return np.concatenate(describe.measure(example.frame(folder)))


def _embed(folder: Path, example: Example) -> np.ndarray:
    return encoder.embed(example.frame(folder).rgb)


def _read_caption(folder: Path, example: Example) -> np.ndarray:
    return np.array(ocr.caption_words(example.frame(folder).rgb), np.float32)
