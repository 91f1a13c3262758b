"""One band of a raster, and its values with every kind of no-data as NaN."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal

from ...runtime.arrays import Array
from ...runtime.errors import InputError
from ...runtime.job import Job
from ...spatial.grid import Grid, Window
from .. import PathLike
from .class_names import Naming
from .fill import Fill, fill_message
from .gdal_errors import gdal_errors
from .values import LARGEST_VALUE

# A sample is this many patches across and down, each this many cells wide.
_SAMPLE_PATCHES, _SAMPLE_SIZE = 8, 64
# Values. GDAL would keep every tile that a patch touches, up to a twentieth of the machine's memory.
_MOST_CACHED = 8_000_000


@dataclass(frozen=True)
class Raster:
    """A raster to read. All but `path` add to what the file says, as a QGIS project can.

    Attributes
    ----------
    no_data
        By band number, further ranges (lowest, highest) of no-data values.
    ignore_no_data
        Bands whose declared no-data value is to be read as a value.
    """

    path: PathLike
    name: str = ""
    categorical: bool = False
    crs: str = ""
    no_data: Mapping[int, Sequence[tuple[float, float]]] = field(default_factory=dict)
    ignore_no_data: Sequence[int] = ()

    @classmethod
    def of(cls, source: Raster | PathLike) -> Raster:
        return source if isinstance(source, Raster) else cls(source)

    @property
    def title(self) -> str:
        return self.name or Path(self.path).stem

    def open(self) -> Any:
        """A GDAL dataset of the calling thread's own; closing it frees its cached blocks."""
        return gdal.OpenEx(str(self.path), gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR)


@dataclass(frozen=True)
class Band:
    """One covariate: band `number`, from 1, of a raster.

    Attributes
    ----------
    classes, namings
        The names of its codes; and the same from each text column of its table.
    described
        The name is the band's own, not made from the raster's.
    shared_name
        The name that it had in common with another band before they were numbered.
    period
        A full turn, if it holds directions.
    seems_classes, seems_period
        Why its values look like class codes, and the period if they wrap round like directions.
    fill
        Its undeclared no-data, as stored.
    masked
        GDAL's mask for it is real, and not a band of data that was tagged as alpha.
    spread
        Over a polygon it gives its standard deviation, and not its mean.
    piece
        The width and height of the tiles or strips that the file is stored in.
    """

    raster: Raster
    number: int
    grid: Grid
    name: str
    categorical: bool = False
    classes: Mapping[float, str] = field(default_factory=dict)
    unit: str = ""
    described: bool = False
    namings: tuple[Naming, ...] = ()
    shared_name: str = ""
    period: float = 0
    seems_classes: str = ""
    seems_period: float = 0
    fill: Fill | None = None
    masked: bool = True
    spread: bool = False
    piece: tuple[int, int] = (1, 1)

    def read(self, dataset: Any, window: Window, job: Job, out: Array | None = None) -> Array:
        """float32 values of a window inside the band's own grid, scaled, with NaN for no data."""
        source = dataset.GetRasterBand(self.number)
        values = self.stored(source, window, out)
        if self.fill:
            self._clear(values, self.fill, job)
        if self.categorical and np.fmax.reduce(np.abs(values), axis=None) >= 2**24:
            raise InputError(f"'{self.name}' has class codes of 16,777,216 or more; renumber its classes.")
        return scaled(values, source, out=values)

    def stored(self, source: Any, window: Window, out: Array | None = None) -> Array:
        """The numbers that the file holds, with NaN for declared no-data."""
        place = window.column, window.row, window.width, window.height
        values = np.empty((window.height, window.width), np.float32) if out is None else out
        source.ReadAsArray(*place, buf_obj=values)
        flags, declared = source.GetMaskFlags(), source.GetNoDataValue()
        if self.masked and (
            not flags & (gdal.GMF_ALL_VALID | gdal.GMF_NODATA)
            or flags == gdal.GMF_NODATA | gdal.GMF_PER_DATASET
        ):
            values[source.GetMaskBand().ReadAsArray(*place) == 0] = np.nan
        if not (declared is None or np.isnan(declared) or self.number in self.raster.ignore_no_data):
            values[values == as_float32(declared)] = np.nan
        low, high = _extremes(values)
        if low < -LARGEST_VALUE or high > LARGEST_VALUE:
            values[np.abs(values) > LARGEST_VALUE] = np.nan
        for lowest, highest in self.raster.no_data.get(self.number, ()):
            shown = scaled(values, source)
            values[(shown >= as_float32(lowest)) & (shown <= as_float32(highest))] = np.nan
        return values

    def sample(self, job: Job) -> Array:
        """Values, flat, from all over the band; the same cells for one grid."""
        with gdal_errors(f"'{self.raster.title}' cannot be read"):
            dataset = self.raster.open()
            source = dataset.GetRasterBand(self.number)
            (values,) = mosaics([self], dataset, job)
            if self.fill:
                self._clear(values, self.fill, job)
            return scaled(values, source).ravel()

    def _clear(self, values: Array, fill: Fill, job: Job) -> None:
        """Judged by the sample alone, so that every block gets the same answer."""
        low, high = _extremes(values)
        if not (fill.low <= low and high <= fill.high):
            for code in {*fill.codes, *fill.beyond(values).tolist()} - set(self.classes):
                if (held := values == np.float32(code)).any():
                    values[held] = np.nan
                    job.warn(fill_message(f"'{self.name}'", code))


def mosaics(bands: Sequence[Band], dataset: Any, job: Job) -> Array:
    """For bands of one raster, `stored` patches from all over, edges included, side by side; a small band whole."""
    grid, (wide, high) = bands[0].grid, bands[0].piece
    rows, columns = _patches(grid.height), _patches(grid.width)
    patches = np.empty((len(bands), len(rows), rows[0][1], len(columns), columns[0][1]), np.float32)
    cached: set[tuple[int, int]] = set()
    for (down, (row, height)), (across, (column, width)) in product(enumerate(rows), enumerate(columns)):
        pieces = set(product(_pieces(row, height, high), _pieces(column, width, wide)))
        if pieces - cached and len(cached) * wide * high * len(bands) > _MOST_CACHED:
            dataset.FlushCache()
            cached.clear()
        cached |= pieces
        for at, band in enumerate(bands):
            job.check()
            source = dataset.GetRasterBand(band.number)
            patches[at, down, :, across] = band.stored(source, Window(column, row, width, height))
    return patches.reshape(len(bands), -1, len(columns) * columns[0][1])


def scaled(stored: Array, source: Any, out: Array | None = None) -> Array:
    """Stored numbers with the band's scale and offset."""
    scale, offset = source.GetScale() or 1.0, source.GetOffset() or 0.0
    if (scale, offset) == (1, 0):
        return stored
    out = np.empty_like(stored) if out is None else out
    out[...] = stored.astype(np.float64) * scale + offset
    return out


def as_float32(value: float) -> Any:
    limit = float(np.finfo(np.float32).max)
    return np.float32(min(max(value, -limit), limit))


def _extremes(values: Array) -> tuple[float, float]:
    return np.fmin.reduce(values, axis=None), np.fmax.reduce(values, axis=None)


def _patches(size: int) -> list[tuple[int, int]]:
    """The start and length of each patch along one side."""
    if size <= _SAMPLE_PATCHES * _SAMPLE_SIZE:
        return [(0, size)]
    return [(int(start), _SAMPLE_SIZE) for start in np.linspace(0, size - _SAMPLE_SIZE, _SAMPLE_PATCHES)]


def _pieces(start: int, length: int, size: int) -> range:
    return range(start // size, (start + length - 1) // size + 1)
