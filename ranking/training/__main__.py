"""Rebuilds every file in ranking/weights from the data folder, leaving out its sandy/."""

import argparse
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file

from ranking.errors import Refusal
from ranking.learning import archive
from ranking.learning.model import STARTER
from ranking.training import calibration, examples, face_head, fitting
from ranking.training.lessons import Lessons
from ranking.training.table import Table
from ranking.training.workshop import Workshop
from ranking.vision import backbone, dino, faces, labels, schema, weights
from ranking.vision.graph import Graph


def rebuild(workshop: Workshop) -> None:
    """Each stage reads what the one before it wrote."""
    folder = workshop.folder
    wanted = examples.for_training(folder)

    graph = Graph()
    dino.assemble(graph, load_file(weights.download(weights.REPOSITORY, weights.REVISION, "model.safetensors")))
    np.savez_compressed(weights.RANGES, *calibration.ranges(graph, map(backbone.feed, examples.samples(folder))))

    head = face_head.train(example.frame(folder).rgb for example in wanted[::4] if not example.change)
    faces.HEAD.write_bytes(archive.dumps(head, analysis=schema.VERSION))

    table = Table.of(wanted, workshop)
    lessons = Lessons.of(table, workshop)
    labeller = lessons.labeller(table)
    labels.HEAD.write_bytes(labeller.dumps())
    STARTER.write_bytes(fitting.fit(table.labelled(labeller), lessons.grades(table)).dumps())


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m ranking.training", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds tweets/, press/, quality/ and spam/")
    parser.add_argument("--jobs", type=int, help="processes to use (default: one a core)")
    options = parser.parse_args()
    try:
        rebuild(Workshop(options.folder, options.jobs))
    except Refusal as refusal:
        raise SystemExit(str(refusal)) from None
    print(f"Wrote the weights in {weights.SHIPPED}.")
