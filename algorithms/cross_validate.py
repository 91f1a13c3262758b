"""Nested cross-validation of any models under any schemes."""

from __future__ import annotations

from typing import Any

from .shared import results, validation
from .shared.base import Algorithm
from .shared.compat import tr
from .shared.run import Run


class CrossValidate(Algorithm):
    GROUP = "validate"
    MANUAL = "validation"
    TAGS = "landslide,soil,kriging,accuracy,machine learning,random forest"

    def displayName(self) -> str:
        return tr("Cross-validate models")

    def help(self) -> list[str]:
        return [
            tr(
                "Measures how well models predict places that they have not seen, under random and spatial folds."
            ),
            tr(
                "Covariates can come from rasters, from fields, or both. Scaling, selection, tuning and the choice "
                "of model are all repeated inside each fold, so no test point helps to predict itself."
            ),
            tr(
                "In the tables, the model 'best' is the whole procedure. Quote that, rather than the "
                "winner's own score."
            ),
        ]

    def definitions(self) -> list[Any]:
        return [
            *validation.all_parameters("random", "kmeans"),
            *results.report(),
            *results.tables(by_default=True),
            *results.headline("AUC", "RMSE", "R2"),
        ]

    def execute(self, run: Run) -> None:
        from ..core.workflows.modelling import cross_validate

        plan = validation.read_all(run)
        results.write_analysis(run, results.compute_reported(run, lambda job: cross_validate(*plan, job)))


ALGORITHM = CrossValidate
