"""Samples and a procedure, made definite; and what one fit does before any learner sees its rows."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..errors import InputError
from ..job import Job
from ..learners import ENSEMBLE, LANDSLIDE_PAPER_MODELS, SOIL_PAPER_MODELS, require_suitable
from ..learners.base import Setting, Shape, Training
from ..learners.tuning import check_overrides, parse_overrides, settings_to_try
from ..model.parts import LogScale
from ..samples.outliers import fences, is_outlier
from ..samples.samples import Samples
from .procedure import Procedure

FEWEST_TRAINING_ROWS = 4


@dataclass(frozen=True)
class Prepared:
    """One fit's `training` data: its kept rows, its selected `columns`, and its target on `scale`."""

    training: Training
    columns: Array
    scale: LogScale | None


@dataclass(frozen=True)
class Problem:
    """What to validate.

    Attributes
    ----------
    models
        The models that are reported, and that `best` chooses among.
    grids
        The settings to try, for every learner that has to be fitted.
    trimmed : bool (samples,)
        The outliers, if they are dropped from all data.
    """

    samples: Samples
    procedure: Procedure
    models: tuple[str, ...]
    grids: dict[str, list[Setting]]
    trimmed: Array

    @classmethod
    def of(cls, samples: Samples, procedure: Procedure, job: Job) -> Problem:
        """Check the procedure against the samples and work out the grids."""
        usual = LANDSLIDE_PAPER_MODELS if samples.classify else SOIL_PAPER_MODELS
        models = tuple(dict.fromkeys(procedure.models or usual))
        require_suitable(models, samples.classify)
        learners = [key for key in models if key != ENSEMBLE]
        if ENSEMBLE in models and len(learners) < 2:
            learners = [key for key in dict.fromkeys([*learners, *usual]) if key != ENSEMBLE]
            job.info(f"The ensemble combines {', '.join(learners)}.")
        procedure = _fitted_to(procedure, samples, job)
        overrides = parse_overrides(procedure.grid)
        shape = Shape(len(samples), len(samples.covariates), samples.classify)
        check_overrides(overrides, shape)
        for name in overrides:
            if name.partition(".")[0] not in learners:
                job.warn(f"GRID sets '{name}', but that model is not among MODELS.")
        search = procedure.tuning, overrides, procedure.draws, procedure.seed
        grids = {key: settings_to_try(key, shape, *search, job) for key in learners}
        trimmed = is_outlier(samples.y) & (procedure.outliers == "all")
        return cls(samples, procedure, models, grids, trimmed)

    @property
    def needs_inner_folds(self) -> bool:
        """Whether anything has to be learned from out-of-fold predictions."""
        return sum(map(len, self.grids.values())) > 1 or self.procedure.transform == "log"

    def seed_for(self, rows: Array) -> int:
        """A seed that depends on the rows alone, so that equal training sets give equal fits."""
        return zlib.crc32(rows.astype("<i8").tobytes(), self.procedure.seed % 2**32)

    def kept(self, rows: Array) -> Array:
        """The training rows that are left once outliers are dropped."""
        if self.procedure.outliers == "training" and len(rows):
            return rows[~is_outlier(self.samples.y[rows])]
        return rows[~self.trimmed[rows]]

    def can_fit(self, rows: Array) -> bool:
        y = self.samples.y[self.kept(rows)]
        return len(y) >= FEWEST_TRAINING_ROWS and (not self.samples.classify or y.min() < y.max())

    def threshold(self, rows: Array) -> float:
        chosen = self.procedure.threshold
        return float(self.samples.y[rows].mean()) if chosen is None else chosen

    def prepare(self, train: Array, job: Job) -> Prepared:
        """Drop outliers, transform the target and select covariates, from the `train` rows alone."""
        samples, rows = self.samples, self.kept(train)
        scale = LogScale.learn(samples.y[rows]) if self.procedure.transform == "log" else None
        y = scale.forward(samples.y[rows]) if scale else samples.y[rows]
        training = Training(samples.x[rows], y, samples.levels, samples.classify, self.seed_for(train), job)
        if self.procedure.selection == "none":
            return Prepared(training, np.arange(len(samples.covariates)), scale)
        from ..selection import select_covariates

        columns = np.sort(select_covariates(training, samples.sites.subset(rows, y), self.procedure))
        return Prepared(
            replace(training, x=training.x[:, columns], levels=training.levels[columns]), columns, scale
        )


def _fitted_to(procedure: Procedure, samples: Samples, job: Job) -> Procedure:
    """The procedure without the steps that do not apply to these samples."""
    y, name = samples.y, samples.target.name
    if samples.classify:
        if (procedure.outliers, procedure.transform) != ("keep", "none"):
            job.warn("OUTLIERS and TRANSFORM apply to quantities only, so they were ignored.")
        return replace(procedure, outliers="keep", transform="none", non_negative=False)
    if procedure.outliers != "keep" and fences(y)[0] == fences(y)[1]:
        raise InputError(
            f"Most values of '{name}' are equal, so all others would count as outliers; keep OUTLIERS at 0."
        )
    if y.min() < 0 and procedure.transform == "log":
        raise InputError(
            f"'{name}' has negative values, such as {y.min():g}, which have no logarithm; set TRANSFORM to 0."
        )
    if y.min() < 0 and procedure.non_negative:
        raise InputError(
            f"'{name}' has negative values, such as {y.min():g}, which a carbon content cannot have; correct "
            "them, or use 'Train a model' (trainmodel) and 'Predict a raster' for such a quantity."
        )
    if y.min() == 0 and procedure.transform == "log":
        job.info(
            f"'{name}' has zeros, so {LogScale.learn(y).offset:.4g} is added before the logarithm is taken."
        )
    return replace(procedure, non_negative=procedure.non_negative or procedure.transform == "log")
