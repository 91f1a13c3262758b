"""The parameters for a DEM, a geological map and faults, from which tools derive covariates themselves."""

from __future__ import annotations

from typing import Any

from ...core.prepare.covariates.terrain.variables import ELEVATION_UNITS
from . import define
from .compat import LINES, POINTS, POLYGONS, tr
from .run import Run


def _units() -> dict[str, str]:
    return {
        "metres": tr("Metres"),
        "feet": tr("Feet"),
        "US survey feet": tr("US survey feet"),
        "decimetres": tr("Decimetres"),
        "centimetres": tr("Centimetres"),
        "millimetres": tr("Millimetres"),
        "kilometres": tr("Kilometres"),
    }


def elevation_unit() -> Any:
    return define.choice(
        "ELEVATION_UNIT",
        tr("Unit of the elevations"),
        tr("Needed if the file does not say and its CRS is in feet. The results are always in metres."),
        [tr("As the file says, or else metres"), *(_units()[name] for name in ELEVATION_UNITS)],
    )


def elevation_band() -> Any:
    return define.band(
        "BAND", tr("Elevation band"), tr("Needed only if the raster has several bands."), "DEM"
    )


def dem(label: str = "") -> Any:
    help = tr(
        "Gives slope, aspect, curvature, wetness and other terrain covariates. Let it reach beyond your area."
    )
    return define.raster("DEM", label or tr("Elevation model (DEM)"), help, optional=True)


def vectors() -> list[Any]:
    return [
        define.features(
            "GEOLOGY", tr("Geological map"), tr("Polygons of rock units."), [POLYGONS], optional=True
        ),
        define.field(
            "GEOLOGY_FIELD",
            tr("Rock unit field"),
            tr("The geological map's classes."),
            optional=True,
            of="GEOLOGY",
        ),
        define.features(
            "FAULTS",
            tr("Faults"),
            tr("Gives the distance to the nearest."),
            [LINES, POINTS, POLYGONS],
            optional=True,
        ),
    ]


def as_in_training() -> list[Any]:
    """For tools that apply a model which was made from these."""
    label = tr("Elevation model (DEM), if the model was made with one")
    return [dem(label), *define.advanced(*vectors(), elevation_unit())]


def read_elevation_band(run: Run) -> int:
    return max(run.integer("BAND") or 0, 0)


def read_elevation_unit(run: Run) -> str | None:
    return run.choice("ELEVATION_UNIT", (None, *ELEVATION_UNITS))


def read_factors(run: Run) -> dict[str, Any]:
    """The arguments that `Factors` adds to those of `Rasters`."""
    return {
        "dem": run.raster("DEM"),
        "geology": run.layer("GEOLOGY"),
        "geology_field": run.text("GEOLOGY_FIELD"),
        "faults": run.layer("FAULTS"),
        "elevation_unit": read_elevation_unit(run),
    }
