"""Frequency ratios and weights of evidence."""

from __future__ import annotations

from typing import Any

from .shared import covariates, define, factors, results, running
from .shared.base import Algorithm
from .shared.compat import LINES, POINTS, POLYGONS, tr
from .shared.run import Run


class FactorWeights(Algorithm):
    GROUP = "study"
    MANUAL = "susceptibility"
    TAGS = "landslide,susceptibility,woe,bivariate,factor weights"

    def displayName(self) -> str:
        return tr("Frequency ratio and weights of evidence")

    def help(self) -> list[str]:
        return [
            tr(
                "Shows which classes of each factor landslides favour, by frequency ratio and weights of evidence."
            ),
            tr(
                "The cells that hold a landslide are compared with all others, so no absences are needed. "
                "Measurements are cut into bins of equal area, and aspect into eight directions."
            ),
            tr(
                "To map and validate with these weights, choose the model 'Weights of evidence' in a mapping tool."
            ),
        ]

    def definitions(self) -> list[Any]:
        return [
            define.features(
                "INPUT", tr("Landslides"), tr("Polygons, points or lines."), [POINTS, LINES, POLYGONS]
            ),
            covariates.target(
                tr("Landslide field, if there are stable points too"),
                tr("Only the landslides are used."),
                optional=True,
            ),
            factors.dem(),
            *covariates.rasters(),
            *factors.vectors(),
            define.features(
                "AREA",
                tr("Surveyed area"),
                tr("Where landslides were looked for."),
                [POLYGONS],
                optional=True,
            ),
            define.integer(
                "BINS", tr("Bins of each measurement"), tr("They have about equal areas."), 5, 2, 100
            ),
            define.flag(
                "WHOLE_OUTLINES",
                tr("Count every cell of an outline"),
                tr(
                    "As many papers do. Large landslides then weigh more, and the standard errors are too small."
                ),
            ),
            *define.advanced(covariates.positive(), factors.elevation_unit()),
            *covariates.band_names(),
            *covariates.grid(),
            running.force(),
            running.threads(),
            define.layer_output(
                "OUTPUT", tr("Weights"), tr("A row for each class of each factor."), optional=False
            ),
            *results.report(),
        ]

    def execute(self, run: Run) -> None:
        from ..core.workflows.factor_weights import factor_weights
        from .shared.output_layer import OutputLayer

        layer, rasters, area = run.required_layer("INPUT"), covariates.read_rasters(run), run.layer("AREA")
        options = run.text("TARGET"), run.text("POSITIVE"), run.integer("BINS"), run.flag("WHOLE_OUTLINES")
        found = results.compute_reported(run, lambda job: factor_weights(layer, rasters, area, *options, job))
        run.outputs.write("OUTPUT", OutputLayer(found.table))


ALGORITHM = FactorWeights
