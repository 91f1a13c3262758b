"""From an inventory that has only presences to presence and absence points."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.flat import Flat
from ..data.samples import group_numbers
from ..io.read.area import Area, grid_over
from ..io.read.stack import Rasters, RastersLike, Stack
from ..io.read.vectors import Layer, LayerLike, as_layer
from ..runtime.arrays import Array
from ..runtime.errors import InputError
from ..runtime.job import Job
from ..runtime.limits import LIMITS, enforce
from ..runtime.names import find_name
from ..runtime.seeds import DEFAULT_SEED
from ..spatial.grid import Grid
from ..spatial.ground import transform
from .cell_sampler import CellSampler
from .drawn import PresenceAbsence
from .extraction import GROUP_FIELD
from .origin import DRAWN, ORIGIN_FIELD, quoted
from .presences import Presences, place_presences
from .survey_bias import SurveyBias

PRESENCE_FIELD = "presence"
# Without rasters, cells have this size in metres, or less if the area would be fewer cells across than this.
_USUAL_CELL, _FEWEST_ACROSS = 30.0, 200


@dataclass(frozen=True)
class Drawing:
    """The arguments of `sample_absences`, and how many cells of `background` to draw beyond the absences."""

    surveyed: Layer | None = None
    exclude: Layer | None = None
    bias: Layer | None = None
    ratio: float = 1.0
    buffer: float = 0.0
    points_per_polygon: int = 1
    highest: bool = False
    seed: int = DEFAULT_SEED
    flat: Flat | None = None
    background: int = 0


def sample_absences(
    inventory: LayerLike,
    rasters: RastersLike = (),
    area: LayerLike | None = None,
    exclude: LayerLike | None = None,
    ratio: float = 1.0,
    buffer: float = 0.0,
    points_per_polygon: int = 1,
    seed: int = DEFAULT_SEED,
    job: Job | None = None,
    highest: bool = False,
    bias: LayerLike | None = None,
) -> PresenceAbsence:
    """Place presences in an inventory's features, and absences at random cell centres away from them.

    Parameters
    ----------
    rasters
        The covariates. Points lie only where all have data, and no absence in a cell that a feature touches.
    area
        The polygons that were surveyed. One of `rasters` and `area` is needed.
    exclude
        Features, such as water and ice, in whose cells no absence may lie.
    ratio
        Absences for each presence point.
    buffer
        Metres from every feature within which no absence may lie.
    points_per_polygon
        The most presences in one polygon or line. Each lies in a cell of its own, so small ones get fewer.
    highest
        Place presences in the highest quarter of each outline. The rasters must have a band "elevation".
    bias
        Features, such as roads, from which the absences are to lie as far as the presences do.
    """
    if ratio <= 0 or buffer < 0 or points_per_polygon < 1:
        raise InputError("RATIO and POINTS_PER_POLYGON must be above 0, and BUFFER not below it.")
    layer, rasters, (opening, placing, drawing) = (
        as_layer(inventory),
        Rasters.of(rasters),
        (job or Job()).split(1, 2, 4),
    )
    surveyed, exclude, bias = (
        None if each is None else as_layer(each, dimensions)
        for each, dimensions in ((area, [2]), (exclude, [1, 2]), (bias, [0, 1, 2]))
    )
    stack = rasters.stack(opening) if rasters else Stack([], _grid_without_rasters(rasters, surveyed))
    polygons = Area(surveyed, stack.grid) if surveyed else None
    presences = place_presences(layer, stack, polygons, points_per_polygon * highest, placing)
    rules = Drawing(surveyed, exclude, bias, ratio, buffer, points_per_polygon, highest, seed)
    return draw_absences(presences, stack, polygons, rules, drawing)


def _grid_without_rasters(rasters: Rasters, area: Layer | None) -> Grid:
    if area is None:
        raise InputError("Nothing says where absences may lie; give the RASTERS, the surveyed AREA, or both.")
    if reference := rasters.reference_grid():
        return reference
    grid = grid_over(area, _FEWEST_ACROSS)
    return grid.with_cell_size(rasters.cell_size or min(_USUAL_CELL, max(grid.cell_metres())))


def draw_absences(
    presences: Presences, stack: Stack, area: Area | None, rules: Drawing, job: Job
) -> PresenceAbsence:
    """`area` is `rules.surveyed` on the stack's grid."""
    presences.require_most(job)
    points, kept, layer, grid = (
        presences.points,
        presences.rejections.kept,
        presences.points.layer,
        stack.grid,
    )
    sampler, inner = (
        CellSampler(layer, stack, area, rules.exclude, rules.buffer, job),
        (rules.points_per_polygon - 1) * (not rules.highest),
    )
    bias = SurveyBias(rules.bias, grid, presences.cells[kept], job.split(0, 1)[0]) if rules.bias else None
    most = int(np.ceil(rules.ratio * len(points) * (1 + inner))) + rules.background
    draws = sampler.draw(presences.cells, most, inner, rules.seed, rules.flat, bias, job)
    features = np.concatenate([points.feature[kept], draws.inner_features])
    wanted = max(1, round(rules.ratio * len(features)))
    enforce("samples", len(features) + wanted, "The result")
    if len(draws.free) < wanted:
        raise InputError(
            f"{wanted:,} absences are needed but only {len(draws.free):,} cells are free for them; "
            "lower RATIO or BUFFER, or widen the surveyed area."
        )
    if area is None:
        job.warn(
            "No surveyed area was given, so all unmapped ground is taken as stable; "
            "if only part of it was surveyed, give that part."
        )
    job.info(
        f"{len(features):,} presences from {len(set(features.tolist())):,} features, and {wanted:,} absences."
    )
    drawn = np.concatenate([draws.inner_cells, np.sort(draws.free[:wanted])])
    x, y = transform(*grid.centres(drawn), grid.crs, layer.crs)
    order = np.append(np.argsort(features, kind="stable"), len(features) + np.arange(wanted))
    x, y, cells = (
        np.append(own[kept], more)[order]
        for own, more in ((points.x, x), (points.y, y), (presences.cells, drawn))
    )
    features = np.append(features, np.full(wanted, -1))[order]
    background = draws.free[
        wanted : min(draws.fair, wanted + rules.background, LIMITS["samples"][0] - len(x) + wanted)
    ]
    table = pd.DataFrame({PRESENCE_FIELD: (features >= 0).astype(int), GROUP_FIELD: _groups(layer, features)})
    table[ORIGIN_FIELD] = np.where(features >= 0, _how_placed(presences, rules), _how_drawn(wanted, rules))
    return PresenceAbsence(layer, features, x, y, table, np.append(cells, background))


