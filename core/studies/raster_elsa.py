"""ELSA of raster bands, a tile at a time, so that memory does not grow with the raster."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import ceil

import numpy as np

from ..io.read.stack import Stack
from ..runtime.arrays import Array
from ..runtime.errors import InputError
from ..runtime.job import Job
from ..runtime.limits import enforce
from ..spatial.elsa.classes import SAMPLE_SIZE, Classes, choose_bins
from ..spatial.elsa.windows import cell_elsa, reach
from ..spatial.grid import Grid, Window
from ..spatial.ground import ground_coordinates

_TILE = 1024
# Unless all is to be exact, a mean is taken over evenly spaced rows that hold about this many cells,
_FOCAL_CELLS = 2_000_000
# and a disc with a radius of this many cells or more is counted on every second, fourth, … cell.
_WIDEST_DISC = 64


def learn_classes(stack: Stack, bins: int | None, job: Job) -> tuple[Classes, Array]:
    """The classes of a one-band stack, and a random sample of its values."""
    (band,), blocks = stack.bands, stack.grid.blocks(1)

    def scan(window: Window) -> tuple[Array, Array, Array]:
        values = stack.read(window, job).ravel()
        values = values[np.isfinite(values)]
        if not len(values):
            return values, values, values
        extremes = np.unique(values) if band.categorical else np.array([values.min(), values.max()])
        rng = np.random.default_rng([window.row, window.column])
        drawn = rng.choice(values, min(len(values), SAMPLE_SIZE), replace=False)
        # The smallest keys of all cells would be spaced like this, so the smallest of all blocks are a fair sample.
        return extremes, drawn, rng.exponential(1 / (len(values) - np.arange(len(drawn)))).cumsum()

    seen = sample = keys = np.empty(0, np.float32)
    for extremes, drawn, own_keys in job.map(scan, blocks):
        seen, sample, keys = np.union1d(seen, extremes), np.append(sample, drawn), np.append(keys, own_keys)
        if len(keys) > SAMPLE_SIZE:
            kept = np.argpartition(keys, SAMPLE_SIZE)[:SAMPLE_SIZE]
            sample, keys = sample[kept], keys[kept]
        if band.categorical:
            enforce("classes", len(seen), f"The categorical raster '{band.name}'")
    if not len(seen):
        raise InputError(f"'{band.name}' has no cell with a value; leave it out.")
    return Classes.of(
        seen, band.categorical, None if band.categorical else bins or choose_bins(sample)
    ), sample


def cell_spacing(grid: Grid) -> tuple[Array, float]:
    """Metres between cells across each row, and down. A grid in nearly true metres keeps its own cell size."""
    rows = np.arange(grid.height) + 0.5
    west, east = (
        ground_coordinates(*grid.coordinates(np.full(grid.height, grid.width / 2 + side), rows), grid.crs)
        for side in (-0.5, 0.5)
    )
    middle, down = grid.cell_metres()
    across = np.nan_to_num(np.linalg.norm(east - west, axis=1), nan=middle).clip(min=middle / 10)
    width, height = grid.cell_units()
    if np.allclose(across, width, rtol=0.02) and np.isclose(down, height, rtol=0.02):
        return np.full(grid.height, width), float(height)
    return across, down


@dataclass(frozen=True)
class ClassedCells:
    """The classes of every `stride`-th cell of a one-band stack; `across` and `down` are its `cell_spacing`."""

    stack: Stack
    classes: Classes
    across: Array
    down: float
    stride: int = 1

    @property
    def whole(self) -> Window:
        return Window(
            0, 0, ceil(self.stack.grid.width / self.stride), ceil(self.stack.grid.height / self.stride)
        )

    def stride_for(self, radius: float) -> int:
        """The thinning that leaves a disc some thousands of cells."""
        cells = radius / max(float(np.median(self.across)), self.down)
        return 2 ** int(max(0, np.log2(2 * cells / _WIDEST_DISC)))

    def read(self, window: Window, job: Job) -> Array:
        """The classes in a window of the lattice, which may reach beyond it."""
        found, stride = np.full((window.height, window.width), self.classes.count, np.uint16), self.stride
        for part in window.overlap(self.whole).tiles(
            max(1, 2 * _TILE // stride), max(1, _TILE // 2 // stride)
        ):
            cells = Window(
                part.column * stride,
                part.row * stride,
                (part.width - 1) * stride + 1,
                (part.height - 1) * stride + 1,
            )
            found[part.within(window)] = self.classes.assign(
                self.stack.read(cells, job)[0, ::stride, ::stride]
            )
        return found

    def padded(self, tile: Window, radius: float, job: Job) -> Array:
        """The classes of a tile with the margin that discs of this radius need."""
        beside = reach(radius, self.stride * self._widths(tile).min(), self.whole.width)
        above = reach(radius, self.stride * self.down, self.whole.height)
        return self.read(
            Window(tile.column - beside, tile.row - above, tile.width + 2 * beside, tile.height + 2 * above),
            job,
        )

    def elsa(self, tile: Window, padded: Array, radius: float, job: Job, row_step: int = 1) -> Array:
        """ELSA in every `row_step`-th row of a tile."""
        rows = (len(padded) - tile.height) // 2 + np.arange(0, tile.height, row_step)
        across, down = self.stride * self._widths(tile)[::row_step], self.stride * self.down
        return cell_elsa(padded, self.classes, radius, across, down, rows, tile.width, job)

    def _widths(self, tile: Window) -> Array:
        return self.across[:: self.stride][tile.row : tile.row + tile.height]


def mean_elsa(lattice: ClassedCells, radii: Array, exact: bool, job: Job) -> tuple[Array, bool]:
    """The mean ELSA at each of the rising radii, and whether every cell was used for it."""
    strides = np.array([1 if exact else lattice.stride_for(radius) for radius in radii])
    tasks = []
    for stride in np.unique(strides).tolist():
        own = replace(lattice, stride=stride)
        row_step = 1 if exact else ceil(own.whole.cells / _FOCAL_CELLS)
        tiles = own.whole.tiles(_TILE, _TILE // 2 if row_step == 1 else row_step * ceil(_TILE / 2 / row_step))
        tasks += [(own, tile, row_step) for tile in tiles]

    def totals(task: tuple[ClassedCells, Window, int]) -> Array:
        own, tile, row_step = task
        lags, found = np.flatnonzero(strides == own.stride), np.zeros((2, len(radii)))
        padded = own.padded(tile, radii[lags[-1]], job)
        for lag in lags:
            values = own.elsa(tile, padded, radii[lag], job, row_step)
            defined = np.isfinite(values)
            found[:, lag] = values.sum(where=defined), np.count_nonzero(defined)
        return found

    sums, counts = sum(job.map(totals, tasks, "The entrogram"), np.zeros((2, len(radii))))
    complete = all(own.stride == row_step == 1 for own, _, row_step in tasks)
    return np.where(counts > 0, sums / np.maximum(counts, 1), np.nan), complete
