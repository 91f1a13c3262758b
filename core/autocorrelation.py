"""How alike values are at each distance."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.optimize import nnls
from scipy.spatial.distance import pdist

from .arrays import Array
from .ground import surface_distance

_MOST_POINTS = 2500


def variogram(ground: Array, values: Array, lags: int = 15) -> pd.DataFrame:
    """`distance` in metres, `semivariance` and `pairs`, up to a third of the largest distance."""
    rows = np.random.default_rng(0).permutation(len(values))[:_MOST_POINTS]
    distances = surface_distance(pdist(ground[rows]), ground)
    halves = pdist(values[rows, None], "sqeuclidean") / 2
    lag = (distances * (3 * lags / (distances.max() or 1))).astype(np.int64)
    pairs, metres, squares = (np.bincount(lag, weights, lags)[:lags] for weights in (None, distances, halves))
    seen = pairs > 0
    columns = {"distance": metres[seen] / pairs[seen], "semivariance": squares[seen] / pairs[seen]}
    return pd.DataFrame({**columns, "pairs": pairs[seen]})


def autocorrelation_range(ground: Array, values: Array) -> float:
    """Metres beyond which values are unrelated: the range of the spherical variogram that fits best."""
    table = variogram(ground, values, lags=30)
    if len(table) < 3:
        return 0.0
    distance, semivariance = table["distance"].to_numpy(), table["semivariance"].to_numpy()
    weight = np.sqrt(table["pairs"].to_numpy() / np.maximum(distance, distance[1]))

    def misfit(reach: float) -> float:
        share = np.minimum(distance / reach, 1)
        basis = np.column_stack([weight, weight * (1.5 * share - 0.5 * share**3)])
        return float(nnls(basis, weight * semivariance / (semivariance.max() or 1))[1])

    return float(min(np.linspace(distance[1] / 2, distance[-1], 60), key=misfit))
