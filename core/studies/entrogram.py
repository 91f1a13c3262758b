"""How far each covariate's autocorrelation reaches: the mean ELSA in discs of growing radius."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.covariate import Column
from ..data.samples import covariate_field
from ..io import PathLike
from ..io.read.band import Band
from ..io.read.meaning import Meanings
from ..io.read.stack import Rasters, Stack
from ..io.read.vectors import LayerLike
from ..io.write.distinct import require_distinct
from ..io.write.geotiff import OutputBand, require_room, write_blocks
from ..prepare.extraction import ground_of, points_of
from ..runtime.arrays import Array
from ..runtime.brief import Brief
from ..runtime.errors import InputError
from ..runtime.job import Job, serial_blas
from ..runtime.limits import enforce
from ..runtime.names import unique_names
from ..runtime.wording import distance
from ..spatial.elsa.classes import SAMPLE_SIZE, Classes
from ..spatial.elsa.windows import point_elsa
from ..spatial.grid import Window
from ..spatial.ground import flattened
from .raster_elsa import ClassedCells, cell_spacing, learn_classes, mean_elsa

_LAGS, _MOST_LAGS = 15, 1000
_MOST_BINS = 1000
# A curve has levelled off once it comes this close to the level without autocorrelation.
LEVELLED = 0.9
# The default local window: a cell and its eight neighbours.
_LOCAL_CELLS = 1.5


@dataclass(frozen=True)
class EntrogramOptions:
    """Distances are metres.

    Attributes
    ----------
    width, cutoff
        The step between radii, and the largest. By default about 15 steps of at least a cell, up to a third of the
        diagonal of the smallest layer.
    bins
        For continuous values; by default chosen for each covariate.
    exact
        Use every cell and point, however many; otherwise large layers and wide discs are sampled.
    local_radius
        Of the local ELSA raster; by default 1.5 cells.
    """

    width: float | None = None
    cutoff: float | None = None
    bins: int | None = None
    exact: bool = False
    local_radius: float | None = None

    def __post_init__(self) -> None:
        if any(each is not None and not each > 0 for each in (self.width, self.cutoff, self.local_radius)):
            raise InputError(
                "WIDTH, CUTOFF and LOCAL_RADIUS must be above 0; leave one empty for its default."
            )
        if self.bins is not None and not 2 <= self.bins <= _MOST_BINS:
            raise InputError(f"BINS must lie between 2 and {_MOST_BINS:,}; leave it empty to have it chosen.")

    def radii(self, diagonal: float, cell: float) -> Array:
        cutoff = self.cutoff or max(diagonal / 3, self.width or 0)
        width = self.width or max(cutoff / _LAGS if self.cutoff else float(f"{cutoff / _LAGS:.2g}"), cell)
        if not width:
            raise InputError("All points lie in one place, so there are no distances; choose another layer.")
        if width < cell * (1 - 1e-9):
            raise InputError(f"WIDTH is {width:g} m, less than a cell; set it to {ceil(cell):,} or more.")
        lags = max(1, ceil(cutoff / width - 1e-9))
        if lags > _MOST_LAGS:
            raise InputError(
                f"There would be {lags:,} radii, above the limit of {_MOST_LAGS:,}; raise WIDTH."
            )
        return width * np.arange(1.0, lags + 1)


class _Curve(NamedTuple):
    classes: Classes
    sample: Array
    elsa: Array
    exact: bool


@dataclass(frozen=True)
class Entrogram(Brief):
    """`curves` has `covariate, radius, elsa`.

    `covariates` has `covariate, categorical, classes`, whether the curve is `exact`, the `level` that it would
    have without autocorrelation, and `reach`, the first radius at which it is at 90% of that.
    """

    curves: pd.DataFrame
    covariates: pd.DataFrame
    warnings: list[str]

    def sentence(self) -> str:
        reach, furthest = self.covariates["reach"], self.curves["radius"].max()
        beyond = (reach.isna() & self.covariates["level"].notna()).sum()
        verb = "is" if beyond == 1 else "are"
        text = f"{beyond} of {len(reach)} covariates {verb} still autocorrelated within {distance(furthest)}."
        if reach.notna().any():
            text += f" For {reach.count()}, autocorrelation fades within {distance(reach.max())}."
        return text


def measure_entrogram(
    rasters: Rasters,
    points: LayerLike | None,
    fields: Sequence[str],
    categorical_fields: Sequence[str],
    options: EntrogramOptions,
    local: PathLike | None,
    job: Job,
) -> Entrogram:
    wanted = [*fields, *categorical_fields]
    if not rasters and (points is None or not wanted):
        raise InputError("There is nothing to measure; choose rasters, or points and some of their fields.")
    if wanted and points is None:
        raise InputError("Fields were named but no points; set INPUT.")
    bands = rasters.bands(job, wanted) if rasters else []
    common = rasters.stack(job, bands) if rasters and local else None
    if local:
        if common is None:
            raise InputError("The local ELSA raster is made from rasters; choose some, or leave LOCAL out.")
        require_distinct([local], [band.raster.path for band in bands])
        require_room(local, common.grid, len(bands))
    ground, columns = (
        _read_fields(points, wanted, categorical_fields, rasters.meanings, job)
        if points is not None and wanted
        else (None, [])
    )
    spacings = {grid: cell_spacing(grid) for grid in {band.grid for band in bands}}
    sizes = {grid: np.array([np.median(across), down]) for grid, (across, down) in spacings.items()}
    extents = [size * (grid.width, grid.height) for grid, size in sizes.items()]
    extents += [] if ground is None else [np.ptp(flattened(ground), axis=0)]
    finest = min((float(size.max()) for size in sizes.values()), default=0.0)
    radii = options.radii(min(float(np.hypot(*extent)) for extent in extents), finest)

    *parts, writing = job.split(*[1] * (len(bands) + len(columns)), len(bands) * bool(local))
    steps = iter(parts)
    with serial_blas():
        curves = [_band_curve(band, spacings[band.grid], radii, options, next(steps)) for band in bands]
    curves += [
        _field_curve(ground, own, radii, options, next(steps)) for own in columns if ground is not None
    ]
    names = unique_names([*(band.name for band in bands), *(column.name for column in columns)])
    result = _tabulate(dict(zip(names, curves, strict=True)), radii, job)
    if local and common:
        _write_local(local, common, [curve.classes for curve in curves], options.local_radius, writing)
    job.info(result.sentence())
    return result


def _read_fields(
    source: LayerLike, names: Sequence[str], categorical: Sequence[str], meanings: Meanings, job: Job
) -> tuple[Array, list[Column]]:
    points = points_of(source)
    ground = ground_of(points)
    located = np.isfinite(ground).all(axis=1)
    columns = [
        covariate_field(points.column(name)[located], name in categorical, meanings, job)
        for name in dict.fromkeys(names)
    ]
    for column in columns:
        if column.missing.all():
            raise InputError(f"Field '{column.name}' has no values; leave it out.")
    return ground[located], columns


def _band_curve(
    band: Band, spacing: tuple[Array, float], radii: Array, options: EntrogramOptions, job: Job
) -> _Curve:
    scanning, counting = job.split(1, 6)
    stack = Stack([band], band.grid)
    classes, sample = learn_classes(stack, options.bins, scanning)
    if not classes.varies:
        return _Curve(classes, sample, np.full(len(radii), np.nan), True)
    lattice = ClassedCells(stack, classes, *spacing)
    return _Curve(classes, sample, *mean_elsa(lattice, radii, options.exact, counting))


def _field_curve(ground: Array, column: Column, radii: Array, options: EntrogramOptions, job: Job) -> _Curve:
    values = column.values[~column.missing]
    values = pd.factorize(values)[0] if column.categorical else values
    classes = Classes.of(values, column.categorical, options.bins)
    enforce("classes", classes.count, f"The categorical field '{column.name}'")
    if not classes.varies:
        return _Curve(classes, values, np.full(len(radii), np.nan), True)
    focal = np.random.default_rng(0).permutation(len(values))[: None if options.exact else SAMPLE_SIZE]
    local = point_elsa(ground[~column.missing], values, classes, radii, focal, job)
    return _Curve(classes, values, pd.DataFrame(local).mean().to_numpy(), len(focal) == len(values))


def _tabulate(curves: dict[str, _Curve], radii: Array, job: Job) -> Entrogram:
    rows = []
    for name, (classes, sample, elsa, exact) in curves.items():
        if not classes.varies:
            job.warn(f"'{name}' has one value only, so it has no entrogram.")
        level = classes.unrelated_level(sample)
        reach = next(iter(radii[elsa >= LEVELLED * level]), np.nan)
        rows.append((name, classes.categorical, classes.count, exact, level, reach))
    tables = [
        pd.DataFrame({"covariate": name, "radius": radii, "elsa": own.elsa}) for name, own in curves.items()
    ]
    described = pd.DataFrame(rows, columns=["covariate", "categorical", "classes", "exact", "level", "reach"])
    return Entrogram(pd.concat(tables, ignore_index=True), described, job.warnings)


def _write_local(
    path: PathLike, stack: Stack, classes: Sequence[Classes], radius: float | None, job: Job
) -> None:
    across, down = cell_spacing(stack.grid)
    metres = radius or _LOCAL_CELLS * max(float(np.median(across)), down)
    lattices = [
        ClassedCells(Stack([band], stack.grid), own, across, down)
        for band, own in zip(stack.bands, classes, strict=False)
    ]

    def compute(window: Window) -> Array:
        found = np.full((len(lattices), window.height, window.width), np.nan, np.float32)
        for layer, lattice in zip(found, lattices, strict=True):
            if lattice.classes.varies:
                layer[...] = lattice.elsa(window, lattice.padded(window, metres, job), metres, job)
        return found

    empty = (
        "No cell has a neighbour within LOCAL_RADIUS in a raster that varies; raise it to at least a cell."
    )
    write_blocks(path, stack.grid, [OutputBand(f"elsa_{name}") for name in stack.names], compute, job, empty)
    job.info(f"Local ELSA compares each cell with those within {distance(metres)}.")
