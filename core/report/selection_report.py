"""The report on covariate selection."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..folds import scheme_title
from ..runtime.wording import number
from ..studies.selecting import SelectionStudy
from .closing import closing_sections
from .importance_report import covariate_rows
from .layout import figure_legend, tick_at
from .methods import FILTER_RANKING
from .page import Block, Card, Picture, Report, Section, Table
from .palette import DISTINCT
from .style import FAINT, GRID, INK, label, panels

_MOST_BARS = 40
_SCORES = {
    "filter_score": "Combined score",
    "relief": "Relief-F",
    "gain_ratio": "Gain ratio",
    "cramers_v": "Cramér's V",
}
_CAUTION = (
    "Do not validate with only these covariates: they were chosen with the test samples in view. Give the other "
    "tools all covariates and set their 'Covariate selection', which repeats the choice inside each fold, as was "
    "done for the scores here."
)


def selection_report(found: SelectionStudy) -> Report:
    study = found.study
    scheme = scheme_title(study.leading)
    cards = [Card("Selected", f"{len(found.names)} of {len(found.covariates)}", "covariates")]
    if found.selected is not found.unselected:
        cards.append(
            Card("With selection", study.samples.target.score_text(found.selected.leading.score()), scheme)
        )
    cards.append(
        Card("With all covariates", study.samples.target.score_text(found.unselected.leading.score()), scheme)
    )
    sections = [
        _ranking_section(found.covariates),
        _collinearity_section(found),
        _search_section(found),
        *closing_sections(
            study, f"For description, all samples were used to rank the covariates by {FILTER_RANKING}."
        ),
    ]
    title = f"Covariates for {study.samples.target.name}"
    return Report(title, [found.sentence(), _CAUTION], sections, cards, list(study.warnings))


def _ranking_section(table: pd.DataFrame) -> Section:
    names = {
        "rank": "Rank",
        "covariate": "Covariate",
        "selected": "Selected",
        "fold_share": "In folds (%)",
        **_SCORES,
    }
    shown = table.assign(fold_share=(100 * table["fold_share"]).round().astype("Int64"))[list(names)]
    caption = "The three filters, and their mean once each is rescaled to run from 0 to 1."
    steadiness = (
        "'In folds' is how often the training folds selected a covariate; near 50%, the choice is a toss-up."
    )
    return Section(
        "Ranking and selection",
        [
            Picture("ranking", _ranking(table.head(_MOST_BARS)), caption),
            Table(shown.rename(columns=names), steadiness),
        ],
    )


def _ranking(table: pd.DataFrame) -> Figure:
    figure, axes = panels(len(_SCORES), len(_SCORES), 1.1 + 0.22 * len(table), sharey=True)
    colours = np.where(table["selected"], DISTINCT[0], "#c3ccd2")
    for own, (column, title) in zip(axes, _SCORES.items(), strict=True):
        own.barh(range(len(table)), table[column].to_numpy(), 0.7, color=colours)
        own.grid(axis="x", color=GRID)
        own.locator_params(axis="x", nbins=3)
        label(own, title, "Covariate" if own is axes[0] else "")
    covariate_rows(axes[0], table["covariate"])
    figure_legend(
        figure, [Patch(color=DISTINCT[0], label="Selected"), Patch(color="#c3ccd2", label="Not selected")]
    )
    return figure


def _collinearity_section(found: SelectionStudy) -> Section:
    table, dropped = found.covariates, found.steps[found.steps["action"] == "dropped"]
    table = table[table["vif"].notna() | table["redundant"]].sort_values(
        "vif", ascending=False, na_position="first"
    )
    if table.empty:
        return Section("Collinearity", [])
    text = (
        "A variance inflation factor (VIF) of 10 means that the other covariates explain 90% of this one. "
        "Categorical covariates have none."
    )
    if len(dropped):
        order = [
            f"{row.covariates} ({number(row.value) if np.isfinite(row.value) else 'redundant'})"
            for row in dropped.itertuples()
        ]
        text += f" Dropped in this order, each with its VIF at that point: {', '.join(order)}."
    names = {"covariate": "Covariate", "vif": "VIF among all", "vif_selected": "VIF among the selected"}
    names |= {"redundant": "Constant, or fully explained"} if table["redundant"].any() else {}
    return Section("Collinearity", [text, Table(table[list(names)].rename(columns=names))])


def _search_section(found: SelectionStudy) -> Section:
    tried, metric = found.steps[found.steps["action"] == "tried"], found.study.score_label
    blocks: list[Block] = []
    if len(tried):
        figure, (axes,) = panels(height=2.6)
        chosen = tried[tried["count"] == len(found.names)]
        axes.plot(tried["count"].to_numpy(), tried["value"].to_numpy(), "o-", color=DISTINCT[0], markersize=4)
        axes.axvline(len(found.names), color=FAINT, linestyle=":")
        axes.plot(
            chosen["count"].to_numpy(),
            chosen["value"].to_numpy(),
            "o",
            color=INK,
            markersize=10,
            fillstyle="none",
        )
        axes.grid(axis="y", color=GRID)
        axes.margins(0.08)
        tick_at(axes, tried["count"])
        label(axes, "Number of covariates", f"{metric} under spatial folds")
        caption = (
            "The subsets along the way, with the chosen one ringed. These scores guided the choice, so "
            "they flatter."
        )
        names = {"count": "Number", "value": metric, "covariates": "Covariates"}
        blocks += [
            Picture("search", figure, caption),
            Table(tried[list(names)].rename(columns=names), "Each subset", True),
        ]
    return Section("The search", blocks)
