"""The classes of the samples, and how well predictions tell them apart."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ...data.metrics import confusion
from ...data.samples import Samples
from ...folds import scheme_title
from ...runtime.arrays import Array
from ...validation.procedure import BEST
from ...validation.results import Validation
from ..page import Picture, Section, Table
from ..palette import SUSCEPTIBILITY
from ..style import FAINT, INK, label, legend, names_of, panels, scheme_colour
from .view import TaskView


def target_section(samples: Samples) -> Section:
    counts = np.bincount(samples.sites.classes, minlength=2)
    columns = {"Class": ["Absent", "Present"], "Value": samples.target.classes, "Samples": counts}
    return Section("The target", [Table(pd.DataFrame(columns | {"Share (%)": 100 * counts / len(samples)}))])


def predictions_section(validation: Validation) -> Section:
    chosen = validation.problem.procedure.threshold
    cut = (
        f"the share of {validation.problem.samples.target.events} in its training samples"
        if chosen is None
        else f"{chosen:g}"
    )
    caption = (
        "ROC curves are averaged over folds. The other two show the first repeat of "
        f"'{scheme_title(validation.leading.scheme)}'; a sample counts as predicted present from {cut} up."
    )
    return Section("ROC, calibration and errors", [Picture("roc", classification(validation), caption)])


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
        scored = [fold for fold in result.fitted if np.ptp(samples.y[fold.test])]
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
    label(calibration, "Predicted value", "Observed share present", "Calibration")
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
        f"{meaning}\n({name})"
        for meaning, name in zip(("Absent", "Present"), names_of(classes, 11), strict=True)
    ]
    axes.set_xticks([0, 1], names)
    axes.set_yticks([0, 1], names, rotation=90, va="center", multialignment="center")
    label(axes, "Predicted", "Observed", "Confusion matrix")


VIEW = TaskView(
    target_section,
    predictions_section,
    loss="Fall in AUC",
    response_label="Susceptibility",
    fit_metrics=("auc", "accuracy"),
    map_label="Susceptibility (relative)",
    colours=SUSCEPTIBILITY,
    span=(0, 1),
    map_note="Susceptibility ranks places. It is not the chance of an event in any period, and its level depends on "
    "how many absences were sampled.",
)
