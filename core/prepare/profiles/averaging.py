"""From the rows of horizons to a row for each profile."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from ...io.read.labels import labels_of
from ...io.read.vectors import Points
from ...runtime.arrays import Array
from ...runtime.errors import listed
from ...runtime.job import Job
from ..origin import MEASURE_FIELD, ORIGIN_FIELD, measures_text, range_suffix
from .depth_ranges import Depths
from .horizons import Horizons
from .stocks import Carbon
from .units import PEDOTRANSFER, STOCK_UNIT

STOCK_FIELD, THICKNESS_FIELD = "stock", "depth_covered"


class Profiles(NamedTuple):
    """`table` has the fields that do not change with depth, and keeps the index of each profile's first horizon."""

    table: pd.DataFrame
    added: dict[str, Array]


def per_profile(
    table: pd.DataFrame,
    points: Points,
    horizons: Horizons,
    depths: Depths,
    averaged: dict[str, Array],
    target: str | None,
    carbon: Carbon | None,
    job: Job,
) -> Profiles:
    """`table` has the rows that were kept, and `averaged` has values for all."""
    rows = table.index.to_numpy()
    table = table[~depths.beside[rows]]
    inside = table.index.to_numpy()
    first = np.sort(np.unique(depths.profiles[inside], return_index=True)[1])
    profiles, ranges = depths.profiles[inside[first]], horizons.ranges
    distinct = table.apply(labels_of).groupby(depths.profiles[inside]).nunique().max()
    used = [
        horizons.top,
        horizons.bottom,
        *([horizons.stock.density, horizons.stock.coarse] if horizons.stock else []),
    ]
    used = [str(points.layer.column(name).name) for name in used if name]
    varying = [name for name in table if name not in averaged and (distinct[name] > 1 or name in used)]
    job.info(
        f"{len(inside):,} horizons were averaged over {horizons.span()}. "
        f"Fields that change with depth were left out: {listed(varying, 20)}."
    )
    result = table.drop(columns=varying + list(averaged) * bool(horizons.intervals)).iloc[first].copy()
    added: dict[str, Array] = {}
    means = {name: depths.means(values, rows) for name, values in averaged.items()}
    stocks = depths.means(carbon.per_centimetre, rows) if carbon else []
    for at, interval in enumerate(ranges):
        suffix = range_suffix(*interval) * bool(horizons.intervals)
        known, soil = (
            np.where(depths.is_covered(interval, rows), 1, np.nan)[profiles],
            depths.soil(interval)[profiles],
        )
        for name, own in means.items():
            (added if suffix else result)[name + suffix] = own[at][profiles] * known
        if carbon:
            added[STOCK_FIELD + suffix] = np.where(soil > 0, stocks[at][profiles] * soil * known, 0)
            for name, flags in (
                ("density_estimated", carbon.estimated),
                ("coarse_unknown", carbon.stones_unknown),
            ):
                added[name + suffix] = depths.weighted_means(1.0 * flags, rows, interval)[profiles] * known
            _warn_of_short(depths.ends[profiles] < interval[0] + soil * known, horizons.span([interval]), job)
        added[THICKNESS_FIELD + suffix] = depths.covered(interval, rows)[profiles]
    units = {target: horizons.carbon_unit} if target else {}
    units |= {STOCK_FIELD: STOCK_UNIT} if carbon else {}
    single = None if horizons.intervals else ranges[0]
    added[MEASURE_FIELD] = np.full(len(first), measures_text(units, single, horizons.in_centimetres), object)
    sentences = [_how_averaged(horizons), *([_how_stocked(horizons, carbon, inside, job)] if carbon else [])]
    # Readers take every different sentence, and a shapefile has no room for both in one row.
    added[ORIGIN_FIELD] = np.resize(np.array(sentences, object), len(first))
    return Profiles(result, added)


def _warn_of_short(short: Array, span: str, job: Job) -> None:
    if short.any():
        job.warn(
            f"{short.sum():,} profiles end within {span}, and their stock takes the soil to go on as it was; if they "
            "end on rock, tick BEDROCK or set BEDROCK_FIELD."
        )


def _how_averaged(horizons: Horizons) -> str:
    method = "an equal-area spline (λ = 0.1)" if horizons.spline else "the mean weighted by thickness"
    span = horizons.span() if len(horizons.ranges) < 7 else "each range of depth"
    return (
        f"Horizons were averaged over {span}{', or down to bedrock,' * bool(horizons.bedrock)} by {method}, in "
        f"profiles that filled at least {horizons.coverage:.0%} of that."
    )


def _how_stocked(horizons: Horizons, carbon: Carbon, rows: Array, job: Job) -> str:
    sentence = (
        f"Stocks in t/ha came from carbon in {horizons.carbon_unit}, bulk density and the share of fine earth"
    )
    if horizons.stock and (share := carbon.estimated[rows].mean()):
        function = PEDOTRANSFER[horizons.stock.pedotransfer]
        sentence += f"; density was estimated by {function} for {share:.0%} of the horizons"
        job.warn(
            f"The bulk density of {share:.0%} of the horizons was estimated from their carbon, by {function}. The "
            "field 'density_estimated' flags them. No limits of a map or a total include that function's bias."
        )
    if share := carbon.stones_unknown[rows].mean():
        sentence += f"; {share:.0%} had no coarse fragments given, and were taken to have none"
        job.warn(f"{share:.0%} of the horizons have no coarse fragments given, and are taken to have none.")
    return sentence + "."
