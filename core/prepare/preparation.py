"""From a spreadsheet or a point layer to clean samples, with every rejected row accounted for."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..data.covariate import Column
from ..data.outliers import fences, is_outlier
from ..data.rejections import Rejections
from ..data.samples import target_values
from ..data.target import learn_target
from ..io.read.headers import Wanted
from ..io.read.labels import label_of
from ..io.read.stack import Rasters, RastersLike
from ..io.read.tables import is_table, read_table
from ..io.read.vectors import Layer, LayerLike, Points, as_layer
from ..runtime.arrays import Array
from ..runtime.brief import Brief
from ..runtime.errors import InputError
from ..runtime.job import Job
from ..runtime.limits import enforce
from ..runtime.names import unique_names
from .attributes import attributes
from .extraction import covariate_columns, ground_of
from .locating import locate, numbers_at
from .origin import MEASURE_FIELD, ORIGIN_FIELD, range_suffix
from .profiles.averaging import STOCK_FIELD, per_profile
from .profiles.depth_ranges import Depths
from .profiles.depths import require_one_depth
from .profiles.horizons import Horizons
from .profiles.sites import join_sites
from .profiles.stocks import Carbon, carbon_density
from .profiles.units import CARBON_UNITS

OUTLIER_FIELD = "outlier"


@dataclass(frozen=True)
class Prepared(Brief):
    """Clean samples.

    Attributes
    ----------
    points
        All rows of the input, rejected ones included.
    rows
        The row of `points` that each sample stands for; for a profile, its first horizon that was used.
    table
        The samples' attributes, covariates and outlier flag.
    unchanged
        The columns of `table` that are just as the input had them.
    rejected
        `row` of the file or layer, `reason`, the offending `value`, and the row's fields. It also lists the rows
        whose density was impossible, and was estimated.
    from_fields
        Whether the places came from coordinate fields rather than from geometries.
    field
        The column to map: the stock, or else the target, of the first range of depth.
    """

    points: Points
    rows: Array
    table: pd.DataFrame
    unchanged: list[str]
    rejected: pd.DataFrame
    from_fields: bool
    field: str

    def layer(self) -> Layer:
        """The samples, for the other tools."""
        source, rows = self.points.layer, self.rows
        return Layer.of_points(source.name, self.points.x[rows], self.points.y[rows], source.crs, self.table)


def prepare_samples(
    source: LayerLike,
    target: str | None = None,
    rasters: RastersLike = (),
    *,
    x_field: str | None = None,
    y_field: str | None = None,
    crs: str = "",
    horizons: Horizons | None = None,
    sites: LayerLike | None = None,
    site_field: str | None = None,
    task: str = "auto",
    positive: str | None = None,
    job: Job | None = None,
) -> Prepared:
    """Locate the rows of a table or point layer, clean the target, and add the rasters' values.

    Parameters
    ----------
    source
        A point layer, a DataFrame, a CSV file or a spreadsheet. For a sheet or an encoding,
        pass what `read_table` gives.
    x_field, y_field
        The coordinates; by default the geometry, or fields with names such as X and Y or lon and lat.
    crs
        The CRS of those fields, or of a layer that has none.
    horizons
        Average the rows of each soil profile over a range of depth.
    sites, site_field
        A table or point layer with a row for each profile, if the coordinates are there. Its field of profile
        names is by default called as that of `source`.
    task, positive
        As for `SampleSource`.
    """
    job, rasters = job or Job(), Rasters.of(rasters)
    wanted, wanted_of_sites = wanted_fields(target, x_field, y_field, horizons, sites is not None, site_field)
    layer = _layer(source, wanted)
    if sites is None:
        points, rejections, axes = locate(layer, x_field, y_field, crs, horizons, job)
    elif horizons:
        located, faults, axes = locate(_layer(sites, wanted_of_sites), x_field, y_field, crs, None, job)
        fields, key = attributes(located, axes)[0], site_field or horizons.profile
        (points, rejections), axes = join_sites(layer, located, faults, fields, key, horizons, job), {}
    else:
        raise InputError(
            "SITES are joined to horizons by their profile; set PROFILE_FIELD, TOP_FIELD and BOTTOM_FIELD."
        )
    columns, _ = covariate_columns(points, rasters.stack(job) if rasters else None, (), (), rejections, job)
    ground = ground_of(points)
    rejections.add(np.isnan(ground).any(axis=1), "the coordinates do not fit the CRS")
    cleaned = dict(axes)
    if target:
        target = str(layer.column(target).name)
        cleaned[target], quantity = _target(
            points, target, "regression" if horizons else task, positive, rejections, job
        )
        if quantity and not horizons:
            require_one_depth(points, target)
    for column in columns:
        rejections.add(column.missing, f"no value of '{column.name}'")
    mended, carbon, depths = Rejections(len(points)), None, None
    if horizons:
        carbon = _carbon(points, horizons, target, cleaned, rejections, mended, job)
        depths = Depths(points, horizons, job)
        depths.check(ground, rejections)
    rows = rejections.kept
    if not len(rows):
        raise InputError(
            f"No row of '{layer.name}' can be used ({rejections.summary()}); check the fields and settings."
        )
    if depths:
        # A horizon below the range is not missed, unless it is all that is left to show for its profile.
        rejections.forget(depths.beside & np.isin(depths.profiles, depths.profiles[~depths.beside]))
    rejections.require_most(job)

    table, unchanged = attributes(points, cleaned)
    table, field = table.iloc[rows], target or ""
    added: dict[str, Array] = {}
    if horizons and depths:
        averaged = {
            str(points.column(name).name): numbers_at(points, name, job) for name in horizons.averaged
        }
        averaged |= {target: cleaned[target]} if target else {}
        table, added = per_profile(table, points, horizons, depths, averaged, target, carbon, job)
        # What was said of the rows before no longer holds, and later tools rely on these names.
        table = table.drop(
            columns=[name for name in table if name.casefold() in (ORIGIN_FIELD, MEASURE_FIELD)]
        )
        table.columns = unique_names(table.columns, added)
        field = (STOCK_FIELD if carbon else field) + range_suffix(*horizons.ranges[0]) * bool(
            horizons.intervals and field
        )
        mended.forget(depths.beside | (rejections.reasons != ""))
        rows = table.index.to_numpy()
        unchanged = [name for name in unchanged if name in table and name not in averaged]
    extra = [*added.items(), *((column.name, _covariate(column, rows)) for column in columns)]
    if target and quantity and not (horizons and horizons.intervals):
        extra.append(
            (
                OUTLIER_FIELD,
                _outliers(added[field] if field in added else table[field].to_numpy(), field, job),
            )
        )
    names = unique_names([name for name, _ in extra], table.columns)
    new = pd.DataFrame(
        {name: values for name, (_, values) in zip(names, extra, strict=True)}, range(len(rows))
    )
    job.info(f"{len(rows):,} samples with {len(columns)} covariates.")
    table = pd.concat([table.reset_index(drop=True), new], axis=1)
    return Prepared(points, rows, table, unchanged, _rejected(points, rejections, mended), bool(axes), field)


def wanted_fields(
    target: str | None,
    x_field: str | None,
    y_field: str | None,
    horizons: Horizons | None,
    sites: bool = False,
    site_field: str | None = None,
) -> tuple[Wanted, Wanted]:
    """The fields that the source, and any table of sites, need to have for these arguments of `prepare_samples`."""
    depths = (horizons.profile, horizons.top, horizons.bottom) if horizons else ()
    own = (
        Wanted(others=(target, *depths), located=False)
        if sites
        else Wanted(x_field, y_field, (target, *depths))
    )
    return own, Wanted(x_field, y_field, (site_field,) if site_field else depths[:1])


def _layer(source: LayerLike, wanted: Wanted) -> Layer:
    if not isinstance(source, Layer | pd.DataFrame) and is_table(source):
        source = read_table(source, wanted=wanted)
    layer = as_layer(source, dimensions=[0])
    enforce("samples", len(layer.geometries), f"'{layer.name}'")
    return layer


def _carbon(
    points: Points,
    horizons: Horizons,
    target: str | None,
    cleaned: dict[str, Array],
    rejections: Rejections,
    mended: Rejections,
    job: Job,
) -> Carbon | None:
    if not horizons.carbon_unit:
        return None
    if not target:
        raise InputError("CARBON_UNIT is that of the carbon field; choose that as TARGET.")
    percent = cleaned[target] * CARBON_UNITS[horizons.carbon_unit]
    impossible = (percent < 0) | (percent > 100)
    rejections.add(
        impossible,
        f"'{target}' is not a possible carbon content in {horizons.carbon_unit}",
        points.column(target),
    )
    return (
        carbon_density(points, percent, horizons.stock, rejections, mended, job) if horizons.stock else None
    )


def _target(
    points: Points, field: str, task: str, positive: str | None, rejections: Rejections, job: Job
) -> tuple[Array, bool]:
    """The target's clean values, and whether it is a quantity. Classes become 1 and 0 unless they have names."""
    observed, numbers = points.column(field), points.layer.numbers(field)[points.feature]
    # The whole table knows more about its decimal mark than the field alone.
    settled = observed.astype(object).mask(np.isfinite(numbers), pd.Series(numbers))
    target = learn_target(settled, task, positive, job)
    y = target_values(settled, target, rejections, job)
    if not target.classes:
        return y, True
    classes = np.nan_to_num(y).astype(int)
    return np.array(target.classes, object)[classes] if positive else classes, False


def _covariate(column: Column, rows: Array) -> Array:
    """Classes are written as text, by name where they have one."""
    values = column.values[rows]
    if not column.categorical:
        return values
    return np.array(
        [column.classes.get(code) or f"class {label_of(code)}" for code in values.tolist()], object
    )


def _outliers(values: Array, target: str, job: Job) -> Array:
    flagged, (low, high) = is_outlier(values), fences(values)
    job.info(
        f"{flagged.sum():,} values of '{target}' lie outside {low:.4g} to {high:.4g}; they are flagged, not dropped."
    )
    return flagged.astype(int)


def _rejected(points: Points, *lists: Rejections) -> pd.DataFrame:
    reasons = pd.concat([each.table() for each in lists]).sort_values("row", ignore_index=True)
    fields = points.layer.table
    rows = fields.iloc[points.feature[reasons.row.to_numpy(np.int64) - 1]]
    # A file's table is indexed by its lines, which follow a header; a layer's by position, from 0.
    reasons["row"] = rows.index + (fields.index[0] == 0)
    rows = rows.set_axis(unique_names(fields.columns, reasons.columns), axis=1).reset_index(drop=True)
    return pd.concat([reasons, rows], axis=1)
