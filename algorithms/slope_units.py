"""Half-basins from a DEM."""

from __future__ import annotations

from typing import Any

from .shared import define, factors, running
from .shared.base import Algorithm
from .shared.compat import POLYGON, POLYGONS, tr
from .shared.run import Run


class SlopeUnits(Algorithm):
    GROUP = "prepare"
    MANUAL = "susceptibility"
    TAGS = "landslide,dem,half-basin,mapping units"

    def displayName(self) -> str:
        return tr("Slope units")

    def help(self) -> list[str]:
        return [
            tr("Divides an elevation model into slope units: the ground between a stream and a ridge."),
            tr(
                "Each reach of the stream network has a left and a right unit. Slivers join the neighbour that "
                "faces the same way. Give the result to 'Map landslide susceptibility' as its mapping units."
            ),
        ]

    def definitions(self) -> list[Any]:
        return [
            define.raster("DEM", tr("Elevation model (DEM)"), tr("Depressions need not be filled first.")),
            define.number(
                "SIZE",
                tr("Mean size (hectares)"),
                tr("A unit should hold a typical landslide whole. By default 20 ha, and at least 100 cells."),
                None,
            ),
            *define.advanced(factors.elevation_band(), factors.elevation_unit()),
            running.threads(),
            define.layer_output(
                "OUTPUT",
                tr("Slope units"),
                tr("Polygons with 'unit' and 'area_ha'."),
                POLYGONS,
                optional=False,
            ),
        ]

    def execute(self, run: Run) -> None:
        from ..core.prepare.slope_units import slope_units
        from .shared.output_layer import OutputLayer
        from .shared.styles import outlines

        plan = (
            run.required_raster("DEM"),
            run.number("SIZE"),
            factors.read_elevation_band(run),
            factors.read_elevation_unit(run),
        )
        run.outputs.write(
            "OUTPUT", OutputLayer.new(run.compute(lambda job: slope_units(*plan, job)), POLYGON), outlines
        )


ALGORITHM = SlopeUnits
