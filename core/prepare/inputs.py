"""The first step of every job: from files, layers or arrays to samples, and the area to be mapped."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import KDTree

from ..data.samples import Samples
from ..runtime.arrays import Array
from ..runtime.brief import Brief
from ..runtime.errors import InputError
from ..runtime.job import Job
from ..runtime.seeds import DEFAULT_SEED
from ..runtime.wording import with_unit

# GDAL is imported only where files are read, so that arrays can be validated without it.
if TYPE_CHECKING:
    from ..io.read.area import Area
    from ..io.read.band import Band
    from ..io.read.stack import Rasters, Stack
    from ..io.read.vectors import Layer, LayerLike
    from ..spatial.grid import Grid
    from .extraction import Extraction, SampleSource
    from .landslides import Inventory
    from .map_sample import MapSample

    Source = SampleSource | Inventory

# A cell this many steps of its even sample from the surveyed ground lies beyond it.
_NEAR_STEPS = 3


@dataclass(frozen=True)
class Inputs(Brief):
    """Samples and, if they came from a layer, what they came from; `description` is for the report.

    If the samples are polygons, so are the `cells`, and `mapped` gives their positions in the layer.
    """

    samples: Samples
    extraction: Extraction | None = None
    cells: MapSample | None = None
    mapped: Array | None = None
    description: dict[str, str] = field(default_factory=dict)

    def with_unit(self, covariate: str) -> str:
        """Its name, and the unit that its raster states."""
        stack = self.extraction.stack if self.extraction else None
        unit = next((band.unit for band in stack.bands if band.name == covariate), "") if stack else ""
        return with_unit(covariate, unit)


def open_rasters(
    rasters: Rasters, polygons: LayerLike | None, job: Job, bands: Sequence[Band] | None = None
) -> tuple[Stack, Area | None]:
    """With no rasters the stack is empty, and only gives the map its grid."""
    from ..io.read.area import Area
    from ..io.read.stack import Stack
    from ..io.read.vectors import as_layer

    layer = None if polygons is None else as_layer(polygons, [2])
    stack = rasters.stack(job, bands) if rasters else Stack([], _bare_grid(rasters, layer, job))
    return stack, None if layer is None else Area(layer, stack.grid)


def _bare_grid(rasters: Rasters, polygons: Layer | None, job: Job) -> Grid:
    from ..io.read.area import grid_to_map

    if (grid := rasters.reference_grid()) is None:
        if polygons is None:
            raise InputError(
                "No covariate raster was given; choose at least one or, to interpolate a quantity, an AREA."
            )
        if not polygons.crs:
            raise InputError(
                f"'{polygons.name}' has no CRS, so the map cannot be placed; assign the right one."
            )
        grid = grid_to_map(polygons, rasters.cell_size)
    job.info(f"The map has {grid.describe_cells()}.")
    return grid


def load_inputs(
    source: Source | Samples,
    job: Job,
    polygons: LayerLike | None = None,
    needs_map: bool = False,
    opened: tuple[Stack, Area | None] | None = None,
    seed: int = DEFAULT_SEED,
) -> Inputs:
    """Extract the samples. With `needs_map` or `polygons`, also note where predictions will be made."""
    if isinstance(source, Samples):
        return Inputs(source)
    from ..io.read.area import Area
    from ..io.read.vectors import as_layer
    from .extraction import extract
    from .landslides import Inventory, inventory_samples

    fields = [] if isinstance(source, Inventory) else [*source.fields, *source.categorical_fields]
    layer = None if polygons is None else opened[1].layer if opened and opened[1] else as_layer(polygons, [2])
    opening, extracting, sampling = job.split(not opened, 1, 1)
    if source.rasters and not opened:
        opened = open_rasters(source.rasters, layer, job, source.rasters.bands(opening, fields))
    stack, area = opened or (None, None)
    surveyed = (
        Area(as_layer(source.surveyed, [2]), stack.grid) if stack and source.surveyed is not None else None
    )
    if not isinstance(source, Inventory):
        found = extract(source, extracting, stack if source.rasters else None, area)
    elif stack:
        found = inventory_samples(source, stack, surveyed, seed, extracting)
    inputs = Inputs(found.samples, found, description=_describe(source, found, stack, layer, surveyed))
    if not (needs_map or layer):
        return inputs
    inputs = _with_map(inputs, found, stack, area, layer, bool(fields), sampling)
    if inputs.cells and not source.rasters and not found.samples.zonal:
        _doubt_distance(found.samples.ground, inputs.cells.places, job)
    if stack and (surveyed or (area and isinstance(source, Inventory))):
        inputs = _with_survey(inputs, found, stack, surveyed, sampling)
    return inputs


def _cells_in(
    found: Extraction, stack: Stack | None, area: Area | None, job: Job
) -> tuple[MapSample | None, Array | None]:
    from .map_sample import sample_map, sample_polygons

    if found.samples.zonal:
        wanted = area.holds(found.points, job) if area else np.ones(len(found.points), bool)
        return sample_polygons(found.points, found.columns, wanted)
    return sample_map(stack, area, job) if stack else None, None


def _with_map(
    inputs: Inputs,
    found: Extraction,
    stack: Stack | None,
    area: Area | None,
    layer: Layer | None,
    fields: bool,
    job: Job,
) -> Inputs:
    from .map_sample import spread_over

    samples = inputs.samples
    if layer and not stack:
        return replace(inputs, samples=samples.for_map(spread_over(layer, job), None))
    cells, mapped = _cells_in(found, stack, area, job)
    if cells is None:
        return inputs
    known = samples.encoded(cells.columns, cells.places, cells.areas) if samples.zonal or not fields else None
    return replace(inputs, samples=samples.for_map(cells.ground, known), cells=cells, mapped=mapped)


def _with_survey(inputs: Inputs, found: Extraction, stack: Stack, surveyed: Area | None, job: Job) -> Inputs:
    """Classes are parted on the ground that was learned from, and a map of a part of it gets the model of the whole."""
    samples, (cells, _) = inputs.samples, _cells_in(found, stack, surveyed, job)
    if cells is None or inputs.cells is None or samples.map_features is None:
        return inputs
    whole = samples.encoded(cells.columns, cells.places, cells.areas)
    spacing = np.sqrt(cells.areas.max())
    if surveyed is None or KDTree(cells.places).query(inputs.cells.places)[0].max() < _NEAR_STEPS * spacing:
        samples = replace(samples, sites=samples.for_map(cells.ground, whole).sites)
    return replace(inputs, samples=replace(samples, surveyed_features=whole))


def _describe(
    source: Source, found: Extraction, stack: Stack | None, area: Layer | None, surveyed: Area | None
) -> dict[str, str]:
    """Names only: a full source can hold a database password, and reports get passed around."""
    from .extraction import SampleSource

    samples, given = found.samples, isinstance(source, SampleSource)
    description = {
        "input": found.points.layer.name,
        "target": samples.target.name * given,
        "positive": "".join(samples.target.classes[1:]) * given,
        "rasters": ", ".join(dict.fromkeys(band.raster.title for band in stack.bands)) if stack else "",
        "map grid": f"{stack.grid.width} × {stack.grid.height} cells, {stack.grid.describe()}"
        if stack
        else "",
        "area": area.name if area else "",
        "surveyed": surveyed.name if surveyed else "",
        "min_slope": f"{samples.flat.slope:.9g}" if samples.flat else "",
        "group_field": source.group_field or "",
    }
    if isinstance(source, SampleSource):
        description["fields"] = ", ".join([*source.fields, *source.categorical_fields])
        description["fold_fields"] = ", ".join(source.fold_fields)
    return description


def _doubt_distance(samples: Array, cells: Array, job: Job) -> None:
    """With no rasters for the points to miss, nothing else would notice an area that lies elsewhere."""
    if samples.shape[1] != cells.shape[1]:
        raise InputError("Only one of the points and the area is tied to the Earth; give both the same CRS.")
    if KDTree(samples).query(cells[::20])[0].min() > np.linalg.norm(np.ptp(samples, axis=0)):
        job.doubt(
            "The area to map lies far from every sample, where kriging can only give their mean",
            "check the CRSs of both layers",
        )
