"""Validate, choose a model, fit it to all samples and save it."""

from __future__ import annotations

from typing import Any

from .shared import results, validation
from .shared.base import Algorithm
from .shared.compat import tr
from .shared.run import Run


class TrainModel(Algorithm):
    GROUP = "predict"
    MANUAL = "learners"
    TAGS = "landslide,soil,kriging,interpolate,fit,machine learning,random forest"

    def displayName(self) -> str:
        return tr("Train a model")

    def help(self) -> list[str]:
        return [
            tr(
                "Compares models by spatial cross-validation, fits their average or the best one, and saves it."
            ),
            tr(
                "Apply the saved model with 'Predict a raster' or 'Predict at points', here or on another computer."
            ),
            tr(
                "With no scheme chosen, it uses random and k-means folds, and distance-matched ones if it "
                "has rasters or an area."
            ),
        ]

    def definitions(self) -> list[Any]:
        return [
            *validation.all_parameters(),
            results.model_file(optional=False),
            *results.report(),
            *results.tables(),
            *results.headline("AUC", "RMSE", "R2"),
        ]

    def execute(self, run: Run) -> None:
        from ..core.workflows.modelling import train_model

        plan = validation.read_all(run)
        results.write_analysis(run, results.compute_reported(run, lambda job: train_model(*plan, job)))


ALGORITHM = TrainModel
