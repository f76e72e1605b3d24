"""Fits the quick heads to a dataset, and the parts that the deep heads have in common with them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
from scipy.optimize import nnls

from ranking.learning import ranker, scaling, spam
from ranking.learning.concepts import Concepts
from ranking.learning.flaws import SIGNS, Flaws
from ranking.learning.linear import Linear
from ranking.learning.model import Model
from ranking.learning.trees import Trees
from ranking.training import regression
from ranking.training.dataset import Dataset
from ranking.vision.schema import EMBEDDING_SIZE

PRESS_GRADE = 3
NEWSWORTHY_GRADE = 2
# A tweet's own grade is one noisy label, so the deep heads' has the larger share.
TEACHER_SHARE = 0.7
# In grades, what damage is taught to cost through the embedding; in log-odds, what it should cost as a flaw.
DAMAGE_GRADES = 0.4
DAMAGE_COST = 1.0
# What the whole range of people's opinion of technical quality is worth, in the same two ways.
OPINION_GRADES = 1.5
OPINION_COST = 2.0
# The fit prefers ratios, which level off under heavy blur. These keep more blur costing more.
MIN_SLOPES = {"detail": 0.03, "coarse_detail": 0.04}
# A photograph needs this much more log-odds of spam, for each grade above 1, to be set aside.
BENEFIT_OF_DOUBT = 0.7
# Taken from every log-odds of spam, so that under 1% of photographs from unseen sources are lost.
CAUTION = 0.1
IMPRESSION_SCALE = 0.027
INNER_FOLDS = 4
TREES = {"max_depth": 2, "eta": 0.08, "min_child_weight": 5, "subsample": 0.7}
ROUNDS = 80
RISING = {"impression": 1, "news_concepts": 1, "other_concepts": -1, "focus": 1, "area": 1}


def fit(dataset: Dataset, teacher: Model) -> Model:
    """`teacher` is the deep heads, which extend the tweets' grades to all pictures."""
    teacher_grades = teacher.ranker.impression(dataset.batch.deepened(dataset.parents).embeddings.astype(np.float32))
    fitted = _ranker(dataset, teacher_grades)
    return Model(_spam_filter(dataset, fitted.impression), fitted, flaws(dataset))


def grades(dataset: Dataset) -> np.ndarray:
    return np.where(dataset.within("press"), PRESS_GRADE, dataset["grade"])


def concepts(dataset: Dataset) -> Concepts:
    graded = dataset.take(dataset.unchanged & dataset.within("tweets", "press"))
    return Concepts.fit(graded.batch.labels, grades(graded) >= NEWSWORTHY_GRADE)


def _scales(embedding: float, others: float, count: int) -> np.ndarray:
    return np.append(np.full(EMBEDDING_SIZE, embedding), np.full(count, others))


def _ranker(dataset: Dataset, teacher_grades: np.ndarray) -> ranker.Ranker:
    embeddings = dataset.batch.embeddings
    targets, weights = _impression_head(dataset, teacher_grades)
    rated = ~np.isnan(dataset["opinion"])
    opinions = dataset["opinion"][rated]
    return with_trees(
        dataset,
        lambda rows: regression.ridge(embeddings, targets, weights * rows, IMPRESSION_SCALE),
        regression.ridge(embeddings[rated], OPINION_GRADES * (opinions - opinions.mean()), None, 0.02),
        _press_head(dataset, teacher_grades),
    )


def with_trees(
    dataset: Dataset, impression: Callable[[np.ndarray], Linear], finish: Linear, press: Linear
) -> ranker.Ranker:
    """A ranker with these heads. `impression` fits its head to the rows of a mask."""
    # The trees must learn how far to trust a head and concepts that have not seen the picture.
    folds = dataset.parents % INNER_FOLDS
    inputs = np.zeros((len(folds), len(ranker.INPUTS)))
    for fold in range(INNER_FOLDS):
        unseen = dataset.batch.take(folds == fold)
        head = impression(folds != fold)
        sums = concepts(dataset.take(folds != fold)).sums(unseen.labels)
        inputs[folds == fold] = ranker.tree_inputs(head(unseen.embeddings), sums, unseen)

    # Press photographs have no grades of their own, and would teach the trees to doubt a low impression.
    graded = dataset.within("tweets") & (dataset.unchanged | dataset.reframed)

    def grow(answers: np.ndarray, objective: str) -> Trees:
        rising = tuple(RISING.get(name, 0) for name in ranker.INPUTS)
        settings = {**TREES, "objective": objective, "monotone_constraints": rising}
        return Trees.fit(
            inputs[graded], answers[graded], np.where(dataset.unchanged, 1, 0.2)[graded], ROUNDS, **settings
        )

    return ranker.Ranker(
        impression=impression(np.ones(len(folds), bool)),
        finish=finish,
        press=press,
        concepts=concepts(dataset),
        grader=grow(dataset["grade"], "reg:squarederror"),
        classifier=grow(dataset["grade"] >= NEWSWORTHY_GRADE, "binary:logistic"),
    )


