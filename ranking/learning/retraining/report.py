"""The comparison of a tuned model with the live one, as plain data that can be stored and sent as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ranking.learning.concepts import Concepts
from ranking.learning.model import Model
from ranking.learning.retraining import baselines, gate, measures
from ranking.learning.retraining.fitting import Importance
from ranking.learning.retraining.graded import Corrections, Graded
from ranking.learning.retraining.measures import MEASURES, Scores
from ranking.learning.spam import THRESHOLD
from ranking.learning.tuned import Tuned

FORMAT = 1
LIVE, FULL = "live", "GBT_F"
TOP_PICTURES, TOP_CONCEPTS = 8, 10


def compare(
    tuned: Tuned,
    live: Model | Tuned,
    training: Graded,
    test: Graded,
    pictures: Sequence[str],
    importances: list[Importance],
) -> dict[str, Any]:
    """`pictures` names the rows of `test`."""
    beats_live, verdict, models = False, "No picture is held out, so the models cannot be compared.", []
    if len(test):
        predictions = {
            LIVE: gate.scores(live, test.batch),
            **baselines.predict(training, test.batch),
            FULL: gate.scores(tuned, test.batch),
        }
        rivals = {name: prediction for name, prediction in predictions.items() if name != LIVE}
        leads = measures.intervals(test, predictions[LIVE], rivals)
        models = [_model(name, found, leads.get(name), test, pictures) for name, found in predictions.items()]
        beats_live, verdict = gate.decide(test, leads[FULL][gate.MAP])
    concepts = (tuned.deep or tuned).concepts
    return {
        "format": FORMAT,
        "deep": tuned.deep is not None,
        "training_pictures": len(training),
        "training_decisions": int((~training.voted).sum()),
        "held_out_pictures": len(test),
        "held_out_relevant": int(test.relevant.sum()),
        "held_out_clear": int((test.clear & test.voted).sum()),
        "beats_live": beats_live,
        "verdict": verdict,
        "models": models,
        "features": [asdict(importance) for importance in importances],
        "concepts": {"high": _commonest(concepts, 0), "low": _commonest(concepts, 1)},
    }


def spam_summary(tuned: Tuned, live: Model | Tuned, corrections: Corrections) -> dict[str, int]:
    """How many corrections each model follows, and how many other verdicts the new one changes."""
    (new, new_others), (old, old_others) = (
        [model.predict(batch).spam > THRESHOLD for batch in (corrections.batch, corrections.others)]
        for model in (tuned, live)
    )
    return {
        "corrections": len(corrections.batch),
        "followed": int((new == corrections.spam).sum()),
        "followed_by_live": int((old == corrections.spam).sum()),
        "others": len(corrections.others),
        "newly_set_aside": int((new_others & ~old_others).sum()),
        "newly_kept": int((old_others & ~new_others).sum()),
    }


def _model(name: str, prediction: Scores, leads: list | None, test: Graded, pictures: Sequence[str]) -> dict:
    values = [None if np.isnan(value) else value for value in measures.measure(test, prediction).tolist()]
    top = np.argsort(-prediction.score, kind="stable")[:TOP_PICTURES]
    return {
        "name": name,
        "measures": dict(zip(MEASURES, values, strict=True)),
        "lead_over_live": dict(zip(MEASURES, leads, strict=True)) if leads else {},
        "curve": measures.precision_curve(test.relevant, prediction.score),
        "top": [{"item": pictures[row], "share": float(test.share[row])} for row in top],
    }


def _commonest(concepts: Concepts, side: int) -> list[tuple[str, float]]:
    shares = concepts.shares[:, side]
    top = np.argsort(-shares, kind="stable")[:TOP_CONCEPTS]
    return [(str(concepts.names[row]), float(shares[row])) for row in top if shares[row]]
