"""Prediction limits for any learner, by normalised conformal prediction on out-of-fold residuals.

The typical size of an error is modelled from the prediction and the dissimilarity index. Quantiles
of the residuals, each divided by its typical size, then give the limits.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..learners.linear import solve_symmetric
from ..stored import Stored, require, require_array, require_numbers

_SHARES = np.linspace(0, 1, 1001)
# Pulls the two slopes towards zero, as if by this many samples that show no trend.
_SHRINKAGE = 10.0


@dataclass(frozen=True)
class Intervals(Stored, kind="intervals"):
    """Calibrated errors.

    Attributes
    ----------
    log_offset
        None if errors are added; otherwise they are errors of log(value + offset).
    ranges : float64 (2, 2)
        The lowest and highest prediction and dissimilarity index that the trend is followed to.
    trend : float64 (3,)
        The log of the typical error: its slopes on those two, and its intercept.
    quantiles : float64 (1001,)
        Of residual over typical error, at even steps from 0 to 1.
    count
        The number of samples behind them.
    """

    log_offset: float | None
    ranges: Array
    trend: Array
    quantiles: Array
    count: int
    non_negative: bool

    @classmethod
    def learn(
        cls,
        y: Array,
        predicted: Array,
        index: Array,
        count: int,
        log_offset: float | None,
        non_negative: bool,
    ) -> Intervals:
        """Calibrate on out-of-fold predictions; `count` samples may appear once for each repeat."""
        centre = _forward(predicted, log_offset)
        residuals = _forward(y, log_offset) - centre
        ranges = np.quantile([centre, index], [0.01, 0.99], axis=1).T.copy()
        drivers = _drivers(centre, index, ranges)
        trend = _fit_trend(drivers, np.abs(residuals), _SHRINKAGE * len(y) / count)
        return cls(
            log_offset,
            ranges,
            trend,
            np.quantile(residuals / np.exp(drivers @ trend), _SHARES),
            count,
            non_negative,
        )

    def limits(self, predicted: Array, index: Array, level: float) -> Array:
        """Shape (2, rows): the lower and the upper limit."""
        # With few samples the tails must be taken a little further out to hold their share.
        tail = max(1 - (1 + level) / 2 * (self.count + 1) / self.count + 0.5 / self.count, 0)
        below, above = np.interp([tail, 1 - tail], _SHARES, self.quantiles)
        centre = _forward(predicted, self.log_offset)
        limits = centre + np.outer(
            [min(below, 0), max(above, 0)], np.exp(_drivers(centre, index, self.ranges) @ self.trend)
        )
        if self.log_offset is not None:
            limits = np.exp(limits) - self.log_offset
        limits = np.array([np.minimum(limits[0], predicted), np.maximum(limits[1], predicted)])
        return np.maximum(limits, 0) if self.non_negative else limits

    def check(self, levels: Array) -> None:
        require_array(self.ranges, np.float64, (2, 2), "intervals")
        require_array(self.trend, np.float64, (3,), "intervals")
        require_array(self.quantiles, np.float64, _SHARES.shape, "intervals")
        require_numbers(self.log_offset or 0, self.count, self.non_negative, what="intervals")
        require(self.count > 0, "intervals")


def _forward(values: Array, log_offset: float | None) -> Array:
    return values if log_offset is None else np.log(values + log_offset)


def _drivers(centre: Array, index: Array, ranges: Array) -> Array:
    """Each from 0 to 1 over its range, and a column of ones."""
    spans = np.maximum(ranges[:, 1] - ranges[:, 0], 1e-300)
    scaled = np.clip(np.column_stack([centre, index]), ranges[:, 0], ranges[:, 1]) - ranges[:, 0]
    return np.column_stack([scaled / spans, np.ones(len(centre))])


def _fit_trend(drivers: Array, sizes: Array, shrinkage: float) -> Array:
    """A log-link GLM of error size. Errors may not shrink as places get less like the samples."""
    # The largest errors are capped, or one outlier would decide the slopes.
    sizes = np.minimum(sizes, np.quantile(sizes, 0.98)) + 1e-12
    for used in ([0, 1, 2], [0, 2]):
        x, trend = drivers[:, used], np.zeros(3)
        trend[2] = np.log(sizes.mean())
        penalty = shrinkage * x.var(axis=0)
        for _ in range(30):
            slope = (sizes / np.exp(x @ trend[used]) - 1) @ x - penalty * trend[used]
            trend[used] += np.clip(solve_symmetric(x.T @ x + np.diag(penalty), slope), -1, 1)
        if trend[1] >= 0:
            break
    return trend
