import numpy as np
import pytest
import xgboost

from ranking.learning.trees import Trees


@pytest.mark.parametrize("objective", ["reg:squarederror", "binary:logistic"])
@pytest.mark.parametrize("least_weight", [1, 20, 10**6])  # full trees, ragged ones, and lone leaves
def test_arrays_predict_what_xgboost_does(objective, least_weight):
    random = np.random.default_rng(0)
    inputs = random.normal(size=(400, 5)).round(1)
    targets = inputs[:, 0] * inputs[:, 1] + inputs[:, 2] > 0.5
    inputs[random.random(inputs.shape) < 0.1] = np.nan
    settings = {"objective": objective, "max_depth": 4, "min_child_weight": least_weight, "nthread": 1}
    booster = xgboost.train(settings, xgboost.DMatrix(inputs[:300], targets[:300]), 20)
    trees, data = Trees.of(booster), xgboost.DMatrix(inputs)

    assert trees.predict(inputs) == pytest.approx(booster.predict(data, output_margin=True), abs=1e-5)
    expected = booster.predict(data, pred_contribs=True, approx_contribs=True)[:20, :-1]
    assert np.array([trees.contributions(row) for row in inputs[:20]]) == pytest.approx(expected, abs=1e-5)
