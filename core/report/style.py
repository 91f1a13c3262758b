"""The one look of all figures. Nothing here touches pyplot or matplotlib's global settings."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from math import ceil
from typing import Any

from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import FixedLocator

from ..folds import scheme_of, scheme_title
from .lettering import fitted, inches_of, literal, shortened

INK, FAINT, GRID = "#1d2b36", "#8796a1", "#e4e9ed"
_WIDTH = 7.2


def panels(count: int = 1, columns: int = 3, height: float = 3.0, **sharing: Any) -> tuple[Figure, list[Any]]:
    """A page-wide figure of `count` axes in rows that are `height` inches high."""
    columns = min(count, columns)
    rows = ceil(count / columns)
    figure = Figure(figsize=(_WIDTH, height * rows), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **sharing).ravel())
    for unused in axes[count:]:
        unused.remove()
    for each in axes[:count]:
        each.spines[["top", "right"]].set_visible(False)
        each.spines[["left", "bottom"]].set_color(FAINT)
        each.tick_params(labelsize=8, color=FAINT)
        each.set_axisbelow(True)
    return figure, axes[:count]


def label(axes: Any, x: str = "", y: str = "", title: str = "") -> None:
    rows, columns = axes.get_subplotspec().get_gridspec().get_geometry()
    width, height = axes.figure.get_size_inches() / (columns, rows) - (0.3 + 0.8 / columns, 0.6)
    if columns == 1 and isinstance(axes.yaxis.get_major_locator(), FixedLocator):
        width -= max((inches_of(each.get_text()) for each in axes.get_yticklabels()), default=0)
    axes.set_xlabel(fitted(x, width), fontsize=9)
    axes.set_ylabel(fitted(y, height), fontsize=9)
    axes.set_title(fitted(title, width), fontsize=9)


def names_of(names: Iterable[object], most: int) -> list[str]:
    """For ticks and legends."""
    return [literal(name) for name in shortened(names, most)]


def legend(axes: Any, handles: Sequence[Any] | None = None, above: bool = False) -> None:
    """Inside the axes where there is most room, or in a row `above` them."""
    place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncol": 4} if above else {"loc": "best"}
    axes.legend(handles=handles, frameon=False, fontsize=8, **place)


def distance_unit(furthest: float) -> tuple[int, str]:
    """The metres in the unit that suits an axis, and its name."""
    return (1000, "km") if furthest > 3000 else (1, "m")


def scheme_colour(scheme: str) -> str:
    return scheme_of(scheme).colour


def scheme_patches(schemes: Sequence[str]) -> list[Patch]:
    return [Patch(color=scheme_colour(scheme), label=scheme_title(scheme)) for scheme in schemes]
