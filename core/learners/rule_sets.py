"""Cubist's committees of rules: how they are stored, applied and put into words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..kernel import vector_kernel
from ..stored import Stored, require, require_array, require_numbers, require_part
from ..trees.nodes import Trees
from ..trees.traversal import LEAF


@dataclass(frozen=True)
class RuleSets(Stored, kind="rule_sets"):
    """Sets of rules. A set predicts the mean of the rules that cover a row; the sets are averaged.

    Attributes
    ----------
    conditions
        A tree a rule, which gives 1 to the rows that the rule covers and 0 to the others.
    starts : int32 (sets + 1,)
        Each set's first rule and, last, the number of rules.
    intercepts : float64 (rules,)
    slopes : float64 (rules, covariates)
        A rule's linear model, in the units of the covariates and the target.
    limits : float64 (rules, 2)
        The least and the most that a rule may predict.
    fallback
        What a set predicts where none of its rules applies.
    """

    conditions: Trees
    starts: Array
    intercepts: Array
    slopes: Array
    limits: Array
    fallback: float

    @classmethod
    def join(cls, parts: Sequence[RuleSets]) -> RuleSets:
        """Put several into one, in order."""
        sizes = np.concatenate([[0], *(np.diff(part.starts) for part in parts)])
        return cls(
            Trees.join([part.conditions for part in parts]),
            sizes.cumsum().astype(np.int32),
            np.concatenate([part.intercepts for part in parts]),
            np.concatenate([part.slopes for part in parts]),
            np.concatenate([part.limits for part in parts]),
            parts[0].fallback,
        )

    def __len__(self) -> int:
        return len(self.starts) - 1

    def predict_each(self, x: Array, counts: Array) -> Array:
        """The mean of the first so many sets, for each of `counts`. Returns (counts, rows)."""
        means = np.empty((len(counts), len(x)))
        models = self.starts, self.intercepts, self.slopes, self.limits, float(self.fallback)
        for rows, covered in self.conditions.leaf_values(x):
            sums = _running_sums(covered, np.ascontiguousarray(x[rows], dtype=np.float64), *models)
            means[:, rows] = sums[counts] / counts[:, None]
        return means

    def describe(self, names: Sequence[str], labels: Sequence[Sequence[str]]) -> list[tuple[int, str, str]]:
        """Return each rule's set, counted from 1, its conditions and its formula."""
        return [
            (number + 1, self._conditions_text(rule, names, labels), self._formula_text(rule, names))
            for number in range(len(self))
            for rule in range(self.starts[number], self.starts[number + 1])
        ]

    def _conditions_text(self, rule: int, names: Sequence[str], labels: Sequence[Sequence[str]]) -> str:
        trees, node = self.conditions, self.conditions.roots[rule]
        parts: dict[tuple[int, str], str] = {}  # A later test of the same kind is the tighter one.
        members: dict[int, Array] = {}
        while trees.covariate[node] != LEAF:
            column, left = trees.covariate[node], trees.left[node]
            is_right = bool(trees.covariate[left] == LEAF and trees.value[left] == 0)
            if trees.levels[column]:
                members[column] = members.get(column, True) & (trees.left_categories(node) != is_right)
                chosen = ", ".join(str(labels[column][each]) for each in np.flatnonzero(members[column]))
                parts[column, "in"] = f"{{{chosen}}}"
            else:
                parts[column, ">" if is_right else "≤"] = np.format_float_positional(
                    trees.value[node], trim="-"
                )
            node = left + is_right
        return (
            " and ".join(f"{names[column]} {sign} {text}" for (column, sign), text in parts.items())
            or "always"
        )

    def _formula_text(self, rule: int, names: Sequence[str]) -> str:
        terms = [
            f" {'-' if slope < 0 else '+'} {abs(slope):.6g} × {name}"
            for slope, name in zip(self.slopes[rule], names, strict=True)
            if slope
        ]
        return f"{self.intercepts[rule]:.6g}" + "".join(terms)

    def check(self, levels: Array) -> None:
        require_part(self.conditions, Trees, levels)
        rules = len(self.conditions.roots)
        require(np.isin(self.conditions.value[self.conditions.covariate == LEAF], (0, 1)), "rule conditions")
        require_array(self.starts, np.int32, (None,), "rule sets")
        require(len(self.starts) > 1 and self.starts[0] == 0 and self.starts[-1] == rules, "rule sets")
        require(self.starts[:-1] < self.starts[1:], "rule sets")
        require_array(self.intercepts, np.float64, (rules,), "rule intercepts")
        require_array(self.slopes, np.float64, (rules, len(levels)), "rule slopes")
        require_array(self.limits, np.float64, (rules, 2), "rule limits")
        require(self.limits[:, 0] <= self.limits[:, 1], "rule limits")
        require_numbers(self.fallback, what="fallback prediction")


@vector_kernel
def _running_sums(
    covered: Array,
    x: Array,
    starts: Array,
    intercepts: Array,
    slopes: Array,
    limits: Array,
    fallback: float,
) -> Array:
    """Row k of the result sums the predictions of the first k sets."""
    count = len(x)
    sums, votes, inside = np.zeros((len(starts), count)), np.zeros(count), np.zeros(count + 1, np.uint32)
    for number in range(1, len(starts)):
        total = sums[number]
        for rule in range(starts[number - 1], starts[number]):
            applies, own, size = covered[rule], slopes[rule], np.uint64(0)
            for row in range(count):
                inside[size] = row
                size += np.uint64(applies[row] > 0)
            for at in range(size):
                chosen, value = inside[at], intercepts[rule]
                for column in range(len(own)):
                    value += own[column] * x[chosen, column]
                total[chosen] += min(limits[rule, 1], max(limits[rule, 0], value))
                votes[chosen] += 1
        for row in range(count):
            total[row] = sums[number - 1, row] + (total[row] / votes[row] if votes[row] else fallback)
            votes[row] = 0
    return sums
