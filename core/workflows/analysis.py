"""The result of validating, and perhaps of training and mapping."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..job import Job, serial_blas
from ..model.model import Model
from ..model.training import Calibration, fold_models
from ..report.headline import Headline
from ..validation.results import FoldResult, Validation
from .inputs import Inputs

if TYPE_CHECKING:
    from ..map.classes import PredictionRate
    from ..map.prediction import Map, MapFiles
    from ..report.page import Report


@dataclass
class Analysis:
    """`model` is None after `cross_validate`; `map` and `files` are set by `make_map` alone."""

    inputs: Inputs
    validation: Validation
    warnings: list[str]
    model: Model | None = None
    calibration: Calibration | None = None
    map: Map | None = None
    files: MapFiles | None = None
    _fold_models: list[tuple[FoldResult, Model]] | None = None

    @property
    def headline(self) -> Headline:
        return Headline(self.validation)

    @property
    def metrics(self) -> pd.DataFrame:
        return self.validation.metrics

    @property
    def summary(self) -> pd.DataFrame:
        return self.validation.summary

    @property
    def predictions(self) -> pd.DataFrame:
        return self.validation.predictions

    def report(self, job: Job | None = None) -> Report:
        from ..report.analysis_report import analysis_report

        with serial_blas():
            return analysis_report(self, job or Job())

    def fold_models(self, job: Job) -> list[tuple[FoldResult, Model]]:
        """The best model as each fold of the leading scheme's first repeat made it."""
        if self._fold_models is None:
            self._fold_models = fold_models(self.validation.leading, self.headline.model, job)
        return self._fold_models

    def prediction_rate(self, job: Job) -> PredictionRate | None:
        from ..map.classes import prediction_rate

        if not (self.inputs.survey and self.files):
            return None
        return prediction_rate(
            self.fold_models(job), self.inputs.samples.y, self.inputs.survey, self.files.breaks, job
        )

    def coverage(self) -> float:
        """The share of samples inside prediction limits that were calibrated without them."""
        return self.calibration.coverage(self.files.level) if self.calibration and self.files else np.nan
