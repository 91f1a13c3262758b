"""Raster grids, windows on them, and how two grids relate."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil, floor

import numpy as np

from ..runtime.arrays import Array
from ..runtime.errors import InputError
from .ground import crs_name, ground_coordinates, is_geographic, same_crs, transform

TILE = 256
# A GeoTIFF's tiles are a multiple of 16 high.
_BLOCK_HEIGHTS = (TILE, 128, 64, 32, 16)
# However few the bands, a cell's place, area and results take room too.
_BANDS_A_CELL_COSTS = 48
# Origins closer than this share of a cell count as the same.
_ALIGNED = 1e-3


@dataclass(frozen=True)
class Window:
    """A rectangle of cells; it may reach beyond its grid."""

    column: int
    row: int
    width: int
    height: int

    @classmethod
    def around(cls, columns: Array, rows: Array, margin: int = 0) -> Window:
        """The cells that cover fractional cell coordinates, ignoring NaN."""
        known = np.isfinite(columns) & np.isfinite(rows)
        if not known.any():
            return cls(0, 0, 0, 0)
        left, top = (floor(values[known].min() + _ALIGNED) - margin for values in (columns, rows))
        right, bottom = (ceil(values[known].max() - _ALIGNED) + margin for values in (columns, rows))
        return cls(left, top, right - left, bottom - top)

    @property
    def cells(self) -> int:
        return self.width * self.height

    def overlap(self, other: Window) -> Window:
        column, row = max(self.column, other.column), max(self.row, other.row)
        right = min(self.column + self.width, other.column + other.width)
        bottom = min(self.row + self.height, other.row + other.height)
        return Window(column, row, max(right - column, 0), max(bottom - row, 0))

    def moved(self, columns: int, rows: int) -> Window:
        return Window(self.column + columns, self.row + rows, self.width, self.height)

    def grown(self, margin: int) -> Window:
        return Window(
            self.column - margin, self.row - margin, self.width + 2 * margin, self.height + 2 * margin
        )

    def within(self, outer: Window) -> tuple[slice, slice]:
        """Where this window lies in an array that holds `outer`."""
        row, column = self.row - outer.row, self.column - outer.column
        return slice(row, row + self.height), slice(column, column + self.width)

    def tiles(self, width: int, height: int) -> list[Window]:
        """Cut into windows of at most this size, row by row."""
        return [
            Window(column, row, width, height).overlap(self)
            for row in range(self.row, self.row + self.height, height)
            for column in range(self.column, self.column + self.width, width)
        ]


@dataclass(frozen=True)
class Grid:
    """A raster's place: its CRS as text, GDAL's six-number geotransform, and its size in cells."""

    crs: str
    geotransform: tuple[float, ...]
    width: int
    height: int

    @property
    def whole(self) -> Window:
        return Window(0, 0, self.width, self.height)

    def coordinates(self, columns: Array, rows: Array) -> tuple[Array, Array]:
        """x and y of fractional cell coordinates; a cell's centre is at +0.5."""
        x, x_by_column, x_by_row, y, y_by_column, y_by_row = self.geotransform
        return x + columns * x_by_column + rows * x_by_row, y + columns * y_by_column + rows * y_by_row

    def locate(self, x: Array, y: Array, crs: str) -> tuple[Array, Array]:
        """Fractional columns and rows of coordinates in any CRS."""
        x, y = transform(x, y, crs, self.crs)
        if is_geographic(self.crs):
            middle = self.coordinates(np.array(self.width / 2), np.array(self.height / 2))[0]
            x = x - 360 * np.round((x - middle) / 360)
        return self.cell_coordinates(x, y)

    def cell_coordinates(self, x: Array, y: Array) -> tuple[Array, Array]:
        """The inverse of `coordinates`."""
        left, x_by_column, x_by_row, top, y_by_column, y_by_row = self.geotransform
        if (
            not x_by_row and not y_by_column
        ):  # Dividing directly keeps points on cell edges where GDAL has them.
            return (x - left) / x_by_column, (y - top) / y_by_row
        area = x_by_column * y_by_row - x_by_row * y_by_column
        x, y = x - left, y - top
        return (x * y_by_row - y * x_by_row) / area, (y * x_by_column - x * y_by_column) / area

    def centres(self, cells: Array) -> tuple[Array, Array]:
        """x and y of the middle of cells that are numbered row by row."""
        rows, columns = np.divmod(cells, self.width)
        return self.coordinates(columns + 0.5, rows + 0.5)

    def cropped(self, window: Window) -> Grid:
        """The grid of a window."""
        left, top = self.coordinates(np.array(window.column), np.array(window.row))
        _, x_by_column, x_by_row, _, y_by_column, y_by_row = self.geotransform
        geotransform = (float(left), x_by_column, x_by_row, float(top), y_by_column, y_by_row)
        return Grid(self.crs, geotransform, window.width, window.height)

    def stride_for(self, most: int) -> int:
        """Every how many cells to take, so that no side has more than `most`."""
        return ceil(max(self.width, self.height) / most)

    def coarsened(self, stride: int) -> Grid:
        """A cell for each square of so many."""
        terms = (term * stride if at % 3 else term for at, term in enumerate(self.geotransform))
        return Grid(self.crs, tuple(terms), ceil(self.width / stride), ceil(self.height / stride))

    def turned(self, degrees: float) -> Grid:
        """The same lon/lat grid with its longitudes counted a whole turn further."""
        return replace(self, geotransform=(self.geotransform[0] + degrees, *self.geotransform[1:]))

    def lattice(self, count: int = 21) -> tuple[Array, Array]:
        """x and y of `count` × `count` points spread over the grid, its edges included."""
        columns, rows = np.meshgrid(np.linspace(0, self.width, count), np.linspace(0, self.height, count))
        return self.coordinates(columns.ravel(), rows.ravel())

    def cell_units(self) -> Array:
        """Width and height of a cell in the unit of the CRS."""
        _, x_by_column, x_by_row, _, y_by_column, y_by_row = self.geotransform
        return np.hypot([x_by_column, x_by_row], [y_by_column, y_by_row])

    def cell_metres(self) -> tuple[float, float]:
        """Ground width and height of the middle cell."""
        columns, rows = (
            self.width / 2 + np.array([-0.5, 0.5, 0, 0]),
            self.height / 2 + np.array([0, 0, -0.5, 0.5]),
        )
        west, east, north, south = ground_coordinates(*self.coordinates(columns, rows), self.crs)
        return float(np.linalg.norm(east - west)), float(np.linalg.norm(south - north))

    def with_cell_size(self, metres: float) -> Grid:
        """The same area in cells of another size.

        A projected grid in (nearly) true metres gets exactly that size, so that 30 means 30.
        """
        left, x_by_column, x_by_row, top, y_by_column, y_by_row = self.geotransform
        nominal, true = self.cell_units(), np.array(self.cell_metres())
        across, down = (metres / (nominal if np.allclose(nominal, true, rtol=0.02) else true)).tolist()
        geotransform = (
            left,
            x_by_column * across,
            x_by_row * down,
            top,
            y_by_column * across,
            y_by_row * down,
        )
        width, height = (max(1, ceil(size - _ALIGNED)) for size in (self.width / across, self.height / down))
        return Grid(self.crs, geotransform, width, height)

    def in_crs(self, crs: str) -> Grid:
        """A north-up grid in another CRS that covers this one, with square cells of the same area on the ground."""
        if same_crs(crs, self.crs):
            return self
        x, y = transform(*self.lattice(), self.crs, crs)
        if np.isnan(x).any():
            raise InputError(
                f"The rasters ({self.describe()}) do not fit in {crs_name(crs)}; choose another CRS."
            )
        if is_geographic(crs) and np.ptp(x % 360) < np.ptp(x) - 1:
            x = x % 360
        side = max(np.ptp(x), np.ptp(y)) / max(self.width, self.height)
        rough = Grid(
            crs, (x.min(), side, 0, y.max(), 0, -side), ceil(np.ptp(x) / side), ceil(np.ptp(y) / side)
        )
        metres = float(f"{np.sqrt(np.prod(self.cell_metres())):.3g}")
        return rough.with_cell_size(metres)

    def offset_in(self, other: Grid) -> tuple[int, int] | None:
        """The column and row of `other` at which this grid starts, or None if their cells differ."""
        x, y = self.lattice(3)
        offsets = np.array(other.cell_coordinates(*transform(x, y, self.crs, other.crs)))
        offsets -= self.cell_coordinates(x, y)
        whole = np.round(offsets[:, :1])
        return (int(whole[0, 0]), int(whole[1, 0])) if np.all(np.abs(offsets - whole) < _ALIGNED) else None

    def footprint_in(self, other: Grid) -> Window:
        """The window of `other` that covers this grid."""
        return Window.around(*other.locate(*self.lattice(), self.crs))

    def first_block(self, bands: int, stored: Sequence[tuple[int, int]] = ()) -> Window:
        """The size of window to work in: whole tiles, up to 96 MB, and enough of them to share out.

        `stored` has the width and height of the pieces in which each input is compressed. Where those are strips,
        the window is wide and low, so that none is decoded again for each window across.
        """
        cells, tiles_across = (
            max(min(24_000_000 // max(bands, _BANDS_A_CELL_COSTS), self.whole.cells // 16), TILE**2),
            ceil(self.width / TILE),
        )
        sizes = [
            Window(0, 0, TILE * ceil(tiles_across / ceil(tiles_across / (cells // (TILE * height)))), height)
            for height in _BLOCK_HEIGHTS
        ]

        def decoding(size: Window) -> float:
            return sum(
                max(min(across, self.width) / size.width, 1) * max(down / size.height, 1)
                for across, down in stored
            )

        return min(sizes, key=decoding)

    def blocks(self, bands: int) -> list[Window]:
        size = self.first_block(bands)
        return self.whole.tiles(size.width, size.height)

    def worth_cropping(self, needed: Window) -> Window:
        """`needed` if it is less than half of the grid; otherwise all, so that outputs match their inputs."""
        return needed if 2 * needed.cells < self.whole.cells else self.whole

    def describe_cells(self) -> str:
        sides = dict.fromkeys(f"{float(f'{side:.3g}'):,g}" for side in self.cell_metres())
        return f"{self.width:,} × {self.height:,} cells of {' × '.join(sides)} m, in {crs_name(self.crs)}"

    def describe(self) -> str:
        return describe_extent(*self.lattice(2), self.crs)


def describe_extent(x: Array, y: Array, crs: str) -> str:
    """An extent in words, for refusals."""
    return f"x {np.nanmin(x):.7g} to {np.nanmax(x):.7g}, y {np.nanmin(y):.7g} to {np.nanmax(y):.7g}, {crs_name(crs)}"
