"""Any map against independent data."""

from __future__ import annotations

from math import nan
from typing import Any

from .shared import covariates, define, results, running
from .shared.base import Algorithm
from .shared.compat import LINES, POINTS, POLYGONS, tr
from .shared.run import Run


class AssessMap(Algorithm):
    GROUP = "use"
    MANUAL = "assessing"
    TAGS = "landslide,soil,validation,accuracy,auc,prediction rate"

    def displayName(self) -> str:
        return tr("Assess a map")

    def help(self) -> list[str]:
        return [
            tr("Scores any raster map, made here or elsewhere, against data that it was not made from."),
            tr(
                "For susceptibility, choose a later inventory and no field: it is scored by area, so no absences "
                "are needed. Higher values must mean more susceptible. For a quantity, choose measured points and "
                "their field."
            ),
            tr(
                "Several maps are compared on the ground that they share. The number outputs are those of the first."
            ),
        ]

    def definitions(self) -> list[Any]:
        return [
            define.rasters("MAP", tr("Maps"), tr("One or more rasters of one band each."), optional=False),
            define.features(
                "INPUT",
                tr("Independent data"),
                tr("Landslides as polygons, lines or points; or points with observed values."),
                [POINTS, LINES, POLYGONS],
            ),
            covariates.target(
                tr("Observed values"), tr("Leave empty if every feature is a landslide."), optional=True
            ),
            define.features(
                "AREA",
                tr("Area that was searched"),
                tr("Only this part of the maps is scored. By default, all of them."),
                [POLYGONS],
                optional=True,
            ),
            *define.advanced(covariates.positive(), covariates.task()),
            running.force(),
            running.threads(),
            *results.report(),
            define.layer_output("METRICS", tr("Scores"), tr("A row for each map.")),
            define.layer_output(
                "DENSITY", tr("Landslides by class"), tr("A row for each map and class."), by_default=False
            ),
            define.layer_output(
                "CURVES",
                tr("Prediction-rate curves"),
                tr("A row for each map and 1% of the area."),
                by_default=False,
            ),
            *(define.number_output(metric, metric) for metric in ("AUC", "RMSE", "R2")),
            *results.limits(),
        ]

    def execute(self, run: Run) -> None:
        from ..core.workflows.assessing import assess_map
        from .shared.output_layer import OutputLayer

        plan = (
            run.rasters("MAP"),
            run.required_layer("INPUT"),
            run.text("TARGET") or None,
            run.layer("AREA"),
            run.text("POSITIVE") or None,
            run.choice("TASK", covariates.TASKS),
        )
        found = results.compute_reported(run, lambda job: assess_map(*plan, job=job))
        for name, table in (("METRICS", found.metrics), ("DENSITY", found.classes), ("CURVES", found.curves)):
            if table.empty:
                run.outputs.withdraw(name)
            else:
                run.outputs.write(name, OutputLayer(table))
        first = found.metrics.iloc[0]
        results.set_numbers(
            run, **{name: first.get(name, nan) for name in ("auc", "rmse", "r2", "lower", "upper")}
        )


ALGORITHM = AssessMap
