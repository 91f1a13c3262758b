"""Binary trees in flat arrays."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...runtime.arrays import Array
from ...stored import Stored, require, require_array
from .steps import LEAF, NO_SUBSET, compile_steps
from .traversal import add_leaf_values

# Few enough to stay in the cache until they are read.
_VALUES_PER_BLOCK = 100_000


@dataclass(frozen=True)
class Trees(Stored, kind="trees"):
    """Any number of binary trees.

    Attributes
    ----------
    roots : int32 (trees,)
        Each tree's first node.
    covariate : int32 (nodes,)
        The covariate that a node tests, or `LEAF`.
    value : float32 (nodes,)
        A leaf's value, or the threshold of a continuous test: at most this goes left.
    left : int32 (nodes,)
        The left child; the right child follows it. Children come after their parent.
    subset : int32 (nodes,)
        Where a categorical test's words start in `subsets`, or `NO_SUBSET`.
    subsets : uint32
        Bit ``category + 1`` of a test's words is set if the category goes left; bit 0 stands for
        unknown categories.
    levels : int32 (covariates,)
        Number of categories; 0 for a continuous covariate.
    """

    roots: Array
    covariate: Array
    value: Array
    left: Array
    subset: Array
    subsets: Array
    levels: Array

    @classmethod
    def join(cls, parts: Sequence[Trees]) -> Trees:
        """Put several sets of trees into one, in order."""
        node_starts = np.cumsum([0, *(len(part.value) for part in parts[:-1])]).tolist()
        subset_starts = np.cumsum([0, *(len(part.subsets) for part in parts[:-1])]).tolist()
        placed = list(zip(parts, node_starts, subset_starts, strict=True))
        return cls(
            np.concatenate([part.roots + np.int32(start) for part, start, _ in placed]),
            np.concatenate([part.covariate for part in parts]),
            np.concatenate([part.value for part in parts]),
            np.concatenate([part.left + np.int32(start) for part, start, _ in placed]),
            np.concatenate([part.subset + np.int32(start) * (part.subset >= 0) for part, _, start in placed]),
            np.concatenate([part.subsets for part in parts]),
            parts[0].levels,
        )

    def total(self, x: Array) -> Array:
        """Sum the leaf values that each row of `x`, shape (rows, covariates), reaches."""
        return self.totals(x, np.zeros(len(self.roots), np.int64))[0]

    def running_totals(self, x: Array, counts: Array) -> Array:
        """Sum the leaf values of the first so many trees, for each of `counts`. Returns (counts, rows)."""
        sizes = np.unique(counts)
        stages = np.searchsorted(sizes, np.arange(len(self.roots)), side="right")
        return self.totals(x, stages).cumsum(axis=0)[np.searchsorted(sizes, counts)]

    def leaf_values(self, x: Array) -> Iterator[tuple[slice, Array]]:
        """Yield blocks of rows of `x` with the value that each tree gives them, shape (trees, rows)."""
        trees = np.arange(len(self.roots))
        step = max(256, _VALUES_PER_BLOCK // len(trees))
        for first in range(0, len(x), step):
            yield slice(first, first + step), self.totals(x[first : first + step], trees)

    def totals(self, x: Array, groups: Array) -> Array:
        """Sum leaf values by group of trees; `groups` numbers each tree's. Returns (groups, rows)."""
        if x.shape[1] != len(self.levels):
            raise ValueError(f"The trees need {len(self.levels)} covariates, not {x.shape[1]}.")
        if "_program" not in vars(self):
            nodes = self.roots, self.covariate, self.value, self.left, self.subset, self.subsets, self.levels
            vars(self)["_program"] = compile_steps(*nodes)
        sums = np.zeros((groups.max() + 1, len(x)))
        columns = np.ascontiguousarray(x.T, dtype=np.float32)
        add_leaf_values(columns, self.levels, *vars(self)["_program"], groups.astype(np.int64), sums)
        return sums

    def left_categories(self, node: int) -> Array:
        """Whether a node's categorical test sends each category to the left."""
        bits = np.arange(self.levels[self.covariate[node]]) + 1
        return (self.subsets[self.subset[node] + bits // 32] >> bits % 32) & 1 == 1

    def check(self, levels: Array) -> None:
        require_array(self.value, np.float32, (None,), "node values")
        require_array(self.levels, np.int32, levels.shape, "category counts")
        require(self.levels == levels, "category counts")
        count = len(self.value)
        for indexes in (self.covariate, self.left, self.subset):
            require_array(indexes, np.int32, (count,), "node indexes")
        require_array(self.roots, np.int32, (None,), "tree roots")
        require_array(self.subsets, np.uint32, (None,), "category subsets")
        require(len(self.roots) and np.all((self.roots >= 0) & (self.roots < count)), "tree roots")
        require((self.covariate >= LEAF) & (self.covariate < len(levels)), "node covariates")
        tests = np.flatnonzero(self.covariate != LEAF)
        left, start = self.left[tests], self.subset[tests].astype(np.int64)
        require((left > tests) & (left < count - 1), "child indexes")
        require(np.bincount(np.concatenate([left, left + 1, self.roots])) <= 1, "child indexes")
        categories = levels[self.covariate[tests]]
        inside = (start >= 0) & (start + categories // 32 < len(self.subsets))
        require(np.where(categories > 0, inside, start == NO_SUBSET), "category subsets")