def _groups(layer: Layer, features: Array) -> Array:
    """Numbered from 1; those that the inventory has are kept."""
    field = find_name(GROUP_FIELD, layer.table.columns)
    groups = group_numbers(layer.table[field]) if field else np.arange(len(layer.geometries))
    return pd.factorize(np.where(features < 0, -1 - np.arange(len(features)), groups[features]))[0] + 1


def _how_placed(presences: Presences, rules: Drawing) -> str:
    layer, lost = presences.points.layer, len(presences.points) - len(presences.rejections.kept)
    count = f"up to {rules.points_per_polygon} points" if rules.points_per_polygon > 1 else "a point"
    place = f", each as {count} {'in its highest quarter' if rules.highest else 'inside it'}"
    outlined = any(part.GetDimension() for _, part in layer.parts())
    losses = f"; {lost:,} were left out ({presences.rejections.summary()})" * bool(lost)
    subject = f"The {len(layer.geometries):,} features of the inventory {quoted(layer)}"
    return f"{subject} were taken as present{place * outlined}{losses}."


def _how_drawn(count: int, rules: Drawing) -> str:
    clauses = [
        f"{count:,} {DRAWN} (seed {rules.seed}) from the cells that no feature touches",
        f"inside {quoted(rules.surveyed)}" if rules.surveyed else "all ground being taken as surveyed",
        f"over {rules.buffer:g} m from any" * bool(rules.buffer),
        f"outside {quoted(rules.exclude)}" if rules.exclude else "",
        f"as far from {quoted(rules.bias)} as the features are" if rules.bias else "",
    ]
    return ", ".join(filter(None, clauses)) + "."
