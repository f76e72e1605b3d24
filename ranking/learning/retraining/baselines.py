"""The paper's models of one feature group each. They start from nothing, and are fitted only to be compared."""

from dataclasses import replace

import numpy as np

from ranking.learning.batch import Batch
from ranking.learning.linear import sigmoid
from ranking.learning.retraining.graded import Graded
from ranking.learning.retraining.measures import Scores
from ranking.learning.trees import Trees
from ranking.vision.schema import VISUAL

ROUNDS = 80
SETTINGS = {"max_depth": 3, "eta": 0.07, "lambda": 5, "max_bin": 64}


def predict(training: Graded, batch: Batch) -> dict[str, Scores]:
    training = replace(training, batch=replace(training.batch, labels=training.batch.best_labels))
    groups = {
        "GBT_V": (training.batch.columns(VISUAL), batch.columns(VISUAL)),
        "GBT_C": (training.concept_sums(), training.concepts().sums(batch.best_labels)),
        # Read as zero, so that a reference photo cannot be told by having no signals at all.
        "GBT_S": (np.nan_to_num(training.batch.social), np.nan_to_num(batch.social)),
    }
    clear = training.clear
    predictions = {}
    for name, (known, new) in groups.items():
        ranker = Trees.fit(known, training.share, None, ROUNDS, **SETTINGS)
        classifier = Trees.fit(
            known[clear], training.label[clear], None, ROUNDS, objective="binary:logistic", **SETTINGS
        )
        predictions[name] = Scores(ranker.predict(new), sigmoid(classifier.predict(new)))
    return predictions
