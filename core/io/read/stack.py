"""Bands of any rasters, read together on one grid."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from math import prod

import numpy as np

from ...runtime.arrays import Array
from ...runtime.errors import InputError
from ...runtime.job import Job
from ...spatial.grid import Grid, Window, describe_extent
from .. import PathLike
from .band import Band, Raster
from .gdal_errors import gdal_errors
from .meaning import Meanings
from .rasters import grid_of, open_bands
from .resampling import resample
from .vectors import Points

# Cells at least this many times smaller in area than the map's are averaged rather than interpolated.
_FINER = 1.5
# Cells within this factor in area are the same size, but for a change of projection.
_AS_FINE = 1.05


class Stack:
    """Covariate bands aligned to `grid`. It holds no open file, so any thread may read from it."""

    def __init__(self, bands: Sequence[Band], grid: Grid) -> None:
        self.bands, self.grid = list(bands), grid
        grids = {band.grid for band in bands}
        self._offsets = {each: grid.offset_in(each) for each in grids}
        area = prod(grid.cell_metres())
        self._finer = {each: _FINER * _cell_area_at(each, grid) <= area for each in grids}

    @property
    def names(self) -> list[str]:
        return [band.name for band in self.bands]

    @property
    def pieces(self) -> list[tuple[int, int]]:
        return [band.piece for band in self.bands]

    @property
    def block_size(self) -> Window:
        return self.grid.first_block(len(self.bands), self.pieces)

    def blocks(self, window: Window | None = None) -> list[Window]:
        """The windows in which to read all of the grid, or a part."""
        size = self.block_size
        return (window or self.grid.whole).tiles(size.width, size.height)

    def read(self, window: Window, job: Job) -> Array:
        """float32 values, shape (bands, rows, columns), with NaN for no data."""
        values = np.empty((len(self.bands), window.height, window.width), np.float32)
        layers = iter(values)
        for raster, bands in groupby(self.bands, lambda band: band.raster):
            with gdal_errors(f"'{raster.title}' cannot be read"):
                dataset = raster.open()
                for band, layer in zip(bands, layers, strict=False):
                    job.check()
                    offset = self._offsets[band.grid]
                    if offset is None:
                        layer[...] = resample(
                            band, dataset, self.grid.cropped(window), self._finer[band.grid], job
                        )
                        continue
                    wanted = window.moved(*offset)
                    present = wanted.overlap(band.grid.whole)
                    if present != wanted:
                        layer.fill(np.nan)
                    if present.cells:
                        band.read(dataset, present, job, layer[present.within(wanted)])
        return values

    def cells_of(self, points: Points) -> Array:
        """Each point's cell, numbered row by row, or -1 off the grid. Refuses if all are off it."""
        layer = points.layer
        cells = self._cells(points.x, points.y, layer.crs) if layer.crs else np.array([-1])
        if (cells < 0).all():
            cause = "check both CRSs, as one is probably wrong"
            if not layer.crs:
                cause = "the points have no CRS, so assign the one that they are in"
            elif (self._cells(points.y, points.x, layer.crs) >= 0).any():
                cause = "x and y seem to be swapped, so run 'Swap X and Y coordinates' on the points"
            raise InputError(
                f"No point of '{layer.name}' ({describe_extent(points.x, points.y, layer.crs)}) can be placed "
                f"on the rasters ({self.grid.describe()}); {cause}."
            )
        return cells

    def _cells(self, x: Array, y: Array, crs: str) -> Array:
        columns, rows = np.floor(self.grid.locate(x, y, crs))
        inside = (columns >= 0) & (columns < self.grid.width) & (rows >= 0) & (rows < self.grid.height)
        return np.where(inside, rows * self.grid.width + columns, -1).astype(np.int64)

    def values_at(self, cells: Array, job: Job) -> Array:
        """float32 values, shape (cells, bands); only the blocks that hold a cell are read."""
        rows, columns = np.divmod(cells, self.grid.width)
        size = self.block_size
        block = np.where(cells < 0, -1, rows // size.height * self.grid.width + columns // size.width)
        order = np.argsort(block, kind="stable")
        members = [
            own for own in np.split(order, np.flatnonzero(np.diff(block[order])) + 1) if block[own[0]] >= 0
        ]

        def read(own: Array) -> Array:
            window = Window.around(
                np.append(columns[own], columns[own] + 1), np.append(rows[own], rows[own] + 1)
            )
            return self.read(window, job)[:, rows[own] - window.row, columns[own] - window.column].T

        values = np.full((len(cells), len(self.bands)), np.nan, np.float32)
        for own, found in zip(members, job.map(read, members, "Reading the rasters"), strict=True):
            values[own] = found
        return values


def _cell_area_at(grid: Grid, place: Grid) -> float:
    """Square metres of a cell of `grid` where `place` is."""
    near = place.footprint_in(grid).overlap(grid.whole)
    return prod((grid.cropped(near) if near.cells else grid).cell_metres())


@dataclass(frozen=True)
class Rasters:
    """The covariate rasters of a run, and the grid to bring them onto.

    Attributes
    ----------
    continuous, categorical
        Rasters or their paths; the bands of the first come first.
    categorical_bands
        Names of further covariates to treat as categorical.
    names
        New names for all the bands, in order.
    reference
        A raster whose grid to use; by default the finest band's.
    cell_size
        Metres; by default that of the grid.
    continuous_bands
        Names of covariates that are plain measurements, though they look like classes or directions.
    """

    continuous: Sequence[Raster | PathLike] = ()
    categorical: Sequence[Raster | PathLike] = ()
    categorical_bands: Sequence[str] = ()
    names: Sequence[str] = ()
    reference: Raster | PathLike | None = None
    cell_size: float | None = None
    continuous_bands: Sequence[str] = ()

    @classmethod
    def of(cls, given: RastersLike | None) -> Rasters:
        return given if isinstance(given, Rasters) else cls(() if given is None else given)  # type: ignore[arg-type]

    def __post_init__(self) -> None:
        # One path or name stands for a list of one, and not for its letters.
        for name in ("continuous", "categorical", "categorical_bands", "names", "continuous_bands"):
            value = getattr(self, name)
            object.__setattr__(
                self, name, [value] if isinstance(value, str | os.PathLike | Raster) else list(value)
            )

    def __bool__(self) -> bool:
        return bool(self.continuous or self.categorical)

    @property
    def sources(self) -> list[Raster | PathLike | None]:
        """Every raster that it reads."""
        return [*self.continuous, *self.categorical, self.reference]

    @property
    def meanings(self) -> Meanings:
        return Meanings(self.categorical_bands, self.continuous_bands)

    def bands(self, job: Job, fields: Sequence[str] = ()) -> list[Band]:
        """The bands, each known to hold classes, directions or measurements. `fields` are further covariates."""
        bands, settled = self.bands_as_stored(job), []
        self.meanings.require_among([*(band.name for band in bands), *fields])
        for band in bands:
            reason = "holds classes" if band.categorical else band.seems_classes
            categorical, period = self.meanings.settle(
                band.name, band.raster.categorical, reason, band.seems_period, job
            )
            settled.append(
                replace(
                    band, categorical=categorical, period=period, classes=band.classes if categorical else {}
                )
            )
        return settled

    def bands_as_stored(self, job: Job) -> list[Band]:
        if not self:
            raise InputError("No covariate raster was given; choose at least one.")
        classes = [replace(Raster.of(each), categorical=True) for each in self.categorical]
        # Ticking a layer in both lists means "this one is categorical", not "use it twice".
        others = [
            each for each in map(Raster.of, self.continuous) if all(each.path != c.path for c in classes)
        ]
        return open_bands([*others, *classes], job, self.names)

    def stack(self, job: Job, bands: Sequence[Band] | None = None) -> Stack:
        """Align all the bands, or the given ones, and log the grid."""
        bands = self.bands(job) if bands is None else bands
        owner, grid = self.grid_for(bands)
        stack = Stack(bands, grid.with_cell_size(self.cell_size) if self.cell_size else grid)
        job.info(
            f"The grid {'covers' if self.cell_size else 'is that of'} {owner}: {stack.grid.describe_cells()}."
        )
        return stack

    def reference_grid(self) -> Grid | None:
        """The grid of `reference` at `cell_size`, for a run that has no covariates to give one."""
        if not self.reference:
            return None
        grid = grid_of(self.reference)
        return grid.with_cell_size(self.cell_size) if self.cell_size else grid

    def grid_for(self, bands: Sequence[Band]) -> tuple[str, Grid]:
        """Whose grid is used, and that grid before any change of cell size."""
        if self.reference:
            owner, grid = f"'{Raster.of(self.reference).title}'", grid_of(self.reference)
        else:
            finest = finest_band(bands)
            owner, grid = f"'{finest.raster.title}', the finest covariate", finest.grid
        shared = grid.whole
        for band in {band.grid: band for band in bands}.values():
            own = grid.footprint_in(band.grid).overlap(band.grid.whole)
            shared = shared.overlap(band.grid.cropped(own).footprint_in(grid)) if own.cells else own
            if not shared.cells:
                raise InputError(
                    f"'{band.name}' ({band.grid.describe()}) shares no area with the other rasters "
                    f"({grid.describe()}); check their CRSs, or leave it out."
                )
        return owner, grid if self.reference else grid.cropped(grid.worth_cropping(shared))


RastersLike = Rasters | Sequence[Raster | PathLike] | Raster | PathLike


def finest_band(bands: Sequence[Band]) -> Band:
    """Among the grids that are about equally fine, the one that most bands share, so that fewest are resampled."""
    counts = Counter(band.grid for band in bands)
    # Compared where the smallest raster lies, since the cells of a world raster shrink towards the poles.
    smallest = min(counts, key=lambda grid: grid.whole.cells * prod(grid.cell_metres()))
    areas = {grid: _cell_area_at(grid, smallest) for grid in counts}
    votes: Counter[Grid] = Counter()
    for grid, count in counts.items():
        if not areas[grid] > _AS_FINE * min(areas.values()):
            votes[next((known for known in votes if grid.offset_in(known) is not None), grid)] += count
    chosen = min(votes, key=lambda grid: (-votes[grid], areas[grid]))
    return next(band for band in bands if band.grid == chosen)
