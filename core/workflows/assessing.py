"""Scoring any maps against independent data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from ..data.rejections import Rejections
from ..data.resampling import Bootstrap
from ..data.samples import target_values
from ..data.sites import Sites
from ..data.target import Target, learn_target
from ..data.tasks import PRESENCE, QUANTITY
from ..io import PathLike
from ..io.read.area import Area, Shapes
from ..io.read.band import Raster
from ..io.read.stack import Rasters, Stack
from ..io.read.vectors import Layer, LayerLike, Points, as_layer
from ..prepare.extraction import ground_of, groups_of, points_of
from ..prepare.inputs import open_rasters
from ..prepare.inventory import inner_points, require_presence_only
from ..prepare.origin import measure_of
from ..prepare.profiles.depths import require_one_depth
from ..prepare.profiles.units import CARBON_UNITS, STOCK_UNIT
from ..runtime.errors import InputError
from ..runtime.job import Job
from ..runtime.limits import LIMITS, enforce
from ..runtime.wording import series
from ..spatial.ground import ground_coordinates
from ..studies.assessment.by_area import find_hits, rank_ground
from ..studies.assessment.design import design_of
from ..studies.assessment.maps import open_maps
from ..studies.assessment.scoring import Scores, area_scores, point_scores

if TYPE_CHECKING:
    from ..report.page import Report


class Assessment(Scores):
    def report(self, job: Job | None = None) -> Report:
        from ..report.assessment_report import assessment_report

        return assessment_report(self)


def assess_map(
    maps: Sequence[Raster | PathLike] | Raster | PathLike,
    evidence: LayerLike,
    target: str | None = None,
    area: LayerLike | None = None,
    positive: str | None = None,
    task: str = "auto",
    crs: str = "",
    job: Job | None = None,
) -> Assessment:
    """Score one raster, or several on the ground that they share.

    Parameters
    ----------
    evidence
        With no `target`, an inventory of polygons, lines or points, which is scored by area. With one, points.
    area
        The polygons that were searched.
    positive, task, crs
        As in `SampleSource`.
    """
    job = job or Job()
    bands = open_maps(Rasters(maps).continuous, job)  # type: ignore[arg-type]
    stack, polygons = open_rasters(Rasters([band.raster for band in bands]), area, job, bands)
    enforce("cells", stack.grid.whole.cells, "The map")
    if target:
        scores = _at_points(points_of(evidence, crs), target, task, positive, stack, polygons, job)
    else:
        scores = _by_area(as_layer(evidence), stack, polygons, job)
    for sentence in scores.sentences():
        job.info(sentence)
    return Assessment(**vars(replace(scores, warnings=job.warnings)))


def _by_area(inventory: Layer, stack: Stack, area: Area | None, job: Job) -> Scores:
    enforce("samples", len(inventory.geometries), f"'{inventory.name}'")
    inventory.require_geometry()
    require_presence_only(inventory, job)
    shapes = Shapes(inventory, stack.grid)
    finding, ranking = job.split(1, 2)
    hits = find_hits(
        inner_points(inventory, job), shapes if shapes.dimensions.any() else None, stack, area, finding
    )
    if area is None:
        job.info("No AREA was given, so all of the map is taken to have been searched for landslides.")
    rankings = rank_ground(hits, stack, area, ranking)
    ground = ground_coordinates(*stack.grid.centres(hits.cells), stack.grid.crs)
    return Scores(inventory.name, area_scores(stack.names, hits, rankings, ground), rankings)


def _at_points(
    points: Points, field: str, task: str, positive: str | None, stack: Stack, area: Area | None, job: Job
) -> Scores:
    observed, rejections = points.column(field), Rejections(len(points))
    target = learn_target(observed, task, positive, job)
    if target.task == QUANTITY:
        require_one_depth(points, field, [])
        target = _measured(target, points.layer, stack, job)
    rejections.add(np.isnan(points.x), "no geometry")
    y, mapped = target_values(observed, target, rejections, job), np.empty((len(stack.bands), len(points)))
    # Each map is read in its own cells, so that a coarse one is not smoothed.
    for band, values in zip(stack.bands, mapped, strict=True):
        own = Stack([band], band.grid)
        values[:] = own.values_at(own.cells_of(points), job)[:, 0]
    if area:
        outside = ~area.holds(points, job)
        rejections.add(outside, "outside AREA")
        rejections.excuse(outside)
    rejections.add(np.isnan(mapped).any(axis=0), "where a map has no value")
    rows = rejections.kept
    if len(rows) < 2 or not target.task.suffices(y[rows]):
        losses = f" ({rejections.summary()})" if rejections.summary() else ""
        raise InputError(
            f"Too few points of '{points.layer.name}' are left to score{losses}; check MAP, TARGET and AREA."
        )
    rejections.require_most(job)
    groups = groups_of(points, None, job)
    sites = Sites.at(ground_of(points)[rows], groups=None if groups is None else groups[rows])
    bootstrap = Bootstrap.over(sites.ground, sites.units(spatial=True))
    weights, strata = design_of(points, rows, np.isfinite(y), job)
    if weights is not None and target.task == QUANTITY and len(rows) <= LIMITS["designed samples"][0]:
        bootstrap = Bootstrap.within(strata)
    shares = np.ones(len(rows)) if weights is None else weights
    metrics, rankings = (
        point_scores(stack.names, target.task, y[rows], mapped[:, rows], shares, bootstrap),
        [],
    )
    if target.task == PRESENCE:
        present = rows[y[rows] == 1]
        layer = replace(points.layer, geometries=[None] * len(present))
        slides = Points(layer, np.arange(len(present)), points.x[present], points.y[present])
        rankings = rank_ground(find_hits(slides, None, stack, area, job), stack, area, job)
    return Scores(
        points.layer.name,
        metrics,
        rankings,
        target,
        y[rows],
        mapped[:, rows],
        weighted=weights is not None,
        strata=bootstrap.strata,
    )


def _measured(target: Target, layer: Layer, stack: Stack, job: Job) -> Target:
    """With the unit that the points state or, failing that, the one that the maps agree on."""
    unit, depth = measure_of(layer, target.name)
    stated = dict.fromkeys(filter(None, [unit, *(band.unit for band in stack.bands)]))
    # Other units may be one unit spelt in two ways.
    if len(known := [each for each in stated if each in (*CARBON_UNITS, STOCK_UNIT)]) > 1:
        job.doubt(
            f"'{target.name}' and the maps are in different units ({series(known)})",
            "choose the field and the maps that are in one unit",
        )
    return replace(target, unit=unit or (next(iter(stated)) if len(stated) == 1 else ""), depth=depth)
