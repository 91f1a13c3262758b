"""The differences between QGIS 3.22 and 4.x, and between Qt 5 and Qt 6."""

from __future__ import annotations

import re
import sys
from typing import Any

from qgis.core import (
    Qgis,
    QgsColorRampShader,
    QgsCoordinateReferenceSystem,
    QgsFeatureRequest,
    QgsField,
    QgsLegendStyle,
    QgsProcessing,
    QgsProcessingAlgorithm,
    QgsProcessingFeatureSource,
    QgsProcessingParameterDefinition,
    QgsProcessingParameterField,
    QgsProcessingParameterNumber,
    QgsRasterDataProvider,
    QgsRasterLayer,
    QgsUnitTypes,
    QgsVectorFileWriter,
    QgsWkbTypes,
)
from qgis.PyQt.QtCore import QCoreApplication, QMetaType, QVariant

VERSION = Qgis.QGIS_VERSION_INT


def tr(text: str) -> str:
    """Translate a label. Qt's extraction tools file a bare ``tr`` under the context "@default"."""
    return QCoreApplication.translate("@default", text)


def in_desktop() -> bool:
    return getattr(sys.modules.get("qgis.utils"), "iface", None) is not None


def _member(enum: str, name: str, old_owner: Any, old_name: str) -> Any:
    """A member of an enum that later versions moved into `Qgis`."""
    moved = getattr(getattr(Qgis, enum, None), name, None)
    return getattr(old_owner, old_name) if moved is None else moved


ADVANCED = _member("ProcessingParameterFlag", "Advanced", QgsProcessingParameterDefinition, "FlagAdvanced")
INTEGER = _member("ProcessingNumberParameterType", "Integer", QgsProcessingParameterNumber, "Integer")
DOUBLE = _member("ProcessingNumberParameterType", "Double", QgsProcessingParameterNumber, "Double")
ANY_FIELD = _member("ProcessingFieldParameterDataType", "Any", QgsProcessingParameterField, "Any")
POINTS = _member("ProcessingSourceType", "VectorPoint", QgsProcessing, "TypeVectorPoint")
LINES = _member("ProcessingSourceType", "VectorLine", QgsProcessing, "TypeVectorLine")
POLYGONS = _member("ProcessingSourceType", "VectorPolygon", QgsProcessing, "TypeVectorPolygon")
ANY_GEOMETRY = _member("ProcessingSourceType", "VectorAnyGeometry", QgsProcessing, "TypeVectorAnyGeometry")
TABLE = _member("ProcessingSourceType", "Vector", QgsProcessing, "TypeVector")
RASTER = _member("ProcessingSourceType", "Raster", QgsProcessing, "TypeRaster")
SKIP_VALIDITY_CHECK = _member(
    "ProcessingFeatureSourceFlag",
    "SkipGeometryValidityChecks",
    QgsProcessingFeatureSource,
    "FlagSkipGeometryValidityChecks",
)
NO_VALIDITY_CHECK = _member("InvalidGeometryCheck", "NoCheck", QgsFeatureRequest, "GeometryNoCheck")
NO_GEOMETRY = _member("WkbType", "NoGeometry", QgsWkbTypes, "NoGeometry")
POINT = _member("WkbType", "Point", QgsWkbTypes, "Point")
POLYGON = _member("WkbType", "MultiPolygon", QgsWkbTypes, "MultiPolygon")
NEW_LAYER = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
WKT2 = _member("CrsWktVariant", "Preferred", QgsCoordinateReferenceSystem, "WKT_PREFERRED")
INTERPOLATED = _member("ShaderInterpolationMethod", "Linear", QgsColorRampShader, "Interpolated")
NO_THREADING = _member("ProcessingAlgorithmFlag", "NoThreading", QgsProcessingAlgorithm, "FlagNoThreading")
METRES = _member("DistanceUnit", "Meters", QgsUnitTypes, "DistanceMeters")


def set_label_font(label: Any, look: Any) -> None:
    """`look` is a text format, which older labels cannot take."""
    if VERSION >= 32400:
        label.setTextFormat(look)
    else:
        label.setFont(look.toQFont())


def set_legend_font(legend: Any, look: Any, gap: float) -> None:
    """`gap` is the millimetres above each patch."""
    for name in ("Subgroup", "SymbolLabel"):
        style = legend.rstyle(_member("LegendComponent", name, QgsLegendStyle, name))
        if VERSION >= 33000:
            style.setTextFormat(look)
        else:
            style.setFont(look.toQFont())
    legend.rstyle(_member("LegendComponent", "Symbol", QgsLegendStyle, "Symbol")).setMargin(
        QgsLegendStyle.Side.Top, gap
    )


def resample_smoothly(layer: Any) -> None:
    """Before it is rendered: a hillshade of repeated cells shows their edges."""
    methods = getattr(Qgis, "RasterResamplingMethod", None) or QgsRasterDataProvider.ResamplingMethod
    layer.dataProvider().setZoomedInResamplingMethod(methods.Cubic)
    layer.dataProvider().setZoomedOutResamplingMethod(methods.Average)
    layer.setResamplingStage(Qgis.RasterResamplingStage.Provider)


def new_field(name: str, kind: type) -> QgsField:
    """A field for Python's `int`, `float` or `str`."""
    if VERSION >= 33800:
        types = {int: QMetaType.Type.LongLong, float: QMetaType.Type.Double, str: QMetaType.Type.QString}
    else:
        types = {int: QVariant.LongLong, float: QVariant.Double, str: QVariant.String}
    return QgsField(name, types[kind])


def plain(value: Any) -> Any:
    """An attribute with NULL as None, which is how it already arrives under Qt 6."""
    return None if isinstance(value, QVariant) and value.isNull() else value


def with_subdatasets(parameters: dict[str, Any]) -> dict[str, Any]:
    """In a list of rasters, QGIS 3.22 takes one such as NETCDF:"file":name only as a layer."""

    def opened(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(opened, value))
        named = isinstance(value, str) and re.fullmatch(r'[A-Z0-9_]{3,}:".+":(.+)', value)
        return QgsRasterLayer(value, named[1], "gdal") if named else value

    return {name: opened(value) if "RASTERS" in name else value for name, value in parameters.items()}
