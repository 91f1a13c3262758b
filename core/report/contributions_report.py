"""The report that says why a few places get their values."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..data.covariate import DirectionPart
from ..data.features import Features
from ..io.read.vectors import Points
from ..model.model import Model
from ..predict.contributions import Explainer
from ..runtime.arrays import Array
from ..runtime.wording import counted, number
from .lettering import literal, shortened
from .page import Block, Picture, Report, Section, Table
from .palette import DISTINCT
from .style import FAINT, GRID, label, panels

_MOST_BARS = 10
_CAUTION = (
    "These are Shapley values. They describe the model, and do not prove a cause. Covariates that carry the same "
    "information share their credit."
)


def contributions_report(
    explainer: Explainer,
    parts: pd.DataFrame,
    features: Features,
    points: Points,
    table: pd.DataFrame,
    accuracy: str,
) -> Report:
    """`parts` and `features` are those of some rows of `table`, which has one for each of `points`."""
    model, sections, count = explainer.model, [], table["predicted"].count()
    axis, amount = model.target.with_unit("Change of the prediction"), model.target.amount
    for (row, own), x in zip(parts.iterrows(), features.x, strict=True):
        own = own[own.abs().sort_values(ascending=False, kind="stable").index]
        values, found = _values(model, x), table.loc[row]
        listing = pd.DataFrame(
            {"Covariate": own.index, "Value": own.index.map(values).fillna(""), axis: own.to_numpy()}
        )
        most = f"'{own.index[0]}' does most, and {'raises' if own.iloc[0] > 0 else 'lowers'} it"
        outside = " It lies outside the area of applicability, so do not trust it." * int(
            found["applicable"] == 0
        )
        blocks: list[Block] = [
            f"The prediction is {amount(found['predicted'])}. {most} by {amount(abs(own.iloc[0]))}."
            + outside,
            Picture(
                f"point_{row + 1}", _bars(own, values, axis), "Red raises the prediction, and blue lowers it."
            ),
            Table(listing, "Every covariate", folded=True),
        ]
        sections.append(Section(_name(points, row), blocks))
    which = (
        counted(count, "place") if count == len(parts) else f"the highest and the lowest of {count:,} places"
    )
    lead = [
        f"This page explains {which}. The mean prediction at the model's samples is {amount(explainer.mean)}. "
        "A place's bars add up to the difference from that.",
        _CAUTION + f" '{explainer.names[-1]}' is what the samples nearby add." * model.uses_place,
        accuracy,
    ]
    return Report(f"Why these places get their {model.task.band_name(model.target.name)}", lead, sections)


def _name(points: Points, row: int) -> str:
    """Its row in the layer, and its first text, which is usually its name."""
    feature = points.feature[row]
    texts = [
        cell for cell in points.layer.table.iloc[feature] if isinstance(cell, str) and 0 < len(cell) < 60
    ]
    return ": ".join([f"Feature {feature + 1:,}", *texts[:1]])


def _values(model: Model, x: Array) -> dict[str, str]:
    """Each covariate as it was measured."""
    values, sides = {}, dict[str, complex]()
    for covariate, value in zip(model.covariates, x.tolist(), strict=True):
        if isinstance(covariate, DirectionPart):
            sides[covariate.source] = sides.get(covariate.source, 0) + value * 1j**covariate.axis
            if sum(each.source == covariate.source for each in model.covariates) == 2:
                values[covariate.source] = number(
                    np.angle(sides[covariate.source]) / (2 * np.pi) % 1 * covariate.period
                )
        elif covariate.labels:
            values[covariate.name] = (*covariate.labels, "a class that no sample has")[int(value)]
        else:
            values[covariate.name] = number(value)
    return values


def _bars(parts: pd.Series, values: dict[str, str], axis: str) -> Figure:
    shown, rest = parts.iloc[:_MOST_BARS], parts.iloc[_MOST_BARS:]
    names = [
        literal(" = ".join(filter(None, [short, *shortened([values.get(name, "")], 26)])))
        for name, short in zip(shown.index, shortened(shown.index, 30), strict=True)
    ]
    sizes = np.append(shown, [rest.sum()] * bool(len(rest)))
    figure, (axes,) = panels(height=0.7 + 0.22 * len(sizes))
    bars = axes.barh(range(len(sizes)), sizes, 0.7, color=np.where(sizes > 0, DISTINCT[5], DISTINCT[0]))
    axes.bar_label(bars, ["+" * int(size > 0) + number(size, 2) for size in sizes], fontsize=8, padding=3)
    axes.set_yticks(range(len(sizes)), [*names, *[counted(len(rest), "other")] * bool(len(rest))])
    axes.invert_yaxis()
    axes.use_sticky_edges = False
    axes.margins(x=0.15, y=0.02)
    axes.axvline(0, color=FAINT, linewidth=0.8)
    axes.grid(axis="x", color=GRID)
    label(axes, axis)
    return figure
