"""Rebuilds the deep files in ranking/weights from the data folder, leaving out its sandy/."""

import argparse
from pathlib import Path

import numpy as np

from ranking import labels, sensitive
from ranking.errors import Refusal
from ranking.learning import archive, model
from ranking.training import calibration, deep_fitting, examples, fitting, prompts
from ranking.training.dataset import Dataset
from ranking.training.feature_cache import FeatureCache
from ranking.vision import encoder, phrases, shipped, siglip, weights
from ranking.vision.graph import Graph


def rebuild(feature_cache: FeatureCache, quick: bool) -> None:
    """Each stage reads what the one before it wrote."""
    folder, read = feature_cache.folder, feature_cache.read_phrases
    wanted = examples.for_training(folder)

    if not shipped.DEEP_RANGES.exists():  # new ranges would change every stored embedding a little
        graph = Graph()
        siglip.assemble(graph, weights.SIGLIP.fetch())
        np.savez_compressed(
            shipped.DEEP_RANGES, *calibration.ranges(graph, map(encoder.feed, examples.samples(folder)))
        )

    if not shipped.TEXT_RANGES.exists():
        graph = Graph()
        siglip.assemble_text(graph, weights.SIGLIP.fetch())
        np.savez_compressed(shipped.TEXT_RANGES, *calibration.ranges(graph, map(phrases.feed, prompts.samples())))

    originals = feature_cache.embed([example for example in wanted if not example.change])
    np.save(shipped.TYPICAL, originals.mean(axis=0, dtype=np.float32))
    labeller = prompts.labeller(read, originals)
    labels.DEEP_HEAD.write_bytes(archive.dumps(labeller.astype(np.float16), **labels.DEEP_STAMPS))
    head = prompts.sensitive(read, feature_cache.embed(examples.originals(folder, "tweets")))
    sensitive.HEAD.write_bytes(archive.dumps(head, **labels.DEEP_STAMPS))

    dataset = Dataset.of(wanted, feature_cache)
    published = feature_cache.embed(examples.originals(folder, "headlines"))
    deep = deep_fitting.fit(dataset.deepened(), prompts.Prompts.of(read), published)
    model.DEEP_STARTER.write_bytes(archive.dumps(deep, **model.DEEP_STAMPS))
    if quick:
        model.STARTER.write_bytes(fitting.fit(dataset, deep).dumps())


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m ranking.training", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds tweets/, press/, quality/, spam/ and headlines/")
    parser.add_argument("--quick", action="store_true", help="also fit the quick spam filter and ranker again")
    parser.add_argument("--jobs", type=int, help="processes to use (default: one a core)")
    options = parser.parse_args()
    try:
        rebuild(FeatureCache(options.folder, options.jobs), options.quick)
    except Refusal as refusal:
        raise SystemExit(str(refusal)) from None
    print(f"Wrote the weights in {shipped.SHIPPED}.")
