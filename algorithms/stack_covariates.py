"""Any rasters as one aligned stack."""

from __future__ import annotations

from typing import Any

from .shared import covariates, define, running, sensors
from .shared.base import Algorithm
from .shared.compat import ADVANCED, POLYGONS, tr
from .shared.run import Run


class StackCovariates(Algorithm):
    GROUP = "prepare"
    MANUAL = "preparing-data"
    TAGS = "soil,align,composite,median,cloud"

    def displayName(self) -> str:
        return tr("Stack covariates")

    def help(self) -> list[str]:
        return [
            tr("Joins rasters of any CRS, cell size and extent into one raster with named bands."),
            tr(
                "The other tools align rasters by themselves. Stack them to choose the grid once, to crop them, "
                "or to share them as one file. Categorical bands stay marked, and keep their class names."
            ),
            tr(
                "It can also reduce several dates of a satellite scene to their median. Where a date has a band called "
                "SCL (Sentinel-2) or QA_PIXEL (Landsat), its cloud, shadow and snow are left out."
            ),
        ]

    def definitions(self) -> list[Any]:
        reference, cell_size = covariates.grid()
        cell_size.setFlags(cell_size.flags() ^ ADVANCED)
        return [
            *covariates.rasters(),
            define.crs("CRS", tr("CRS of the stack"), tr("By default that of the rasters' grid.")),
            cell_size,
            define.features(
                "AREA",
                tr("Area to keep"),
                tr("Cells outside these polygons get no data."),
                [POLYGONS],
                optional=True,
            ),
            define.flag(
                "MEDIAN",
                tr("The rasters are dates of one scene: take their median"),
                tr("Each band gets the median of the dates that have data there."),
            ),
            define.flag(
                "BARE_SOIL",
                tr("Take the median of bare soil only"),
                tr("A date counts in a cell only if NDVI and NBR2 show neither plants nor straw there."),
            ),
            *define.advanced(
                sensors.sensor(),
                define.number(
                    "OFFSET", tr("Offset"), tr("For bare soil, as in 'Spectral indices'."), None, lowest=None
                ),
                define.number(
                    "MAX_NDVI",
                    tr("Highest NDVI of bare soil"),
                    tr("Above it, plants cover the soil."),
                    0.25,
                    0,
                    1,
                ),
                define.number(
                    "MAX_NBR2",
                    tr("Highest NBR2 of bare soil"),
                    tr("Above it, the soil is wet or under straw."),
                    0.075,
                    -1,
                    1,
                ),
            ),
            reference,
            *covariates.band_names(),
            running.threads(),
            define.raster_output("OUTPUT", tr("Covariate stack"), tr("A band for each covariate.")),
        ]

    def execute(self, run: Run) -> None:
        from ..core.prepare.covariates.screening import BareSoil
        from ..core.prepare.covariates.stacking import stack_covariates
        from .shared.styles import first_band

        rasters, output = covariates.read_rasters(run), run.outputs.required_path("OUTPUT")
        crs, area, median = run.crs("CRS"), run.layer("AREA"), run.flag("MEDIAN")
        limits = (
            run.number("MAX_NDVI"),
            run.number("MAX_NBR2"),
            sensors.read_sensor(run),
            run.number("OFFSET"),
        )
        bare = BareSoil(*limits) if run.flag("BARE_SOIL") else None
        bands = run.compute(lambda job: stack_covariates(rasters, output, crs, area, median, job, bare))
        run.outputs.style("OUTPUT", first_band(bands[0]))


ALGORITHM = StackCovariates
