"""The dissimilarity index and the area of applicability (Meyer and Pebesma 2021)."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.distance import pdist

from ..data.features import Features
from ..data.outliers import fences
from ..folds.partition import Split
from ..learners.base import predict_in_chunks
from ..learners.encoding import CONTINUOUS, Encoding
from ..learners.neighbours import Search
from ..runtime.arrays import Array
from ..runtime.job import Job
from ..stored import Stored, require, require_array, require_numbers, require_part

# The rows on which each covariate is tried, and the most over all covariates.
_SENSITIVITY_ROWS, _ROWS_IN_ALL = 1000, 100_000
_MOST_FOR_MEAN_DISTANCE = 4000


@dataclass(frozen=True)
class Applicability(Stored, kind="applicability"):
    """How unlike the training samples a place is.

    Attributes
    ----------
    encoding
        Standardises, weights, and divides by the mean distance between training samples.
    rows : float32 (samples, columns)
        The encoded training samples.
    threshold
        The largest index that still counts as applicable.
    """

    encoding: Encoding
    rows: Array
    threshold: float

    def assess(self, x: Array) -> Array:
        """Shape (2, rows): the index, and 1 where the model applies. It never does to an unseen category."""
        encoded, unseen = _encode(self.encoding, x)
        if "_search" not in vars(self):
            vars(self)["_search"] = Search(self.rows)
        index = vars(self)["_search"].distances(encoded)
        return np.array([index, (index <= self.threshold) & ~unseen])

    def ranges(self) -> dict[int, tuple[float, float]]:
        """The lowest and highest training value of each continuous covariate, by its position."""
        own = np.flatnonzero(self.encoding.category == CONTINUOUS)
        ends = (
            np.array([self.rows.min(axis=0), self.rows.max(axis=0)]) * self.encoding.scale
            + self.encoding.centre
        )
        return {int(self.encoding.source[at]): (float(ends[0, at]), float(ends[1, at])) for at in own}

    def weightiest(self) -> Array:
        """The positions of the covariates that have a column, from the largest weight down."""
        ordered = self.encoding.source[np.argsort(-self.rows.std(axis=0), kind="stable")]
        return ordered[np.sort(np.unique(ordered, return_index=True)[1])]

    def samples(self, covariates: int) -> Array:
        """The training samples' covariates again; 0 for one that never varied."""
        x, encoding = np.zeros((len(self.rows), covariates)), self.encoding
        for source, category, column in zip(
            encoding.source, encoding.category, (self.rows * encoding.scale + encoding.centre).T, strict=True
        ):
            x[:, source] += column if category == CONTINUOUS else category * (column > 0.5)
        return x

    def strangest(self, x: Array) -> int:
        """The position of the covariate that does most to set these rows apart from the training samples."""
        encoded = _encode(self.encoding, x)[0]
        beyond = np.maximum(self.rows.min(axis=0) - encoded, encoded - self.rows.max(axis=0)).clip(0)
        dummies = self.encoding.category != CONTINUOUS
        for source in np.unique(self.encoding.source[dummies]):
            if np.isin(x[:, source], self.encoding.category[self.encoding.source == source]).mean() < 0.5:
                return int(source)
        return int(self.encoding.source[beyond.mean(axis=0).argmax()])

    def check(self, levels: Array) -> None:
        require_part(self.encoding, Encoding, levels)
        require_array(self.rows, np.float32, (None, len(self.encoding.source)), "training rows")
        require_numbers(self.threshold, what="threshold")
        require(len(self.rows), "training rows")


def _encode(encoding: Encoding, x: Array) -> tuple[Array, Array]:
    """Encoded rows, and which of them hold a category that training never saw."""
    encoded, unseen = encoding.apply(x, np.float32), np.zeros(len(x), bool)
    for source in np.unique(encoding.source[encoding.category != CONTINUOUS]):
        own = np.flatnonzero(encoding.source == source)
        new = ~np.isin(x[:, source], encoding.category[own])
        encoded[np.ix_(np.flatnonzero(new), own)] = -encoding.centre[own] / encoding.scale[own]
        unseen |= new
    return encoded, unseen


def sensitivities(predict: Callable[[Features], Array], features: Features, seed: int, job: Job) -> Array:
    """How far predictions move, as a root mean square, when each covariate takes another sample's value.

    Unlike a loss of accuracy this is never negative, so all that a model leans on gets weight.
    """
    columns = features.x.shape[1]
    count = min(_SENSITIVITY_ROWS, _ROWS_IN_ALL // columns)
    rows, donors = np.random.default_rng(seed).integers(len(features), size=(2, count))
    usual, at_once = predict(features[rows]), _SENSITIVITY_ROWS // count

    def shifts(first: int) -> Array:
        own = np.arange(first, min(first + at_once, columns)).repeat(count)
        changed = features[np.resize(rows, len(own))]
        changed.x[np.arange(len(own)), own] = features.x[np.resize(donors, len(own)), own]
        return np.sqrt(np.mean((predict(changed).reshape(-1, count) - usual) ** 2, axis=1))

    return np.concatenate(list(job.map(shifts, range(0, columns, at_once))))


def learn_applicability(
    x: Array, levels: Array, weights: Array, splits: Sequence[Split], job: Job
) -> tuple[Applicability, list[Array]]:
    """Also returns, for each split, the index of its test rows against its training rows."""
    encoding = _weighted(x, levels, weights if weights.any() else np.ones(len(weights)))
    spread = encoding.apply(x[np.random.default_rng(0).permutation(len(x))[:_MOST_FOR_MEAN_DISTANCE]])
    encoding = replace(encoding, scale=encoding.scale * (pdist(spread).mean() or 1))
    rows = np.ascontiguousarray(encoding.apply(x, np.float32))

    def against_training(split: Split) -> Array:
        return predict_in_chunks(Search(rows[split.train]).distances, rows[split.test], job, 1024)

    indexes = list(job.map(against_training, splits))
    joined = np.concatenate([*indexes, np.zeros(0 if indexes else 1)])
    return Applicability(encoding, rows, min(fences(joined)[1], float(joined.max()))), indexes


def _weighted(x: Array, levels: Array, weights: Array) -> Encoding:
    """An encoding in which dummies too are standardised, and each column carries its covariate's weight."""
    encoding = Encoding.learn(x, levels)
    # A covariate with one category has no column yet, but a second category must still be noticed.
    single = np.setdiff1d(np.flatnonzero(levels), encoding.source).astype(np.int32)
    source = np.append(encoding.source, single)
    category = np.append(encoding.category, x[0, single].astype(np.int32))
    centre, scale = (
        np.append(encoding.centre, np.ones(len(single))),
        np.append(encoding.scale, np.ones(len(single))),
    )
    dummies = (category != CONTINUOUS) & (centre < 1)
    scale[dummies] = np.sqrt(centre[dummies] * (1 - centre[dummies]) * len(x) / (len(x) - 1))
    return Encoding(source, category, centre, scale / np.maximum(weights / weights.max(), 1e-9)[source])
