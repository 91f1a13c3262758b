"""The distribution of a quantity, and how close its predictions come."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...data.outliers import is_outlier
from ...data.samples import Samples
from ...folds import scheme_title
from ...runtime.arrays import Array
from ...validation.results import SchemeResult, Validation
from ..page import Picture, Section, Table
from ..palette import AMOUNT, DISTINCT
from ..style import FAINT, INK, label, legend, panels, scheme_colour
from ..validation_figures import dot_size
from .view import TaskView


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
    caption = (
        f"The {len(y):,} values of '{name}'. {is_outlier(y).sum():,} lie more than 1.5 interquartile ranges "
        "beyond the quartiles."
    )
    table = Table(pd.DataFrame([describe_target(y)]), samples.target.label)
    return Section("The target", [table, Picture("target", _histogram(y, samples.target.label), caption)])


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


def predictions_section(validation: Validation) -> Section:
    figure = observed_against_predicted(validation.schemes)
    caption = (
        "Each sample against its out-of-fold prediction. Perfect predictions would lie on the dotted line."
    )
    return Section("Observed against predicted", [Picture("observed_predicted", figure, caption)])


def observed_against_predicted(results: list[SchemeResult]) -> Figure:
    samples = results[0].problem.samples
    figure, axes = panels(len(results), height=3.2 if len(results) > 2 else 3.4, sharex=True, sharey=True)
    for index, (own, result) in enumerate(zip(axes, results, strict=True)):
        draw_agreement(own, samples.y, result.predictions(), scheme_colour(result.scheme))
        name = samples.target.with_unit(samples.target.name)
        label(own, f"Predicted {name}", "" if index % 3 else f"Observed {name}", scheme_title(result.scheme))
    return figure


def draw_agreement(axes: Any, observed: Array, predicted: Array, colour: str) -> None:
    """A scatter around the 1:1 line, on square-root axes if a few large values would hide the rest."""
    size = dot_size(len(observed))
    axes.scatter(
        predicted, observed, s=size, color=colour, alpha=0.5, linewidths=0, rasterized=len(observed) > 5000
    )
    low, high = float(np.nanmin([observed, predicted])), float(np.nanmax([observed, predicted]))
    if low >= 0 and high > 4 * np.quantile(observed, 0.9) > 0:
        roots = (lambda values: np.sqrt(np.maximum(values, 0)), np.square)
        axes.set_xscale("function", functions=roots)
        axes.set_yscale("function", functions=roots)
        ticks = [float(f"{tick:.1g}") for tick in high * np.array([0, 0.02, 0.1, 0.3, 0.7])]
        axes.set_xticks(ticks, [f"{tick:g}" for tick in ticks])
        axes.set_yticks(ticks, [f"{tick:g}" for tick in ticks])
        low = 0
    axes.plot([low, high], [low, high], ":", color=FAINT, linewidth=1)
    axes.set_box_aspect(1)


VIEW = TaskView(
    target_section,
    predictions_section,
    loss="Rise in RMSE",
    response_label="Predicted {}",
    fit_metrics=("r2", "rmse"),
    map_label="{}",
    colours=AMOUNT,
)
