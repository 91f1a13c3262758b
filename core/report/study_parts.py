"""What the studies' reports share: small multiples, a legend for a whole figure, and the closing sections."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..folds import scheme_title
from ..learners import model_title
from ..validation.metrics import TITLES
from ..validation.procedure import BEST
from .methods import methods_section
from .page import Section
from .run_sections import samples_section, settings_section
from .style import label, panels, scheme_colour, short_model_name

if TYPE_CHECKING:
    from ..studies.study import Study

GRID = "#e4e9ed"
# Shapes keep the lines apart in a print without colour.
MARKERS = "osD^vP*Xph<"
_LEGEND_ROW_INCHES = 0.24


def multiples(count: int, height: float = 2.1, **sharing: Any) -> tuple[Figure, list[Any], int]:
    """Panels with light grid lines in up to four columns, and the number of those."""
    columns = count if count <= 3 else 2 if count == 4 else 3 if count in (5, 6, 9) else 4
    figure, axes = panels(count, columns, 2.9 if count <= 2 else height, **sharing)
    for each in axes:
        each.grid(axis="y", color=GRID)
        each.tick_params(labelbottom=True)
    engine: Any = figure.get_layout_engine()
    engine.set(hspace=0.08)
    return figure, axes, columns


def figure_legend(figure: Figure, handles: Sequence[Any], columns: int = 4) -> None:
    """One legend above all panels."""
    room = (0.06 + _LEGEND_ROW_INCHES * ceil(len(handles) / columns)) / figure.get_figheight()
    engine: Any = figure.get_layout_engine()
    engine.set(rect=(0, 0, 1, 1 - room))
    figure.legend(handles=handles, loc="upper center", ncol=columns, frameon=False, fontsize=8)


def scheme_look(scheme: str, schemes: Sequence[str]) -> dict[str, Any]:
    """The first scheme is drawn bolder, so that it shows where another lies on top of it."""
    index = list(schemes).index(scheme)
    size, width = (3.2, 1.1) if index else (5.2, 2.0)
    return {"color": scheme_colour(scheme), "marker": MARKERS[index], "markersize": size, "linewidth": width}


def scheme_lines(schemes: Sequence[str]) -> list[Line2D]:
    return [Line2D([], [], label=scheme_title(each), **scheme_look(each, schemes)) for each in schemes]


def distance_unit(furthest: float) -> tuple[int, str]:
    """The metres in the unit that suits an axis, and its name."""
    return (1000, "km") if furthest > 3000 else (1, "m")


def panel_title(model: str) -> str:
    return short_model_name(model).replace("\n", " ")


def full_title(model: str, classify: bool) -> str:
    return panel_title(model) if model == BEST else model_title(model, classify)


def shown_models(study: Study) -> list[str]:
    """With one model there is no choice to report."""
    models = list(study.problem.models)
    return [*models, BEST] if len(models) > 1 else models


def score_curves(study: Study, table: pd.DataFrame, x: str, x_label: str) -> Figure:
    """A panel a model, with a line of `score` against the column `x` for each scheme."""
    models = [model for model in shown_models(study) if (table["model"] == model).any()]
    figure, axes, columns = multiples(len(models), sharey=True)
    for index, (own, model) in enumerate(zip(axes, models, strict=True)):
        for scheme, rows in table[table["model"] == model].groupby("scheme", sort=False):
            own.plot(rows[x].to_numpy(), rows["score"].to_numpy(), **scheme_look(scheme, study.schemes))
        tick_at(own, table[x])
        label(own, x_label, "" if index % columns else TITLES[study.metric], panel_title(model))
    figure_legend(figure, scheme_lines(study.schemes))
    return figure


def tick_at(axes: Any, values: Any) -> None:
    """Put the ticks at the values that were tried, leaving out those that would crowd the one before."""
    ticks: list[float] = []
    values = np.unique(values)
    for value in values:
        if not ticks or value - ticks[-1] >= np.ptp(values) / 10:
            ticks.append(value)
    axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])


def scores_by(study: Study, table: pd.DataFrame, column: str, heading: str) -> pd.DataFrame:
    """`score` with a row for each model and scheme, and a column for each value of `column`."""
    rows = [
        {"Model": full_title(model, study.samples.classify), "Scheme": scheme_title(scheme)}
        | {heading.format(value): score for value, score in zip(own[column], own["score"], strict=True)}
        for model in shown_models(study)
        for scheme, own in table[table["model"] == model].groupby("scheme", sort=False)
    ]
    return pd.DataFrame(rows)


def closing_sections(
    study: Study, own_methods: str, settings: Mapping[str, object] | None = None, nested: bool = True
) -> list[Section]:
    return [
        samples_section(study.inputs),
        methods_section(study.problem, study.foldings, own_methods, nested),
        settings_section(study.inputs, study.problem, study.foldings, settings),
    ]
