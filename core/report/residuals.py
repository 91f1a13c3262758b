"""The section on what the model leaves unexplained."""

from __future__ import annotations

import pandas as pd
from matplotlib.figure import Figure

from ..folds import scheme_title
from ..runtime.wording import number
from ..spatial.autocorrelation import NEIGHBOURS
from ..studies.diagnostics import ResidualPattern
from ..validation.results import SchemeResult
from .page import Block, Picture, Section
from .style import FAINT, distance_unit, label, legend, panels, scheme_colour


def residuals_section(pattern: ResidualPattern | None, result: SchemeResult) -> Section:
    """The out-of-fold residuals of the whole procedure, beside the target."""
    samples, title = result.problem.samples, "Spatial pattern of the errors"
    if pattern is None:
        return Section(title, [])
    before, after, tables = pattern.before, pattern.after, (pattern.target, pattern.residuals)
    chance = "p < 0.001" if after.p < 0.001 else f"p = {after.p:.3f}"
    verdict = (
        "Neighbouring errors are alike: the covariates miss something that varies from place to place, and errors "
        "will not cancel out over a small area."
        if after.p < 0.05
        else "There is no sign that neighbouring errors are alike."
    )
    blocks: list[Block] = [
        f"Moran's I among each sample's {NEIGHBOURS} nearest neighbours is {number(before.value, 2)} for "
        f"'{samples.target.name}' and {number(after.value, 2)} ({chance}) for its out-of-fold residuals under "
        f"'{scheme_title(result.scheme)}'; about 0 means no pattern. {verdict}"
    ]
    if len(tables[0]) > 1:
        caption = (
            "Variograms. A curve that rises with distance shows autocorrelation; the gap between the two is what "
            "the model explains."
        )
        blocks.append(
            Picture(
                "variogram", _variograms(*tables, scheme_colour(result.scheme), samples.target.unit), caption
            )
        )
    return Section(title, blocks)


def _variograms(target: pd.DataFrame, residuals: pd.DataFrame, colour: str, measure: str) -> Figure:
    figure, (axes,) = panels(height=2.7)
    metres, unit = distance_unit(target["distance"].max())
    for table, look, own, name in ((target, "s--", FAINT, "Target"), (residuals, "o-", colour, "Residuals")):
        points = table["distance"].to_numpy() / metres, table["semivariance"].to_numpy()
        axes.plot(*points, look, color=own, markersize=4, linewidth=1.2, label=name)
    axes.set_xlim(left=0)
    axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
    label(
        axes,
        f"Distance between samples ({unit})",
        f"Semivariance, ({measure})²" if measure else "Semivariance",
    )
    legend(axes)
    return figure
