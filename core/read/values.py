"""Numbers and class labels from fields as people type them."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import pandas as pd

from ..arrays import Array
from ..errors import InputError

# Codes that programs write for "no data" and often fail to declare.
PLACEHOLDERS = (-999_999, -99_999, -32_768, -32_767, -9_999, -999, 32_767, 65_535)
# Beyond this lie only the float32 extremes, which stand for "no data" too.
LARGEST_VALUE = 1e30
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "-", "?"}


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


def numbers_of(column: pd.Series) -> Array:
    """A field as float64, with either decimal mark; NaN for whatever is not a finite number."""
    if pd.api.types.is_numeric_dtype(column):
        numbers = column.to_numpy(float, na_value=np.nan)
    else:
        texts = pd.Series([label_of(value) or "" for value in column], dtype=object, name=column.name)
        texts = texts.str.replace(r"(?<=\d)[ '’](?=\d{3}(?!\d))", "", regex=True).str.replace("−", "-")
        numbers = pd.to_numeric(_with_decimal_points(texts), errors="coerce").to_numpy(float)
    return np.where(np.abs(numbers) < LARGEST_VALUE, numbers, np.nan)


def _with_decimal_points(texts: pd.Series) -> pd.Series:
    """Drop thousands separators and turn decimal commas into points, judging by the whole column."""
    grouped, decimal = {}, {}
    for mark, other in (",.", ".,"):
        grouped[mark] = texts.str.fullmatch(rf"[+-]?[1-9]\d{{0,2}}(?:[{mark}]\d{{3}})+(?:[{other}]\d*)?")
        ends_decimal = texts.str.fullmatch(rf"[+-]?[\d{other}]*[{mark}]\d+(?:[eE][+-]?\d+)?")
        decimal[mark] = bool((ends_decimal & ~grouped[mark]).any())
    unclear = texts[grouped[","] & texts.str.fullmatch(r"[+-]?\d+,\d+")]
    if len(unclear) and not decimal[","] and not decimal["."]:
        raise InputError(
            f"In field '{texts.name}', the comma in '{unclear.iloc[0]}' could mark decimals or thousands; "
            "save the numbers with a decimal point and no thousands separator."
        )
    for mark, other in (",.", ".,"):
        separates = decimal[other] and not decimal[mark]
        certain = texts.str.contains(other, regex=False) | (texts.str.count(f"[{mark}]") > 1)
        texts = texts.mask(grouped[mark] & (certain | separates), texts.str.replace(mark, "", regex=False))
    return texts.str.replace(",", ".", regex=False)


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
