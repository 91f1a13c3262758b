"""Any rasters as one named, aligned stack, or several dates of a scene as their median."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ...io import PathLike
from ...io.read.area import Area
from ...io.read.band import Raster
from ...io.read.rasters import grid_of
from ...io.read.stack import Rasters, RastersLike, Stack
from ...io.read.vectors import LayerLike, as_layer
from ...io.write.distinct import require_distinct
from ...io.write.geotiff import OutputBand, write_blocks
from ...runtime.arrays import Array
from ...runtime.job import Job
from ...spatial.grid import Window
from .composite import Composite, covering_grid
from .screening import BareSoil


def stack_covariates(
    rasters: RastersLike,
    output: PathLike,
    crs: str = "",
    area: LayerLike | None = None,
    median: bool = False,
    job: Job | None = None,
    bare_soil: BareSoil | None = None,
) -> list[OutputBand]:
    """Write the rasters' bands to one GeoTIFF, and list them.

    Parameters
    ----------
    rasters
        Paths, or `Rasters` to name the bands, mark classes and choose the grid or cell size.
    crs
        The stack's CRS; by default that of the grid.
    area
        Polygons to crop to; cells outside them get no data.
    median
        Take each raster as one date of the same bands, and write each band's median over the dates that have data.
        A band called SCL or QA_PIXEL says which of its date's cells are clear.
    bare_soil
        Take the median only over the dates on which a cell is bare.
    """
    rasters, job = Rasters.of(rasters), job or Job()
    require_distinct([output], [Raster.of(each).path for each in rasters.sources if each])
    composite = Composite(rasters, bare_soil, job) if median or bare_soil else None
    if composite:
        bands, described = composite.bands, composite.described
        grid = grid_of(rasters.reference) if rasters.reference else covering_grid(bands)
    else:
        bands = described = rasters.bands(job)
        grid = rasters.grid_for(bands)[1]
    grid = grid.in_crs(crs) if crs else grid
    grid = grid.with_cell_size(rasters.cell_size) if rasters.cell_size else grid
    mask = None if area is None else Area(as_layer(area, [2]), grid)
    stack, extent = Stack(bands, grid), mask.extent if mask else grid.whole

    def compute(window: Window) -> Array:
        window = window.moved(extent.column, extent.row)
        values = stack.read(window, job)
        if composite:
            values = composite.median(values)
        if mask:
            values[:, ~mask.mask(window)] = np.nan
        return values

    written = [
        OutputBand(band.name, band.categorical, band.classes, band.period, band.unit) for band in described
    ]
    empty = "The rasters have no data in the chosen area; check AREA, the CRSs and the no-data values."
    if bare_soil:
        empty = "No cell is bare on any date; add dates from after ploughing, or raise MAX_NDVI and MAX_NBR2."
    filled = write_blocks(
        output, grid.cropped(extent), written, compute, job, empty, 2 * len(bands), stack.pieces
    )
    if bare_soil:
        job.info(f"{filled.max() / extent.cells:.0%} of the grid is bare on some date; the rest has no data.")
    for band, count in zip(described, filled, strict=True):
        if count < 0.95 * filled.max():
            job.warn(
                f"'{band.name}' covers only {count / filled.max():.0%} as much ground as the fullest band."
            )
    job.info(
        f"'{Path(output).name}' has {grid.cropped(extent).describe_cells()}, and the bands "
        f"{', '.join(band.name for band in written)}."
    )
    return written
