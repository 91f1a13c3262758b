"""QGIS layers as the core's plain data."""

from __future__ import annotations

from dataclasses import dataclass
from math import inf, isnan
from typing import TYPE_CHECKING, Any

import pandas as pd
from qgis.core import QgsFeatureRequest, QgsProcessingFeatureSourceDefinition, QgsProviderRegistry
from qgis.PyQt.QtCore import QDate, QDateTime, Qt, QTime

from ...core.errors import InputError
from ...core.read.rasters import Raster
from ...core.read.tables import is_table, read_table
from ...core.read.vectors import Layer
from .compat import NO_VALIDITY_CHECK, SKIP_VALIDITY_CHECK, WKT2, plain

if TYPE_CHECKING:
    from .run import Run

_MOMENTS = (QDate, QTime, QDateTime)


@dataclass(frozen=True)
class SourceLayer(Layer):
    """A layer that remembers its QGIS features, so that outputs can copy them exactly."""

    source: Any
    features: list[Any]


def read_source(run: Run, name: str) -> SourceLayer:
    """Read a feature source whole. Invalid geometries pass, since the core repairs them."""
    source = run.algorithm.parameterAsSource(run.parameters, name, run.context)
    if source is None:
        raise InputError(f"{name} cannot be opened as a vector layer; check the path.")
    _layer_behind(run, name)
    request = QgsFeatureRequest().setInvalidGeometryCheck(NO_VALIDITY_CHECK)
    features = []
    for feature in source.getFeatures(request, SKIP_VALIDITY_CHECK):
        run.check()
        features.append(feature)
    rows = [[_cell(attribute) for attribute in feature.attributes()] for feature in features]
    return SourceLayer(
        source.sourceName(),
        _wkt(source.sourceCrs()),
        [bytes(feature.geometry().asWkb()) if feature.hasGeometry() else None for feature in features],
        pd.DataFrame(rows, columns=source.fields().names()),
        source,
        features,
    )


def read_table_source(run: Run, name: str, encoding: str) -> Layer:
    """Like `read_source`, but a whole CSV file or sheet is read afresh, since QGIS takes a title for the header."""
    layer, value = _layer_behind(run, name), run.parameters.get(name)
    if layer is None and isinstance(value, str) and is_table(value):
        run.outputs.protect(value)
        return read_table(value, None, encoding)
    partial = isinstance(value, QgsProcessingFeatureSourceDefinition) and (
        value.selectedFeaturesOnly or value.featureLimit >= 0 or getattr(value, "filterExpression", "")
    )
    if layer is not None and layer.providerType() == "ogr":
        parts = QgsProviderRegistry.instance().decodeUri("ogr", layer.source())
        changed = (
            layer.subsetString()
            or layer.isModified()
            or len(layer.fields()) != len(layer.dataProvider().fields())
        )
        if is_table(parts["path"]) and not (layer.isSpatial() or partial or changed):
            return read_table(parts["path"], plain(parts.get("layerName")), encoding)
    return read_source(run, name)


def _layer_behind(run: Run, name: str) -> Any:
    """The layer of a feature source, if it has one; no output may then replace its file."""
    value = run.parameters.get(name)
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        value = value.source
    layer = run.algorithm.parameterAsVectorLayer({name: value}, name, run.context)
    if layer is not None:
        _protect(run, layer)
    return layer


def read_raster(run: Run, layer: Any, name: str) -> Raster:
    """A raster layer with the CRS and no-data values that the project gives it."""
    if layer is None or not hasattr(layer, "bandCount") or not layer.isValid():
        raise InputError(f"A layer of {name} cannot be opened as a raster; check the path.")
    if layer.providerType() != "gdal":
        raise InputError(f"'{layer.name()}' is a web or virtual layer; export it as a GeoTIFF and use that.")
    _protect(run, layer)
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
    return Raster(layer.source().partition("|")[0], layer.name(), False, _wkt(layer.crs()), no_data, ignored)


def _cell(attribute: Any) -> Any:
    """An attribute without Qt's types: dates and times as ISO text."""
    if isinstance(attribute, _MOMENTS):
        return attribute.toString(Qt.DateFormat.ISODate) or None
    return plain(attribute)


def _wkt(crs: Any) -> str:
    return crs.toWkt(WKT2) if crs.isValid() else ""


def _protect(run: Run, layer: Any) -> None:
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    if parts.get("path"):
        run.outputs.protect(parts["path"], plain(parts.get("layerName")))
