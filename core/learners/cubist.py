"""Cubist, written from Quinlan (1992, 1993) and Kuhn and Johnson (2013)."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from ..data.covariate import Covariate
from ..runtime.arrays import Array
from ..runtime.job import Job
from ..stored import require, require_array, require_numbers, require_part
from .base import Dimensions, Exhibit, Hyperparameter, Learner, Predictor, Setting, Training
from .encoding import CONTINUOUS
from .instances import Instances, weight_at
from .origins import NearZero
from .rule_sets import RuleSets
from .trees.growing import empty_nodes
from .trees.model_trees import grow_model_tree
from .trees.node_models import fit_and_prune
from .trees.nodes import Trees
from .trees.rules import list_paths, make_rules, rules_as_trees
from .trees.steps import LEAF

_MOST_RULES = 100
_MOST_NEIGHBOURS = 9


@dataclass(frozen=True)
class RuleModel(Predictor, kind="rule_model"):
    """Committees of rules, and nothing else."""

    rules: RuleSets

    def predict(self, x: Array) -> Array:
        return self.rules.predict_each(x, np.array([len(self.rules)]))[0]

    def exhibits(self, covariates: Sequence[Covariate]) -> list[Exhibit]:
        rules = self.rules.describe([each.name for each in covariates], [each.labels for each in covariates])
        return [Exhibit("Cubist's rules", pd.DataFrame(rules, columns=["Committee", "If", "Then"]))]

    def check(self, levels: Array) -> None:
        require_part(self.rules, RuleSets, levels)


@dataclass(frozen=True)
class CorrectedRuleModel(RuleModel, kind="corrected_rule_model"):
    """Committees of rules, plus the weighted mean of their errors at the nearest training rows.

    Attributes
    ----------
    residuals : float64 (rows,)
        The target less the rules' prediction, for each of `instances`.
    neighbours
        How many rows to use, from 1 to 9.
    lowest, highest
        Limits of the corrected prediction.
    """

    instances: Instances
    residuals: Array
    neighbours: int
    lowest: float
    highest: float

    def predict(self, x: Array) -> Array:
        counts = np.array([self.neighbours])
        shift = _corrections(self.instances, self.residuals[None], counts, x, Job())[0]
        return np.clip(super().predict(x) + shift, self.lowest, self.highest)

    def check(self, levels: Array) -> None:
        super().check(levels)
        require_part(self.instances, Instances, levels)
        require_array(self.residuals, np.float64, self.instances.columns.shape[1:], "residuals")
        require(
            type(self.neighbours) is int and 1 <= self.neighbours <= _MOST_NEIGHBOURS, "number of neighbours"
        )
        require_numbers(self.lowest, self.highest, what="prediction limits")
        require(self.lowest <= self.highest, "prediction limits")


def _corrections(instances: Instances, residuals: Array, counts: Array, x: Array, job: Job) -> Array:
    """For each row of `residuals`, its weighted mean over so many neighbours, all from one search.

    A residual of 0 at the limit of reach joins the mean, so few or far neighbours correct less.
    """
    shifts = np.empty((len(counts), len(x)))
    for rows, found, weights in instances.nearest(x, int(counts.max())):
        job.check()
        for shift, own, count in zip(shifts, residuals, counts, strict=True):
            total = weights[:, :count].sum(axis=1) + weight_at(instances.reach)
            shift[rows] = (own[found[:, :count]] * weights[:, :count]).sum(axis=1) / total
    return shifts


def _extrapolation_limits(low: Array, high: Array) -> Array:
    """Widen ranges of the target by their own width on each side, but not across zero."""
    lowest, highest = low - (high - low), high + (high - low)
    return np.stack(
        [np.where(low >= 0, lowest.clip(0), lowest), np.where(high <= 0, highest.clip(None, 0), highest)],
        axis=-1,
    )


class _RuleGrower:
    """Fits one set of rules after another to changing targets on the same rows."""

    def __init__(self, training: Training) -> None:
        self._training, self._nodes = training, empty_nodes(training.ranked)
        encoding = training.encoding
        linear = encoding.category == CONTINUOUS
        self._source, self._centre, self._scale = (
            encoding.source[linear],
            encoding.centre[linear],
            encoding.scale[linear],
        )
        self._term_of = np.zeros(len(training.levels), np.int64)
        self._term_of[self._source] = 1 + np.arange(len(self._source))
        self._table = np.ones((len(self._source) + 2, len(training.y)))
        self._table[1:-1] = ((training.x[:, self._source] - self._centre) / self._scale).T
        self._y = np.array(training.y, np.float64)
        # 1% of the rows, from 3 to 20; on large data more, which bounds the depth and so the time.
        self._least_rows = max(3, min(20, len(training.y) // 100), len(training.y) // (2 * _MOST_RULES))

    def grow(self, target: Array) -> RuleSets:
        training, nodes, ranked = self._training, self._nodes, self._training.ranked
        centre, spread = training.target_scale()
        self._table[-1] = (target - centre) / spread
        count, tested = grow_model_tree(nodes, ranked, self._table, self._term_of, self._least_rows)
        # Models use only the covariates that the tree tests, and their cost is quadratic in the table's rows.
        used = np.flatnonzero(tested[:, 1:-1].any(axis=0))
        terms = np.concatenate([[0], 1 + used, [len(self._table) - 1]])
        table = self._table[terms].take(nodes.rows, axis=1)
        node_models, savings = fit_and_prune(nodes, table, tested.take(terms, axis=1))
        parent, leaves = self._limit_leaves(count, savings)
        models, conditions, ranges = make_rules(nodes, ranked, parent, leaves, table, node_models, self._y)
        slopes = np.zeros((len(models), len(training.levels)))
        slopes[:, self._source[used]] = spread * models[:, 1:] / self._scale[used]
        return RuleSets(
            Trees(*rules_as_trees(nodes, parent, conditions, ranked.levels)),
            np.array([0, len(models)], np.int32),
            centre + spread * models[:, 0] - (slopes[:, self._source] * self._centre).sum(axis=1),
            slopes,
            _extrapolation_limits(*ranges.T),
            centre,
        )

    def _limit_leaves(self, count: int, savings: Array) -> tuple[Array, Array]:
        """Undo the tests that save least until few enough leaves remain; return parents and leaves."""
        while True:
            parent, leaves = list_paths(self._nodes, count)
            if len(leaves) <= _MOST_RULES:
                return parent, leaves
            twigs = np.flatnonzero(np.bincount(parent[leaves]) == 2)
            self._nodes.covariate[twigs[savings[twigs].argmin()]] = LEAF


def _committees(training: Training) -> Iterator[tuple[RuleSets, Array]]:
    """Yield sets of rules with their predictions for the training rows. Each offsets the one before."""
    grower, target, x = _RuleGrower(training), training.y, np.asfortranarray(training.x)
    while True:
        training.job.check()
        rules = grower.grow(target)
        fitted = rules.predict_each(x, np.array([1]))[0]
        yield rules, fitted
        target = 2 * training.y - fitted


def _fit_rules(training: Training, counts: Array) -> tuple[RuleSets, Array]:
    """Fit the most committees in `counts`; also return the training residuals under each count."""
    members, fitted = zip(*islice(_committees(training), counts.max()), strict=True)
    return RuleSets.join(members), training.y - np.cumsum(fitted, axis=0)[counts - 1] / counts[:, None]


def _overall_limits(training: Training) -> tuple[float, float]:
    lowest, highest = _extrapolation_limits(training.y.min(), training.y.max()).tolist()
    return lowest, highest


class Cubist(Learner):
    def hyperparameters(self, shape: Dimensions) -> list[Hyperparameter]:
        return [
            Hyperparameter("committees", 20, (1, 10, 20), (1, 10, 20), range(1, 101), highest=100),
            Hyperparameter(
                "neighbors", 0, (0, 5, 9), (0, 5, 9), range(10), lowest=0, highest=_MOST_NEIGHBOURS
            ),
        ]

    def fit(self, training: Training, setting: Setting) -> RuleModel:
        rules, (residuals,) = _fit_rules(training, np.array([setting["committees"]]))
        if not setting["neighbors"]:
            return RuleModel(rules)
        instances = Instances.learn(training)
        return CorrectedRuleModel(
            rules, instances, residuals, int(setting["neighbors"]), *_overall_limits(training)
        )

    def predict_grid(self, training: Training, settings: Sequence[Setting], x: Array) -> Array:
        """One fit serves every number of committees, and one search every number of neighbours."""
        committees = np.array([setting["committees"] for setting in settings])
        neighbours = np.array([setting["neighbors"] for setting in settings])
        rules, residuals = _fit_rules(training, committees)
        predictions, corrected = rules.predict_each(x, committees), neighbours > 0
        if corrected.any():
            shifts = _corrections(
                Instances.learn(training), residuals[corrected], neighbours[corrected], x, training.job
            )
            predictions[corrected] = np.clip(predictions[corrected] + shifts, *_overall_limits(training))
        return predictions


LEARNER = NearZero(Cubist())
