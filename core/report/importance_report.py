"""Importance and response curves: a report of their own, and a section of the mapping reports."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..folds import scheme_title
from ..prepare.inputs import Inputs
from ..runtime.wording import counted
from ..studies.diagnostics import BRIEF_CURVES, Reliance
from ..studies.importance import ImportanceStudy
from .closing import closing_sections
from .layout import multiples
from .lettering import shortened
from .page import Block, Card, Picture, Report, Section, Table
from .palette import DISSIMILARITY, DISTINCT
from .style import FAINT, GRID, INK, label, names_of, panels
from .tasks import view_of
from .titles import full_title, panel_title

_MOST_BARS = 30
_MOST_CURVES = 12
_MOST_CLASSES = 10
IMPORTANCE_METHOD = (
    "Covariate importance was measured as the loss of performance when a covariate was permuted among the test "
    "samples of each fold, and partial dependence was averaged over the folds' models."
)
RELATIVE = "importance as a percentage of the largest in its column. Below zero, shuffling helped."
_CAUTION = (
    "Covariates that carry the same information stand in for each other, so each looks less important than it is. "
    "So does one that hardly varies within a fold, such as climate under spatial folds. Importance describes the "
    "model; it does not prove a cause."
)


def importance_report(found: ImportanceStudy) -> Report:
    study, table = found.study, found.importance
    samples, leading = study.samples, found.validation.leading
    curves = found.dependence[found.dependence["model"] == found.model]
    title = full_title(found.model, samples.task)
    sections = [
        Section(
            f"What the best model relies on: {title}",
            _blocks(found.leading, curves, study.inputs, _MOST_CURVES),
        )
    ]
    comparisons: list[Block] = []
    for scheme, own in table.groupby("scheme", sort=False) if len(study.problem.models) > 1 else ():
        wide = own.pivot(index="covariate", columns="model", values="relative")[list(study.problem.models)]
        figure = relative_importances(wide.rename(columns=panel_title), "Model")
        caption = f"{scheme_title(scheme)}: {RELATIVE}"
        comparisons.append(Picture(f"importance_by_model_{scheme}", figure, caption))
    if len(study.schemes) > 1:
        wide = table[table["model"] == found.model].pivot(
            index="covariate", columns="scheme", values="relative"
        )
        caption = (
            f"{title} under each scheme. A covariate that matters only under random folds may only stand "
            "for location."
        )
        figure = relative_importances(wide[study.schemes].rename(columns=scheme_title), "Scheme")
        comparisons.append(Picture("importance_by_scheme", figure, caption))
    sections.append(Section("Models and schemes compared", comparisons))
    card = Card(
        leading.folding.record.meaning,
        study.samples.target.score_text(leading.score()),
        scheme_title(leading.scheme),
    )
    method = (
        f"{IMPORTANCE_METHOD} Each covariate was permuted {counted(found.shuffles, 'time')} in each fold."
    )
    sections += closing_sections(study, method, {"shuffles": found.shuffles})
    return Report(
        f"Covariate importance for {samples.target.name}",
        [found.sentence()],
        sections,
        [card],
        list(study.warnings),
    )


def reliance_section(reliance: Reliance | None, inputs: Inputs) -> Section:
    """The brief form, for the chosen model of a mapping or training run."""
    return Section("What the model relies on", _blocks(*reliance, inputs, BRIEF_CURVES) if reliance else [])


def _blocks(table: pd.DataFrame, curves: pd.DataFrame, inputs: Inputs, most_curves: int) -> list[Block]:
    loss = inputs.samples.target.with_unit(view_of(inputs.samples.task).loss)
    blocks: list[Block] = ["No fold could be scored, so importance is unknown."]
    if table["importance"].notna().any():
        shown = table[["covariate", "importance", "sd", "relative"]].set_axis(
            ["Covariate", loss, "SD over folds", "Relative (%)"], axis=1
        )
        caption = (
            f"{loss} when a covariate is shuffled among the test samples: the mean over "
            f"{counted(int(table['n_folds'].max()), 'fold')}, with one standard deviation."
        )
        bars = Picture("importance", _bars(table.head(_MOST_BARS), f"{loss} when shuffled"), caption)
        blocks = [bars, _CAUTION, Table(shown, "Importance of every covariate", folded=True)]
    caption = (
        "Partial dependence: the mean prediction when one covariate is given a value everywhere. The band or bar "
        "spans the folds' models, and the ticks mark each tenth of the samples."
    )
    figure = _response_curves(curves, list(table["covariate"].head(most_curves)), inputs)
    return [*blocks, Picture("partial_dependence", figure, caption)]


def covariate_rows(axes: Any, names: Any) -> None:
    """Name the rows 0, 1, … from the top down."""
    axes.set_yticks(range(len(names)), names_of(names, 40))
    axes.set_ylim(len(names) - 0.5, -0.5)


def _bars(table: pd.DataFrame, x_label: str) -> Figure:
    figure, (axes,) = panels(height=0.8 + 0.22 * len(table))
    spread = {"xerr": table["sd"].fillna(0).to_numpy(), "error_kw": {"ecolor": INK, "elinewidth": 0.8}}
    axes.barh(range(len(table)), table["importance"].to_numpy(), 0.7, color=DISTINCT[0], **spread)
    axes.axvline(0, color=FAINT, linewidth=0.8)
    axes.grid(axis="x", color=GRID)
    covariate_rows(axes, table["covariate"])
    label(axes, x_label, "Covariate")
    return figure


def relative_importances(wide: pd.DataFrame, x_label: str) -> Figure:
    """A shaded table of percentages, with a row a covariate."""
    wide = wide.loc[wide.mean(axis=1).sort_values(ascending=False).index[:_MOST_BARS]]
    figure, (axes,) = panels(height=0.8 + 0.23 * len(wide))
    shades = LinearSegmentedColormap.from_list("importance", DISSIMILARITY)
    axes.imshow(wide.to_numpy(float), cmap=shades, vmin=0, vmax=100, aspect="auto", interpolation="nearest")
    for (row, column), value in np.ndenumerate(wide.to_numpy(float)):
        text = f"{round(value):,}".replace("-", "−") if np.isfinite(value) else "–"
        axes.text(
            column, row, text, ha="center", va="center", fontsize=8, color="white" if value > 55 else INK
        )
    axes.set_xticks(range(wide.shape[1]), list(wide.columns))
    covariate_rows(axes, wide.index)
    label(axes, x_label, "Covariate")
    return figure


def _response_curves(curves: pd.DataFrame, names: list[str], inputs: Inputs) -> Figure:
    samples, titles = inputs.samples, shortened(map(inputs.with_unit, inputs.samples.names), 45)
    classed = any(samples.levels[samples.names.index(name)] for name in names)
    figure, axes, columns = multiples(len(names), 2.1 + 0.4 * classed, sharey=True)
    for index, (own, name) in enumerate(zip(axes, names, strict=True)):
        curve, column = curves[curves["covariate"] == name], samples.names.index(name)
        if samples.levels[column]:
            _draw_classes(own, curve.head(_MOST_CLASSES).sort_values("prediction"))
        else:
            x, mean, lowest, highest = curve[["value", "prediction", "lowest", "highest"]].to_numpy(float).T
            own.fill_between(x, lowest, highest, color=DISTINCT[0], alpha=0.18, linewidth=0)
            own.plot(x, mean, color=DISTINCT[0], linewidth=1.5)
            tenths = np.quantile(samples.x[:, column], np.arange(1, 10) / 10)
            own.vlines(tenths, 0, 0.04, transform=own.get_xaxis_transform(), color=INK, linewidth=0.6)
            own.xaxis.set_major_locator(MaxNLocator(4))
        y_label = view_of(samples.task).response_label.format(samples.target.with_unit(samples.target.name))
        label(own, titles[column], "" if index % columns else y_label)
    return figure


def _draw_classes(axes: Any, curve: pd.DataFrame) -> None:
    places, labels = np.arange(len(curve)), names_of(curve["label"], 20)
    axes.vlines(
        places, curve["lowest"].to_numpy(), curve["highest"].to_numpy(), DISTINCT[0], alpha=0.3, linewidth=4
    )
    axes.plot(places, curve["prediction"].to_numpy(), "o", color=DISTINCT[0], markersize=4)
    slanted = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"} if sum(map(len, labels)) > 20 else {}
    axes.set_xticks(places, labels, fontsize=7, **slanted)
    axes.set_xlim(-0.5, len(curve) - 0.5)
