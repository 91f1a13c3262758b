"""The error of a model's mean over a zone.

Each cell's error has the standard deviation that the limits give it. How errors go together comes from kriging's
covariance given the samples, with an unknown overall level, or else from the model's `Correlogram`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.special import stdtrit

from ..data.features import Features
from ..learners.base import predict_in_chunks
from ..learners.kriging.errors import KrigingErrors
from ..learners.kriging.predictor import Kriged
from ..runtime.arrays import Array
from ..runtime.job import Job
from .model import Model

# Zones share their conditioning if they are nearest to the same one of every so many samples.
_SAMPLES_A_BATCH = 200
_SAMPLES_A_FREEDOM, _SQUARES_A_FREEDOM, _LEAST_FREEDOM = 10, 3, 3


class Nodes(NamedTuple):
    """A simple random sample of a zone's `cells`."""

    features: Features
    cells: int


def kriging_of(model: Model) -> Kriged | None:
    parts = (getattr(predictor, "guide", predictor) for predictor in model.predictors)
    return next((part for part in parts if isinstance(part, Kriged)), None)


def kriging_errors(model: Model, focus: Array) -> KrigingErrors | None:
    kriged = kriging_of(model)
    if kriged is None or model.applicability is None:
        return None
    x = model.applicability.samples(len(model.covariates)) if model.covariates else kriged.places[:, :0]
    return KrigingErrors(kriged, x, focus)


def knows_mean_errors(model: Model) -> bool:
    return bool(model.intervals and (model.correlogram or kriging_of(model)))


def error_covariance(
    model: Model, errors: KrigingErrors | None, features: Features, spread: Array
) -> tuple[Array, Array]:
    """The covariance of the rows' errors without their nuggets, and those nuggets; together they give `spread`."""
    if errors:
        shared, nugget = errors.between(features), errors.nugget
    elif model.correlogram:
        shared, nugget = model.correlogram.between(np.asarray(features.ground)), 1 - model.correlogram.shared
    scales = spread / np.sqrt(shared.diagonal().clip(0) + nugget)
    return shared * np.outer(scales, scales), nugget * scales**2


def mean_reach(model: Model, zones: Sequence[Nodes], level: float, job: Job) -> Array:
    """How far on either side of each zone's mean its limits lie. Student's t allows for the fitted covariance."""
    return stdtrit(_freedom(model, zones), (1 + level) / 2) * mean_errors(model, zones, job)


def _freedom(model: Model, zones: Sequence[Nodes]) -> Array:
    """A zone far from the samples hangs on the covariance at that distance, which they show only a few times."""
    freedom = np.full(len(zones), model.samples / _SAMPLES_A_FREEDOM)
    if footprint := model.footprint:
        # How many squares, twice that distance wide, fit into a square as spread out as the samples.
        extent = 6 * footprint.places.var(axis=0).sum()
        distances = np.array([footprint.distances(zone.features).mean() for zone in zones])
        freedom = np.minimum(freedom, extent / (2 * np.maximum(distances, 1e-3)) ** 2 / _SQUARES_A_FREEDOM)
    return np.maximum(freedom, _LEAST_FREEDOM)


def mean_errors(model: Model, zones: Sequence[Nodes], job: Job) -> Array:
    """The standard error of each zone's mean."""

    def of_batch(members: Array) -> list[float]:
        parts = [zones[at].features for at in members]
        joined = Features(
            np.vstack([each.x for each in parts]),
            ground := np.vstack([np.asarray(each.ground) for each in parts]),
        )
        errors, found = kriging_errors(model, ground), []
        spreads = np.split(
            predict_in_chunks(model.spread, joined, job, model.chunk), np.cumsum([*map(len, parts)])
        )
        for (features, cells), spread in zip((zones[at] for at in members), spreads, strict=False):
            job.check()
            shared, nuggets = error_covariance(model, errors, features, spread)
            # Pairs of different nodes stand for pairs of different cells; each cell is paired with itself once.
            pairs = (shared.sum() - shared.trace()) / max(len(shared) * (len(shared) - 1), 1)
            found.append(
                np.sqrt(max(pairs, 0) * (1 - 1 / cells) + (shared.diagonal() + nuggets).mean() / cells)
            )
        return found

    batches, errors = _batches(model, zones), np.empty(len(zones))
    for members, found in zip(batches, job.map(of_batch, batches), strict=True):
        errors[members] = found
    return errors


def _batches(model: Model, zones: Sequence[Nodes]) -> list[Array]:
    kriged, keys = kriging_of(model), np.arange(len(zones)) // 200
    if kriged and KrigingErrors.depends_on_focus(kriged):
        hubs = KDTree(np.random.default_rng(0).permutation(kriged.places)[::_SAMPLES_A_BATCH])
        for at, zone in enumerate(zones):
            nearest = hubs.query(kriged.frame.apply(zone.features.ground))[1]
            # A zone that reaches across many gets conditioning of its own.
            keys[at] = np.bincount(nearest).argmax() if len(set(nearest)) <= 3 else hubs.n + at
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(zones) else []
