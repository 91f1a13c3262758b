"""Opening rasters: where they lie, which bands they have, and what those are called."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from osgeo import gdal

from ...runtime.arrays import Array
from ...runtime.errors import InputError, listed
from ...runtime.job import Job
from ...runtime.limits import enforce
from ...runtime.names import unique_names
from ...spatial.grid import Grid, describe_extent
from .. import PathLike
from .band import Band, Raster, as_float32, mosaics, scaled
from .class_names import namings_of, numbered
from .fill import find_fill
from .gdal_errors import gdal_errors
from .labels import readable
from .meaning import FLAT, names_direction, period_of, why_classes

# Band metadata by which our own tools say whether a band holds classes, and the period of directions.
CATEGORICAL_KEY, PERIOD_KEY = "SPATIALCV_CATEGORICAL", "SPATIALCV_PERIOD"
# What a band of one of our maps shows, in words for a printed sheet.
TITLE_KEY = "SPATIALCV_TITLE"
_GENERIC_NAME = re.compile(r"(band|layer|lyr)?[ _.]*\d*|gr[ae]y", re.IGNORECASE)
_MASK_NAME = re.compile(r"alpha|mask|transparen|opacity", re.IGNORECASE)
# A tile often holds every band, so they are sampled together; each sample takes a megabyte.
_BANDS_AT_ONCE = 64
_NO_DATA_NAME = re.compile(r"no[ _-]?data", re.IGNORECASE)


def open_bands(rasters: Sequence[Raster | PathLike], job: Job, names: Sequence[str] = ()) -> list[Band]:
    """List the rasters' bands under distinct names; `names` renames them all, in order."""
    listing = [_list_bands(Raster.of(each), job) for each in rasters]
    enforce("covariates", sum(map(len, listing)), "The set of rasters")
    examined = job.split(0, 1)[0].map(lambda own: _examine(own, job), listing)
    bands = [band for own in examined for band in own]
    if names and len(names) != len(bands):
        raise InputError(
            f"NAMES has {len(names)} names but the rasters have {len(bands)} bands "
            f"({listed(band.name for band in bands)}); give one for each, in that order."
        )
    wanted = list(names) or [band.name for band in bands]
    distinct, uses = unique_names(wanted), Counter(name.casefold() for name in wanted)
    if distinct != wanted:
        renamed = listed(new for new, old in zip(distinct, wanted, strict=True) if new != old)
        job.warn(f"Several covariates have the same name, so some became {renamed}; set NAMES to name them.")
    return [
        replace(band, name=name, shared_name=old.casefold() * (uses[old.casefold()] > 1))
        for band, name, old in zip(bands, distinct, wanted, strict=True)
    ]


def grid_of(raster: Raster | PathLike) -> Grid:
    raster = Raster.of(raster)
    with gdal_errors(f"'{raster.title}' cannot be read as a raster"):
        return _grid(raster, raster.open())


def _grid(raster: Raster, dataset: Any) -> Grid:
    if not dataset.RasterCount:
        parts = [readable(name) for name, _ in dataset.GetSubDatasets()]
        raise InputError(
            f"'{raster.title}' holds {len(parts)} rasters; add the ones that you want to the project, or give "
            f"them as {listed(parts, 4)}."
        )
    crs, place = (
        raster.crs or readable(dataset.GetProjection()),
        dataset.GetGeoTransform(can_return_null=True),
    )
    if dataset.GetGCPCount() and place in (None, (0, 1, 0, 0, 0, 1)):
        # Only if a plain grid passes through the points, to a quarter of a cell.
        crs = raster.crs or readable(dataset.GetGCPProjection())
        place = gdal.GCPsToGeoTransform(dataset.GetGCPs(), False)
        if place is None:
            raise InputError(
                f"'{raster.title}' is placed by control points that bend it; run 'Warp (reproject)' on it first."
            )
    if place is None:
        raise InputError(
            f"'{raster.title}' does not say where its cells lie; georeference it or, if it is a raw satellite "
            "scene, run 'Warp (reproject)' on it first."
        )
    grid = Grid(crs, tuple(place), dataset.RasterXSize, dataset.RasterYSize)
    if not crs:
        extent = describe_extent(*grid.lattice(2), crs)
        raise InputError(f"'{raster.title}' ({extent}) has no CRS; assign the one that it is in.")
    return grid


