"""The sections on the target itself, and on what the model leaves unexplained."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..arrays import Array
from ..autocorrelation import NEIGHBOURS, morans_i, variogram
from ..folds import scheme_title
from ..palette import DISTINCT
from ..samples.outliers import is_outlier
from ..samples.samples import Samples
from ..validation.results import SchemeResult
from .numbers import number
from .page import Block, Picture, Section, Table
from .study_parts import distance_unit
from .style import FAINT, INK, label, legend, panels, scheme_colour


def describe_target(y: Array) -> dict[str, float]:
    """Descriptive statistics of a quantity; the coefficient of variation needs a positive mean."""
    values = pd.Series(y)
    lower, median, upper = values.quantile([0.25, 0.5, 0.75])
    return {
        "Minimum": values.min(),
        "Lower quartile": lower,
        "Median": median,
        "Mean": values.mean(),
        "Upper quartile": upper,
        "Maximum": values.max(),
        "SD": values.std(),
        "SD / mean": values.std() / values.mean() if values.mean() > 0 else np.nan,
        "Skewness": values.skew(),
    }


def target_section(samples: Samples) -> Section:
    y, name = samples.y, samples.target.name
    if samples.classify:
        counts = np.bincount(y.astype(np.int64), minlength=2)
        columns = {"Class": ["Absent", "Present"], "Value": samples.target.classes, "Samples": counts}
        return Section("The target", [Table(pd.DataFrame(columns | {"Share (%)": 100 * counts / len(y)}))])
    caption = (
        f"The {len(y):,} values of '{name}'. {is_outlier(y).sum():,} lie more than 1.5 interquartile ranges "
        "beyond the quartiles."
    )
    table = Table(pd.DataFrame([describe_target(y)]))
    return Section("The target", [table, Picture("target", _histogram(y, name), caption)])


def _histogram(y: Array, name: str) -> Figure:
    figure, (axes,) = panels(height=2.4)
    counts = axes.hist(
        y, int(np.clip(np.sqrt(len(y)), 8, 50)), color=DISTINCT[0], edgecolor="white", linewidth=0.4
    )[0]
    skewed = counts.max() > len(y) / 2 > 100
    if skewed:
        axes.set_yscale("log")
    axes.axvline(np.median(y), color=INK, linewidth=1, label="Median")
    axes.axvline(y.mean(), color=INK, linewidth=1, linestyle="--", label="Mean")
    label(axes, name, "Samples (logarithmic)" if skewed else "Samples")
    legend(axes)
    return figure


def residuals_section(result: SchemeResult) -> Section:
    """The out-of-fold residuals of the whole procedure, beside the target."""
    samples, title = result.problem.samples, "Spatial pattern of the errors"
    residuals = samples.y - result.predictions()
    tested = np.isfinite(residuals)
    ground, y, residuals = samples.sites.ground[tested], samples.y[tested], residuals[tested]
    before, after = morans_i(ground, y), morans_i(ground, residuals)
    if not np.isfinite([before.value, after.value]).all():
        return Section(title, [])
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
    tables = variogram(ground, y), variogram(ground, residuals)
    if len(tables[0]) > 1:
        caption = (
            "Variograms. A curve that rises with distance shows autocorrelation; the gap between the two is what "
            "the model explains."
        )
        blocks.append(Picture("variogram", _variograms(*tables, scheme_colour(result.scheme)), caption))
    return Section(title, blocks)


def _variograms(target: pd.DataFrame, residuals: pd.DataFrame, colour: str) -> Figure:
    figure, (axes,) = panels(height=2.7)
    metres, unit = distance_unit(target["distance"].max())
    for table, look, own, name in ((target, "s--", FAINT, "Target"), (residuals, "o-", colour, "Residuals")):
        points = table["distance"].to_numpy() / metres, table["semivariance"].to_numpy()
        axes.plot(*points, look, color=own, markersize=4, linewidth=1.2, label=name)
    axes.set_xlim(left=0)
    axes.set_ylim(0, 1.08 * axes.get_ylim()[1])
    label(axes, f"Distance between samples ({unit})", "Semivariance")
    legend(axes)
    return figure
