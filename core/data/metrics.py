"""Scores of predictions. One that is undefined is NaN, never a stand-in value."""

from __future__ import annotations

from typing import Any, TypeVar

import numpy as np

from ..runtime.arrays import Array
from ..runtime.kernel import kernel

Value = TypeVar("Value", float, Array)

CLASSIFICATION = ("auc", "accuracy", "recall", "specificity", "precision", "f1", "brier")
REGRESSION = ("r2", "pearson_r2", "rmse", "nrmse", "mae", "bias", "ccc")
TITLES = {
    "auc": "AUC",
    "accuracy": "Accuracy",
    "recall": "Recall",
    "specificity": "Specificity",
    "precision": "Precision",
    "f1": "F1",
    "brier": "Brier score",
    "r2": "R²",
    "pearson_r2": "Pearson r²",
    "rmse": "RMSE",
    "nrmse": "NRMSE",
    "mae": "MAE",
    "bias": "Bias",
    "ccc": "Concordance",
}
IN_TARGET_UNITS = ("rmse", "mae", "bias")
# Marks a score on the samples that are left once outliers are dropped from all data.
TRIMMED = "_trimmed"


def goodness(metric: str, value: Value) -> Value:
    """A metric's value, turned so that more is better."""
    metric = metric.removesuffix(TRIMMED)
    return -abs(value) if metric in ("brier", "rmse", "nrmse", "mae", "bias") else value


def rmse(y: Array, predictions: Array) -> Array:
    """For each row of `predictions`."""
    return np.sqrt(np.mean((predictions - y) ** 2, axis=1))


def auc(y: Array, scores: Array, weights: Array | None = None) -> Array:
    """P(a presence scores above an absence), ties counting half, for each row of `scores`."""
    scores = np.atleast_2d(scores)
    present, absent = np.sort(scores[:, y == 1]), np.sort(scores[:, y == 0])
    if not present.size or not absent.size:
        return np.full(len(scores), np.nan)
    if weights is not None:
        ranks = [np.unique(row, return_inverse=True)[1] for row in scores]
        return np.array(
            [np.average(weight_below(own, weights * (1 - y)), weights=weights * y) for own in ranks]
        ) / (weights @ (1 - y))
    return _share_above(np.ascontiguousarray(present), np.ascontiguousarray(absent))


def weight_below(ranks: Array, weights: Array) -> Array:
    """For each row, the weight of the rows of lower rank, and half that of those of its own."""
    tied = np.bincount(ranks, weights)
    return (tied.cumsum() - tied / 2)[ranks]


@kernel
def _share_above(present: Array, absent: Array) -> Array:
    shares = np.zeros(len(present))
    count = absent.shape[1]
    for row in range(len(present)):
        below = not_above = 0
        for score in present[row]:
            while below < count and absent[row, below] < score:
                below += 1
            while not_above < count and absent[row, not_above] <= score:
                not_above += 1
            shares[row] += (below + not_above) / 2
        shares[row] /= count * present.shape[1]
    return shares


def _ratio(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan


def classification_scores(
    y: Array, probability: Array, threshold: Array | float, weights: Array | None = None
) -> dict[str, float]:
    """A sample counts as predicted present from `threshold` up."""
    if not len(y):
        return dict.fromkeys(CLASSIFICATION, np.nan)
    (true_absent, false_present), (false_absent, true_present) = confusion(
        y, probability >= threshold, weights
    )
    return {
        "auc": float(auc(y, probability, weights)[0]),
        "accuracy": (true_present + true_absent)
        / (true_present + true_absent + false_present + false_absent),
        "recall": _ratio(true_present, true_present + false_absent),
        "specificity": _ratio(true_absent, true_absent + false_present),
        "precision": _ratio(true_present, true_present + false_present),
        "f1": _ratio(2 * true_present, 2 * true_present + false_present + false_absent),
        "brier": float(np.average((probability - y) ** 2, weights=weights)),
    }


def confusion(y: Array, predicted_present: Array, weights: Array | None = None) -> list[list[Any]]:
    """Counts with a row for each observed class and a column for each predicted one, absent first."""
    return np.bincount(2 * y.astype(np.int64) + predicted_present, weights, 4).reshape(2, 2).tolist()


def regression_scores(
    y: Array, predicted: Array, overall_mean: float, weights: Array | None = None
) -> dict[str, float]:
    """NRMSE is RMSE over `overall_mean`, the mean of all observations. Bias is predicted minus observed."""
    if not len(y):
        return dict.fromkeys(REGRESSION, np.nan)

    def mean(values: Array) -> float:
        return float(np.average(values, weights=weights))

    errors = predicted - y
    mean_square, bias = mean(errors**2), mean(errors)
    observed_variance, predicted_variance = (
        mean((values - mean(values)) ** 2) if np.ptp(values) else 0.0 for values in (y, predicted)
    )
    covariance = mean((y - mean(y)) * (predicted - mean(predicted)))
    return {
        "r2": 1 - _ratio(mean_square, observed_variance),
        "pearson_r2": _ratio(covariance**2, observed_variance * predicted_variance),
        "rmse": mean_square**0.5,
        "nrmse": _ratio(mean_square**0.5, abs(overall_mean)),
        "mae": mean(np.abs(errors)),
        "bias": bias,
        "ccc": _ratio(2 * covariance, observed_variance + predicted_variance + bias**2)
        if len(y) > 1
        else np.nan,
    }
