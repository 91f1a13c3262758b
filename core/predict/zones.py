"""A model's map summed over polygons, in one pass over their cells."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..data.features import Features
from ..io.read.area import Area
from ..io.read.vectors import Points
from ..model.mean_error import Nodes
from ..runtime.arrays import Array
from ..runtime.job import Job
from ..spatial.grid import Window
from .cells import Cells

# The cells that stand for a zone when its error is worked out: fewer if there are very many zones.
_NODES, _NODES_IN_ALL = (30, 400), 500_000


@dataclass(frozen=True)
class ZoneSums:
    """A row for each zone.

    Attributes
    ----------
    areas
        Square metres of its cells: `all`, `mapped`, `outside` the area of applicability, and in each class by number;
        `total`, the sum of value times area; and the number of mapped `cells`.
    nodes
        For each zone that has mapped cells.
    exposure
        `zone`, `feature`, `class` and `metres`, if any features were given.
    """

    areas: pd.DataFrame
    nodes: dict[int, Nodes]
    exposure: pd.DataFrame | None


class _Drawn(NamedTuple):
    """Cells of zones, of which those with the lowest tickets are kept."""

    zones: Array
    tickets: Array
    x: Array
    ground: Array

    def lowest(self, most: int) -> _Drawn:
        order = np.lexsort((self.tickets, self.zones))
        kept = order[np.arange(len(order)) - np.searchsorted(self.zones[order], self.zones[order]) < most]
        return _Drawn(*(each[kept] for each in self))


def sum_zones(cells: Cells, zones: Area, inner: Points, exposed: pd.DataFrame | None, job: Job) -> ZoneSums:
    """A zone has the cells whose middle it holds or, if there are none, the cell of its `inner` point."""
    grid, count = cells.stack.grid, len(inner)
    most = int(np.clip(_NODES_IN_ALL // count, *_NODES))
    columns, rows = np.nan_to_num(np.floor(grid.locate(inner.x, inner.y, inner.layer.crs)), nan=-1).astype(
        np.int64
    )

    def of_window(window: Window) -> tuple[pd.DataFrame, list[_Drawn], pd.DataFrame | None]:
        own, positions = zones.members(window)
        down, across = rows - window.row, columns - window.column
        # Whether a zone has cells is known only at the end, so the cell of its point is summed as a zone of its own.
        spare = np.flatnonzero((down >= 0) & (down < window.height) & (across >= 0) & (across < window.width))
        spare = np.setdiff1d(spare, own)
        own, positions = (
            np.append(own, count + spare),
            np.append(positions, down[spare] * window.width + across[spare]),
        )
        return _sum_window(cells, window, own, positions, exposed, most, job)

    tables, drawn, exposures = [], [], []
    for table, nodes, exposure in job.map(of_window, cells.stack.blocks(zones.window), "The zones"):
        tables.append(table)
        drawn += nodes
        exposures += [] if exposure is None else [exposure]
        if sum(len(each.zones) for each in drawn[1:]) > _NODES_IN_ALL:
            drawn = [_Drawn(*map(np.concatenate, zip(*drawn, strict=True))).lowest(most)]
    sums = pd.concat(tables).groupby(level=0).sum().reindex(range(2 * count), fill_value=0)
    chosen = np.arange(count) + count * (sums["all"][:count].to_numpy() == 0)
    exposure = pd.concat(
        [pd.DataFrame(columns=["zone", "feature", "class", "metres"], dtype=float), *exposures]
    )
    exposure = exposure[exposure["zone"].isin(chosen)].assign(zone=lambda table: table["zone"] % count)
    return ZoneSums(
        sums.loc[chosen].reset_index(drop=True),
        _nodes(drawn, chosen, sums["cells"].to_numpy(), most),
        None if exposed is None else exposure,
    )


def _sum_window(
    cells: Cells,
    window: Window,
    zones: Array,
    positions: Array,
    exposed: pd.DataFrame | None,
    most: int,
    job: Job,
) -> tuple[pd.DataFrame, list[_Drawn], pd.DataFrame | None]:
    model, usable = cells.model, np.bincount(positions, minlength=window.cells) > 0
    values, inside = np.full((2, window.cells), np.nan)
    parts = []
    for own, features, _ in cells.features(window, usable, True, job):
        values[own] = model.predict_at(features)
        inside[own] = model.assess(features)[1] if model.applicability else np.nan
        parts.append((own, features.x, np.asarray(features.ground)))
    areas, mapped = cells.shapes.areas(window).ravel()[positions], ~np.isnan(values[positions])
    sums = {
        "all": areas,
        "mapped": areas * mapped,
        "outside": areas * (inside[positions] == 0),
        "total": areas * np.nan_to_num(values[positions]),
        "cells": mapped,
    }
    drawn, exposure = [], None
    if model.grading:
        classes = np.where(np.isnan(values), 0, model.grading.classes_of(values))
        sums |= {
            str(each): areas * (classes[positions] == each)
            for each in range(1, len(model.grading.breaks) + 2)
        }
        exposure = (
            None if exposed is None else _exposure(exposed, window, zones[mapped], positions[mapped], classes)
        )
    elif parts:
        known, x, ground = map(np.concatenate, zip(*parts, strict=True))
        tickets = _tickets(window, positions[mapped])
        rows = np.searchsorted(known, positions[mapped])
        kept = _Drawn(zones[mapped], tickets, rows, rows).lowest(most)
        drawn = [kept._replace(x=x[kept.x], ground=ground[kept.ground])]
    present, own = np.unique(zones, return_inverse=True)
    return (
        pd.DataFrame({name: np.bincount(own, each, len(present)) for name, each in sums.items()}, present),
        drawn,
        exposure,
    )


def _tickets(window: Window, positions: Array) -> Array:
    """As good as random, but the same for a cell whatever the window: SplitMix64's mixing of its place."""
    rows, columns = np.divmod(positions, window.width)
    mixed = ((rows + window.row << 32) + columns + window.column + 1).astype(np.uint64)
    for factor in (0x9E3779B97F4A7C15, 0xBF58476D1CE4E5B9, 0x94D049BB133111EB):
        mixed *= np.uint64(factor)
        mixed ^= mixed >> np.uint64(30)
    return mixed


def _exposure(
    exposed: pd.DataFrame, window: Window, zones: Array, positions: Array, classes: Array
) -> pd.DataFrame:
    down, across = exposed["row"] - window.row, exposed["column"] - window.column
    own = exposed.assign(cell=down * window.width + across)[
        down.between(0, window.height - 1) & across.between(0, window.width - 1)
    ]
    pairs = own.merge(pd.DataFrame({"zone": zones, "cell": positions, "class": classes[positions]}))
    return pairs.groupby(["zone", "feature", "class"], as_index=False)["metres"].sum()


def _nodes(drawn: list[_Drawn], chosen: Array, cells: Array, most: int) -> dict[int, Nodes]:
    if not drawn:
        return {}
    kept = _Drawn(*map(np.concatenate, zip(*drawn, strict=True))).lowest(most)
    features, starts, ends = (
        Features(kept.x, kept.ground),
        np.searchsorted(kept.zones, chosen),
        np.searchsorted(kept.zones, chosen, "right"),
    )
    return {
        zone: Nodes(features[start:end], int(cells[own]))
        for zone, (own, start, end) in enumerate(zip(chosen, starts, ends, strict=True))
        if end > start
    }
