"""Whether a new model is better than the live one: on held-out pictures, and with no harm to any story."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ranking.learning.batch import Batch
from ranking.learning.metrics import average_precision
from ranking.learning.retraining import measures
from ranking.learning.retraining.graded import Graded
from ranking.learning.retraining.measures import MEASURES, Scores
from ranking.learning.spam import THRESHOLD

if TYPE_CHECKING:
    from ranking.learning.model import Model
    from ranking.learning.tuned import Tuned

# A bootstrap on fewer pictures than this gives intervals that are too narrow to act on unseen.
MIN_HELD_OUT, MIN_HELD_OUT_A_SIDE = 50, 10
MIN_STORY, MIN_STORY_A_SIDE = 20, 5
MAX_MEDIAN_SHIFT = 0.1
MAX_NEWLY_SET_ASIDE = 0.1
MAP = list(MEASURES).index("map")


@dataclass(frozen=True)
class StoryCheck:
    before: float  # the median score
    after: float
    harm: str  # empty if there is none


def is_enough(pictures: int, relevant: int) -> bool:
    return pictures >= MIN_HELD_OUT and min(relevant, pictures - relevant) >= MIN_HELD_OUT_A_SIDE


def decide(test: Graded, lead: list[float] | None) -> tuple[bool, str]:
    """`lead` is the interval of the new model's lead in MAP."""
    relevant = int(test.relevant.sum())
    if lead is None or not is_enough(len(test), relevant):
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


def scores(model: "Model | Tuned", batch: Batch) -> Scores:
    predictions = model.predict(batch)
    return Scores(predictions.score, predictions.newsworthy)


def lead(tuned: "Tuned", live: "Model | Tuned", test: Graded) -> list[float] | None:
    return measures.intervals(test, scores(live, test.batch), {"": scores(tuned, test.batch)})[""][MAP]


def check_story(tuned: "Tuned", live: "Model | Tuned", sample: Batch, test: Graded, voted_on: bool) -> StoryCheck:
    """`test` is the story's held-out pictures. Votes on a story may move its scores and its order as they will."""
    from ranking.learning.model import Model

    new, old, starter = (model.predict(sample) for model in (tuned, live, Model.starter()))
    # A live model may itself be far off, and a return to the starter is then no harm.
    shift = min(abs(np.median(new.score) - np.median(each.score)) for each in (old, starter))
    agreement = max(np.mean(_places(new.score) * _places(each.score)) for each in (old, starter))
    large, tested = len(sample) >= MIN_STORY, min(test.relevant.sum(), (~test.relevant).sum()) >= MIN_STORY_A_SIDE
    harms = {
        "It ranks the story's held-out pictures worse.": tested and _loses(tuned, live, test),
        "It moves the story's scores too far.": large and not voted_on and shift > MAX_MEDIAN_SHIFT,
        "It turns the story's order upside down.": large and not (voted_on or tested) and agreement < 0,
        "It sets aside too many of the story's pictures.": large
        and np.mean((new.spam > THRESHOLD) & (old.spam <= THRESHOLD)) > MAX_NEWLY_SET_ASIDE,
    }
    harm = " ".join(words for words, holds in harms.items() if holds)
    return StoryCheck(float(np.median(old.score)), float(np.median(new.score)), harm)


def summary(report: Mapping[str, Any]) -> str:
    """The one sentence of a stored report, whichever release made it."""
    found = report["models"][-1]["lead_over_live"].get("map") if report.get("models") else None
    if report.get("beats_live"):
        return "Better: it puts more of your desk's choices near the top than the model that was live."
    if not found or not is_enough(report["held_out_pictures"], report["held_out_relevant"]):
        return "Too early to tell: there are not yet enough votes or picks to test it on."
    if found[1] < 0:
        return "Worse: it puts fewer of your desk's choices near the top than the model that was live."
    if found[0] > 0:
        return "Worse for some of your stories, although it puts more of your desk's choices near the top."
    return "Too early to tell: so far it does about as well as the model that was live."


def _loses(tuned: "Tuned", live: "Model | Tuned", test: Graded) -> bool:
    new, old = (average_precision(test.relevant, model.predict(test.batch).score) for model in (tuned, live))
    interval = lead(tuned, live, test) if new < old else None
    return interval is not None and interval[1] < 0


def _places(values: np.ndarray) -> np.ndarray:
    return values.argsort().argsort() - (len(values) - 1) / 2
