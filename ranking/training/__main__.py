"""Rebuilds every file in ranking/weights from the data folder, leaving out its sandy/."""

import argparse
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from ranking import faces, labels
from ranking.errors import Refusal
from ranking.learning import archive
from ranking.learning.model import STARTER
from ranking.training import calibration, examples, face_head, fitting
from ranking.training.dataset import Dataset
from ranking.training.distillation import Distillation
from ranking.training.feature_cache import FeatureCache
from ranking.vision import backbone, dino, schema, shipped, weights
from ranking.vision.graph import Graph


def rebuild(feature_cache: FeatureCache) -> None:
    """Each stage reads what the one before it wrote."""
    folder = feature_cache.folder
    wanted = examples.for_training(folder)

    graph = Graph()
    dino.assemble(graph, load_file(weights.download(weights.REPOSITORY, weights.REVISION, "model.safetensors")))
    np.savez_compressed(shipped.RANGES, *calibration.ranges(graph, map(backbone.feed, examples.samples(folder))))

    head = face_head.train(example.frame(folder).rgb for example in wanted[::4] if not example.change)
    faces.HEAD.write_bytes(archive.dumps(head, analysis=schema.VERSION))

    dataset = Dataset.of(wanted, feature_cache)
    distillation = Distillation.of(dataset, feature_cache)
    labeller = distillation.labeller(dataset)
    labels.HEAD.write_bytes(labeller.dumps())
    STARTER.write_bytes(fitting.fit(dataset.labelled(labeller), distillation.grades(dataset)).dumps())


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m ranking.training", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds tweets/, press/, quality/ and spam/")
    parser.add_argument("--jobs", type=int, help="processes to use (default: one a core)")
    options = parser.parse_args()
    try:
        rebuild(FeatureCache(options.folder, options.jobs))
    except Refusal as refusal:
        raise SystemExit(str(refusal)) from None
    print(f"Wrote the weights in {shipped.SHIPPED}.")
