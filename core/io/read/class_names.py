"""The names that a raster gives its class codes."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from osgeo import gdal

from .labels import class_key, label_of, readable
from .vectors import read_layer

Naming = dict[float, str]

_TELLING = re.compile(r"class|name|label|desc|legend|lith|rock|unit|type|cover|soil", re.IGNORECASE)
_NO_NAME = re.compile(r"[\d.,; +-]+|#[0-9a-f]{6,8}", re.IGNORECASE)


class _Column(NamedTuple):
    name: str
    usage: int
    is_text: bool
    cells: list[Any]


def namings_of(band: Any, path: str) -> tuple[Naming, ...]:
    """Names by code from each text column of the band's table, the one that tells classes apart best first."""
    band.GetMetadata()  # Makes GDAL read a GeoTIFF's side file, which asking for the names does not.
    if categories := _naming(range(len(band.GetCategoryNames() or ())), band.GetCategoryNames() or ()):
        return (categories,)
    columns = list(_columns(band.GetDefaultRAT(), Path(f"{path}.vat.dbf")))
    numbers = [column for column in columns if not column.is_text]
    # A table of ranges describes a continuous band.
    if not columns or any(column.usage == gdal.GFU_Min for column in numbers):
        return ()
    keys = [column for column in numbers if column.name.casefold() == "value"]
    keys += [column for column in numbers if column.usage == gdal.GFU_MinMax]
    codes = keys[0].cells if keys else range(len(columns[0].cells))

    def merit(column: _Column) -> tuple[bool, bool, int, bool]:
        names = set(_naming(codes, column.cells).values())
        worded = not all(map(_NO_NAME.fullmatch, names))
        return worded, column.usage == gdal.GFU_Name, len(names), bool(_TELLING.search(column.name))

    texts = sorted((column for column in columns if column.is_text), key=merit, reverse=True)
    return tuple(filter(None, (_naming(codes, column.cells) for column in texts)))


def numbered(naming: Naming) -> Naming:
    """The names, with a number on the second and later codes that share one."""
    seen: Counter[str] = Counter()
    distinct = {}
    for code, name in naming.items():
        seen[class_key(name)] += 1
        distinct[code] = name if seen[class_key(name)] == 1 else f"{name}_{seen[class_key(name)]}"
    return distinct


def _naming(codes: Any, names: Any) -> Naming:
    texts = (readable(name or "").strip() for name in names)
    return {float(code): label_of(text) or text for code, text in zip(codes, texts, strict=True) if text}


def _columns(table: Any, side_file: Path) -> Iterator[_Column]:
    if table is not None:
        for index in range(table.GetColumnCount()):
            is_text = table.GetTypeOfCol(index) == gdal.GFT_String
            read = table.GetValueAsString if is_text else table.GetValueAsDouble
            cells = [read(row, index) for row in range(table.GetRowCount())]
            yield _Column(readable(table.GetNameOfCol(index)), table.GetUsageOfCol(index), is_text, cells)
    elif side_file.is_file():  # ArcGIS's table, which only recent GDALs attach to a GeoTIFF.
        for name, cells in read_layer(side_file).table.items():
            is_text = cells.dtype.kind not in "iuf"
            yield _Column(str(name), gdal.GFU_Generic, is_text, cells.fillna("" if is_text else 0).tolist())
