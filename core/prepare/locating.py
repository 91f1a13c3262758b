"""Where the rows of a table or point layer lie."""

from __future__ import annotations

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ..data.rejections import Rejections
from ..io.read.crs_fit import in_degrees, require_fitting_crs
from ..io.read.fill import without_fill
from ..io.read.headers import DEGREE_NAME, axis_fields
from ..io.read.labels import labels_of
from ..io.read.vectors import Layer, Points
from ..runtime.arrays import Array
from ..runtime.errors import InputError, listed
from ..runtime.job import Job
from ..spatial.grid import describe_extent
from ..spatial.ground import crs_name, is_geographic, same_crs
from .profiles.horizons import Horizons

_SUMMARY = re.compile(
    r"((grand )?total|sum|mean|average|median|min(imum)?|max(imum)?|sd|stdev):?", re.IGNORECASE
)


def locate(
    layer: Layer, x_field: str | None, y_field: str | None, crs: str, horizons: Horizons | None, job: Job
) -> tuple[Points, Rejections, dict[str, Array]]:
    """The points, the rows that have none, and the coordinate fields as numbers."""
    if any(layer.geometries) and not (x_field or y_field):
        points = Points.of(replace(layer, crs=_crs_of_geometries(layer, crs, job)))
        rejections = Rejections(len(points))
        rejections.add(np.isnan(points.x), "no geometry")
        return points, rejections, {}
    fields = [_axis_field(layer, given, axis) for axis, given in enumerate((x_field, y_field))]
    if fields[0] == fields[1]:
        raise InputError(f"X_FIELD and Y_FIELD are both '{fields[0]}'; choose a field for each.")
    job.info(f"In '{layer.name}', x is taken from '{fields[0]}' and y from '{fields[1]}'.")
    points = Points(replace(layer, crs=crs), np.arange(len(layer.table)), np.empty(0), np.empty(0))
    rejections = Rejections(len(points))
    rejections.add(_is_summary(layer.table.iloc[:, 0]), "a row of totals or means")
    rejections.excuse(rejections.reasons != "")
    axes = {field: _coordinate(points, field, horizons, rejections, job) for field in fields}
    x, y = axes.values()
    rejections.add((x == 0) & (y == 0), "both coordinates are 0")
    if not crs:
        raise InputError(
            f"'{layer.name}' ({describe_extent(x, y, crs)}) is a table; set CRS to that of its coordinates."
        )
    x, y = np.where(rejections.reasons == "", [x, y], np.nan)
    require_fitting_crs(layer.name, x, y, crs, all(map(DEGREE_NAME.fullmatch, fields)))
    rejections.add(in_degrees(x, y, crs), "the coordinates are degrees, unlike the others")
    x, y = np.where(rejections.reasons == "", [x, y], np.nan)
    return replace(points, x=x, y=y), rejections, axes


def numbers_at(points: Points, field: str, job: Job, nominal: bool = False) -> Array:
    return without_fill(points.layer.numbers(field)[points.feature], f"Field '{field}'", job.warn, nominal)


def _crs_of_geometries(layer: Layer, crs: str, job: Job) -> str:
    if crs and layer.crs and not same_crs(crs, layer.crs):
        # Between degrees and metres the coordinates themselves decide, and are checked.
        if is_geographic(crs) == is_geographic(layer.crs):
            raise InputError(
                f"'{layer.name}' is in {crs_name(layer.crs)} but CRS is {crs_name(crs)}; clear CRS or, if the "
                "layer's own is wrong, run 'Assign projection' on it."
            )
        job.info(f"'{layer.name}' has a CRS of its own, so CRS was not used.")
    return layer.crs or crs


def _is_summary(first_column: pd.Series) -> Array:
    """The rows at a table's foot that are headed by a word such as Total; a class of that name would repeat."""
    labels = pd.Series(labels_of(first_column))
    headed = labels.map(lambda label: isinstance(label, str) and bool(_SUMMARY.fullmatch(label)))
    summary = (headed & ~labels.duplicated(keep=False)).to_numpy(bool)
    return summary & (np.arange(len(labels)) >= len(labels) - 10)


def _axis_field(layer: Layer, given: str | None, axis: int) -> str:
    if given:
        return str(layer.column(given).name)
    found = axis_fields(layer.table.columns, axis)
    if len(found) != 1:
        raise InputError(
            f"It is not clear which fields of '{layer.name}' hold the coordinates; set X_FIELD and Y_FIELD, "
            f"choosing from {listed(layer.table.columns, 20)}."
        )
    return found[0]


def _coordinate(
    points: Points, field: str, horizons: Horizons | None, rejections: Rejections, job: Job
) -> Array:
    values, typed = numbers_at(points, field, job, nominal=True), points.column(field)
    blank = pd.isna(labels_of(typed))
    if horizons:  # Field sheets often give the place on a profile's first line only.
        profiles = horizons.profiles(points)
        first = pd.Series(values).groupby(profiles).transform("first").to_numpy()
        values = np.where(blank & (profiles >= 0), first, values)
    if np.isnan(values).all():
        raise InputError(
            f"Field '{field}' holds no numbers ({listed(typed.head(3))}); give coordinates "
            "as plain numbers, with degrees in decimals."
        )
    rejections.add(blank & np.isnan(values), f"no value in '{field}'")
    rejections.add(np.isnan(values), f"'{field}' is not a usable number", typed)
    return values
