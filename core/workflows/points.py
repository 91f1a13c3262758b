"""Applying a model to points or polygons."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..data.features import Features
from ..io import PathLike
from ..io.read.stack import Rasters, RastersLike
from ..io.read.vectors import LayerLike, Points
from ..model.model import Model
from ..predict.contributions import Explainer
from ..predict.matching import check_familiar, doubt_all_flat
from ..predict.points import point_features, product_table, score_points
from ..prepare.extraction import points_of
from ..runtime.arrays import Array
from ..runtime.brief import Brief
from ..runtime.job import Job
from .applying import as_model

if TYPE_CHECKING:
    from ..report.page import Report

_CHARTED = 6


@dataclass(frozen=True)
class PointPredictions(Brief):
    """`table` has a row for each of `points`; `metrics` has one row if there were observed values.

    `features` are those of the `rows` that have a prediction.
    """

    points: Points
    table: pd.DataFrame
    metrics: pd.DataFrame
    model: Model
    features: Features = field(repr=False)
    rows: Array = field(repr=False)
    accuracy: str = field(repr=False)
    explainer: Explainer | None = field(repr=False)

    def report(self, job: Job | None = None) -> Report:
        """Charts of what gives the highest and the lowest few their values."""
        from ..report.contributions_report import contributions_report

        job, order = job or Job(), np.argsort(-self.table["predicted"].to_numpy()[self.rows], kind="stable")
        if len(order) > _CHARTED:
            # Points in one cell would give the same chart.
            order = order[~self.table["predicted"].iloc[self.rows[order]].duplicated().to_numpy()]
        shown = (
            order if len(order) <= _CHARTED else np.append(order[: _CHARTED // 2], order[-_CHARTED // 2 :])
        )
        explainer, features = self.explainer or Explainer(self.model, job), self.features[shown]
        parts = explainer.explain(features, job).set_index(self.rows[shown])
        return contributions_report(explainer, parts, features, self.points, self.table, self.accuracy)


def predict_points(
    model: Model | PathLike,
    points: LayerLike,
    rasters: RastersLike | None = None,
    fields: Sequence[str] = (),
    target: str | None = None,
    by_order: bool = False,
    level: float = 0.9,
    job: Job | None = None,
    crs: str = "",
    explain: bool = False,
) -> PointPredictions:
    """Predict for points, or polygons if the model is of such, and score that against any field `target`.

    Covariates come from `rasters` and `fields`. One that is in neither is looked for in the table.
    `crs` is that of the coordinate columns, if `points` is a DataFrame. `explain` adds the columns `baseline`
    and `shap_<covariate>`, which add up to the prediction.
    """
    reading, checking, predicting, explaining = (job or Job()).split(2, 1, 3, 50 * explain)
    model, located = as_model(model, reading), points_of(points, crs, or_polygons=True)
    features, rows = point_features(model, located, Rasters.of(rasters), fields, by_order, reading)
    if not getattr(rasters, "dem", None):
        doubt_all_flat(model, features, checking)
    checking.info(accuracy := check_familiar(model, features, "the layer", checking))
    table = product_table(model, features, level, predicting).set_index(rows).reindex(range(len(located)))
    metrics = (
        score_points(model, located.column(target), table, features, predicting) if target else pd.DataFrame()
    )
    if explainer := Explainer(model, checking) if explain else None:
        parts = explainer.explain(features, explaining).add_prefix("shap_").set_index(rows)
        table = table.join(parts.assign(baseline=explainer.mean)[["baseline", *parts]])
    return PointPredictions(located, table, metrics, model, features, rows, accuracy, explainer)
