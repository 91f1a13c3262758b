"""Terrain variables from a DEM."""

from __future__ import annotations

from typing import Any

from ..core.prepare.covariates.terrain.variables import DEFAULT_VARIABLES, VARIABLES
from .shared import define, factors, running
from .shared.base import Algorithm
from .shared.compat import tr
from .shared.run import Run


def _titles() -> dict[str, str]:
    return {
        "elevation": tr("Elevation (m)"),
        "slope": tr("Slope (degrees)"),
        "aspect": tr("Aspect (degrees from north)"),
        "northness": tr("Northness"),
        "eastness": tr("Eastness"),
        "profile_curvature": tr("Profile curvature"),
        "plan_curvature": tr("Plan curvature"),
        "tpi": tr("Topographic position index (TPI)"),
        "tri": tr("Terrain ruggedness index (TRI)"),
        "roughness": tr("Roughness"),
        "relief_ratio": tr("Surface relief ratio"),
        "flow_direction": tr("Flow direction (classes)"),
        "catchment_area": tr("Catchment area (m²)"),
        "twi": tr("Topographic wetness index (TWI)"),
        "spi": tr("Stream power index (SPI)"),
        "sti": tr("Sediment transport index (STI)"),
        "drainage_density": tr("Drainage density (km/km²)"),
        "direct_radiation": tr("Direct radiation (Wh/m²)"),
        "direct_duration": tr("Duration of direct radiation (hours)"),
        "log_catchment_area": tr("Logarithm of catchment area"),
        "tri_wilson": tr("Wilson's TRI (as in R's terra)"),
    }


def _settings() -> list[Any]:
    season = tr(
        "From 1 to 365. Radiation is summed from the first day to the last, across New Year if need be."
    )
    return define.advanced(
        factors.elevation_band(),
        factors.elevation_unit(),
        define.integer(
            "RELIEF_RADIUS",
            tr("Radius of the relief ratio's window (cells)"),
            tr("1 gives a window of 3 × 3 cells, and 2 one of 5 × 5."),
            1,
            lowest=1,
            highest=200,
        ),
        define.choice(
            "ROUTING",
            tr("Flow routing"),
            tr("For catchment area, TWI, SPI and STI. Sharing gives smooth hillslopes; D8 gives streaks."),
            [tr("Shared among all lower neighbours (MFD)"), tr("To the steepest neighbour (D8)")],
        ),
        define.number(
            "CHANNEL_AREA",
            tr("Catchment at which a channel starts (km²)"),
            tr("For drainage density. By default 0.25 km², and at least 25 cells."),
            None,
        ),
        define.number(
            "DENSITY_RADIUS",
            tr("Radius for drainage density (metres)"),
            tr("By default 1,000 m, and at least 10 cells."),
            None,
        ),
        define.integer("FIRST_DAY", tr("First day of the year for radiation"), season, 1, 1, 365),
        define.integer("LAST_DAY", tr("Last day of the year for radiation"), season, 365, 1, 365),
        define.number(
            "TRANSMISSIVITY",
            tr("Transmissivity of the air"),
            tr("0.5 is a generally clear sky, and 0.7 a very clear one."),
            0.5,
            lowest=0.01,
            highest=1,
        ),
    )


class TerrainCovariates(Algorithm):
    GROUP = "prepare"
    MANUAL = "preparing-data"
    TAGS = "landslide,soil,dem,slope,aspect,twi"

    def displayName(self) -> str:
        return tr("Terrain covariates")

    def help(self) -> list[str]:
        return [
            tr("Derives slope, curvature, wetness, sunshine and more from one elevation model (DEM)."),
            tr(
                "The result is one raster with a named band for each variable. With the default selection, "
                "it can go straight into 'Covariate rasters' of the mapping tools."
            ),
            tr(
                "The DEM may be in any CRS, longitude and latitude included. Let it reach beyond your area: "
                "catchments and shadows end at its edge, and water drains into any hole in it."
            ),
        ]

    def definitions(self) -> list[Any]:
        return [
            define.raster("DEM", tr("Elevation model (DEM)"), tr("Depressions need not be filled first.")),
            define.choices(
                "VARIABLES",
                tr("Variables"),
                tr(
                    "Northness and eastness hold the same information as aspect, so the default leaves it out."
                ),
                [_titles()[name] for name in VARIABLES],
                [VARIABLES.index(name) for name in DEFAULT_VARIABLES],
            ),
            *_settings(),
            running.threads(),
            define.raster_output("OUTPUT", tr("Terrain covariates"), tr("A band for each variable.")),
        ]

    def execute(self, run: Run) -> None:
        from ..core.prepare.covariates.terrain.derive import TerrainSettings, terrain_covariates
        from .shared.styles import first_band

        dem, output = run.required_raster("DEM"), run.outputs.required_path("OUTPUT")
        variables = run.choices("VARIABLES", VARIABLES) or DEFAULT_VARIABLES
        settings = TerrainSettings(
            factors.read_elevation_band(run),
            factors.read_elevation_unit(run),
            run.integer("RELIEF_RADIUS"),
            run.choice("ROUTING", ("mfd", "d8")),
            run.number("CHANNEL_AREA"),
            run.number("DENSITY_RADIUS"),
            run.integer("FIRST_DAY"),
            run.integer("LAST_DAY"),
            run.number("TRANSMISSIVITY"),
        )
        bands = run.compute(lambda job: terrain_covariates(dem, output, variables, settings, job))
        run.outputs.style("OUTPUT", first_band(bands[0]))


ALGORITHM = TerrainCovariates
