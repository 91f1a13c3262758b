"""Stochastic gradient boosting (Friedman 2002): fitted by scikit-learn, applied by the tree engine."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

from ..runtime.arrays import Array
from ..stored import require_numbers, require_part
from .base import Dimensions, Hyperparameter, Learner, Predictor, Setting, Training, grouped
from .origins import NearZero
from .trees.nodes import Trees
from .trees.steps import LEAF, NO_SUBSET

# A category's mean target is drawn towards the overall mean as if by this many rows.
_PRIOR_ROWS = 10
_SCORING_FOLDS = 5
# Below this, each tree sees all rows instead of a random half.
_LEAST_ROWS_TO_SAMPLE = 50
# scikit-learn takes covariate values within 1e-7 as equal, and a node's variance below 2e-16 as none.
_LEAST_SPREAD = 2.0**-7


@dataclass(frozen=True)
class BoostedTrees(Predictor, kind="boosted_trees"):
    """`intercept` plus the sum of the trees, made a probability if `logistic`."""

    trees: Trees
    intercept: float
    logistic: bool

    def predict(self, x: Array) -> Array:
        return self.predict_each(x, np.array([len(self.trees.roots)]))[0]

    def predict_each(self, x: Array, counts: Array) -> Array:
        """Predict with the first so many trees, for each of `counts`."""
        scores = self.intercept + self.trees.running_totals(x, counts)
        return expit(scores) if self.logistic else scores

    def check(self, levels: Array) -> None:
        require_part(self.trees, Trees, levels)
        require_numbers(self.intercept, self.logistic, what="intercept")


def _category_scores(categories: Array, y: Array, levels: int) -> Array:
    """Each category's shrunken mean of a centred target, after a 0 for unknown categories."""
    sums, counts = np.bincount(categories, y, levels), np.bincount(categories, minlength=levels)
    return np.append(0, sums / (counts + _PRIOR_ROWS)).astype(np.float32)


def scored_covariates(training: Training) -> tuple[Array, dict[int, Array]]:
    """The covariates with each category replaced by a score, and the scores to use for new rows.

    A training row's score comes from other rows. With its own target in it, a covariate with many
    categories would seem to explain everything.
    """
    x, y, scores = training.x.astype(np.float32), training.y - training.y.mean(), {}
    folds = training.rng().permutation(len(y)) % _SCORING_FOLDS
    for column in np.flatnonzero(training.levels).tolist():
        categories, levels = training.x[:, column].astype(np.int64), training.levels[column]
        scores[column] = _category_scores(categories, y, levels)
        for fold in range(_SCORING_FOLDS):
            own = folds == fold
            x[own, column] = _category_scores(categories[~own], y[~own], levels)[categories[own] + 1]
    return x, scores


def _magnification(values: Array) -> Array:
    """For each column, 1 or the power of two that lifts a tiny spread to about 1,000 without rounding."""
    spreads = values.std(axis=0, dtype=float)
    tiny = (np.ptp(values, axis=0) > 0) & (spreads < _LEAST_SPREAD)
    return np.where(tiny, np.ldexp(1.0, 10 - np.frexp(spreads)[1]), 1.0)


def _magnifications(training: Training) -> tuple[Array, float]:
    """Of the scored covariates and of the target."""
    target = 1.0 if training.task.logistic else float(_magnification(training.y))
    return _magnification(training.view(scored_covariates)[0]), target


def fit_booster(training: Training, setting: Setting) -> Any:
    """scikit-learn's model of the scored covariates; a regression target is centred. Both may be magnified."""
    (x, _), rows = training.view(scored_covariates), len(training.y)
    booster = (GradientBoostingClassifier if training.task.logistic else GradientBoostingRegressor)(
        n_estimators=setting["trees"],
        max_depth=setting["depth"],
        learning_rate=setting["rate"],
        subsample=0.5 if rows >= _LEAST_ROWS_TO_SAMPLE else 1.0,
        min_samples_leaf=max(3, min(10, rows // 20)),
        max_features=max(3, x.shape[1] // 3) if x.shape[1] > 3 else None,
        random_state=int(training.rng().integers(2**32)),
    )
    x_factors, y_factor = training.view(_magnifications)
    y = (training.y - training.target_scale()[0]) * y_factor
    return booster.fit(x * x_factors, y, monitor=lambda *_: training.job.check())


def _convert(tree: Any, rate: float, training: Training) -> Trees:
    """One of scikit-learn's trees, with its cuts on scores turned into subsets of categories."""
    scores, levels = training.view(scored_covariates)[1], training.levels.astype(np.int32)
    x_factors, y_factor = training.view(_magnifications)
    tests = np.flatnonzero(tree.children_left >= 0)
    order = np.append(0, np.column_stack([tree.children_left[tests], tree.children_right[tests]]))
    left = np.zeros(len(order), np.int32)
    left[tests] = 1 + 2 * np.arange(len(tests))
    left = left[order]
    covariate = np.where(left > 0, tree.feature[order], LEAF).astype(np.int32)
    threshold = tree.threshold[order] / x_factors[covariate]
    # Rounding a threshold up to the next float32 would send that value the wrong way.
    cut = threshold.astype(np.float32)
    cut = np.where(cut > threshold, np.nextafter(cut, np.float32(-np.inf)), cut)
    value = np.where(left > 0, cut, rate * tree.value[order, 0, 0] / y_factor).astype(np.float32)
    subset, subsets = np.full(len(order), NO_SUBSET, np.int32), np.zeros(0, np.uint32)
    for node in np.flatnonzero((left > 0) & (levels[covariate] > 0)):
        flags = np.packbits(scores[covariate[node]] <= cut[node], bitorder="little").tobytes()
        subset[node], value[node] = len(subsets), 0
        subsets = np.append(subsets, np.frombuffer(flags + bytes(-len(flags) % 4), "<u4"))
    return Trees(np.zeros(1, np.int32), covariate, value, left, subset, subsets, levels)


class GradientBoosting(Learner):
    def hyperparameters(self, shape: Dimensions) -> list[Hyperparameter]:
        counts, rates = (25, 50, 100, 200), (0.01, 0.02, 0.03, 0.05, 0.07, 0.1, 0.15, 0.2)
        return [
            Hyperparameter("trees", 200, counts, (*counts, 350, 500), range(25, 501, 25), highest=10_000),
            Hyperparameter("depth", 4, (), (2, 4, 6), range(1, 9), highest=20),
            Hyperparameter("rate", 0.05, (), (), rates, whole=False, lowest=1e-4, highest=1),
        ]

    def fit(self, training: Training, setting: Setting) -> BoostedTrees:
        stages = fit_booster(training, setting).estimators_[:, 0]
        trees = Trees.join([_convert(stage.tree_, setting["rate"], training) for stage in stages])
        mean = training.y.mean()
        return BoostedTrees(
            trees, float(logit(mean) if training.task.logistic else mean), training.task.logistic
        )

    def predict_grid(self, training: Training, settings: Sequence[Setting], x: Array) -> Array:
        """At each depth and rate, the longest run serves the shorter ones."""
        predictions = np.empty((len(settings), len(x)))
        runs = [{"run": (setting["depth"], setting["rate"])} for setting in settings]
        for positions in grouped(runs, "run").values():
            counts = np.array([settings[position]["trees"] for position in positions])
            longest = self.fit(training, {**settings[positions[0]], "trees": int(counts.max())})
            predictions[positions] = longest.predict_each(x, counts)
        return predictions


LEARNER = NearZero(GradientBoosting())
