"""Tiled, compressed GeoTIFFs, written a block at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from osgeo import gdal

from ..arrays import Array
from ..errors import InputError
from ..files import PathLike, require_space, staged
from ..job import Job
from ..limits import enforce
from ..read.gdal_errors import gdal_errors
from ..read.grid import TILE, Grid, Window
from ..read.rasters import CATEGORICAL_KEY

# Float32 predictions rarely compress below this share of their size.
_COMPRESSED_SHARE = 0.75


@dataclass(frozen=True)
class OutputBand:
    """A band to write. Class names, by code, imply `categorical`."""

    name: str
    categorical: bool = False
    classes: Mapping[float, str] = field(default_factory=dict)


def require_room(path: PathLike, grid: Grid, bands: int) -> None:
    """Refuse a raster that cannot be written, before any work is done for it."""
    if Path(path).suffix.lower() not in (".tif", ".tiff"):
        raise InputError(f"'{Path(path).name}' must be a GeoTIFF; give it the ending .tif.")
    enforce("cells", grid.whole.cells, f"The grid of {grid.width:,} × {grid.height:,}")
    require_space(path, int(4 * bands * grid.whole.cells * _COMPRESSED_SHARE))


@contextmanager
def geotiff(
    path: PathLike, grid: Grid, bands: Sequence[OutputBand], byte: bool = False, note: str = ""
) -> Iterator[Callable[[Window, Array], None]]:
    """Yield ``write(window, values)``, for one thread to call with shape (bands, rows, columns).

    The file is Float32 with NaN as no-data or, if `byte`, Byte with 0. It appears only on success.
    """
    require_room(path, grid, len(bands))
    failure = f"'{Path(path).name}' cannot be written; check that its disk has room"
    options = ["TILED=YES", f"BLOCKXSIZE={TILE}", f"BLOCKYSIZE={TILE}", "INTERLEAVE=BAND", "BIGTIFF=IF_SAFER"]
    options += ["COMPRESS=DEFLATE", "ZLEVEL=1", f"PREDICTOR={1 if byte else 3}"]
    with staged(path) as staging:
        dataset = None

        def write(window: Window, values: Array) -> None:
            with gdal_errors(failure):
                for number, layer in enumerate(values, start=1):
                    band = dataset.GetRasterBand(number)  # type: ignore[attr-defined]
                    band.WriteArray(layer, window.column, window.row)
                    band.FlushCache()  # Otherwise GDAL's cache grows to a twentieth of the machine's memory.

        try:
            with gdal_errors(failure):
                kind = gdal.GDT_Byte if byte else gdal.GDT_Float32
                driver = gdal.GetDriverByName("GTiff")
                dataset = driver.Create(str(staging), grid.width, grid.height, len(bands), kind, options)
                dataset.SetGeoTransform(grid.geotransform)
                dataset.SetProjection(grid.crs)
                if note:
                    dataset.SetMetadataItem("TIFFTAG_IMAGEDESCRIPTION", note)
                for number, band in enumerate(bands, start=1):
                    _describe(dataset.GetRasterBand(number), band, 0 if byte else np.nan)
            yield write
        finally:
            with gdal_errors(failure):
                # Where GDAL has Close, an error in the destructor would be printed instead of raised.
                getattr(dataset, "Close", lambda: None)()
                dataset = None


def write_blocks(
    path: PathLike,
    grid: Grid,
    bands: Sequence[OutputBand],
    compute: Callable[[Window], Array],
    job: Job,
    empty: str,
    weight: int = 0,
) -> Array:
    """Write ``compute(window)`` for every block, and return how many cells of each band have data.

    If none has, nothing is written and `empty` is the refusal. `weight` is the memory that a block needs,
    counted in bands, if that is more than its result.
    """
    filled = np.zeros(len(bands), np.int64)
    with geotiff(path, grid, bands) as write:
        blocks = grid.blocks(max(weight, len(bands)))
        for window, values in zip(blocks, job.map(compute, blocks, "Writing the raster"), strict=True):
            write(window, values)
            filled += np.isfinite(values).sum(axis=(1, 2))
        if not filled.any():
            raise InputError(empty)
    return filled


def _describe(target: gdal.Band, band: OutputBand, no_data: float) -> None:
    target.SetDescription(band.name)
    target.SetNoDataValue(no_data)
    if band.categorical or band.classes:
        target.SetMetadataItem(CATEGORICAL_KEY, "YES")
    if band.classes:
        table = gdal.RasterAttributeTable()
        table.CreateColumn("Value", gdal.GFT_Real, gdal.GFU_MinMax)
        table.CreateColumn("Class", gdal.GFT_String, gdal.GFU_Name)
        for row, (code, name) in enumerate(band.classes.items()):
            table.SetValueAsDouble(row, 0, float(code))
            table.SetValueAsString(row, 1, name)
        target.SetDefaultRAT(table)
