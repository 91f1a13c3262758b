"""Numbers and class labels from fields as people type them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import InputError

# Codes that programs write for "no data" and often fail to declare.
PLACEHOLDERS = (-(2**31), -999_999, -99_999, -32_768, -32_767, -9_999, -999, 32_767, 65_535)
# Beyond this lie only the float32 extremes, which stand for "no data" too.
LARGEST_VALUE = 1e30
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "-", "?"}
_FEW_WHOLE_NUMBERS = 12
_OTHER = {",": ".", ".": ","}
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
_EITHER = re.compile(r"[+-]?[1-9]\d{0,2}([,.])\d{3}")
# By decimal mark, a number without and with thousands separators.
_PLAIN = {mark: re.compile(rf"[+-]?(\d+[{mark}]?\d*|[{mark}]\d+)([eE][+-]?\d+)?") for mark in ",."}
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{_OTHER[mark]}]\d{{3}})+([{mark}]\d*)?") for mark in ",."
}
_NUMBER = _PLAIN["."]


def label_of(value: Any) -> str | None:
    """A value as a class label, so that 3, 3.0 and " 3 " agree; None if it is missing."""
    if value is None or pd.isna(value):
        return None
    if isinstance(value, float | np.floating):
        return f"{value:.15g}"
    text = " ".join(str(value).split())
    return None if text.casefold() in _MISSING else text


def labels_of(values: Iterable[Any]) -> Array:
    """`label_of` each value; spellings that differ only in case all become the first one."""
    spellings: dict[str, str] = {}
    labels = [label_of(value) for value in values]
    return np.array([label and spellings.setdefault(label.casefold(), label) for label in labels], object)


def numbers_of(column: pd.Series, decimal_mark: str = "") -> Array:
    """A field as float64, with either decimal mark; NaN for whatever is not a finite number.

    `decimal_mark` is the one that the rest of the table uses, if known; it settles values such as "1,234".
    """
    if pd.api.types.is_numeric_dtype(column):
        numbers = column.to_numpy(float, na_value=np.nan)
    else:
        texts = ["" if isinstance(value, float) else _bare(value) for value in column]
        texts = _with_decimal_points(texts, decimal_mark, str(column.name))
        numbers = np.array([float(text) if _NUMBER.fullmatch(text) else np.nan for text in texts])
        ready = np.array([isinstance(value, float) for value in column], bool)
        numbers[ready] = column.to_numpy(object)[ready]
    return np.where(np.abs(numbers) < LARGEST_VALUE, numbers, np.nan)


def decimal_marks(values: Iterable[Any]) -> set[str]:
    """The decimal marks that some text shows beyond doubt: "0,5" shows a comma, and so does "1.000.000"."""
    return {mark for value in values if isinstance(value, str) and (mark := _shown_mark(_bare(value)))}


def _bare(value: Any) -> str:
    return _SPACED_THOUSANDS.sub("", label_of(value) or "").replace("−", "-")


def _shown_mark(text: str) -> str:
    if _EITHER.fullmatch(text):
        return ""
    for mark in ",.":
        if _GROUPED[mark].fullmatch(text) or (mark in text and _PLAIN[mark].fullmatch(text)):
            return mark
    return ""


def _with_decimal_points(texts: list[str], table_mark: str, field: str) -> list[str]:
    """Drop thousands separators and turn decimal commas into points, judging by the whole column."""
    shown = [_shown_mark(text) for text in texts]
    marks = set(shown) - {""} or {table_mark or "."}
    grouping = {mark for text, mark in zip(texts, shown, strict=True) if mark and _OTHER[mark] in text}
    converted = []
    for text, mark in zip(texts, shown, strict=True):
        if either := _EITHER.fullmatch(text):
            own = either[1]
            if (own in marks) == (_OTHER[own] in grouping):
                raise InputError(
                    f"In field '{field}', the {'comma' if own == ',' else 'point'} in '{text}' could mark decimals "
                    "or thousands; save the numbers with a decimal point and no thousands separator."
                )
            mark = own if own in marks else _OTHER[own]
        converted.append(text.replace(_OTHER[mark], "").replace(mark, ".") if mark else text)
    return converted


def warn_of_classes(name: str, numbers: Array, warn: Callable[[str], None]) -> None:
    """Point out a continuous covariate whose values look like class codes."""
    distinct = np.unique(numbers[np.isfinite(numbers)])
    if 2 < len(distinct) <= min(_FEW_WHOLE_NUMBERS, len(numbers) // 5) and np.all(distinct % 1 == 0):
        warn(
            f"'{name}' has only a few different whole numbers and is used as a measurement; "
            "if they are classes, pass it under CATEGORICAL_RASTERS, CATEGORICAL_BANDS or CATEGORICAL_FIELDS."
        )


def is_placeholder(code: float, values: Array) -> bool:
    """Whether `code` stands for "no data": it lies far from all other `values`, or heaps up beyond them."""
    others = values[np.isfinite(values) & (values != code)]
    if not len(others):
        return True
    gap = np.abs(others - code).min()
    heaped_below = code < 0 and code < others.min() and gap > np.ptp(others) / 4
    return bool(gap > abs(code) / 2 or heaped_below)


def without_placeholders(numbers: Array, owner: str, warn: Callable[[str], None]) -> Array:
    """Replace undeclared no-data codes by NaN, and say so."""
    for code in PLACEHOLDERS:
        if (numbers == code).any() and is_placeholder(code, numbers):
            warn(placeholder_warning(owner, code))
            numbers = np.where(numbers == code, np.nan, numbers)
    return numbers


def placeholder_warning(owner: str, code: float) -> str:
    return f"{owner} holds {code:.0f}, far outside its other values, so that was taken as no data."
