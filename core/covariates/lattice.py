"""Quantities that change slowly over a grid: computed at a few nodes and interpolated to the cells."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..read.grid import Window


@dataclass(frozen=True)
class Lattice:
    """`values`, shape (..., rows, columns), at fractional cell coordinates; a centre is at +0.5."""

    columns: Array
    rows: Array
    values: Array

    def at(self, columns: Array, rows: Array) -> Array:
        """Bilinear values, shape (..., rows, columns). An axis that has one node keeps length 1."""
        return _along(_along(self.values, self.rows, rows, -2), self.columns, columns, -1)

    def over(self, window: Window) -> Array:
        """`at` the centres of a window's cells."""
        return self.at(
            np.arange(window.width) + window.column + 0.5, np.arange(window.height) + window.row + 0.5
        )


def nodes(first: int, cells: int, spacing: float) -> Array:
    """Coordinates from the first cell's centre to the last one's, at most `spacing` cells apart."""
    return np.linspace(first + 0.5, first + cells - 0.5, int(np.ceil((cells - 1) / max(spacing, 1))) + 1)


def _along(values: Array, known: Array, wanted: Array, axis: int) -> Array:
    if len(known) == 1:
        return values
    position = np.interp(wanted, known, np.arange(len(known)))
    below, above = (values.take(whole(position).astype(np.intp), axis) for whole in (np.floor, np.ceil))
    share = (position % 1).astype(values.dtype)
    return below + (above - below) * (share if axis == -1 else share[:, None])
