"""The score against the number of covariates and against the share of samples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.sites import Sites
from ..folds import scheme_title
from ..runtime.arrays import Array
from ..runtime.brief import Brief
from ..runtime.errors import InputError, require_known
from ..runtime.job import Job
from ..runtime.wording import number
from ..validation.engine import validate
from ..validation.procedure import BEST
from .study import Study, keyed

CURVES = ("covariates", "samples")
PERCENTAGES = (10, 20, 40, 60, 80, 100)
_FEWEST_SAMPLES = 20


class _Step(NamedTuple):
    covariates: int
    percent: float


@dataclass(frozen=True)
class LearningStudy(Brief):
    """`curves` has `curve, covariates, percent, samples`, and then the columns of a validation's summary."""

    study: Study
    curves: pd.DataFrame

    def scores(self, curve: str) -> pd.DataFrame:
        """The rows of one curve for the leading metric, with its value as `score`."""
        table = self.curves[
            (self.curves["curve"] == curve) & (self.curves["metric"] == self.study.task.metric)
        ]
        return table.assign(score=table[self.study.task.column])

    def sentence(self) -> str:
        parts = []
        for curve in self.curves["curve"].unique():
            own = self.scores(curve).loc[lambda table: table["model"] == BEST]
            ends = {scheme: table.iloc[[0, -1]] for scheme, table in own.groupby("scheme", sort=False)}
            changes = "; ".join(
                f"from {' to '.join(map(number, table['score']))} under '{scheme_title(scheme)}'"
                for scheme, table in ends.items()
            )
            first, last = own[curve].min(), own[curve].max()
            parts.append(f"From {first:,} to {last:,} {curve}, {self.study.score_label} goes {changes}.")
        return " ".join(parts)


def trace_learning(
    study: Study, curves: Sequence[str], counts: Sequence[float], percentages: Sequence[float], job: Job
) -> LearningStudy:
    require_known("curve", curves, CURVES)
    if any(count < 1 or count % 1 for count in counts):
        raise InputError("COVARIATE_COUNTS must be whole numbers from 1 up, such as 5, 10, 15.")
    if not all(0 < percent <= 100 for percent in percentages):
        raise InputError("PERCENTAGES must lie above 0 and up to 100, such as 10, 50, 100.")
    if "covariates" in curves and study.problem.procedure.selection != "none":
        raise InputError("The curve of covariates makes its own selection; set SELECTION to 0.")
    steps = {
        curve: _covariate_steps(study, counts)
        if curve == "covariates"
        else _sample_steps(study, percentages, job)
        for curve in curves
    }
    distinct = list(dict.fromkeys(step for own in steps.values() for step in own))
    parts = job.timed("Learning curves").split(*(step.percent for step in distinct))
    found = {step: _summary(study, step, part) for step, part in zip(distinct, parts, strict=True)}
    tables = [keyed(found[step], curve=curve) for curve, own in steps.items() for step in own]
    result = LearningStudy(study, pd.concat(tables, ignore_index=True))
    job.info(result.sentence())
    return result


def _covariate_steps(study: Study, counts: Sequence[float]) -> list[_Step]:
    total = len(study.samples.covariates)
    stride = -(-total // 5)
    wanted = {min(int(count), total) for count in counts or range(stride, total, stride)}
    return [_Step(count, 100.0) for count in sorted(wanted | {total})]


def _sample_steps(study: Study, percentages: Sequence[float], job: Job) -> list[_Step]:
    wanted = sorted({*map(float, percentages), 100.0})
    small = [each for each in wanted[:-1] if each * len(study.samples) < 100 * _FEWEST_SAMPLES]
    if small:
        job.warn(f"Shares up to {small[-1]:g}% hold fewer than {_FEWEST_SAMPLES} samples and were left out.")
    return [_Step(len(study.samples.covariates), percent) for percent in wanted[len(small) :]]


def _summary(study: Study, step: _Step, job: Job) -> pd.DataFrame:
    """The summary of one step, averaged over repeats."""
    problem, (first, *_) = study.problem, study.foldings
    if step.covariates < len(study.samples.covariates):
        problem = problem.selecting("filter", step.covariates)
    tables, sizes = [], []
    for repeat, part in enumerate(job.split(*[1] * first.repeats)):
        usable = _places_in_queue(study.samples.sites, first.seed + repeat) < step.percent / 100
        foldings = [replace(each, repeats=1, seed=each.seed + repeat) for each in study.foldings]
        thinned = replace(problem, rows=replace(problem.rows, usable=usable))
        tables.append(validate(thinned, foldings, part).summary)
        sizes.append(usable.sum())
    groups = pd.concat(tables).groupby(["scheme", "k", "model", "metric"], sort=False)
    table = groups.mean().assign(n_folds=groups["n_folds"].sum()).reset_index()
    return keyed(table, covariates=step.covariates, percent=step.percent, samples=round(np.mean(sizes)))


def _places_in_queue(sites: Sites, seed: int) -> Array:
    """A random number in [0, 1) for each sample: equal within a group, and evenly spaced within a stratum."""
    units = sites.units(spatial=False)
    strata = sites.strata[np.unique(units, return_index=True)[1]]
    rng, places = np.random.default_rng(seed), np.empty(len(strata))
    for stratum in np.unique(strata):
        own = np.flatnonzero(strata == stratum)
        places[own] = rng.permutation(len(own)) / len(own)
    return places[units]
