"""From one DEM to a named stack of terrain variables."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ....io import PathLike
from ....io.read.band import Raster
from ....io.write.distinct import require_distinct
from ....io.write.geotiff import OutputBand, require_room, write_blocks
from ....runtime.arrays import Array
from ....runtime.errors import InputError, require_known
from ....runtime.job import Job
from ....spatial.grid import Window
from .dem import Dem
from .drainage import drainage_density
from .flow import COMPASS, Flow, specific_catchment, spi, sti, twi
from .radiation import direct_radiation
from .surface import Surface
from .variables import DEFAULT_VARIABLES, ELEVATION_UNITS, UNITS, VARIABLES

# Gives one variable's values in a window.
Source = Callable[[Window, Surface], Array]

_INDICES = {"twi": twi, "spi": spi, "sti": sti}
_OF_CATCHMENT = {"catchment_area", "log_catchment_area", *_INDICES}
_OF_FLOW = {"flow_direction", "drainage_density", *_OF_CATCHMENT}
_OF_SUN = {"direct_radiation", "direct_duration"}


@dataclass(frozen=True)
class TerrainSettings:
    """The choices behind the terrain variables.

    Attributes
    ----------
    band
        The band of elevations, from 1. Needed only if there are several and none is named as such.
    elevation_unit
        A key of `ELEVATION_UNITS`, such as "metres" or "feet"; by default what the file says, or else metres
        where nothing speaks against that.
    relief_radius
        Cells from the middle of the relief ratio's square window to its edge.
    routing
        "mfd" shares flow among all lower neighbours; "d8" gives it to the steepest.
    channel_area
        km² of catchment at which a channel starts; by default 0.25, and at least 25 cells.
    density_radius
        Metres within which drainage density is taken; by default 1,000, and at least 10 cells.
    first_day, last_day
        Days of the year over which radiation is summed; the span may cross New Year.
    transmissivity
        The share of the sun's beam that passes straight down through the air to sea level.
    """

    band: int | None = None
    elevation_unit: str | None = None
    relief_radius: int = 1
    routing: str = "mfd"
    channel_area: float | None = None
    density_radius: float | None = None
    first_day: int = 1
    last_day: int = 365
    transmissivity: float = 0.5

    def __post_init__(self) -> None:
        require_known("routing", [self.routing], ("mfd", "d8"))
        require_known("elevation unit", [self.elevation_unit or "metres"], ELEVATION_UNITS)
        if self.relief_radius < 1 or not 0 < self.transmissivity <= 1:
            raise InputError(
                "The relief radius must be at least 1, and the transmissivity above 0 and at most 1."
            )

    @property
    def days(self) -> Array:
        return self.first_day + np.arange((self.last_day - self.first_day) % 365 + 1)


def terrain_covariates(
    dem: Raster | PathLike,
    output: PathLike,
    variables: Sequence[str] = DEFAULT_VARIABLES,
    settings: TerrainSettings | None = None,
    job: Job | None = None,
) -> list[OutputBand]:
    """Write a GeoTIFF on the DEM's grid with a named band for each of `variables`, and list the bands.

    Every cell that has an elevation gets a value in every band. Flow and radiation hold the whole DEM in
    memory; the other variables are streamed.
    """
    raster, settings, job = Raster.of(dem), settings or TerrainSettings(), job or Job()
    names = list(dict.fromkeys(variables))
    require_known("terrain variable", names, VARIABLES)
    require_distinct([output], [raster.path])
    terrain = Dem(raster, settings.band, settings.elevation_unit, job)
    require_room(output, terrain.grid, len(names))
    flow, sun = _OF_FLOW.intersection(names), _OF_SUN.intersection(names)
    reading, routing, shining, writing = job.split(
        bool(flow or sun), 8 * bool(flow), 20 * bool(sun), len(names)
    )
    sources: dict[str, Source] = {}
    if flow or sun:
        elevation = terrain.load(reading)
        sources |= _flow_sources(elevation, terrain, settings, flow, routing) if flow else {}
        sources |= _sun_sources(elevation, terrain, settings, shining) if sun else {}

    def compute(window: Window) -> Array:
        surface = terrain.surface(window, settings.relief_radius)
        values = np.empty((len(names), window.height, window.width), np.float32)
        for layer, name in zip(values, names, strict=True):
            job.check()
            layer[...] = sources[name](window, surface) if name in sources else getattr(surface, name)()
        values[:, np.isnan(surface.elevation())] = np.nan
        return values

    bands = [
        OutputBand(name, classes=COMPASS if name == "flow_direction" else {}, unit=UNITS.get(name, ""))
        for name in names
    ]
    # The bands' intermediate results take as much room again as 40 bands.
    write_blocks(output, terrain.grid, bands, compute, writing, terrain.empty, weight=len(names) + 40)
    job.info(f"'{Path(output).name}' has the bands {', '.join(names)}.")
    return bands


def _flow_sources(
    elevation: Array, terrain: Dem, settings: TerrainSettings, names: set[str], job: Job
) -> dict[str, Source]:
    whole = terrain.grid.whole
    routing, accumulating, smoothing = job.split(4, 3, "drainage_density" in names)
    flow, spread = Flow(elevation, terrain.shapes, routing), settings.routing == "mfd"
    direction, codes = flow.direction, flow.compass_codes()
    kinds = list({name != "drainage_density" and spread for name in names - {"flow_direction"}})
    areas = dict(zip(kinds, accumulating.map(lambda kind: flow.catchment(kind, job), kinds), strict=True))

    def catchment(window: Window, _: Surface) -> Array:
        return areas[spread][window.within(whole)]

    def index(formula: Callable[[Array, Array], Array]) -> Source:
        return lambda window, surface: formula(
            specific_catchment(catchment(window, surface), surface), surface.tan_slope
        )

    sources = {name: index(formula) for name, formula in _INDICES.items()}
    sources["catchment_area"] = catchment
    sources["log_catchment_area"] = lambda window, surface: np.log10(catchment(window, surface))
    sources["flow_direction"] = lambda window, _: codes[direction[window.within(whole)]]
    if "drainage_density" in names:
        density = drainage_density(
            flow, areas[False], settings.channel_area, settings.density_radius, smoothing
        )
        sources["drainage_density"] = lambda window, _: density.over(window)
    return sources


def _sun_sources(elevation: Array, terrain: Dem, settings: TerrainSettings, job: Job) -> dict[str, Source]:
    whole = terrain.grid.whole
    totals = direct_radiation(
        elevation,
        lambda window: terrain.surface(window).gradient,
        terrain.shapes,
        settings.days,
        settings.transmissivity,
        job,
    )
    return {
        "direct_radiation": lambda window, _: totals[window.within(whole)][..., 0],
        "direct_duration": lambda window, _: totals[window.within(whole)][..., 1],
    }
