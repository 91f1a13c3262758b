"""The looks of a map and its companions."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from ...core.model.classing import class_names
from ...core.report.palette import AMOUNT, DISSIMILARITY, SUSCEPTIBILITY, shades
from . import styles
from .compat import tr
from .style_files import Style

if TYPE_CHECKING:
    from ...core.runtime.arrays import Array

_OUTSIDE_COLOURS = ("#b03d4750", "#00000000")  # Half-transparent slate, and nothing.


def product_style(
    product: str, relative: bool, stretch: tuple[float, float], unit: str, classes: Mapping[float, str]
) -> Style:
    """`relative` says that the map is of susceptibility."""
    if product == "classes":
        return styles.classes(classes, shades(SUSCEPTIBILITY, max(len(classes), 2)))
    if product == "applicability":
        return styles.classes(
            {0.0: tr("Outside: do not trust the map"), 1.0: tr("Inside")}, _OUTSIDE_COLOURS, band=2
        )
    if product == "spread":
        return styles.ramp(DISSIMILARITY, 0, stretch[1], unit=unit)
    if relative:
        return styles.ramp(SUSCEPTIBILITY, 0, 1)
    return styles.ramp(AMOUNT, *stretch, band=2 if product == "interval" else 1, unit=unit)


def class_labels(breaks: Array | None) -> dict[float, str]:
    if breaks is None:
        return {}
    ends = [0, *breaks.tolist(), 1]
    spans = enumerate(zip(class_names(len(ends) - 1), ends, ends[1:], strict=False), start=1)
    return {float(code): f"{tr(name)} ({low:.2g}–{high:.2g})" for code, (name, low, high) in spans}


def unit_style(field: Callable[[], str], breaks: Array) -> Style:
    """Polygons by their class."""
    labels = class_labels(breaks)
    return styles.filled_polygons(field, labels, shades(SUSCEPTIBILITY, len(labels)))
