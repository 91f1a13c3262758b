"""The training rows whose errors correct Cubist's rules nearby (Kuhn and Johnson 2013, section 8.7)."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..kernel import kernel
from ..stored import Stored, require, require_array, require_numbers
from .base import Training

# A continuous covariate adds the most to a distance, 1, at this many standard deviations.
_FULL_DIFFERENCE = 5
_SAMPLED_PAIRS = 2000
# Covariate values compared between two chances to cancel.
_WORK_PER_BLOCK = 200_000_000


@dataclass(frozen=True)
class Instances(Stored, kind="instances"):
    """Rows among which neighbours are found, at the distance Σ min(`caps`, |difference| / `scale`).

    Attributes
    ----------
    columns : float32 (covariates, rows)
        The rows' covariates, less `centre` and over `scale`.
    centre, scale : float64 (covariates,)
    caps : float32 (covariates,)
        The most that each covariate adds to a distance; different categories always add this much.
    reach
        Rows further away than this are not neighbours.
    """

    columns: Array
    centre: Array
    scale: Array
    caps: Array
    reach: float

    @classmethod
    def learn(cls, training: Training) -> Instances:
        """Keep all training rows, and reach as far as the mean distance between them."""
        x, categorical = training.x, training.levels > 0
        varies = np.ptp(x, axis=0) > 0
        centre = np.where(categorical, 0, x.mean(axis=0))
        scale = np.where(categorical | ~varies, 1, _FULL_DIFFERENCE * x.std(axis=0, ddof=1))
        caps = (varies * np.where(categorical, 2 / np.maximum(training.levels, 2), 1)).astype(np.float32)
        rows = ((x - centre) / scale).astype(np.float32)
        first, second = training.rng().integers(len(x), size=(2, _SAMPLED_PAIRS))
        distances = np.minimum(caps, np.abs(rows[first] - rows[second])).sum(axis=1)
        return cls(
            np.ascontiguousarray(rows.T), centre, scale, caps, float(distances[first != second].mean())
        )

    def nearest(self, x: Array, count: int) -> Iterator[tuple[slice, Array, Array]]:
        """Yield blocks of rows with their `count` neighbours and those neighbours' weights, nearest first.

        Where too few are within reach, the rest have weight 0. Ties go to the earlier row.
        """
        step = max(1, min(8192, _WORK_PER_BLOCK // self.columns.size))
        for first in range(0, len(x), step):
            queries = np.ascontiguousarray(
                (x[first : first + step] - self.centre) / self.scale, dtype=np.float32
            )
            found, distances = _search(queries, self.columns, self.caps, np.float32(self.reach), count)
            yield (
                slice(first, first + step),
                found,
                (distances < np.float32(self.reach)) / (distances + np.float64(0.5)),
            )

    def check(self, levels: Array) -> None:
        require_array(self.columns, np.float32, (len(levels), None), "training rows")
        require(self.columns.size, "training rows")
        require_array(self.centre, np.float64, levels.shape, "distance scales")
        require_array(self.scale, np.float64, levels.shape, "distance scales")
        require_array(self.caps, np.float32, levels.shape, "distance caps")
        require_numbers(self.reach, what="reach")
        require((self.scale > 0) & (self.caps >= 0) & (self.caps <= 1), "distance scales")
        require(0 <= self.reach <= 2 * len(levels), "reach")


@kernel
def _search(queries: Array, columns: Array, caps: Array, reach: float, count: int) -> tuple[Array, Array]:
    covariates, rows = columns.shape
    found, distances = np.zeros((len(queries), count), np.int64), np.zeros((len(queries), count), np.float32)
    own = np.zeros(rows, np.float32)
    for query in range(len(queries)):
        for row in range(rows):
            own[row] = 0
        for column in range(covariates):
            values, value, cap = columns[column], queries[query, column], caps[column]
            for row in range(rows):
                difference = abs(values[row] - value)
                own[row] += difference if difference < cap else cap
        kept, near = found[query], distances[query]
        for place in range(count):
            near[place] = reach
        worst = reach
        for row in range(rows):
            if own[row] < worst:
                place = count - 1
                while place and near[place - 1] > own[row]:
                    kept[place], near[place] = kept[place - 1], near[place - 1]
                    place -= 1
                kept[place], near[place] = row, own[row]
                worst = near[count - 1]
    return found, distances
