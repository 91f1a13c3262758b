"""The core's tables as QGIS features, written to a file or a sink."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsField,
    QgsFields,
    QgsGeometry,
    QgsPointXY,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ...core.arrays import Array
from ...core.errors import InputError
from ...core.files import unwritable
from ...core.names import unique_names
from ...core.read.vectors import Layer, Points
from .compat import NO_GEOMETRY, POINT, new_field, plain
from .layers import SourceLayer

if TYPE_CHECKING:
    from ...core.samples.preparation import Prepared
    from .run import Run

_SHAPEFILE_NAME_BYTES = 10
# What a spreadsheet would run as a formula on opening a CSV file; a signed number is not one.
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.,]*([eE][+-]?\d+)?\s*$)")


@dataclass
class Features:
    """Rows to write: some attributes of an input's features, if any, and then the columns of `table`.

    After writing, `names` gives the field that each column went to, which differs if its name was taken.
    """

    table: pd.DataFrame
    geometries: Sequence[Any] | None = None
    geometry_type: Any = NO_GEOMETRY
    crs: Any = field(default_factory=QgsCoordinateReferenceSystem)
    inherited_fields: Sequence[Any] = ()
    inherited: Sequence[Sequence[Any]] | None = None
    names: dict[str, str] = field(default_factory=dict)

    @classmethod
    def at(cls, x: Array, y: Array, crs: str, table: pd.DataFrame) -> Features:
        """New points."""
        geometries = [
            QgsGeometry.fromPointXY(QgsPointXY(*xy)) for xy in zip(x.tolist(), y.tolist(), strict=True)
        ]
        return cls(table, geometries, POINT, QgsCoordinateReferenceSystem(crs))

    @classmethod
    def extending(cls, points: Points, table: pd.DataFrame) -> Features:
        """The input's features with more columns; a multipoint gives a row for each part."""
        layer = points.layer
        if not isinstance(layer, SourceLayer):
            raise TypeError("The points must come from a QGIS layer.")
        features = [layer.features[index] for index in points.feature]
        geometries = [feature.geometry() for feature in features]
        first_rows = np.searchsorted(points.feature, points.feature)
        for row in np.flatnonzero(np.bincount(points.feature)[points.feature] > 1):
            parts = [part for part in geometries[row].asGeometryCollection() if not part.isEmpty()]
            geometries[row] = parts[row - first_rows[row]]
            geometries[row].convertToMultiType()
        source, attributes = layer.source, [feature.attributes() for feature in features]
        return cls(table, geometries, source.wkbType(), source.sourceCrs(), list(source.fields()), attributes)

    @classmethod
    def derived(cls, layer: Layer, features: Array, x: Array, y: Array, table: pd.DataFrame) -> Features:
        """New points that carry the attributes of a layer's `features`, or none where that is -1.

        The columns of `table` keep their names, which later tools rely on; an attribute gives way instead.
        """
        if not isinstance(layer, SourceLayer):
            raise TypeError("The layer must come from QGIS.")
        fields = [QgsField(each) for each in layer.source.fields()]
        for each, name in zip(fields, unique_names(layer.table.columns, table.columns), strict=True):
            each.setName(name)
        rows = [
            layer.features[index].attributes() if index >= 0 else [None] * len(fields) for index in features
        ]
        return replace(cls.at(x, y, layer.crs, table), inherited_fields=fields, inherited=rows)

    @classmethod
    def prepared(cls, samples: Prepared) -> Features:
        """Clean samples. Whatever QGIS gave and the cleaning left alone is copied exactly."""
        points, rows, layer = samples.points, samples.rows, samples.points.layer
        result = cls.at(points.x[rows], points.y[rows], layer.crs, samples.table)
        if not isinstance(layer, SourceLayer):
            return result
        whole = cls.extending(points, samples.table)
        if whole.geometries and not samples.from_fields:
            result.geometries, result.geometry_type = (
                [whole.geometries[row] for row in rows],
                whole.geometry_type,
            )
        kept = [layer.table.columns.get_loc(name) for name in samples.unchanged]
        return replace(
            result,
            table=samples.table.drop(columns=samples.unchanged),
            inherited_fields=[whole.inherited_fields[index] for index in kept],
            inherited=whole.inherited and [[whole.inherited[row][index] for index in kept] for row in rows],
        )

    def save(self, path: Path, run: Run) -> None:
        """Write a file in the format that its ending names."""
        suffix = path.suffix.lower()
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName, options.fileEncoding = QgsVectorFileWriter.driverForExtension(suffix), "UTF-8"
        options.datasourceOptions = QgsVectorFileWriter.defaultDatasetOptions(options.driverName)
        options.layerOptions = QgsVectorFileWriter.defaultLayerOptions(options.driverName)
        fields = self._fields(_SHAPEFILE_NAME_BYTES if suffix in (".shp", ".dbf") else None, suffix == ".csv")
        transforms = run.context.transformContext()
        writer = QgsVectorFileWriter.create(
            str(path), fields, self.geometry_type, self.crs, transforms, options
        )
        written = not writer.errorMessage() and all(
            map(writer.addFeature, self._rows(fields, run, suffix == ".csv"))
        )
        problem = (
            None if written and writer.flushBuffer() else writer.errorMessage() or "the disk may be full"
        )
        del writer  # Closes the file.
        # Drivers say nothing when their last write, on closing, finds the disk full.
        if problem or (len(self.table) and _count(path) != len(self.table)):
            raise unwritable(path, problem or "the disk may be full")

    def pour(self, name: str, run: Run) -> str:
        """Fill a temporary layer or a database table, and return its id."""
        fields = self._fields(None, False)
        sink, destination = run.algorithm.parameterAsSink(
            run.parameters, name, run.context, fields, self.geometry_type, self.crs
        )
        if (
            sink is None
            or not all(map(sink.addFeature, self._rows(fields, run, False)))
            or not sink.flushBuffer()
        ):
            raise InputError(
                f"{name} cannot be written ({sink and sink.lastError()}); save it to a file instead."
            )
        return destination

    def _fields(self, length: int | None, defuse: bool) -> QgsFields:
        added = [new_field(str(name), _kind(self.table[name])) for name in self.table]
        wanted = [each.name() for each in (*self.inherited_fields, *added)]
        # GeoPackage takes a field called "fid" as its key, and drops or refuses rows that repeat it.
        taken = [] if self._has_usable_key() else ["fid"]
        names = unique_names(map(_as_text, wanted) if defuse else wanted, taken, length)
        self.names = dict(zip(self.table, names[len(self.inherited_fields) :], strict=True))
        fields = QgsFields()
        for original, name in zip((*self.inherited_fields, *added), names, strict=True):
            renamed = QgsField(original)
            renamed.setName(name)
            fields.append(renamed)
        return fields

    def _has_usable_key(self) -> bool:
        names = [each.name().casefold() for each in self.inherited_fields]
        if "fid" not in names or self.inherited is None:
            return False
        keys = [plain(row[names.index("fid")]) for row in self.inherited]
        return all(isinstance(key, int) and key >= 0 for key in keys) and len(set(keys)) == len(keys)

    def _rows(self, fields: QgsFields, run: Run, defuse: bool) -> Iterator[QgsFeature]:
        kinds = [_kind(self.table[name]) for name in self.table]
        for index, row in enumerate(self.table.to_numpy(object).tolist()):
            run.check()
            values = [None if pd.isna(value) else kind(value) for kind, value in zip(kinds, row, strict=True)]
            values = [*(self.inherited[index] if self.inherited else ()), *values]
            feature = QgsFeature(fields)
            feature.setAttributes([_as_text(value) for value in values] if defuse else values)
            if self.geometries is not None:
                feature.setGeometry(self.geometries[index])
            yield feature


def _kind(column: pd.Series) -> type:
    if pd.api.types.is_integer_dtype(column) or pd.api.types.is_bool_dtype(column):
        return int
    return float if pd.api.types.is_float_dtype(column) else str


def _as_text(value: Any) -> Any:
    return f"'{value}" if isinstance(value, str) and _FORMULA.match(value) else value


def _count(path: Path) -> int:
    # A shapefile without geometry is just its .dbf.
    written = path if path.exists() else path.with_suffix(".dbf")
    return QgsVectorLayer(str(written)).featureCount()
