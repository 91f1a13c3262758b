"""Why a place gets its value: each covariate's Shapley value, for any model (Štrumbelj and Kononenko 2014).

A training sample is turned into the place one covariate at a time, and each is credited with the change that it makes.
Place itself counts as one more covariate, if the model uses it.
"""

from __future__ import annotations

from itertools import permutations

import numpy as np
import pandas as pd

from ..data.features import Features
from ..learners.encoding import CONTINUOUS
from ..model.mean_error import kriging_of
from ..model.model import Model, unvalidated
from ..runtime.arrays import Array
from ..runtime.job import Job
from ..runtime.names import unique_names

LOCATION = "location"
_MOST_SAMPLES, _FEWEST_SAMPLES, _MOST_STEPS = 256, 32, 16_384
# With more covariates than this, each sample is changed in one random order and in its reverse.
_ALL_ORDERS = 4
_VALUES_AT_ONCE = 1_000_000


class Explainer:
    """`names` are what contributes, and `mean` is the mean prediction at the training samples."""

    def __init__(self, model: Model, job: Job) -> None:
        self.model, rng = model, np.random.default_rng(0)
        self.names = [*model.sources, *unique_names([LOCATION] * model.uses_place, model.sources)]
        self._owners = [model.sources.index(each.source) for each in model.covariates]
        count = len(self.names)
        samples, columns, marks = _training(model)
        predicted = model.predict_many(samples, job)
        most = int(np.clip(_MOST_STEPS // (2 * count), _FEWEST_SAMPLES, _MOST_SAMPLES))
        rows, weights = _representatives(predicted, columns, marks, most)
        if count <= _ALL_ORDERS:
            turns = np.tile(list(permutations(range(count))), (len(rows), 1, 1))
        else:
            drawn = rng.random((len(rows), count)).argsort(axis=1)
            turns = np.stack([drawn, count - 1 - drawn], axis=1)
        # A row for each walk from a sample to the place, with the step at which each covariate changes.
        self._turns, walks = turns.reshape(-1, count), turns.shape[1]
        self._starts, self._start_values = samples[rows.repeat(walks)], predicted[rows].repeat(walks)
        self._weights = weights.repeat(walks) / walks
        self.mean = float(self._weights @ self._start_values)

    def explain(self, features: Features, job: Job) -> pd.DataFrame:
        """A column for each of `names`. A row adds up to its prediction less `mean`."""
        found = job.map(
            lambda row: self._at(features[row : row + 1], job), range(len(features)), "Explaining"
        )
        return pd.DataFrame(np.reshape(list(found), (len(features), len(self.names))), columns=self.names)

    def _at(self, place: Features, job: Job) -> Array:
        walks, count = self._turns.shape
        values = np.empty((count + 1, walks))
        values[0], values[-1] = self._start_values, self.model.predict_at(place)
        stride = max(min(self.model.chunk, _VALUES_AT_ONCE // count) // walks, 1)
        for first in range(1, count, stride):
            job.check()
            steps = np.arange(first, min(first + stride, count))
            changed = self._turns < steps[:, None, None]
            x = np.where(changed[..., self._owners], place.x, self._starts.x).reshape(len(steps) * walks, -1)
            ground = None
            if self.model.uses_place:
                ground = np.concatenate(np.where(changed[..., -1:], place.ground, self._starts.ground))  # type: ignore[arg-type]
            values[steps] = self.model.predict_at(Features(x, ground)).reshape(-1, walks)
        return self._weights @ np.take_along_axis(np.diff(values, axis=0).T, self._turns, axis=1)


def _training(model: Model) -> tuple[Features, Array, Array]:
    """The samples that a model keeps; their encoded columns; and which of those mark classes."""
    if model.applicability is None:
        raise unvalidated()
    kriged, kept = kriging_of(model), model.applicability
    ground = kriged.frame.undo(kriged.places) if kriged else None
    x = kept.samples(len(model.covariates)) if model.covariates else kept.rows[:, :0]
    return Features(x, ground), kept.rows, kept.encoding.category != CONTINUOUS


def _representatives(predicted: Array, columns: Array, marks: Array, most: int) -> tuple[Array, Array]:
    """About `most` samples, weighted to have the mean prediction of all and, if they can, every column's mean."""
    if len(predicted) <= most:
        return np.arange(len(predicted)), np.full(len(predicted), 1 / len(predicted))
    rows = np.argsort(predicted, kind="stable")[((np.arange(most) + 0.5) * len(predicted) / most).astype(int)]
    matched = predicted[:, None]
    if 2 * columns.shape[1] <= most:
        rows, matched = (
            np.union1d(rows, columns[:, marks].argmax(axis=0)),
            np.column_stack([matched, columns]),
        )
    centre, scale = matched[rows].mean(axis=0), matched.std(axis=0) + 1e-300
    shift = np.linalg.lstsq(
        ((matched[rows] - centre) / scale).T, (matched.mean(axis=0) - centre) / scale, 1e-6
    )[0]
    return rows, 1 / len(rows) + shift
