"""A covariate raster from points, lines or polygons."""

from __future__ import annotations

from typing import Any

from .shared import define, running
from .shared.base import Algorithm
from .shared.compat import LINES, POINTS, POLYGONS, tr
from .shared.run import Run


class VectorCovariates(Algorithm):
    GROUP = "prepare"
    MANUAL = "preparing-data"
    TAGS = "landslide,geology,faults,distance,rasterize"

    def displayName(self) -> str:
        return tr("Vector covariates")

    def help(self) -> list[str]:
        return [
            tr("Turns faults, roads, epicentres or a geological map into a covariate raster."),
            tr(
                "Without a field, each cell gets its distance in metres to the nearest feature. "
                "Features outside the grid count too."
            ),
            tr(
                "With a field, polygons give their class, which keeps its name, and points and lines give "
                "the value of the nearest one, such as an earthquake's magnitude."
            ),
        ]

    def definitions(self) -> list[Any]:
        return [
            define.features("INPUT", tr("Features"), tr("In any CRS."), [POINTS, LINES, POLYGONS]),
            define.raster("REFERENCE", tr("Raster whose grid to use"), tr("Usually the DEM.")),
            define.field(
                "FIELD",
                tr("Field with the class or value"),
                tr("Leave it empty for distances."),
                optional=True,
            ),
            define.choice(
                "MEASURE",
                tr("What each cell gets"),
                tr("Choose the nearest feature's value for polygons whose whole numbers are measurements."),
                [
                    tr("Decide from the features and the field"),
                    tr("Distance to the nearest feature (metres)"),
                    tr("Value of the nearest feature"),
                    tr("Class of the polygon that it lies in"),
                ],
            ),
            define.text(
                "NAME", tr("Name of the covariate"), tr("By default made from the layer's and the field's.")
            ),
            running.force(),
            running.threads(),
            define.raster_output("OUTPUT", tr("Vector covariate"), tr("One band on the chosen grid.")),
        ]

    def execute(self, run: Run) -> None:
        from ..core.prepare.covariates.from_vectors import MEASURES, vector_covariate
        from .shared.styles import first_band

        layer, reference = run.required_layer("INPUT"), run.required_raster("REFERENCE")
        output, measure = run.outputs.required_path("OUTPUT"), run.choice("MEASURE", MEASURES)
        field, name = run.text("FIELD"), run.text("NAME")
        band = run.compute(lambda job: vector_covariate(layer, reference, output, measure, field, name, job))
        run.outputs.style("OUTPUT", first_band(band))


ALGORITHM = VectorCovariates
