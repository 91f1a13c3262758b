"""Five susceptibility classes, and how many held-out landslides each of them catches."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import InputError, listed
from ..job import Job
from ..model.model import Model
from ..validation.results import FoldResult
from . import BREAKS, CLASS_NAMES
from .survey import Survey

_NATURAL_BINS = 400


def class_breaks(values: Array, method: str) -> Array:
    """The four values that part the classes, given susceptibilities from all over the map."""
    shares = np.arange(1, len(CLASS_NAMES)) / len(CLASS_NAMES)
    if method not in BREAKS:
        raise InputError(f"The breaks '{method}' are unknown; choose from {listed(BREAKS)}.")
    if method == "natural":
        return _natural_breaks(values)
    return np.quantile(values, shares) if method == "quantile" else shares


def classify(values: Array, breaks: Array) -> Array:
    """Classes from 1; a value on a break belongs to the class below."""
    return 1 + np.searchsorted(breaks.astype(np.float32), values.astype(np.float32))


def _natural_breaks(values: Array) -> Array:
    """Jenks's breaks, the least squared error within classes, by dynamic programming on a histogram."""
    counts, edges = np.histogram(values, _NATURAL_BINS)
    count, total = (
        np.append(0, np.cumsum(each)) for each in (counts, np.histogram(values, edges, weights=values)[0])
    )
    sizes, sums = count - count[:, None], total - total[:, None]
    # The squares of the values are the same under all breaks, so only the class means' part is maximised.
    explained = np.where(sizes > 0, sums**2 / np.maximum(sizes, 1), 0)
    explained[np.tril_indices(len(count))] = -np.inf
    best, starts = explained[0], []
    for _ in CLASS_NAMES[1:]:
        options = best[:, None] + explained
        best = options.max(axis=0)
        starts.append(options.argmax(axis=0))
    ends = [_NATURAL_BINS]
    for start in reversed(starts):
        ends.append(start[ends[-1]])
    return edges[ends[:0:-1]]


@dataclass(frozen=True)
class PredictionRate:
    """Where held-out presences fall on the maps of models that never saw them.

    Attributes
    ----------
    ranks
        For each presence, the share of the area that is more susceptible.
    table
        `class`, `area_share` and `presence_share`.
    """

    ranks: Array
    table: pd.DataFrame


def prediction_rate(
    folds: list[tuple[FoldResult, Model]], y: Array, survey: Survey, method: str, job: Job
) -> PredictionRate | None:
    """Judge each fold's presences by that fold's own map. None if no presence was held out."""
    folds = [(fold, model) for fold, model in folds if y[fold.test].any()]
    if not folds:
        return None
    ranks, area, caught = [], np.zeros(len(CLASS_NAMES)), np.zeros(len(CLASS_NAMES))
    maps = job.map(lambda each: np.sort(each[1].predict_many(survey.rows_for(each[1]), job)), folds)
    for (fold, model), cells in zip(folds, maps, strict=True):
        present, breaks = fold.predictions[model.key][y[fold.test] == 1], class_breaks(cells, method)
        below, not_above = np.searchsorted(cells, present, "left"), np.searchsorted(cells, present, "right")
        ranks.append(1 - (below + not_above) / (2 * len(cells)))
        area += len(present) * np.bincount(classify(cells, breaks) - 1, minlength=len(area)) / len(cells)
        caught += np.bincount(classify(present, breaks) - 1, minlength=len(area))
    table = {"class": CLASS_NAMES, "area_share": area / area.sum(), "presence_share": caught / caught.sum()}
    return PredictionRate(np.concatenate(ranks), pd.DataFrame(table))
