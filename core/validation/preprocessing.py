"""What one fit does before any learner sees its rows."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ..learners.base import Training
from ..model.log_scale import LogScale
from ..runtime.arrays import Array
from ..runtime.job import Job
from .problem import Problem

_LEAST_BACKGROUND = 1000


@dataclass(frozen=True)
class Preprocessed:
    """One fit's `training` data: its kept rows, its selected `columns`, and its target on `scale`."""

    training: Training
    columns: Array
    scale: LogScale | None


def preprocess(problem: Problem, train: Array, job: Job, final: bool = False) -> Preprocessed:
    """Drop outliers, transform the target and select covariates, from the `train` rows alone."""
    training, scale = training_of(problem, train, job, final)
    samples, procedure = problem.samples, problem.procedure
    if procedure.selection == "none":
        return Preprocessed(training, np.arange(len(samples.covariates)), scale)
    from .selection import select

    sites = samples.sites.subset(problem.rows.kept(train), training.y)
    columns = np.sort(select(replace(training, background=None), sites, procedure).kept)
    if samples.flat:
        columns = np.union1d(columns, [samples.names.index(samples.flat.covariate)])
    return Preprocessed(training.keeping(columns), columns, scale)


def background_size(rows: int) -> int:
    """The cells for a fit that is not final. More would make its map steadier, but hardly change its score."""
    return max(_LEAST_BACKGROUND, rows // 2)


def training_of(
    problem: Problem, train: Array, job: Job, final: bool = False
) -> tuple[Training, LogScale | None]:
    """Only the `final` fit gets all of the background."""
    samples, rows, procedure = problem.samples, problem.rows.kept(train), problem.procedure
    scale = LogScale.learn(samples.y[rows]) if procedure.transform == "log" else None
    y = scale.forward(samples.y[rows]) if scale else samples.y[rows]
    groups, seed = samples.sites.groups, problem.rows.seed_for(train)
    most = None if final else background_size(len(rows))
    training = Training(
        samples.x[rows],
        y,
        samples.levels,
        samples.task,
        seed,
        job,
        ground=samples.ground[rows],
        groups=None if groups is None else groups[rows],
        background=samples.background.x[samples.background.owned_by(rows, most)]
        if samples.background
        else None,
    )
    return training, scale
