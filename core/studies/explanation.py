"""What a model relies on: permutation importance and partial dependence, both from the folds' models."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..arrays import Array
from ..job import Job
from ..model.model import Model
from ..samples.samples import Samples
from ..validation.choice import Judge
from ..validation.metrics import leading_metric
from ..validation.results import FoldResult

FoldModels = Sequence[tuple[FoldResult, Model]]

_CURVE_POINTS = 20
_BACKGROUND_ROWS = 400
_MOST_CLASSES = 20


def permutation_importance(
    folds: FoldModels, samples: Samples, seed: int, job: Job, shuffles: int = 5, most_rows: int = 2000
) -> pd.DataFrame:
    """How much AUC falls, or RMSE rises, when one covariate is shuffled among a fold's test samples.

    A row a covariate, the most important first: `covariate, metric, importance` (the mean over folds),
    `sd, n_folds, relative` (100 for the first) and `rank`. A covariate that a fold did not select counts 0
    there. At most `most_rows` samples of a fold are used.
    """

    def losses(each: tuple[FoldResult, Model]) -> Array:
        fold, model = each
        rng = np.random.default_rng([seed, int(fold.test[0])])
        rows, columns = _some_rows(samples, fold.test, most_rows, rng), model.positions_in(samples.names)
        x, judge = samples.x[np.ix_(rows, columns)], Judge(samples.y[rows], [len(rows)], samples.classify)
        intact = judge.score(model.predict_many(x, job)[None])[0]
        if np.isnan(intact):
            return np.full(len(samples.covariates), np.nan)
        changes, copies = np.zeros(len(samples.covariates)), np.tile(x, (shuffles, 1))
        order = np.concatenate([rng.permutation(len(rows)) for _ in range(shuffles)])
        for own, column in enumerate(columns):
            shuffled = copies.copy()
            shuffled[:, own] = x[order, own]
            scores = judge.score(model.predict_many(shuffled, job).reshape(shuffles, -1))
            changes[column] = np.mean(intact - scores if samples.classify else scores - intact)
        return changes

    by_fold = pd.DataFrame(list(job.map(losses, folds)), columns=samples.names, dtype=float)
    table = pd.DataFrame({"importance": by_fold.mean(), "sd": by_fold.std(), "n_folds": by_fold.count()})
    table = table.sort_values("importance", ascending=False, kind="stable").rename_axis("covariate")
    table.insert(0, "metric", leading_metric(samples.classify)[0])
    top = table["importance"].max()
    table["relative"] = 100 * table["importance"] / top if top > 0 else np.nan
    table["rank"] = table["importance"].rank(method="min", ascending=False).astype("Int64")
    return table.reset_index()


def _some_rows(samples: Samples, rows: Array, most: int, rng: np.random.Generator) -> Array:
    """At most `most` of the rows; a rare class is kept whole, which leaves the expected AUC as it is."""
    if len(rows) <= most:
        return rows
    rows = rng.permutation(rows)
    if not samples.classify:
        return rows[:most]
    return np.concatenate([rows[samples.y[rows] == outcome][: most // 2] for outcome in (0, 1)])


def partial_dependence(
    folds: FoldModels, samples: Samples, names: Sequence[str], seed: int, job: Job
) -> pd.DataFrame:
    """The mean prediction when one covariate is set to a value in all samples.

    Columns: `covariate, value` (or, for classes, `label`), `prediction` (the mean over the folds' models),
    and their `lowest` and `highest`. Values run from the 2nd to the 98th percentile of the samples.
    """
    rows = np.random.default_rng(seed).permutation(len(samples))[: max(50, _BACKGROUND_ROWS // len(folds))]
    models = [(model, model.positions_in(samples.names)) for _, model in folds]

    def curve(name: str) -> pd.DataFrame:
        column = samples.names.index(name)
        labels, values = samples.covariates[column].labels, _curve_values(samples, column)
        x = np.tile(samples.x[rows], (len(values), 1))
        x[:, column] = np.repeat(values, len(rows))
        predicted = np.array([model.predict_many(x[:, columns], job) for model, columns in models])
        means = predicted.reshape(len(models), len(values), -1).mean(axis=2)
        return pd.DataFrame(
            {
                "covariate": name,
                "value": np.nan if labels else values,
                "label": [labels[value] for value in values] if labels else "",
                "prediction": means.mean(axis=0),
                "lowest": means.min(axis=0),
                "highest": means.max(axis=0),
            }
        )

    return pd.concat(list(job.map(curve, names)), ignore_index=True)


def _curve_values(samples: Samples, column: int) -> Array:
    values = samples.x[:, column]
    if samples.levels[column]:
        counts = np.bincount(values.astype(np.int64))
        return np.argsort(-counts, kind="stable")[: min(_MOST_CLASSES, int(np.count_nonzero(counts)))]
    if len(distinct := np.unique(values)) <= _CURVE_POINTS:
        return distinct
    return np.unique(np.quantile(values, np.linspace(0.02, 0.98, _CURVE_POINTS)))
