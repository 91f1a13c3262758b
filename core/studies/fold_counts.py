"""How the estimate, and all that goes with it, depends on the number of folds."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..folds import scheme_title
from ..learners.tuning import setting_text
from ..runtime.brief import Brief
from ..runtime.errors import InputError
from ..runtime.job import Job
from ..runtime.wording import number
from ..validation.engine import validate
from ..validation.final import fold_models
from ..validation.fits import fit_of, run_fits
from ..validation.results import SchemeResult, Validation
from .explanation import permutation_importance
from .study import Study, keyed

FOLD_COUNTS = (2, 4, 5, 10)
_QUANTILES = {"lowest": 0, "lower": 0.025, "median": 0.5, "upper": 0.975, "highest": 1}
# Importance is measured on at least this many folds, so that it is as steady for few folds as for many.
_IMPORTANCE_FOLDS = 10


@dataclass(frozen=True)
class FoldCountStudy(Brief):
    """Every table starts with `scheme, k`.

    Attributes
    ----------
    splits
        What one fold, taken as a single split of that `ratio`, could have reported: for each `model` and
        `metric`, the `lowest`, `lower` (2.5%), `median`, `upper` (97.5%) and `highest` value.
    distances
        Metres from test samples to their nearest training sample: `mean`, and the same quantiles.
    final
        Each `model`'s best `settings` for all samples, whether it was `chosen`, and the metrics of its fit
        to the very samples that it was trained on.
    importance
        That of `model`, the best one, with `agreement`: the rank correlation with the largest k.
    """

    study: Study
    validation: Validation
    model: str
    splits: pd.DataFrame
    distances: pd.DataFrame
    final: pd.DataFrame
    importance: pd.DataFrame

    @property
    def summary(self) -> pd.DataFrame:
        return self.validation.summary

    @property
    def metrics(self) -> pd.DataFrame:
        return self.validation.metrics

    def sentence(self) -> str:
        return " ".join(
            f"{self.study.score_label} under '{scheme_title(scheme)}': "
            + ", ".join(
                f"{number(each.score())} with {each.k} folds"
                for each in self.validation.schemes
                if each.scheme == scheme
            )
            + "."
            for scheme in self.study.schemes
        )


def compare_fold_counts(study: Study, counts: Sequence[float], job: Job) -> FoldCountStudy:
    if not counts or any(count < 2 or count % 1 for count in counts):
        raise InputError("FOLD_COUNTS must be whole numbers from 2 up, such as 2, 4, 5, 10.")
    if fixed := [each.scheme for each in study.foldings if not each.record.k_fold]:
        raise InputError(
            f"The scheme '{scheme_title(fixed[0])}' has no number of folds to vary; leave it out. Each random "
            "fold is reported as a single split anyway."
        )
    foldings = [replace(each, folds=int(k)) for each in study.foldings for k in sorted(set(counts))]
    study = replace(study, foldings=foldings)
    validating, fitting, explaining = job.split(10 * foldings[0].repeats, 1, 3)
    validation = validate(study.problem, foldings, validating, study.schemes)
    results = validation.schemes
    model = [each for each in results if each.scheme == study.leading][-1].ranking()[0]
    found = FoldCountStudy(
        study,
        validation,
        model,
        _joined(results, [_splits(each) for each in results]),
        _joined(results, [_distances(each, fitting) for each in results]),
        _joined(results, _final_fits(study, results, fitting)),
        _joined(results, _importances(study, results, model, explaining)),
    )
    job.info(found.sentence())
    return found


def _joined(results: list[SchemeResult], tables: list[pd.DataFrame]) -> pd.DataFrame:
    pairs = zip(results, tables, strict=True)
    return pd.concat([keyed(table, scheme=each.scheme, k=each.k) for each, table in pairs], ignore_index=True)


def _splits(result: SchemeResult) -> pd.DataFrame:
    names = list(result.summary["metric"].unique())
    scores = result.metrics.melt("model", names, "metric").groupby(["model", "metric"], sort=False)["value"]
    table = pd.DataFrame({name: scores.quantile(share) for name, share in _QUANTILES.items()})
    tested = round(100 / result.k)
    return keyed(table.assign(n_folds=scores.count()).reset_index(), ratio=f"{100 - tested}:{tested}")


def _distances(result: SchemeResult, job: Job) -> pd.DataFrame:
    sites = result.problem.samples.sites
    by_repeat = job.map(lambda repeat: np.concatenate(repeat.partition.distances(sites)), result.repeats[:20])
    metres = pd.Series(np.concatenate(list(by_repeat)))
    return pd.DataFrame(
        [{"mean": metres.mean()} | {name: metres.quantile(at) for name, at in _QUANTILES.items()}]
    )


def _final_fits(study: Study, results: list[SchemeResult], job: Job) -> list[pd.DataFrame]:
    problem, everything = study.problem, np.arange(len(study.samples))
    rows = problem.rows.kept(everything)
    y, choices = study.samples.y[rows], [each.choice for each in results if each.choice]
    # A fit for each learner and setting, so that fold counts that agree on it share it.
    fits = {pick: fit_of(problem, everything, (pick,)) for each in choices for pick in each.picks}
    fitted = run_fits(problem, [(fit, rows) for fit in fits.values()], job)
    tables = []
    for choice in choices:
        own, table = {key: fitted[fits[key, at]] for key, at in choice.picks}, []
        for model in problem.models:
            blend = choice.blends[model]
            predicted = blend.apply(np.array([own[key].predictions[key][0] for key in blend.learners]))
            scores = study.task.scores(y, predicted, problem.rows.threshold(everything), y.mean())
            settings = setting_text(own[model].settings[model][0]) if model in own else blend.describe()
            table.append({"model": model, "settings": settings, "chosen": model == choice.model, **scores})
        tables.append(pd.DataFrame(table))
    return tables


def _importances(study: Study, results: list[SchemeResult], model: str, job: Job) -> list[pd.DataFrame]:
    tables = []
    for result, part in zip(results, job.split(*[1] * len(results)), strict=True):
        fitting, shuffling = part.split(1, 1)
        folds = fold_models(result, model, fitting, -(-_IMPORTANCE_FOLDS // result.k))
        seed = study.problem.procedure.seed
        tables.append(permutation_importance(folds, study.samples, seed, shuffling, 3, 500))
    ranks = [table.set_index("covariate")["importance"].rank() for table in tables]
    last = {result.scheme: own for result, own in zip(results, ranks, strict=True)}
    return [
        keyed(table, model=model).assign(agreement=_correlation(own, last[result.scheme]))
        for result, table, own in zip(results, tables, ranks, strict=True)
    ]


def _correlation(first: pd.Series, second: pd.Series) -> float:
    return float(first.corr(second)) if min(first.nunique(), second.nunique()) > 1 else np.nan
