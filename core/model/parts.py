"""The steps between learners' raw predictions and a model's."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..arrays import Array
from ..stored import Stored, require, require_array, require_numbers


@dataclass(frozen=True)
class LogScale(Stored, kind="log_scale"):
    """log(y + `offset`). Predictions stay from `low` to `high` on that scale, the range of the training
    targets, because the exponential would blow a small extrapolation up into an absurd value."""

    offset: float
    low: float
    high: float

    @classmethod
    def learn(cls, y: Array) -> LogScale:
        """The offset is 0 unless there are zeros; then it is half the 5th percentile of the other values."""
        offset = 0.0 if y.min() > 0 else float(np.quantile(y[y > 0], 0.05)) / 2 if y.max() > 0 else 1.0
        return cls(offset, float(np.log(y.min() + offset)), float(np.log(y.max() + offset)))

    def forward(self, y: Array) -> Array:
        return np.log(y + self.offset)

    def backward(self, logarithms: Array) -> Array:
        return np.exp(np.clip(logarithms, self.low, self.high)) - self.offset

    def check(self, levels: Array) -> None:
        require_numbers(self.offset, self.low, self.high, what="log scale")
        require(self.offset >= 0 and self.low <= self.high < 700, "log scale")


@dataclass(frozen=True)
class Blend(Stored, kind="blend"):
    """A weighted sum of learners' predictions: the stack, or one learner with its bias correction."""

    learners: tuple[str, ...]
    weights: Array
    intercept: float
    logistic: bool
    non_negative: bool

    def apply(self, predictions: Array) -> Array:
        """Blend predictions of shape (learners, rows)."""
        total = self.weights @ predictions + self.intercept
        return expit(total) if self.logistic else np.maximum(total, 0) if self.non_negative else total

    def describe(self) -> str:
        terms = zip(("intercept", *self.learners), (self.intercept, *self.weights), strict=True)
        return ", ".join(f"{name}={weight:.3g}" for name, weight in terms)

    def check(self, levels: Array) -> None:
        require(isinstance(self.learners, tuple) and len(self.learners), "blend")
        require([isinstance(key, str) for key in self.learners], "blend")
        require_array(self.weights, np.float64, (len(self.learners),), "blend")
        require_numbers(self.intercept, self.logistic, self.non_negative, what="blend")
