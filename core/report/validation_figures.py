"""Figures of folds and of out-of-fold predictions."""

from __future__ import annotations

from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter

from ..arrays import Array
from ..folds import scheme_title
from ..ground import flattened
from ..palette import DISTINCT
from ..validation.metrics import TITLES, confusion, leading_metric
from ..validation.procedure import BEST
from ..validation.results import SchemeResult, Validation
from .style import FAINT, INK, label, legend, literal, panels, scheme_colour, scheme_patches, short_model_name


def _dot_size(count: int) -> float:
    return float(np.clip(4000 / count, 1.5, 12))


def folds(validation: Validation) -> Figure:
    """Each scheme's first repeat on the ground."""
    results = validation.schemes
    return fold_maps(
        results, [scheme_title(each.scheme) for each in results], 3, 2.7 if len(results) > 2 else 3.4
    )


def fold_maps(results: list[SchemeResult], titles: list[str], columns: int, height: float) -> Figure:
    kilometres = flattened(results[0].problem.samples.sites.ground) / 1000
    figure, axes = panels(len(results), columns, height, sharey=True)
    size = _dot_size(len(kilometres)) * min(1, height / 2.7) ** 2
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
    metric = leading_metric(validation.problem.samples.classify)[0]
    figure, (axes,) = panels(height=3.3)
    models, width = validation.leading.models, 0.8 / len(validation.schemes)
    for index, result in enumerate(validation.schemes):
        scores = [
            result.metrics.loc[result.metrics["model"] == model, metric].dropna().to_numpy()
            for model in models
        ]
        draw_boxes(axes, scores, index, width, scheme_colour(result.scheme))
    axes.set_xticks(range(len(models)), [short_model_name(model) for model in models])
    axes.grid(axis="y", color="#e4e9ed")
    label(
        axes, "Model", f"{TITLES[metric]} in each fold ({'higher' if metric == 'auc' else 'lower'} is better)"
    )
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


def roc_curve(y: Array, scores: Array) -> tuple[Array, Array]:
    """Shares of absences, and of presences, at or above each score from the highest down."""
    rank = np.unique(-scores, return_inverse=True)[1]
    absences, presences = (np.append(0, np.cumsum(np.bincount(rank, own))) for own in (1 - y, y))
    return absences / absences[-1], presences / presences[-1]


def classification(validation: Validation) -> Figure:
    """ROC curves averaged over folds, and the leading scheme's calibration and confusion matrix."""
    samples = validation.problem.samples
    figure, (roc, calibration, matrix) = panels(3, height=2.7)
    steps = np.linspace(0, 1, 201)
    for result in validation.schemes:
        scored = [fold for fold in result.folds if fold.choice and np.ptp(samples.y[fold.test])]
        curves = [
            np.interp(steps, *roc_curve(samples.y[fold.test], fold.predictions[BEST])) for fold in scored
        ]
        if curves:
            name = scheme_title(result.scheme).rpartition("(")[2].strip(")")
            roc.plot(
                [0, *steps], [0, *np.mean(curves, axis=0)], color=scheme_colour(result.scheme), label=name
            )
    label(roc, "False positive rate", "True positive rate", "ROC")
    if roc.lines:
        legend(roc)
    rows, predicted, thresholds = validation.leading.repeats[0].joined(BEST)
    bins = [
        own for own in np.array_split(np.argsort(predicted), min(10, max(2, len(rows) // 20))) if len(own)
    ]
    means = [(predicted[own].mean(), samples.y[rows[own]].mean()) for own in bins]
    calibration.plot(
        *zip(*means, strict=True), "o-", markersize=4, color=scheme_colour(validation.leading.scheme)
    )
    label(calibration, "Predicted probability", "Observed share present", "Calibration")
    for axes in (roc, calibration):
        axes.plot([0, 1], [0, 1], ":", color=FAINT, linewidth=1)
        axes.set_aspect("equal")
    draw_confusion(matrix, confusion(samples.y[rows], predicted >= thresholds), samples.target.classes)
    return figure


def draw_confusion(axes: Any, counts: list[list[int]], classes: tuple[str, ...]) -> None:
    axes.imshow(counts, cmap="Blues", vmin=0, vmax=1.8 * max(int(np.max(counts)), 1))
    for (row, column), count in np.ndenumerate(counts):
        axes.text(column, row, f"{count:,}", ha="center", va="center", color=INK)
    names = [
        literal(f"{meaning}\n({name})", 22)
        for meaning, name in zip(("Absent", "Present"), classes, strict=True)
    ]
    axes.set_xticks([0, 1], names)
    axes.set_yticks([0, 1], names, rotation=90, va="center", multialignment="center")
    label(axes, "Predicted", "Observed", "Confusion matrix")


def observed_against_predicted(results: list[SchemeResult]) -> Figure:
    samples = results[0].problem.samples
    figure, axes = panels(len(results), height=2.7 if len(results) > 2 else 3.4, sharex=True, sharey=True)
    for index, (own, result) in enumerate(zip(axes, results, strict=True)):
        draw_agreement(own, samples.y, result.predictions(), scheme_colour(result.scheme))
        name = samples.target.name
        label(own, f"Predicted {name}", "" if index % 3 else f"Observed {name}", scheme_title(result.scheme))
    return figure


def draw_agreement(axes: Any, observed: Array, predicted: Array, colour: str) -> None:
    """A scatter around the 1:1 line, on square-root axes if a few large values would hide the rest."""
    size = _dot_size(len(observed))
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
