"""Tiled, compressed GeoTIFFs, written a block at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import pairwise, product
from math import ceil
from pathlib import Path

import numpy as np
from osgeo import gdal

from ...runtime.arrays import Array
from ...runtime.errors import InputError
from ...runtime.job import Job
from ...runtime.limits import enforce
from ...spatial.grid import TILE, Grid, Window
from .. import PathLike
from ..read.gdal_errors import gdal_errors
from ..read.rasters import CATEGORICAL_KEY, PERIOD_KEY, TITLE_KEY
from .refusals import FULL_DISK, require_space, unwritable
from .staging import Staging, staged

# Float32 predictions rarely compress below this share of their size.
_COMPRESSED_SHARE = 0.75


@dataclass(frozen=True)
class OutputBand:
    """A band to write. Class names, by code, imply `categorical`; a `period` marks directions."""

    name: str
    categorical: bool = False
    classes: Mapping[float, str] = field(default_factory=dict)
    period: float = 0
    unit: str = ""
    title: str = ""


def require_room(path: PathLike, grid: Grid, bands: int) -> None:
    """Refuse a raster that cannot be written, before any work is done for it."""
    if Path(path).suffix.lower() not in (".tif", ".tiff"):
        raise InputError(f"'{Path(path).name}' must be a GeoTIFF; give it the ending .tif.")
    enforce("cells", grid.whole.cells, f"The grid of {grid.width:,} × {grid.height:,}")
    size = int(4 * bands * grid.whole.cells * _COMPRESSED_SHARE)
    require_space(path, size, "free some space, or use a larger cell size or a smaller area")


@contextmanager
def geotiff(
    path: PathLike,
    grid: Grid,
    bands: Sequence[OutputBand],
    byte: bool = False,
    note: str = "",
    staging: Staging | None = None,
    tile_rows: int = TILE,
) -> Iterator[Callable[[Window, Array], None]]:
    """Yield ``write(window, values)``, for one thread to call with shape (bands, rows, columns).

    The file is Float32 with NaN as no-data or, if `byte`, Byte with 0. It appears only on success,
    or with the other files of `staging`. Windows should be whole tiles, which are `tile_rows` high.
    """
    require_room(path, grid, len(bands))
    failure = f"'{Path(path).name}' cannot be written; check that its disk has room"
    options = [
        "TILED=YES",
        f"BLOCKXSIZE={TILE}",
        f"BLOCKYSIZE={tile_rows}",
        "INTERLEAVE=BAND",
        "BIGTIFF=IF_SAFER",
    ]
    options += ["COMPRESS=DEFLATE", "ZLEVEL=1", f"PREDICTOR={1 if byte else 3}"]
    with staged(path, staging) as aside:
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
                dataset = driver.Create(str(aside), grid.width, grid.height, len(bands), kind, options)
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
        if not _is_complete(aside, grid, bands, tile_rows):
            raise unwritable(path, "it came out incomplete, as on a full disk", FULL_DISK)


def _is_complete(path: Path, grid: Grid, bands: Sequence[OutputBand], tile_rows: int) -> bool:
    """GDAL does not report every failed write, so see that the file holds each tile, and its description."""
    with suppress(InputError), gdal_errors(""):
        dataset = gdal.Open(str(path))
        places = list(product(range(ceil(grid.width / TILE)), range(ceil(grid.height / tile_rows))))
        whole, tiles = bool(dataset.GetProjection()) or not grid.crs, []
        for number, band in enumerate(bands, start=1):
            found = dataset.GetRasterBand(number)
            table = found.GetDefaultRAT()
            whole &= (table.GetRowCount() if table else 0) == len(band.classes)
            whole &= found.GetNoDataValue() is not None
            tiles += [_tile_span(found, *place) for place in places]
        spans = pairwise([*sorted(tiles), (path.stat().st_size, 0)])
        whole &= all(0 < start < end <= following for (start, end), (following, _) in spans)
        return whole
    return False


def _tile_span(band: gdal.Band, column: int, row: int) -> tuple[int, int]:
    start, size = (
        int(band.GetMetadataItem(f"BLOCK_{what}_{column}_{row}", "TIFF") or 0) for what in ("OFFSET", "SIZE")
    )
    return start, start + size


def write_blocks(
    path: PathLike,
    grid: Grid,
    bands: Sequence[OutputBand],
    compute: Callable[[Window], Array],
    job: Job,
    empty: str,
    weight: int = 0,
    pieces: Sequence[tuple[int, int]] = (),
) -> Array:
    """Write ``compute(window)`` for every block, and return how many cells of each band have data.

    If none has, nothing is written and `empty` is the refusal. `weight` is the memory that a block needs,
    counted in bands, if that is more than its result. `pieces` are those of the `Stack` that is read.
    """
    filled = np.zeros(len(bands), np.int64)
    size = grid.first_block(max(weight, len(bands)), pieces)
    with geotiff(path, grid, bands, tile_rows=size.height) as write:
        blocks = grid.whole.tiles(size.width, size.height)
        for window, values in zip(blocks, job.map(compute, blocks, "Writing the raster"), strict=True):
            write(window, values)
            filled += np.isfinite(values).sum(axis=(1, 2))
        if not filled.any():
            raise InputError(empty)
    return filled


def _describe(target: gdal.Band, band: OutputBand, no_data: float) -> None:
    target.SetDescription(band.name)
    target.SetNoDataValue(no_data)
    target.SetMetadataItem(CATEGORICAL_KEY, "YES" if band.categorical or band.classes else "NO")
    if band.unit:
        target.SetUnitType(band.unit)
    if band.title:
        target.SetMetadataItem(TITLE_KEY, band.title)
    if band.period:
        target.SetMetadataItem(PERIOD_KEY, repr(band.period))
    if band.classes:
        table = gdal.RasterAttributeTable()
        table.CreateColumn("Value", gdal.GFT_Real, gdal.GFU_MinMax)
        table.CreateColumn("Class", gdal.GFT_String, gdal.GFU_Name)
        for row, (code, name) in enumerate(band.classes.items()):
            table.SetValueAsDouble(row, 0, float(code))
            table.SetValueAsString(row, 1, name)
        target.SetDefaultRAT(table)
