"""A model's products at points, and its scores there."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data.covariate import Column
from ..data.features import Features
from ..data.metrics import TITLES
from ..data.rejections import Rejections
from ..data.samples import field_numbers, target_values
from ..io.read.labels import class_key, labels_of
from ..io.read.stack import Rasters, Stack
from ..io.read.vectors import Points
from ..learners.base import predict_in_chunks
from ..model.model import Model
from ..model.training_rows import training_rows
from ..prepare.columns import with_spreads
from ..prepare.extraction import counts_as_presence, covariate_columns, ground_of, places_of
from ..runtime.arrays import Array
from ..runtime.errors import InputError
from ..runtime.job import Job
from ..runtime.wording import number
from .matching import as_trained, match, require_like_support
from .products.applicable import Applicable
from .products.base import Prediction
from .products.classes import Classes
from .products.limits import Limits
from .products.spread import Spread
from .products.value import Value


def point_features(
    model: Model, points: Points, rasters: Rasters, fields: Sequence[str], by_order: bool, job: Job
) -> tuple[Features, Array]:
    """The features of the points that have every covariate, and those points' positions."""
    rejections, bands = Rejections(len(points)), rasters.bands_as_stored(job) if rasters else []
    if bands:
        require_like_support(model, points.layer.is_polygons)
        bands = with_spreads(rasters.bands(job)) if model.zonal else bands
    fields = list(fields if fields or by_order else points.layer.table.columns)
    positions = match(model, bands, fields, by_order, job)
    sources = {each.source: (each, at) for each, at in zip(model.covariates, positions, strict=True)}
    used = [as_trained(bands[at], each, rasters.meanings) for each, at in sources.values() if at < len(bands)]
    stack = Stack(used, rasters.stack(job, bands).grid) if used else None
    read, cells = covariate_columns(points, stack, (), (), rejections, job) if stack else ([], None)
    columns = {column.name: column for column in read}
    for name, (covariate, at) in sources.items():
        if at >= len(bands):
            raw = points.column(fields[at - len(bands)])
            columns[name] = Column(
                name, labels_of(raw, class_key) if covariate.codes else field_numbers(raw, job)
            )
        rejections.add(columns[name].missing, f"no value of '{name}'")
    ground = None
    if model.uses_place:
        rejections.add(np.isnan(ground_of(points)).any(axis=1), "no usable location")
    if points.layer.crs:
        ground = places_of(points, stack, cells)[rejections.kept]
    rejections.report(job)
    rows = rejections.kept
    if not len(rows):
        raise InputError(
            f"No point has every covariate ({rejections.summary()}); check the rasters and fields."
        )
    complete = {name: replace(column, values=column.values[rows]) for name, column in columns.items()}
    return model.features([complete[each.source] for each in model.covariates], ground), rows


def product_table(model: Model, features: Features, level: float, job: Job) -> pd.DataFrame:
    """A row for each of `features`, and a column for each field of every product that the model has."""
    products = [
        each
        for each in (Value(), Applicable(), Limits(level), Classes(), Spread())
        if each.is_possible(model)
    ]

    def compute(chunk: Features) -> Array:
        prediction = Prediction(model, chunk)
        return np.concatenate([product.compute(prediction) for product in products])

    names = [name for product in products for name in product.fields]
    table = pd.DataFrame(predict_in_chunks(compute, features, job, model.chunk).T, columns=names)
    return table.astype({name: "Int64" for name in ("applicable", "class") if name in table})


def score_points(
    model: Model, observed: pd.Series, table: pd.DataFrame, features: Features, job: Job
) -> pd.DataFrame:
    """Add residuals to `table`, and return the scores of the points that have both values and are new.

    `features` are those of the rows that have a prediction.
    """
    rejections = Rejections(len(table))
    if model.zonal and model.task.logistic:
        observed = counts_as_presence(observed, job)
    y = target_values(observed, model.target, rejections, job)
    if unscored := rejections.summary():
        job.warn(f"Some points are predicted but not scored ({unscored}).")
    table["residual"] = y - table["predicted"]
    both = table["residual"].notna().to_numpy()
    if not both.any():
        raise InputError(
            f"No predicted point has a usable value in '{observed.name}'; check TARGET, or clear it."
        )
    seen, rows = np.zeros(len(y), bool), np.flatnonzero(table["predicted"].notna())
    if (found := training_rows(model, features, y[rows])) is None:
        job.warn("The model's training samples cannot be told from other points; leave them out yourself.")
    else:
        seen[rows] = found & both[rows]
    both = both & ~seen
    if seen.any():
        left = "" if both.any() else " That leaves nothing to score."
        job.warn(
            f"{seen.sum():,} of the points are training samples of the model, and are left out of the scores.{left}"
        )
    y, predicted = y[both], table["predicted"].to_numpy()[both]
    scores = model.task.scores(y, predicted, model.threshold, y.mean() if len(y) else np.nan)
    if "lower" in table and len(y):
        scores["coverage"] = float(np.mean((table["lower"][both] <= y) & (y <= table["upper"][both])))
    metric = model.task.metric
    if len(y):
        job.info(f"On these {len(y):,} points: {TITLES[metric]} {number(scores[metric])}.")
    return pd.DataFrame(
        [
            {
                "model": model.key,
                "n_train": model.samples,
                "n_test": len(y),
                "n_left_out": int(seen.sum()),
                **scores,
            }
        ]
    )
