"""A map from a saved model."""

from __future__ import annotations

from typing import Any

from .shared import covariates, define, factors, maps, running
from .shared.base import Algorithm
from .shared.compat import tr
from .shared.run import Run


class PredictRaster(Algorithm):
    GROUP = "predict"
    MANUAL = "soil-carbon"
    TAGS = "landslide,soil,kriging,interpolate,apply,map"

    def displayName(self) -> str:
        return tr("Predict a raster")

    def help(self) -> list[str]:
        return [
            tr("Makes a map with a saved model."),
            tr(
                "Give the same covariates, in the same units, as in training. They are matched by name, and so are "
                "classes that have names. In a new region, look at the area of applicability before trusting the map."
            ),
        ]

    def definitions(self) -> list[Any]:
        return [
            covariates.saved_model(),
            *covariates.rasters(),
            *factors.as_in_training(),
            *define.advanced(covariates.by_order()),
            covariates.area(),
            *covariates.band_names(),
            *covariates.grid(),
            *maps.breaks(of_model=True),
            *maps.level(),
            running.force(),
            running.threads(),
            *running.scheduler(),
            define.raster_output(
                "OUTPUT", tr("Prediction"), tr("From 0 to 1, or in the unit of the target.")
            ),
            *maps.applicability(),
            maps.classes(by_default=False),
            maps.interval(by_default=False),
            maps.spread(),
        ]

    def execute(self, run: Run) -> None:
        from ..core.workflows.applying import predict_raster

        plan = (
            run.file("MODEL"),
            covariates.read_rasters(run),
            maps.read_files(run),
            run.layer("AREA"),
            run.flag("BY_ORDER"),
        )
        _, mapped = run.compute(lambda job: predict_raster(*plan, job))
        maps.style_map(run, mapped)


ALGORITHM = PredictRaster
