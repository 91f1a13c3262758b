"""QGIS raster layers as the core's plain data."""

from __future__ import annotations

from math import inf, isnan
from typing import Any

from qgis.core import QgsProcessingUtils

from ...core.io.read.band import Raster
from ...core.io.read.rasters import grid_of
from ...core.runtime.errors import InputError
from .crs import wkt_of
from .layers import protect_layer
from .parameters import Parameters


def read_rasters(run: Parameters, name: str) -> list[Raster]:
    layers = run.algorithm.parameterAsLayerList(run.parameters, name, run.context)
    return [_raster(run, _as_raster(layer, run), name) for layer in layers]


def read_raster(run: Parameters, name: str) -> Raster:
    return _raster(run, run.algorithm.parameterAsRasterLayer(run.parameters, name, run.context), name)


def _as_raster(layer: Any, run: Parameters) -> Any:
    """In a list, QGIS opens a path as vector data if it can, as it can netCDF and GeoPackage."""
    if layer is None or hasattr(layer, "bandCount"):
        return layer
    path = layer.source().partition("|")[0]
    raster = QgsProcessingUtils.mapLayerFromString(
        path, run.context, True, QgsProcessingUtils.LayerHint.Raster
    )
    if raster is None:
        grid_of(path)  # Refuses with the cause, which QGIS keeps to itself.
    return raster


def _raster(run: Parameters, layer: Any, name: str) -> Raster:
    """A raster layer with the CRS and no-data values that the project gives it."""
    if layer is None or not hasattr(layer, "bandCount") or not layer.isValid():
        raise InputError(f"A layer of {name} cannot be opened as a raster; check the path.")
    if layer.providerType() != "gdal":
        raise InputError(f"'{layer.name()}' is a web or virtual layer; export it as a GeoTIFF and use that.")
    protect_layer(run, layer)
    provider, bands = layer.dataProvider(), range(1, layer.bandCount() + 1)
    no_data = {
        band: [
            (-inf if isnan(span.min()) else span.min(), inf if isnan(span.max()) else span.max())
            for span in provider.userNoDataValues(band)
        ]
        for band in bands
    }
    ignored = [
        band
        for band in bands
        if provider.sourceHasNoDataValue(band) and not provider.useSourceNoDataValue(band)
    ]
    return Raster(
        layer.source().partition("|")[0], layer.name(), False, wkt_of(layer.crs()), no_data, ignored
    )
