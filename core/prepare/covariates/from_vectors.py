"""Covariate rasters from points, lines and polygons."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from ...data.covariate import Column, Covariate
from ...data.samples import field_column
from ...io import PathLike
from ...io.read.area import Area
from ...io.read.band import Raster
from ...io.read.rasters import grid_of
from ...io.read.vectors import Layer, LayerLike, as_layer
from ...io.write.distinct import require_distinct
from ...io.write.geotiff import OutputBand, require_room, write_blocks
from ...runtime.arrays import Array
from ...runtime.errors import InputError, require_known
from ...runtime.job import Job
from ...runtime.wording import percent
from ...spatial.grid import Grid, Window
from .nearest import Nearest

MEASURES = ("auto", "distance", "nearest", "classes")
# The next UTM zone is further off than this, up to 80° of latitude.
_FAR = 100_000


def vector_covariate(
    features: LayerLike,
    reference: Raster | PathLike,
    output: PathLike,
    measure: str = "auto",
    field: str | None = None,
    name: str = "",
    job: Job | None = None,
) -> OutputBand:
    """Write a one-band GeoTIFF on the grid of `reference`, and describe the band.

    Parameters
    ----------
    measure
        "distance": ground metres to the nearest feature, 0 inside a polygon. "nearest": that feature's value
        of `field`. "classes": the class in `field` of the polygon that holds the cell's centre. "auto" is
        the first without a field, the last for polygons with words or whole numbers, and else the second.
    name
        The covariate's name; by default made from the layer's and the field's.
    """
    require_known("measure", [measure], MEASURES)
    require_distinct([output], [Raster.of(reference).path])
    layer, grid, job = as_layer(features), grid_of(reference), job or Job()
    require_room(output, grid, 1)
    if measure in ("nearest", "classes") and not field:
        raise InputError(
            f"No FIELD was chosen; say which field of '{layer.name}' holds the values or classes."
        )
    if not field or measure == "distance":
        if field:
            job.warn(f"The field '{field}' plays no part in distances, so it was not used.")
        band, nearest = OutputBand(name or f"distance_{layer.name}", unit="m"), Nearest(layer, grid)
        _check_nearness(layer, nearest, grid, job)
        _write(output, grid, band, lambda window: nearest.find(window, job)[0], job)
        return band

    column = field_column(layer.column(field), measure == "classes", job)
    if measure == "auto" and _holds_polygon_classes(layer, column):
        measure, column = "classes", field_column(layer.column(field), True, job)
    values, classes = _coded(column, layer, job)
    band = OutputBand(name or f"{layer.name}_{column.name}", column.categorical, classes)
    if measure == "classes":
        job.info(f"Each cell gets its polygon's class in '{column.name}' ({len(classes)} classes).")
        polygons = Area(layer, grid).only(~column.missing, dimension=2)
        _write(output, grid, band, lambda window: polygons.burn(window, values), job)
    else:
        job.info(f"Each cell gets the nearest feature's '{column.name}'.")
        nearest, padded = Nearest(layer, grid, ~column.missing), np.append(values, np.nan)
        _check_nearness(layer, nearest, grid, job)
        _write(output, grid, band, lambda window: padded[nearest.find(window, job)[1]], job)
    return band


def _holds_polygon_classes(layer: Layer, column: Column) -> bool:
    codes = column.categorical or bool(np.all(column.values[~column.missing] % 1 == 0))
    return codes and any(part.GetDimension() == 2 for _, part in layer.parts())


def _coded(column: Column, layer: Layer, job: Job) -> tuple[Array, dict[float, str]]:
    """Each feature's number, and the names of classes. Whole numbers are their own codes."""
    if column.missing.all():
        raise InputError(f"Field '{column.name}' of '{layer.name}' is empty; choose another.")
    if missing := int(column.missing.sum()):
        job.warn(f"{missing:,} features of '{layer.name}' have no usable '{column.name}' and were left out.")
    if not column.categorical:
        return column.values, {}
    covariate = Covariate.learn(replace(column, values=column.values[~column.missing]))
    if all(re.fullmatch(r"0|-?[1-9]\d{0,6}", label) for label in covariate.labels):
        classes = {float(label): label for label in covariate.labels}
    else:
        classes = {
            float(code): label for code, label in enumerate(sorted(covariate.labels, key=str.casefold), 1)
        }
    codes = {label: code for code, label in classes.items()}
    return np.array([codes.get(label, np.nan) for label in column.values]), classes


def _check_nearness(layer: Layer, nearest: Nearest, grid: Grid, job: Job) -> None:
    """Features may lie outside the grid, but if all are very far off, a CRS is probably wrong."""
    metres = nearest.find(Window(grid.width // 2, grid.height // 2, 1, 1), job)[0].item()
    if metres > _FAR + np.hypot(*np.multiply(grid.cell_metres(), (grid.width, grid.height))):
        job.doubt(
            f"The nearest feature of '{layer.name}' is {metres / 1000:,.0f} km from the middle of the grid "
            f"({grid.describe()})",
            "check both CRSs",
        )


def _write(
    output: PathLike, grid: Grid, band: OutputBand, compute: Callable[[Window], Array], job: Job
) -> None:
    empty = f"No cell of the grid ({grid.describe()}) gets a value of '{band.name}'; check both CRSs."
    filled = write_blocks(output, grid, [band], lambda window: compute(window)[None], job, empty, weight=40)[
        0
    ]
    if filled < grid.whole.cells:
        job.warn(
            f"{percent(1 - filled / grid.whole.cells)} of the grid has no value of '{band.name}', "
            "and will be missing from maps."
        )
    job.info(f"'{Path(output).name}' has the band {band.name}.")
