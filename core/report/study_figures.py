"""Scores of a study's models under its schemes, as curves and as tables."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..folds import scheme_title
from ..studies.study import Study
from ..validation.procedure import BEST
from .layout import figure_legend, multiples, tick_at
from .style import label, scheme_colour
from .titles import full_title, panel_title

# Shapes keep the lines apart in a print without colour.
MARKERS = "osD^vP*Xph<"


def scheme_look(scheme: str, schemes: Sequence[str]) -> dict[str, Any]:
    """The first scheme is drawn bolder, so that it shows where another lies on top of it."""
    index = list(schemes).index(scheme)
    size, width = (3.2, 1.1) if index else (5.2, 2.0)
    return {
        "color": scheme_colour(scheme),
        "marker": MARKERS[index % len(MARKERS)],
        "markersize": size,
        "linewidth": width,
    }


def scheme_lines(schemes: Sequence[str]) -> list[Line2D]:
    return [Line2D([], [], label=scheme_title(each), **scheme_look(each, schemes)) for each in schemes]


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
        label(own, x_label, "" if index % columns else study.score_label, panel_title(model))
    figure_legend(figure, scheme_lines(study.schemes))
    return figure


def scores_by(study: Study, table: pd.DataFrame, column: str, heading: str) -> pd.DataFrame:
    """`score` with a row for each model and scheme, and a column for each value of `column`."""
    rows = [
        {"Model": full_title(model, study.task), "Scheme": scheme_title(scheme)}
        | {heading.format(value): score for value, score in zip(own[column], own["score"], strict=True)}
        for model in shown_models(study)
        for scheme, own in table[table["model"] == model].groupby("scheme", sort=False)
    ]
    return pd.DataFrame(rows)
