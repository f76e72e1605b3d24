"""The comparison of a tuned model with the live one, as plain data that can be stored and sent as JSON."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from ranking.learning.concepts import Concepts
from ranking.learning.model import Model
from ranking.learning.retraining import baselines, measures
from ranking.learning.retraining.fitting import Importance
from ranking.learning.retraining.graded import Corrections, Graded
from ranking.learning.retraining.measures import MEASURES, Scores
from ranking.learning.spam import THRESHOLD
from ranking.learning.tuned import Tuned

FORMAT = 1
LIVE, FULL = "live", "GBT_F"
# A bootstrap on fewer pictures than this gives intervals that are too narrow to act on unseen.
MIN_HELD_OUT, MIN_HELD_OUT_A_SIDE = 50, 10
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
    beats_live, verdict, models = False, "No graded picture is held out, so the models cannot be compared.", []
    if len(test):
        predictions = {
            LIVE: _predict(live, test),
            **baselines.predict(training, test.batch),
            FULL: _predict(tuned, test),
        }
        rivals = {name: prediction for name, prediction in predictions.items() if name != LIVE}
        leads = measures.intervals(test, predictions[LIVE], rivals)
        models = [_model(name, found, leads.get(name), test, pictures) for name, found in predictions.items()]
        beats_live, verdict = _decide(test, leads[FULL][list(MEASURES).index("map")])
    concepts = (tuned.deep or tuned).concepts
    return {
        "format": FORMAT,
        "deep": tuned.deep is not None,
        "training_pictures": len(training),
        "held_out_pictures": len(test),
        "held_out_relevant": int(test.relevant.sum()),
        "held_out_clear": int(test.clear.sum()),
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


def _predict(model: Model | Tuned, test: Graded) -> Scores:
    predictions = model.predict(test.batch)
    return Scores(predictions.score, predictions.newsworthy)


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


def _decide(test: Graded, lead: list[float] | None) -> tuple[bool, str]:
    relevant = int(test.relevant.sum())
    if lead is None or len(test) < MIN_HELD_OUT or min(relevant, len(test) - relevant) < MIN_HELD_OUT_A_SIDE:
        return False, (
            f"Too few held-out pictures to be sure: {len(test)}, of which {relevant} are relevant. A model goes live "
            f"by itself only on {MIN_HELD_OUT} or more, with {MIN_HELD_OUT_A_SIDE} relevant and as many not."
        )
    interval = f"the 95% interval of its lead in MAP is {lead[0]:+.3f} to {lead[1]:+.3f}"
    if lead[0] > 0:
        return True, f"It ranks better than the model that was live: {interval}."
    if lead[1] < 0:
        return False, f"It ranks worse than the model that was live: {interval}."
    return False, f"It cannot be told from the model that was live: {interval}."


def _commonest(concepts: Concepts, side: int) -> list[tuple[str, float]]:
    shares = concepts.shares[:, side]
    top = np.argsort(-shares, kind="stable")[:TOP_CONCEPTS]
    return [(str(concepts.names[row]), float(shares[row])) for row in top if shares[row]]
