"""How the ground is projected onto a sheet."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...core.spatial.grid import Grid
from ...core.spatial.ground import is_geographic, transform, unit_size

# No one scale holds for a map that is wider than this.
_MOST_METRES = 8e6


class View(NamedTuple):
    """The CRS to draw in, the map's bounds there, and the metres in its unit; 0 if that differs across the map."""

    crs: str
    bounds: tuple[float, float, float, float]
    metres: float


def view_of(grid: Grid) -> View:
    """The map's own CRS if its lengths are true; otherwise an equal-area projection about its middle."""
    crs, true = grid.crs, np.array(grid.cell_metres())
    metres = 0.0 if is_geographic(crs) else unit_size(crs)
    # QGIS drops what lies beyond 180° when it projects a raster.
    if max(true * (grid.width, grid.height)) > _MOST_METRES or (
        not metres and np.abs(grid.lattice(2)[0]).max() > 180
    ):
        metres = 0
    elif not np.allclose(true / grid.cell_units(), metres, rtol=0.01):
        longitude, latitude = transform(
            *grid.coordinates(*np.array([[grid.width], [grid.height]]) / 2), crs, "EPSG:4326"
        )
        crs, metres = (
            f"+proj=laea +lat_0={latitude[0]:.2f} +lon_0={longitude[0]:.2f} +datum=WGS84 +units=m",
            1,
        )
    x, y = transform(*grid.lattice(), grid.crs, crs)
    return View(crs, (float(x.min()), float(y.min()), float(x.max()), float(y.max())), metres)


def exaggeration_of(dem: Grid) -> float:
    """Turns heights into the unit of the DEM's CRS, and makes up for the slopes that large cells smooth away."""
    metres = np.sqrt(np.prod(dem.cell_metres()))
    return float(np.sqrt(np.prod(dem.cell_units())) / metres * max(metres / 30, 1) ** 0.3)
