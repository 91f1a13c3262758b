"""Ordinary kriging, fitted and mapped onto 262,144 cells, beside gstat, PyKrige and scikit-learn's Gaussian process.

    scripts/benchmark kriging [PART ...]

Every side fits its own variogram, and has the same cores. With 5,000 samples each cell is kriged from 320
neighbours, as in our patches.
"""

import os
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from pykrige.ok import OrdinaryKriging
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel
from tables import run_parts
from threadpoolctl import threadpool_limits
from workloads import PATCH, THREADS, job, seconds

from spatialcv.core.data.features import Features
from spatialcv.core.data.tasks import QUANTITY
from spatialcv.core.learners import learner
from spatialcv.core.learners.base import Training, predict_in_chunks
from spatialcv.core.prepare.simulation.fields import random_field

CELLS = 30.0 * np.indices((PATCH, PATCH)).reshape(2, -1).T


def observed(count):
    rng = np.random.default_rng(count)
    cells = rng.choice(PATCH**2, count, replace=False)
    return CELLS[cells] + 7, random_field(PATCH, 60, rng).ravel()[cells] + rng.normal(0, 0.3, count)


def ours(places, y):
    def work():
        training = Training(places[:, :0], y, np.zeros(0, np.int32), QUANTITY, job=job(), ground=places)
        predict_in_chunks(
            learner("kriging").fit(training, {}).predict_at, Features(CELLS[:, :0], CELLS), job()
        )

    return seconds(work, 2)


def in_python(fit, predict, cells):
    """Seconds to fit, and to map `cells`."""
    models = []
    fitting = seconds(lambda: models.append(fit()))
    with threadpool_limits(1), ThreadPoolExecutor(THREADS) as pool:
        chunks = np.array_split(cells, max(len(cells) // 16_384, THREADS))
        return fitting, seconds(lambda: list(pool.map(lambda chunk: predict(models[0], chunk), chunks)))


def pykrige(places, y, cells, nearest):
    options = {"backend": "C", "n_closest_points": nearest} if nearest else {}
    return in_python(
        lambda: OrdinaryKriging(*places.T, y, variogram_model="exponential"),
        lambda model, chunk: model.execute("points", *chunk.T.copy(), **options),
        cells,
    )


def gstat(folder, places, y, cells, nearest):
    np.savetxt(folder / "samples.txt", np.column_stack([places, y]))
    np.savetxt(folder / "cells.txt", cells)
    command = [
        os.environ["RSCRIPT_GSTAT"],
        Path(__file__).with_suffix(".R"),
        folder,
        str(nearest or "Inf"),
        str(THREADS),
    ]
    return map(
        float, subprocess.check_output(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}).split()[-2:]
    )


def variograms(folder):
    """Against gstat and PyKrige"""
    for count, nearest in ((500, None), (5000, 320)):
        work = *observed(count), CELLS, nearest
        r, python = sum(gstat(folder, *work)), sum(pykrige(*work))
        own = ours(*work[:2])
        yield {
            "Samples": count,
            "Spatial CV (s)": own,
            "gstat (s)": r,
            "PyKrige (s)": python,
            "Ratio": min(r, python) / own,
        }


def gaussian_process(_folder):
    """Against scikit-learn, with 2,000 samples"""
    places, y = observed(2000)
    process = GaussianProcessRegressor(1.0 * Matern(2000, nu=0.5) + WhiteKernel(0.1), normalize_y=True)
    own, theirs = (
        ours(places, y),
        sum(in_python(lambda: process.fit(places, y), GaussianProcessRegressor.predict, CELLS)),
    )
    yield {"Spatial CV (s)": own, "scikit-learn (s)": theirs, "Ratio": theirs / own}


if __name__ == "__main__":
    run_parts(__doc__, variograms, gaussian_process)
