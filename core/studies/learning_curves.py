"""The score against the number of covariates and against the share of samples."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import InputError, require_known
from ..folds import Folding, scheme_title
from ..job import Job
from ..report.numbers import number
from ..samples.samples import Samples
from ..samples.sites import Sites
from ..validation.engine import validate
from ..validation.metrics import TITLES
from ..validation.problem import Problem
from ..validation.procedure import BEST, Procedure
from .study import Study, keyed

if TYPE_CHECKING:
    from ..files import PathLike
    from ..read.vectors import Layer
    from ..report.page import Report
    from ..samples.extraction import SampleSource

CURVES = ("covariates", "samples")
PERCENTAGES = (10, 20, 40, 60, 80, 100)
_FEWEST_SAMPLES = 20


@dataclass(frozen=True)
class _Thinned(Problem):
    """A problem in which only the `usable` samples are learned from, while all are tested."""

    usable: Array = field(kw_only=True)

    def kept(self, rows: Array) -> Array:
        return super().kept(rows[self.usable[rows]])


class _Step(NamedTuple):
    covariates: int
    percent: float


@dataclass(frozen=True)
class LearningStudy:
    """`curves` has `curve, covariates, percent, samples`, and then the columns of a validation's summary."""

    study: Study
    curves: pd.DataFrame

    def scores(self, curve: str) -> pd.DataFrame:
        """The rows of one curve for the leading metric, with its value as `score`."""
        table = self.curves[(self.curves["curve"] == curve) & (self.curves["metric"] == self.study.metric)]
        return table.assign(score=table[self.study.column])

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
            parts.append(f"From {first:,} to {last:,} {curve}, {TITLES[self.study.metric]} goes {changes}.")
        return " ".join(parts)

    def report(self, job: Job | None = None) -> Report:
        from ..report.learning_report import learning_report

        return learning_report(self)


def learning_curves(
    source: SampleSource | Samples,
    procedure: Procedure | None = None,
    schemes: Sequence[str] = (),
    folding: Folding | None = None,
    area: Layer | PathLike | None = None,
    curves: Sequence[str] = CURVES,
    counts: Sequence[float] = (),
    percentages: Sequence[float] = PERCENTAGES,
    job: Job | None = None,
) -> LearningStudy:
    """Validate as `cross_validate` does, with fewer covariates and with fewer training samples.

    Every step is tested on the same samples in the same folds.

    Parameters
    ----------
    counts
        Numbers of covariates, taken from the top of each training set's own filter ranking; by default
        about five steps. All covariates are always the last step.
    percentages
        Shares of the samples to learn from. Each repeat draws its own, and a larger share holds the smaller.
    """
    require_known("curve", curves, CURVES)
    if any(count < 1 or count % 1 for count in counts):
        raise InputError("COVARIATE_COUNTS must be whole numbers from 1 up, such as 5, 10, 15.")
    if not all(0 < percent <= 100 for percent in percentages):
        raise InputError("PERCENTAGES must lie above 0 and up to 100, such as 10, 50, 100.")
    study, job = Study.begin(source, procedure, schemes, folding, area, job)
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
        procedure = replace(problem.procedure, selection="filter", top_n=step.covariates)
        problem = replace(problem, procedure=procedure)
    tables, sizes = [], []
    for repeat, part in enumerate(job.split(*[1] * first.repeats)):
        usable = _places_in_queue(study.samples.sites, first.seed + repeat) < step.percent / 100
        foldings = [replace(each, repeats=1, seed=each.seed + repeat) for each in study.foldings]
        tables.append(validate(_Thinned(**vars(problem), usable=usable), foldings, part).summary)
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
