"""QGIS vector layers as the core's plain data."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

from qgis.core import (
    QgsFeatureRequest,
    QgsProcessingFeatureSourceDefinition,
    QgsProviderRegistry,
)
from qgis.PyQt.QtCore import QByteArray, QDate, QDateTime, Qt, QTime

from ...core.io.read.headers import Wanted
from ...core.io.read.labels import readable
from ...core.io.read.tables import is_table, read_table
from ...core.io.read.vector_files import VectorFile
from ...core.io.read.vectors import Layer, no_geometry, table_of
from ...core.runtime.errors import InputError
from .compat import LINES, NO_VALIDITY_CHECK, POINTS, POLYGONS, SKIP_VALIDITY_CHECK, TABLE, plain
from .crs import wkt_of
from .layer_files import (
    as_pins,
    file_of,
    has_pin,
    named_sheet,
    names_a_layer,
    restore_collections,
    restore_letters,
)
from .parameters import Parameters

_MOMENTS = (QDate, QTime, QDateTime)
_DIMENSIONS = {int(POINTS): 0, int(TABLE): 0, int(LINES): 1, int(POLYGONS): 2}


@dataclass(frozen=True)
class SourceLayer(Layer):
    """A layer that remembers its QGIS features, so that outputs can copy them exactly."""

    source: Any
    features: list[Any]


def read_source(run: Parameters, name: str) -> SourceLayer:
    """Read a feature source whole. Invalid geometries pass, since the core repairs them."""
    dimensions = {_DIMENSIONS[int(kind)] for kind in run.algorithm.parameterDefinition(name).dataTypes()}
    value = _meant_value(run, name, dimensions)
    source = run.algorithm.parameterAsSource({name: value}, name, run.context)
    if source is None:
        _refuse_unopened(name, value)
    layer, title = _layer_behind(run, name, value), source.sourceName()
    if name == "INPUT" and layer is not None:
        run.samples.add(layer.id())
    request = QgsFeatureRequest().setInvalidGeometryCheck(NO_VALIDITY_CHECK)
    features = []
    for feature in source.getFeatures(request, SKIP_VALIDITY_CHECK):
        run.check()
        features.append(feature)
    fields, crs = source.fields().names(), source.sourceCrs()
    rows = [[_cell(attribute) for attribute in feature.attributes()] for feature in features]
    if file_of(layer) and not layer.isModified():
        restore_letters(layer, features, rows)
        restore_collections(layer, features)
        crs = crs if layer.isSpatial() else layer.dataProvider().crs()
    if 0 in dimensions and 1 not in dimensions and any(map(has_pin, features)):
        source = as_pins(source, features, crs)
    geometries = [
        bytes(feature.geometry().asWkb()) if feature.hasGeometry() else None for feature in features
    ]
    return SourceLayer(title, wkt_of(crs), geometries, table_of(rows, fields), source, features)


def read_table_source(run: Parameters, name: str, encoding: str, wanted: Wanted) -> Layer:
    """Like `read_source`, but a whole CSV file or sheet is read afresh, since QGIS takes a title for the header."""
    value = run.parameters.get(name)
    layer = _layer_behind(run, name, value)
    if layer is None and isinstance(value, str) and is_table(value):
        run.protect(value)
        return read_table(value, None, encoding, wanted)
    path = file_of(layer)
    if path and is_table(path) and not layer.isSpatial() and _is_whole(layer, value):
        return read_table(path, named_sheet(layer), encoding, wanted)
    return read_source(run, name)


def _refuse_unopened(name: str, value: Any) -> NoReturn:
    if not (isinstance(value, str) and os.path.isfile(value)):  # noqa: PTH113 - it may be a long URI.
        raise InputError(f"{name} cannot be opened as a vector layer; check the path.")
    if is_table(value):
        raise no_geometry(Path(value).name)
    VectorFile(value)  # Refuses with OGR's reason, which QGIS keeps to itself.
    raise InputError(f"QGIS cannot open '{value}' as a vector layer; save it again, or in another format.")


def _meant_value(run: Parameters, name: str, dimensions: set[int]) -> Any:
    """A parameter's value. For a file of several layers, of which QGIS takes the first, it names the one meant."""
    value = run.parameters.get(name)
    layer = _layer_behind(run, name, value)
    path = file_of(layer)
    if not path or is_table(path) or names_a_layer(layer) or not _is_whole(layer, value):
        return value
    if layer.dataProvider().subLayerCount() < 2:
        return value
    file = VectorFile(path)
    position = file.only_candidate(dimensions)
    run.feedback.pushInfo(
        f"{name} is the layer '{file.names[position]}', the only one in its file that fits."
    )
    options = layer.source().removeprefix(path)
    return f"{path}|layerid={position}{options}" if position else value


def _layer_behind(run: Parameters, name: str, value: Any) -> Any:
    """The layer of a feature source, if it has one; no output may then replace its file."""
    if isinstance(value, QgsProcessingFeatureSourceDefinition):
        value = value.source
    layer = run.algorithm.parameterAsVectorLayer({name: value}, name, run.context)
    if layer is not None:
        protect_layer(run, layer)
    return layer


def _is_whole(layer: Any, value: Any) -> bool:
    """Whether a source is just what its file holds, with no selection, filter, edit or joined field."""
    partial = isinstance(value, QgsProcessingFeatureSourceDefinition) and (
        value.selectedFeaturesOnly or value.featureLimit >= 0 or getattr(value, "filterExpression", "")
    )
    joined = len(layer.fields()) != len(layer.dataProvider().fields())
    return not (partial or joined or layer.subsetString() or layer.isModified())


def _cell(attribute: Any) -> Any:
    """An attribute without Qt's types: dates and times as ISO text."""
    if isinstance(attribute, _MOMENTS):
        return attribute.toString(Qt.DateFormat.ISODate) or None
    return readable(bytearray(bytes(attribute)) if isinstance(attribute, QByteArray) else plain(attribute))


def protect_layer(run: Parameters, layer: Any) -> None:
    """No output may replace the layer's file, or that of a layer joined to it."""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    if parts.get("path"):
        table, position = plain(parts.get("layerName")), plain(parts.get("layerId"))
        if position and not table and not is_table(parts["path"]):
            table = VectorFile(parts["path"]).names[position]
        run.protect(parts["path"], table)
    for join in getattr(layer, "vectorJoins", list)():
        if join.joinLayer() is not None:
            protect_layer(run, join.joinLayer())
