"""Boosted C5.0 trees, written from Quinlan (1993, 1996) and Kuhn and Johnson (2013)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ..runtime.arrays import Array
from ..stored import require, require_part
from .base import Dimensions, Hyperparameter, Learner, Predictor, Setting, Training
from .origins import NearZero
from .trees.gain_ratio_trees import GainRatioGrower
from .trees.nodes import Trees
from .trees.steps import LEAF

# Boosting ends when less weight than this is misclassified, or at least this share of it.
_LEAST_WRONG_WEIGHT = 0.1
_MOST_WRONG_SHARE = 0.49
# After the first useless tree, tests pay only this share of their cost, and the second ends the run.
# Stopping at once often leaves three or four trees, whose few distinct votes rank rows poorly.
_LENIENT_CHARGE = 0.7
# Later trees may have half the leaves of the first, about what R's have, or else this many.
_LEAVES_ALWAYS_ALLOWED = 12


@dataclass(frozen=True)
class ConfidenceVote(Predictor, kind="confidence_vote"):
    """Trees that each give their confidence to one class; the prediction is presence's share of the total.

    A lone tree gives the rest of its confidence to the other class.

    Attributes
    ----------
    trees
        A leaf's value is its confidence, above 0 and at most 1, negated if the leaf predicts absence.
    """

    trees: Trees

    def predict(self, x: Array) -> Array:
        return self.predict_each(x, np.array([len(self.trees.roots)]))[0]

    def predict_each(self, x: Array, counts: Array) -> Array:
        """Predict with the first so many trees, for each of `counts`."""
        counts, shares = np.minimum(counts, len(self.trees.roots)), np.empty((len(counts), len(x)))
        for rows, votes in self.trees.leaf_values(x):
            for share, count in zip(shares, counts, strict=True):
                margin = votes[:count].sum(axis=0)
                total = np.abs(votes[:count]).sum(axis=0)
                share[rows] = margin + (margin < 0) if count == 1 else (total + margin) / (2 * total)
        return shares

    def check(self, levels: Array) -> None:
        require_part(self.trees, Trees, levels)
        confidence = np.abs(self.trees.value[self.trees.covariate == LEAF])
        require((confidence > 0) & (confidence <= 1), "leaf confidences")


def reweighted(weights: Array, wrong: Array) -> Array:
    """Take a quarter of the right rows' lead from them in proportion, and share it equally among the wrong."""
    right_weight = weights[~wrong].sum()
    moved = (right_weight - weights[wrong].sum()) / 4
    return np.where(wrong, weights + moved / wrong.sum(), weights * (1 - moved / right_weight))


def boosted_trees(training: Training) -> Iterator[Trees]:
    """Yield trees for as long as boosting finds useful ones; there is always a first."""
    grower = GainRatioGrower(training.ranked, training.y)
    x, weights = np.asfortranarray(training.x, dtype=np.float32), np.ones(len(training.y))
    most_leaves, charge, first = len(weights), 1.0, True
    while True:
        training.job.check()
        tree, leaves = grower.grow(weights, most_leaves, charge)
        wrong = (tree.total(x) > 0) != training.y
        wrong_weight = weights[wrong].sum()
        useless = leaves == 1 or wrong_weight >= _MOST_WRONG_SHARE * len(weights)
        if useless and charge > _LENIENT_CHARGE:
            charge = _LENIENT_CHARGE
            continue
        if first or not useless:
            yield tree
        if useless or wrong_weight < _LEAST_WRONG_WEIGHT:
            return
        if first:
            most_leaves, first = max(leaves // 2, _LEAVES_ALWAYS_ALLOWED), False
        weights = reweighted(weights, wrong)


class C50(Learner):
    def hyperparameters(self, shape: Dimensions) -> list[Hyperparameter]:
        paper = (5, *range(10, 101, 10))
        return [Hyperparameter("trials", 20, (10, 20, 40), paper, range(1, 101), highest=1000)]

    def fit(self, training: Training, setting: Setting) -> ConfidenceVote:
        return ConfidenceVote(Trees.join(list(islice(boosted_trees(training), setting["trials"]))))

    def predict_grid(self, training: Training, settings: Sequence[Setting], x: Array) -> Array:
        """The longest run serves the shorter ones."""
        counts = np.array([setting["trials"] for setting in settings])
        return self.fit(training, {"trials": int(counts.max())}).predict_each(x, counts)


LEARNER = NearZero(C50())
