"""Tables of samples in text files and spreadsheets, with whatever people put above and between their rows."""

from __future__ import annotations

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import pandas as pd
from osgeo import gdal

from ..errors import InputError, listed
from ..files import PathLike
from ..names import unique_names
from .gdal_errors import gdal_errors
from .vectors import Layer

# A row's number in the file, from 1, and its cells.
Row = tuple[int, list[Any]]

_TEXT, _SHEETS = (".csv", ".tsv", ".txt"), (".xlsx", ".xlsm", ".xls", ".ods")
# The comma comes last since it also marks decimals.
_SEPARATORS = "\t;|,"
_LEADING_ROWS = 50


def is_table(path: PathLike) -> bool:
    return Path(path).suffix.lower() in (*_TEXT, *_SHEETS)


def read_table(path: PathLike, sheet: str | None = None, encoding: str = "utf-8") -> Layer:
    """A layer without geometry, whose table holds the cells as typed and is indexed by row of the file."""
    path = Path(path)
    rows = _sheet_rows(path, sheet) if path.suffix.lower() in _SHEETS else _text_rows(path, encoding)
    filled = [(number, cells) for number, row in rows if (cells := _trimmed(row))]
    start = _header_position(filled[:_LEADING_ROWS])
    if len(filled) < start + 2:
        raise InputError(
            f"'{path.name}' has no rows below its field names; check the file, or choose another sheet."
        )
    header, body = filled[start][1], filled[start + 1 :]
    # Cells with no name above them are fine where the header's line has room for them.
    room = len(dict(rows)[filled[start][0]])
    for number, cells in body:
        if len(cells) > room:
            raise InputError(
                f"Line {number} of '{path.name}' has {len(cells)} values but there are {room} field names "
                f"({listed(header)}); if its numbers have decimal commas, save it with semicolons between the fields."
            )
    width = max(len(cells) for _, cells in filled[start:])
    header = header + [None] * (width - len(header))
    names = unique_names(
        " ".join(str(name or f"field_{place}").split()) for place, name in enumerate(header, 1)
    )
    cells = [each + [None] * (width - len(each)) for _, each in body]
    table = pd.DataFrame(cells, [number for number, _ in body], names, dtype=object)
    return Layer(path.stem, "", [None] * len(table), table)


def _trimmed(row: list[Any]) -> list[Any]:
    cells = [cell.strip() or None if isinstance(cell, str) else cell for cell in row]
    while cells and cells[-1] is None:
        cells.pop()
    return cells


def _header_position(rows: list[Row]) -> int:
    """The first row with the most names: a title has fewer, and a row of data has numbers among them."""
    names = [
        {cell for cell in cells if isinstance(cell, str) and cell[0] not in "0123456789+-.,#"}
        for _, cells in rows
    ]
    return max(range(len(rows)), key=lambda position: len(names[position]), default=0)


def _text_rows(path: Path, encoding: str) -> list[Row]:
    try:
        text = path.read_bytes().decode(encoding).removeprefix("\ufeff")
    except OSError as error:
        raise InputError(f"'{path.name}' cannot be read ({error.strerror}); check the path.") from None
    except LookupError:
        raise InputError(f"The encoding '{encoding}' is unknown; use a name such as windows-1252.") from None
    except UnicodeError:
        raise InputError(
            f"'{path.name}' is not {encoding.upper()} text; save it as 'CSV UTF-8', or set ENCODING, which "
            "for Excel's plain CSV is windows-1252 in western Europe and the Americas."
        ) from None
    separator = max(_SEPARATORS, key=lambda each: _rows_in_step(text, each))
    reader, rows, line = _reader(text, separator, strict=True), [], 1
    try:
        for cells in reader:
            rows.append((line, cells))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"Line {line} of '{path.name}' cannot be split into fields ({error}); check its quotation marks."
        ) from None
    if rows and all(len(cells) < 2 for _, cells in rows):
        raise InputError(
            f"'{path.name}' has only one column; separate its fields by commas, semicolons or tabs."
        )
    return rows


def _reader(text: str, separator: str, strict: bool = False) -> Any:
    return csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )


def _rows_in_step(text: str, separator: str) -> int:
    """How many of the leading rows this separator cuts into the same number of cells."""
    widths = Counter(len(cells) for cells in islice(_reader(text[:100_000], separator), 4 * _LEADING_ROWS))
    return max((count for width, count in widths.items() if width > 1), default=0)


def _sheet_rows(path: Path, name: str | None) -> list[Row]:
    options = {f"OGR_{kind}_HEADERS": "DISABLE" for kind in ("XLSX", "XLS", "ODS")}
    earlier = {option: gdal.GetThreadLocalConfigOption(option, None) for option in options}
    try:
        for option, value in options.items():
            gdal.SetThreadLocalConfigOption(option, value)
        with gdal_errors(f"'{path.name}' cannot be read as a spreadsheet"):
            return list(_cells(gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR), path, name))
    finally:
        for option, value in earlier.items():
            gdal.SetThreadLocalConfigOption(option, value)


def _cells(workbook: Any, path: Path, name: str | None) -> Iterator[Row]:
    sheet = workbook.GetLayerByName(name) if name else workbook.GetLayer(0)
    if sheet is None:
        raise InputError(f"'{path.name}' has no sheet '{name or 1}'; check the name.")
    for number, row in enumerate(sheet, start=1):
        yield number, [row.GetField(index) for index in range(row.GetFieldCount())]