def _list_bands(raster: Raster, job: Job) -> list[Band]:
    with gdal_errors(f"'{raster.title}' cannot be read as a raster"):
        dataset = raster.open()
        grid = _grid(raster, dataset)
        sources = {number: dataset.GetRasterBand(number) for number in range(1, dataset.RasterCount + 1)}
        tagged = [n for n, source in sources.items() if source.GetColorInterpretation() == gdal.GCI_AlphaBand]
        masks = [n for n in tagged if len(sources) > 1 and _is_mask(Band(raster, n, grid, ""), dataset, job)]
        sources = {number: source for number, source in sources.items() if number not in masks}
        bands, piece = [], _piece_of(dataset) if sources else (1, 1)
        for number, source in sources.items():
            name = readable(source.GetDescription()).strip()
            described = not _GENERIC_NAME.fullmatch(name)
            if not described:
                name = f"{raster.title}_{number}" if len(sources) > 1 else raster.title
            if number in tagged:
                job.info(f"'{name}' is tagged as transparency but holds data, so it is read as a band.")
            masked = bool(masks) or not source.GetMaskFlags() & gdal.GMF_ALPHA
            unit = readable(source.GetUnitType())
            bands.append(
                Band(raster, number, grid, name, unit=unit, described=described, masked=masked, piece=piece)
            )
    return bands


def _piece_of(dataset: Any) -> tuple[int, int]:
    """A VRT's own block size says nothing of the files behind it."""
    behind = (dataset.GetFileList() or [])[1:][-1:] if dataset.GetDriver().ShortName == "VRT" else []
    stored = gdal.Open(behind[0]) if behind and behind[0].lower().endswith((".tif", ".tiff")) else dataset
    width, height = stored.GetRasterBand(1).GetBlockSize()
    return width, height


def _is_mask(band: Band, dataset: Any, job: Job) -> bool:
    """GDAL tags the fourth band of any Byte GeoTIFF as alpha; a true one is nearly all clear or opaque."""
    name = readable(dataset.GetRasterBand(band.number).GetDescription()).strip()
    if not _GENERIC_NAME.fullmatch(name):
        return bool(_MASK_NAME.search(name))
    (values,) = mosaics([band], dataset, job)
    shown = values[values > 0]
    return not len(shown) or bool((shown == shown.max()).mean() > 0.5)


def _examine(bands: list[Band], job: Job) -> list[Band]:
    """The bands of one raster, with what their tables and values say of them."""
    with gdal_errors(f"'{bands[0].raster.title}' cannot be read"):
        dataset, examined = bands[0].raster.open(), []
        for first in range(0, len(bands), _BANDS_AT_ONCE):
            named = [_named(band, dataset) for band in bands[first : first + _BANDS_AT_ONCE]]
            for band, cells in zip(named, mosaics(named, dataset, job), strict=True):
                job.check()
                examined.append(_examined(band, dataset.GetRasterBand(band.number), cells))
        return examined


def _named(band: Band, dataset: Any) -> Band:
    raster = band.raster
    namings = namings_of(dataset.GetRasterBand(band.number), str(raster.path))
    classes = numbered(namings[0]) if namings else {}
    if gaps := [(code, code) for code, name in classes.items() if _NO_DATA_NAME.fullmatch(name)]:
        no_data = {**raster.no_data, band.number: [*raster.no_data.get(band.number, ()), *gaps]}
        raster = replace(raster, no_data=no_data)
    return replace(band, raster=raster, namings=namings, classes=classes)


def _examined(band: Band, source: Any, cells: Array) -> Band:
    raster, classes, marked = band.raster, band.classes, source.GetMetadataItem(CATEGORICAL_KEY)
    if classes and 2 * len(classes) < len(np.unique(cells[np.isfinite(cells)])) and not raster.categorical:
        band, classes = replace(band, namings=(), classes={}), {}  # A measurement with a few named flags.
    kept = [as_float32(source.GetNoDataValue() or 0)] * (band.number in raster.ignore_no_data)
    categorical = raster.categorical or bool(classes) or marked == "YES"
    # Our own tools mark every band, and what lies far off in theirs, such as no sun at all, is real.
    fill = find_fill(
        cells, categorical or bool(marked), {*classes, *kept, *[FLAT] * names_direction(band.name)}
    )
    values = scaled(np.where(np.isin(cells, np.array(fill.codes, np.float32)), np.nan, cells), source)
    return replace(
        band,
        categorical=categorical,
        fill=fill,
        seems_classes="" if marked else why_classes(values, _has_colours(source)),
        seems_period=float(source.GetMetadataItem(PERIOD_KEY) or period_of(band.name, values)),
    )


def _has_colours(source: Any) -> bool:
    """Whether the band has a colour table that is more than shades of grey."""
    table = source.GetColorTable()
    entries = [table.GetColorEntry(index) for index in range(min(table.GetCount(), 4096))] if table else []
    return any(len(set(entry[:3])) > 1 for entry in entries)
