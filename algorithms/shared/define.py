"""Parameter definitions in one line each. Every one has help text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from qgis.core import (
    QgsProcessingOutputNumber,
    QgsProcessingOutputString,
    QgsProcessingParameterBand,
    QgsProcessingParameterBoolean,
    QgsProcessingParameterCrs,
    QgsProcessingParameterEnum,
    QgsProcessingParameterFeatureSink,
    QgsProcessingParameterFeatureSource,
    QgsProcessingParameterField,
    QgsProcessingParameterFile,
    QgsProcessingParameterFileDestination,
    QgsProcessingParameterFolderDestination,
    QgsProcessingParameterMultipleLayers,
    QgsProcessingParameterNumber,
    QgsProcessingParameterRasterDestination,
    QgsProcessingParameterRasterLayer,
    QgsProcessingParameterString,
    QgsProcessingParameterVectorLayer,
)

from .compat import ADVANCED, ANY_FIELD, DOUBLE, INTEGER, RASTER, TABLE


def _helped(parameter: Any, help: str) -> Any:
    parameter.setHelp(help)
    return parameter


def advanced(*parameters: Any) -> list[Any]:
    """Move parameters to the dialog's "Advanced" section."""
    for parameter in parameters:
        parameter.setFlags(parameter.flags() | ADVANCED)
    return list(parameters)


def features(name: str, label: str, help: str, types: Sequence[Any], optional: bool = False) -> Any:
    return _helped(QgsProcessingParameterFeatureSource(name, label, list(types), optional=optional), help)


def vector(name: str, label: str, help: str, types: Sequence[Any]) -> Any:
    """A whole layer with its look; optional."""
    return _helped(QgsProcessingParameterVectorLayer(name, label, list(types), optional=True), help)


def field(
    name: str, label: str, help: str, optional: bool = False, several: bool = False, of: str = "INPUT"
) -> Any:
    return _helped(QgsProcessingParameterField(name, label, None, of, ANY_FIELD, several, optional), help)


def raster(name: str, label: str, help: str, optional: bool = False) -> Any:
    return _helped(QgsProcessingParameterRasterLayer(name, label, optional=optional), help)


def rasters(name: str, label: str, help: str, optional: bool = True) -> Any:
    return _helped(QgsProcessingParameterMultipleLayers(name, label, RASTER, optional=optional), help)


def band(name: str, label: str, help: str, of: str = "INPUT") -> Any:
    return _helped(QgsProcessingParameterBand(name, label, None, of, optional=True), help)


def crs(name: str, label: str, help: str) -> Any:
    return _helped(QgsProcessingParameterCrs(name, label, optional=True), help)


def file(name: str, label: str, help: str, file_filter: str, optional: bool = False) -> Any:
    return _helped(QgsProcessingParameterFile(name, label, fileFilter=file_filter, optional=optional), help)


def _number(kind: Any, name: str, label: str, help: str, default: Any, lowest: Any, highest: Any) -> Any:
    parameter = QgsProcessingParameterNumber(name, label, kind, default, optional=default is None)
    # QGIS's six decimals are too many for a depth, and too few for Landsat's scale.
    parameter.setMetadata({"widget_wrapper": {"decimals": 8 if default is None else 3}})
    if lowest is not None:
        parameter.setMinimum(lowest)
    if highest is not None:
        parameter.setMaximum(highest)
    return _helped(parameter, help)


def integer(
    name: str, label: str, help: str, default: int | None, lowest: int = 0, highest: int | None = None
) -> Any:
    """Optional if it has no default."""
    return _number(INTEGER, name, label, help, default, lowest, highest)


def number(
    name: str,
    label: str,
    help: str,
    default: float | None,
    lowest: float | None = 0,
    highest: float | None = None,
) -> Any:
    """Optional if it has no default."""
    return _number(DOUBLE, name, label, help, default, lowest, highest)


def text(name: str, label: str, help: str, default: str | None = None) -> Any:
    return _helped(QgsProcessingParameterString(name, label, default, optional=True), help)


def flag(name: str, label: str, help: str, default: bool = False) -> Any:
    return _helped(QgsProcessingParameterBoolean(name, label, default), help)


def choice(name: str, label: str, help: str, options: Sequence[str], default: int | None = 0) -> Any:
    """Optional if it has no default."""
    parameter = QgsProcessingParameterEnum(
        name, label, list(options), defaultValue=default, optional=default is None
    )
    return _helped(parameter, help)


def choices(name: str, label: str, help: str, options: Sequence[str], default: Sequence[int] = ()) -> Any:
    parameter = QgsProcessingParameterEnum(name, label, list(options), True, list(default), optional=True)
    return _helped(parameter, help)


def _destination(parameter: Any, help: str, by_default: bool) -> Any:
    parameter.setCreateByDefault(by_default)
    return _helped(parameter, help)


def layer_output(
    name: str, label: str, help: str, kind: Any = TABLE, optional: bool = True, by_default: bool = True
) -> Any:
    """A table, or a vector layer of the given kind."""
    return _destination(
        QgsProcessingParameterFeatureSink(name, label, kind, optional=optional), help, by_default
    )


def raster_output(name: str, label: str, help: str, optional: bool = False, by_default: bool = True) -> Any:
    return _destination(
        QgsProcessingParameterRasterDestination(name, label, optional=optional), help, by_default
    )


def file_output(
    name: str, label: str, help: str, file_filter: str, optional: bool = True, by_default: bool = True
) -> Any:
    parameter = QgsProcessingParameterFileDestination(name, label, file_filter, optional=optional)
    return _destination(parameter, help, by_default)


def folder_output(name: str, label: str, help: str, optional: bool = True, by_default: bool = False) -> Any:
    return _destination(
        QgsProcessingParameterFolderDestination(name, label, optional=optional), help, by_default
    )


def number_output(name: str, label: str) -> Any:
    return QgsProcessingOutputNumber(name, label)


def text_output(name: str, label: str) -> Any:
    return QgsProcessingOutputString(name, label)
