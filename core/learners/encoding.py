"""Turns covariates into the standardised numbers that learners other than trees need."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ..runtime.arrays import Array
from ..stored import Stored, require, require_array

CONTINUOUS = -1


@dataclass(frozen=True)
class Encoding(Stored, kind="encoding"):
    """A column for each continuous covariate that varies, and one for each training category.

    Continuous columns are standardised with the n − 1 standard deviation. Dummies are centred only,
    since scaling would set a rare category far from everything else. A category that training never
    saw gets zeros: the average of those that it did.

    Attributes
    ----------
    source : int32 (columns,)
        The covariate that a column comes from.
    category : int32 (columns,)
        The category that it marks, or `CONTINUOUS`.
    centre, scale : float64 (columns,)
    """

    source: Array
    category: Array
    centre: Array
    scale: Array

    @classmethod
    def learn(cls, x: Array, levels: Array) -> Encoding:
        """Learn the columns from training rows, shape (rows, covariates)."""
        means, spreads = x.mean(axis=0), x.std(axis=0, ddof=1)
        columns: list[tuple[Any, ...]] = []
        for source in np.flatnonzero(np.ptp(x, axis=0) > 0):
            if levels[source]:
                counts = np.bincount(x[:, source].astype(np.int64))
                columns += [(source, each, counts[each] / len(x), 1.0) for each in np.flatnonzero(counts)]
            else:
                columns.append((source, CONTINUOUS, means[source], spreads[source]))
        # With nothing that varies, one column of zeros leaves every learner its intercept.
        table = np.array(columns or [(0, CONTINUOUS, means[0], np.finfo(np.float32).max)]).T.copy()
        return cls(table[0].astype(np.int32), table[1].astype(np.int32), table[2], table[3])

    def apply(self, x: Array, dtype: type = np.float64) -> Array:
        """Encode rows. The result, shape (rows, columns), is stored column by column."""
        columns = x.T[self.source].astype(np.float64, copy=False)
        dummies = np.flatnonzero(self.category != CONTINUOUS)
        columns[dummies] = columns[dummies] == self.category[dummies, None]
        for source in np.unique(self.source[dummies]):
            own = np.flatnonzero(self.source == source)
            columns[np.ix_(own, np.flatnonzero(~columns[own].any(axis=0)))] = self.centre[own, None]
        columns -= self.centre[:, None]
        columns /= self.scale[:, None]
        return columns.T.astype(dtype, copy=False)

    def check(self, levels: Array) -> None:
        require_array(self.source, np.int32, (None,), "encoding")
        require_array(self.category, np.int32, self.source.shape, "encoding")
        require_array(self.centre, np.float64, self.source.shape, "encoding")
        require_array(self.scale, np.float64, self.source.shape, "encoding")
        require(len(self.source), "encoding")
        require((self.source >= 0) & (self.source < len(levels)) & (self.scale > 0), "encoding")
        require((self.category >= CONTINUOUS) & (self.category < levels[self.source]), "encoding")
