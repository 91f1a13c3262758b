"""Figures of folds and of out-of-fold predictions."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from ..folds import scheme_title
from ..runtime.arrays import Array
from ..spatial.ground import flattened
from ..validation.results import SchemeResult, Validation
from .palette import DISTINCT
from .style import GRID, INK, label, legend, panels, scheme_colour, scheme_patches
from .titles import short_model_name


def dot_size(count: int) -> float:
    return float(np.clip(4000 / count, 1.5, 12))


def folds(validation: Validation) -> Figure:
    """Each scheme's first repeat on the ground."""
    results = validation.schemes
    return fold_maps(
        results, [scheme_title(each.scheme) for each in results], 3, 3.2 if len(results) > 2 else 3.4
    )


def fold_maps(results: list[SchemeResult], titles: list[str], columns: int, height: float) -> Figure:
    kilometres = flattened(results[0].problem.samples.sites.ground) / 1000
    figure, axes = panels(len(results), columns, height, sharey=True)
    size = dot_size(len(kilometres)) * min(1, height / 2.7) ** 2
    for index, (own, result, title) in enumerate(zip(axes, results, titles, strict=True)):
        colours = np.array(DISTINCT)[(result.repeats[0].partition.numbers - 1) % len(DISTINCT)]
        own.scatter(*kilometres.T, c=colours, s=size, linewidths=0, rasterized=len(colours) > 5000)
        own.set_aspect("equal")
        label(own, "East of centre (km)", "" if index % columns else "North of centre (km)", title)
    return figure


def distances(by_scheme: dict[str, Array], to_map: Array | None) -> Figure:
    """Cumulative distributions of metres to the nearest training sample."""
    figure, (axes,) = panels()
    shares = np.linspace(0, 1, 201)
    for scheme, metres in by_scheme.items():
        axes.plot(
            np.quantile(metres, shares), shares, color=scheme_colour(scheme), label=scheme_title(scheme)
        )
    if to_map is not None:
        axes.plot(np.quantile(to_map, shares), shares, "--", color=INK, label="The map's cells")
    joined = np.concatenate([*by_scheme.values(), *([] if to_map is None else [to_map])])
    if joined.any():
        axes.set_xscale("log")
        axes.set_xlim(np.quantile(joined[joined > 0], 0.01) / 1.5, joined.max() * 1.2)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda metres, _: f"{metres:,.10g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
    label(axes, "Distance to the nearest training sample (m)", "Share at most this far")
    legend(axes)
    return figure


def fold_scores(validation: Validation) -> Figure:
    """A box of the leading metric over folds, for each model and scheme."""
    metric = validation.problem.samples.task.metric
    figure, (axes,) = panels(height=3.3)
    models, width = validation.leading.models, 0.8 / len(validation.schemes)
    for index, result in enumerate(validation.schemes):
        scores = [
            result.metrics.loc[result.metrics["model"] == model, metric].dropna().to_numpy()
            for model in models
        ]
        draw_boxes(axes, scores, index, width, scheme_colour(result.scheme))
    axes.set_xticks(range(len(models)), [short_model_name(model) for model in models])
    axes.grid(axis="y", color=GRID)
    name = validation.problem.samples.target.metric_label(metric)
    label(axes, "Model", f"{name} in each fold; {'higher' if metric == 'auc' else 'lower'} is better")
    legend(axes, scheme_patches([result.scheme for result in validation.schemes]), above=True)
    return figure


def draw_boxes(axes: Any, groups: list[Array], place: int, width: float, colour: str) -> None:
    """A box for each group, at that `place` among the boxes that share its tick."""
    axes.boxplot(
        groups,
        positions=np.arange(len(groups)) - 0.4 + width * (place + 0.5),
        widths=0.8 * width,
        patch_artist=True,
        manage_ticks=False,
        showcaps=False,
        boxprops={"facecolor": colour, "edgecolor": colour},
        whiskerprops={"color": colour},
        medianprops={"color": "white"},
        flierprops={"markersize": 2.5, "markerfacecolor": colour, "markeredgewidth": 0},
    )