def _impression_head(dataset: Dataset, teacher_grades: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each example's target and weight. Press photographs count only reframed: their shape would give them away."""
    tweets, others = dataset.within("tweets"), dataset.within("quality", "spam")
    targets = np.where(tweets, TEACHER_SHARE * teacher_grades + (1 - TEACHER_SHARE) * dataset["grade"], teacher_grades)
    weights = np.select(
        [
            # Spam has a filter of its own, so most of the weight goes to telling photographs apart.
            dataset.unchanged & dataset.spam,
            dataset.unchanged & others,
            (dataset.unchanged | dataset.reframed) & tweets,
            dataset.reframed | dataset.damaged,
        ],
        [0.2, 0.7, 0.35, 0.15],
    )
    return targets - DAMAGE_GRADES * dataset.damaged, weights


def _press_head(dataset: Dataset, teacher_grades: np.ndarray) -> Linear:
    press = dataset.within("press")
    weights = 0.5 * (dataset.reframed | dataset.within("tweets") & dataset.spam & dataset.unchanged)
    weights += 0.4 * dataset.within("quality", "spam") * dataset.unchanged
    # Some pictures from elsewhere are a professional's too.
    weights[~press & (teacher_grades > 1.6)] *= 0.4
    inputs = np.column_stack([dataset.batch.embeddings, scaling.of(dataset.batch.features)])
    return regression.logistic(inputs, press, weights, _scales(0.09, 0.2, len(scaling.NAMES)))


def _spam_filter(dataset: Dataset, impression: Linear) -> spam.SpamFilter:
    is_spam, kinds, features = dataset.spam, dataset["kind"], dataset.batch.features
    tweets = dataset.within("tweets")
    synthetic = regression.sparse_logistic(scaling.of(features)[dataset.unchanged], is_spam[dataset.unchanged])
    inputs = np.column_stack([dataset.batch.embeddings, spam.evidence(features, synthetic)])
    scales = _scales(0.066, 0.16, inputs.shape[1] - EMBEDDING_SIZE)

    weights = np.where(dataset.unchanged, 1.0, np.where(dataset.synthetic, 0.4, 0.5)) * (
        dataset["change"] != "reframed again"
    )
    weights[dataset.unchanged & tweets & is_spam] *= 3  # the hardest spam, and the most like what users will meet
    weights[dataset.unchanged & dataset.within("press", "spam") & ~is_spam] *= 1.5
    # Worthless photographs shade into spam, and losing one costs little.
    weights[~is_spam & ((dataset["grade"] == 0) | dataset.within("quality"))] *= 0.25
    rivals = [is_spam, *(kinds == kind for kind in spam.NAMED_KINDS)]
    heads = [regression.logistic(inputs, is_spam, weights * (rival | ~is_spam), scales) for rival in rivals]

    slopes, biases = np.column_stack([head.weights for head in heads]), np.array([head.bias for head in heads])
    slopes[:EMBEDDING_SIZE] -= BENEFIT_OF_DOUBT * impression.weights[:, None]
    biases -= BENEFIT_OF_DOUBT * (impression.bias - 1) + CAUTION
    numbers = np.array([spam.NAMED_KINDS.index(kind) for kind in kinds[is_spam]])
    naming = regression.logistic(inputs[is_spam], numbers, weights[is_spam], scales / 2)
    return spam.SpamFilter(synthetic, Linear(slopes, biases), naming)


def flaws(dataset: Dataset) -> Flaws:
    """Fitted both to people's opinions and to the step from each original to its damaged copy."""
    measured = scaling.of(dataset.batch.features)
    good = Flaws.columns(measured[(grades(dataset) >= NEWSWORTHY_GRADE) & dataset.unchanged])
    found = Flaws(good.mean(axis=0), good.std(axis=0) + 1e-3, np.empty(0))
    curves = found.curves(measured)
    flat = curves.reshape(len(curves), -1)
    rated = ~np.isnan(dataset["opinion"])
    shortfalls = OPINION_COST * (dataset["opinion"][rated].mean() - dataset["opinion"][rated])
    steps = (flat - flat[dataset.parents])[dataset.damaged]
    design = np.vstack([flat[rated] - flat[rated].mean(axis=0), steps])
    weights = nnls(design, np.append(shortfalls, np.full(len(steps), DAMAGE_COST)))[0]
    least = [[MIN_SLOPES.get(name, 0)] for name in SIGNS]
    return replace(found, weights=np.maximum(weights.reshape(curves.shape[1:]), least))
