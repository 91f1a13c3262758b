"""The core's tables as QGIS features, written to a file or a sink."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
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
)

from ...core.io.read.vectors import Layer, Points
from ...core.io.write.refusals import unwritable
from ...core.runtime.arrays import Array
from ...core.runtime.errors import InputError
from ...core.runtime.names import unique_names
from .compat import NO_GEOMETRY, POINT, new_field, plain
from .formats import Format
from .layers import SourceLayer
from .parameters import Parameters

if TYPE_CHECKING:
    from ...core.prepare.preparation import Prepared

# What a spreadsheet would run as a formula on opening a CSV file; a signed number is not one.
_FORMULA = re.compile(r"[=@\t\r]|[+-](?![\d.,]*([eE][+-]?\d+)?\s*$)")


@dataclass
class OutputLayer:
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
    def at(cls, x: Array, y: Array, crs: str, table: pd.DataFrame) -> OutputLayer:
        """New points."""
        geometries = [
            QgsGeometry.fromPointXY(QgsPointXY(*xy)) for xy in zip(x.tolist(), y.tolist(), strict=True)
        ]
        return cls(table, geometries, POINT, QgsCoordinateReferenceSystem(crs))

    @classmethod
    def new(cls, layer: Layer, kind: Any) -> OutputLayer:
        """A layer that the core made, of this geometry type."""
        geometries = [QgsGeometry() for _ in layer.geometries]
        for geometry, wkb in zip(geometries, layer.geometries, strict=True):
            geometry.fromWkb(wkb)
        return cls(layer.table, geometries, kind, QgsCoordinateReferenceSystem(layer.crs))

    @classmethod
    def trial(cls, spatial: bool) -> OutputLayer:
        """Two rows by which to learn whether a format can hold an output."""
        table = pd.DataFrame({"text": ["a", "b"], "number": [0.5, 1.5]})
        return cls.at(np.arange(2.0), np.arange(2.0), "EPSG:4326", table) if spatial else cls(table)

    @classmethod
    def extending(cls, points: Points, table: pd.DataFrame) -> OutputLayer:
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
        crs = QgsCoordinateReferenceSystem(layer.crs)
        return cls(table, geometries, source.wkbType(), crs, list(source.fields()), attributes)

    @classmethod
    def derived(cls, layer: Layer, features: Array, x: Array, y: Array, table: pd.DataFrame) -> OutputLayer:
        """New points that carry the attributes of a layer's `features`, or none where that is -1."""
        if not isinstance(layer, SourceLayer):
            raise TypeError("The layer must come from QGIS.")
        fields = list(layer.source.fields())
        rows = [
            layer.features[index].attributes() if index >= 0 else [None] * len(fields) for index in features
        ]
        return replace(
            cls.at(x, y, layer.crs, table), inherited_fields=fields, inherited=rows
        ).keeping_names()

    @classmethod
    def prepared(cls, samples: Prepared) -> OutputLayer:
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

    def keeping_names(self) -> OutputLayer:
        """The columns of `table` keep their names, which later tools rely on; an attribute gives way instead."""
        fields = [QgsField(each) for each in self.inherited_fields]
        for each, name in zip(
            fields, unique_names([own.name() for own in fields], self.table.columns), strict=True
        ):
            each.setName(name)
        return replace(self, inherited_fields=fields)

    def save(self, file: str, table: str, run: Parameters) -> None:
        """Write the layer `table` of a file, in the format that its ending names, and see that it reads back."""
        form = Format.of(file)
        fields = self._fields(form, run)
        kind = self.geometry_type if form.has_geometry else NO_GEOMETRY
        name, options = form.target(file, table)
        writer = QgsVectorFileWriter.create(
            name, fields, kind, self.crs, run.context.transformContext(), options
        )
        if not writer.errorMessage():
            all(map(writer.addFeature, self._rows(fields, run, form.runs_formulas)))
            writer.flushBuffer()
        problem = " ".join(writer.errorMessage().split())
        del writer  # Closes the file.
        if problem or (len(self.table) and not form.holds(file, table, len(self.table), len(fields))):
            cause = problem or f"the format {form.driver} does not keep its rows and fields"
            raise unwritable(file, cause, "choose another name, ending in .gpkg or .csv")

    def pour(self, name: str, run: Parameters) -> str:
        """Fill a temporary layer or a database table, and return its id."""
        fields = self._fields(Format(), run)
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

    def _fields(self, form: Format, run: Parameters) -> QgsFields:
        added = [new_field(str(name), _kind(self.table[name])) for name in self.table]
        wanted = [each.name() for each in (*self.inherited_fields, *added)]
        wanted = [re.sub(r"\W", "_", name) for name in wanted] if form.plain_names else wanted
        taken = [*form.reserved, *(key for key in form.keys if not self._is_usable_key(key))]
        names = unique_names(map(_as_text, wanted) if form.runs_formulas else wanted, taken, form.name_bytes)
        for old, new in zip(wanted, names, strict=True):
            if old.casefold() in taken:
                run.feedback.pushInfo(f"The field name '{old}' is reserved, so it is written as '{new}'.")
        self.names = dict(zip(self.table, names[len(self.inherited_fields) :], strict=True))
        fields = QgsFields()
        for original, name in zip((*self.inherited_fields, *added), names, strict=True):
            renamed = new_field(name, str) if original.typeName() == "JSON" else QgsField(original)
            renamed.setName(name)
            fields.append(renamed)
        return fields

    def _is_usable_key(self, key: str) -> bool:
        names = [each.name().casefold() for each in self.inherited_fields]
        if key not in names or self.inherited is None:
            return False
        ids = [plain(row[names.index(key)]) for row in self.inherited]
        return all(isinstance(each, int) and each >= 0 for each in ids) and len(set(ids)) == len(ids)

    def _rows(self, fields: QgsFields, run: Parameters, defuse: bool) -> Iterator[QgsFeature]:
        kinds = [_kind(self.table[name]) for name in self.table]
        for index, row in enumerate(self.table.to_numpy(object).tolist()):
            run.check()
            values = [None if pd.isna(value) else kind(value) for kind, value in zip(kinds, row, strict=True)]
            values = [*(self.inherited[index] if self.inherited else ()), *values]
            values = [
                json.dumps(value, default=str) if isinstance(value, dict) else value for value in values
            ]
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
