"""What validating found, with the model and the map if they were made; and all else that a report shows."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..model.model import Model
from ..prepare.inputs import Inputs
from ..runtime.brief import Brief
from ..runtime.job import Job
from ..validation.calibration import Calibration, for_limits
from ..validation.final import fold_models
from ..validation.headline import Headline
from ..validation.rates import Rates
from ..validation.results import Validation
from .class_table import class_table
from .diagnostics import (
    Reach,
    Reliance,
    ResidualPattern,
    inflation_of,
    reach_of,
    reliance_of,
    residual_pattern,
)
from .explanation import FoldModels
from .study import Study

# These import GDAL, which arrays can do without.
if TYPE_CHECKING:
    from ..predict.backdrop import Backdrop
    from ..predict.map_files import MapFiles
    from ..predict.written import Map


@dataclass(frozen=True)
class Diagnostics:
    """`coverage` is that of `Calibration.coverage`."""

    reach: Reach
    residuals: ResidualPattern | None
    reliance: Reliance | None
    inflation: pd.Series
    coverage: pd.Series | None


@dataclass
class Findings(Brief):
    """`model` is None after `cross_validate`; `map`, `files` and `backdrop` are set by `make_map` alone."""

    study: Study = field(repr=False)
    headline: Headline = field(repr=False)
    model: Model | None = None
    calibration: Calibration | None = field(default=None, repr=False)
    map: Map | None = None
    files: MapFiles | None = field(default=None, repr=False)
    fold_models: FoldModels = field(default=(), repr=False)
    rates: Rates | None = field(default=None, repr=False)
    backdrop: Backdrop | None = field(default=None, repr=False)

    @property
    def classes(self) -> pd.DataFrame | None:
        """The `class_table` of a susceptibility map."""
        if not (self.map and self.model and self.model.grading and self.rates and self.inputs.extraction):
            return None
        numbers, areas = range(1, len(self.model.grading.breaks) + 2), self.map.areas
        mapped = (
            np.array([areas.get(each, 0.0) for each in numbers]) if "classes" in self.map.previews else None
        )
        return class_table(
            self.model.grading, self.rates, self.study.samples, self.inputs.extraction.on_flat, mapped
        )

    @property
    def inputs(self) -> Inputs:
        return self.study.inputs

    @property
    def warnings(self) -> list[str]:
        return self.study.warnings

    @property
    def validation(self) -> Validation:
        return self.headline.validation

    @property
    def metrics(self) -> pd.DataFrame:
        return self.validation.metrics

    @property
    def summary(self) -> pd.DataFrame:
        return self.validation.summary

    @property
    def predictions(self) -> pd.DataFrame:
        return self.validation.predictions

    def diagnose(self, job: Job) -> Diagnostics:
        """Refits the model in each fold of the leading scheme's first repeat."""
        samples, leading = self.study.samples, self.validation.leading
        fitting, explaining = job.split(1, 1)
        folds: FoldModels = ()
        if self.model and samples.covariates:
            folds = self.fold_models or fold_models(leading, self.model.key, fitting)
        reliance = (
            reliance_of(self.model, folds, samples, leading.problem.procedure.seed, explaining)
            if folds
            else None
        )
        coverage = None
        if self.calibration and self.files and "interval" in samples.task.products:
            coverage = for_limits(self.calibration, leading).coverage(self.files.level)
        return Diagnostics(
            reach_of(self.validation),
            residual_pattern(leading),
            reliance,
            inflation_of(samples.x, samples.covariates),
            coverage,
        )
