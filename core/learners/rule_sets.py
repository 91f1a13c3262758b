"""Cubist's committees of rules: how they are stored, applied and put into words."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..runtime.arrays import Array
from ..runtime.kernel import lowest_bit, vector_kernel
from ..stored import Stored, require, require_array, require_numbers, require_part
from .trees.nodes import Trees
from .trees.steps import LEAF

# A float64 holds whole numbers of this many bits exactly.
_RULES_PER_WORD = 52
_BLOCK = 2048


@dataclass(frozen=True)
class RuleSets(Stored, kind="rule_sets"):
    """Sets of rules. A set predicts the mean of the rules that cover a row; the sets are averaged.

    Attributes
    ----------
    conditions
        A tree a rule, which gives 1 to the rows that the rule covers and 0 to the others. Each tree's
        nodes lie together, in the order of the rules.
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
        flags, words = self._flagging_trees(), np.arange(len(self.intercepts)) // _RULES_PER_WORD
        set_of = np.repeat(np.arange(len(self)), np.diff(self.starts))
        models = set_of, self.intercepts, self.slopes, self.limits, float(self.fallback)
        means = np.empty((len(counts), len(x)))
        for first in range(0, len(x), _BLOCK):
            rows = np.ascontiguousarray(x[first : first + _BLOCK], dtype=np.float64)
            sums = _running_sums(flags.totals(rows, words), rows, *models)
            means[:, first : first + _BLOCK] = (sums[:, counts - 1] / counts).T
        return means

    def _flagging_trees(self) -> Trees:
        """The conditions with a power of two for each 1, so that a sum of trees tells which rules apply."""
        if "_flags" not in vars(self):
            trees = self.conditions
            bit = np.ldexp(np.float32(1), _owners(trees) % _RULES_PER_WORD)
            vars(self)["_flags"] = replace(
                trees, value=np.where(trees.covariate == LEAF, bit, 1) * trees.value
            )
        return vars(self)["_flags"]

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
                chosen = ", ".join(
                    str(labels[column][each]) for each in np.flatnonzero(members[column]).tolist()
                )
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
        trees, rules = self.conditions, len(self.conditions.roots)
        require(trees.roots[0] == 0 and np.all(trees.roots[:-1] < trees.roots[1:]), "rule conditions")
        owner, tests = _owners(trees), trees.covariate != LEAF
        require(owner[tests] == owner[trees.left[tests] + 1], "rule conditions")
        require(np.isin(trees.value[~tests], (0, 1)), "rule conditions")
        require_array(self.starts, np.int32, (None,), "rule sets")
        require(len(self.starts) > 1 and self.starts[0] == 0 and self.starts[-1] == rules, "rule sets")
        require(self.starts[:-1] < self.starts[1:], "rule sets")
        require_array(self.intercepts, np.float64, (rules,), "rule intercepts")
        require_array(self.slopes, np.float64, (rules, len(levels)), "rule slopes")
        require_array(self.limits, np.float64, (rules, 2), "rule limits")
        require(self.limits[:, 0] <= self.limits[:, 1], "rule limits")
        require_numbers(self.fallback, what="fallback prediction")


def _owners(trees: Trees) -> Array:
    """The tree that each node belongs to, if each tree's nodes lie together."""
    return np.searchsorted(trees.roots, np.arange(len(trees.value)), side="right").astype(np.int32) - 1


@vector_kernel
def _running_sums(
    flags: Array, x: Array, set_of: Array, intercepts: Array, slopes: Array, limits: Array, fallback: float
) -> Array:
    """For each row, the running sum of the sets' predictions."""
    sums, votes = np.zeros((len(x), set_of[-1] + 1)), np.zeros(set_of[-1] + 1)
    for row in range(np.uint64(len(x))):
        for word in range(np.uint64(len(flags))):
            remaining = np.uint64(flags[word, row])
            while remaining:
                rule = word * np.uint64(_RULES_PER_WORD) + lowest_bit(remaining)
                remaining &= remaining - np.uint64(1)
                value = intercepts[rule]
                for column in range(np.uint64(x.shape[1])):
                    value += slopes[rule, column] * x[row, column]
                sums[row, set_of[rule]] += min(limits[rule, 1], max(limits[rule, 0], value))
                votes[set_of[rule]] += 1
        total = 0.0
        for number in range(len(votes)):
            total += sums[row, number] / votes[number] if votes[number] else fallback
            sums[row, number], votes[number] = total, 0
    return sums
