"""Writes a map and its companion rasters a block at a time, and keeps what a report needs of them."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass, field
from math import ceil

import numpy as np
import pandas as pd

from ..data.features import Features
from ..data.target import Target
from ..io.read.area import Area
from ..io.read.stack import Stack
from ..io.write.geotiff import geotiff
from ..io.write.staging import Staging
from ..model.model import Model, unvalidated
from ..runtime.arrays import Array
from ..runtime.brief import Brief
from ..runtime.errors import InputError
from ..runtime.job import Job
from ..runtime.wording import percent, series
from ..spatial.grid import Grid, Window
from .map_files import MapFiles
from .products.base import Part, Tally

# Each product's values in a window, and the square metres that count towards `Map.areas`.
Block = tuple[list[Array], Tally]
_PREVIEW_CELLS, _MOST_NAMED = 900, 5


@dataclass
class Map(Brief):
    """A written map in brief.

    Attributes
    ----------
    previews
        By product, every `stride`-th cell, shape (bands, rows, columns).
    areas
        Square metres that are "mapped", "outside" the area of applicability, and in each class by number.
    outside
        The share outside the area of applicability: exact if that raster was made, else from a sample of cells.
    units
        For a map of polygons, their products, with a row for each in the layer.
    """

    target: Target
    grid: Grid
    stride: int
    breaks: Array | None
    previews: dict[str, Array] = field(default_factory=dict)
    areas: Tally = field(default_factory=dict)
    outside: float = np.nan
    units: pd.DataFrame | None = None

    def applicability_sentence(self) -> str:
        return (
            f"{percent(self.outside)} of the map lies outside the area of applicability: conditions or distances there "
            "are unlike any that were tested, so the accuracy figure does not hold there."
        )

    def unknown_sentence(self) -> str:
        parts = sorted((part for part in self.areas if isinstance(part, tuple)), key=self.share, reverse=True)
        named = [f"'{name}' of '{covariate}'" for covariate, name in parts[:_MOST_NAMED]]
        more = [f"{len(parts) - _MOST_NAMED:,} more"] * (len(parts) > _MOST_NAMED)
        return (
            f"{percent(self.share('unknown'))} of the map has a class that no sample has: {series(named + more)}. "
            "It is mapped, but lies outside the area of applicability."
        )

    def share(self, part: Part) -> float:
        return self.areas.get(part, 0.0) / self.areas["mapped"]

    def stretch(self, key: str = "output") -> tuple[float, float]:
        return stretch_of(self.previews[key])

    def add_to_preview(self, key: str, block: Window, values: Array) -> None:
        if key not in self.previews:
            shape = len(values), ceil(self.grid.height / self.stride), ceil(self.grid.width / self.stride)
            self.previews[key] = np.full(shape, np.nan, np.float32)
        thinned = values[
            :, -block.row % self.stride :: self.stride, -block.column % self.stride :: self.stride
        ]
        row, column = ceil(block.row / self.stride), ceil(block.column / self.stride)
        self.previews[key][:, row : row + thinned.shape[1], column : column + thinned.shape[2]] = thinned


def stretch_of(values: Array) -> tuple[float, float]:
    """The values between which to spread colours: the 1st and 99th percentiles."""
    values = values[np.isfinite(values)]
    low, high = np.quantile(values, [0.01, 0.99]) if len(values) else (0, 1)
    return float(low), float(high)


def map_grid(stack: Stack, area: Area | None) -> Grid:
    return stack.grid.cropped(area.window) if area else stack.grid


def write_map(
    model: Model,
    stack: Stack,
    area: Area | None,
    files: MapFiles,
    whole: Features,
    predict: Callable[[list[Window]], Iterable[Block]],
    job: Job,
) -> Map:
    """`predict` is given windows of the stack's grid, and `whole` is an even sample of the map."""
    grid, window = map_grid(stack, area), area.window if area else stack.grid.whole
    files.require_room(grid, model.task)
    products, stride = files.products(model.task), grid.stride_for(_PREVIEW_CELLS)
    if not all(product.is_possible(model) for product in products):
        raise unvalidated()
    result = Map(model.target, grid, stride, model.grading.breaks if model.grading else None)
    size = grid.first_block(len(stack.bands), stack.pieces)
    blocks, tally = grid.whole.tiles(size.width, size.height), Counter[Part]()
    with Staging(band.raster.path for band in stack.bands) as staging, ExitStack() as opened:
        writers = [
            opened.enter_context(
                geotiff(
                    files.path(each),
                    grid,
                    each.bands(model),
                    each.whole_numbers,
                    model.headline,
                    staging,
                    size.height,
                )
            )
            for each in products
        ]
        predicted = predict([block.moved(window.column, window.row) for block in blocks])
        for block, (rasters, areas) in zip(blocks, predicted, strict=True):
            tally.update(areas)
            for product, write, values in zip(products, writers, rasters, strict=True):
                write(block, np.nan_to_num(values).astype(np.uint8) if product.whole_numbers else values)
                result.add_to_preview(product.key, block, values)
        if not tally["mapped"]:
            raise InputError(
                "No cell has a value in every raster; check the area and the rasters' no-data values."
            )
    result.areas = dict(tally)
    if "outside" in result.areas:
        result.outside = result.share("outside")
    elif model.applicability:
        result.outside = float(1 - model.assess_many(whole, job)[1].mean())
    if np.isfinite(result.outside):
        job.info(result.applicability_sentence())
    if tally["unknown"]:
        job.warn(result.unknown_sentence())
    return result
