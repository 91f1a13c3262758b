"""The report of maps against independent data."""

from __future__ import annotations

from itertools import cycle

import pandas as pd
from matplotlib.figure import Figure

from ..data.metrics import IN_TARGET_UNITS, TITLES
from ..data.tasks import PRESENCE
from ..runtime.wording import counted, series, with_unit
from ..studies.assessment.scoring import Scores
from .lettering import shortened
from .methods import methods_paragraph
from .page import Block, Card, Picture, Report, Section, Table
from .palette import DISTINCT
from .style import FAINT, label, legend, names_of, panels
from .tasks.quantity import draw_agreement

_MOST_SHOWN = 9
_HEADINGS = TITLES | {
    "n_test": "Observations",
    "bias_lower": "Bias, lower 95% limit",
    "bias_upper": "Bias, upper 95% limit",
    "top_fifth": "Share caught by the top fifth",
    "class": "Class",
    "from": "Above",
    "to": "Up to",
    "area_km2": "Area (km²)",
    "area_share": "Share of the area",
    "landslide_share": "Share of the landslides",
    "density_ratio": "Density over the mean",
}


def assessment_report(found: Scores) -> Report:
    task, table, unit = found.task, found.metrics, found.target.unit if found.target else ""
    cards = [
        Card(row["map"], found.score_text(row[task.metric]), f"against {found.evidence}")
        for row in table.head(_MOST_SHOWN).to_dict("records")
    ]
    fair = (
        "are the random sample that their weights say" if found.weighted else "were gathered evenly over it"
    )
    caution = (
        "These figures are a validation only if the data took no part in making the map, and they describe the "
        f"whole map only if the data {fair}."
    )
    sections = [
        Section("Scores", [Table(_scores(found, unit))]),
        _landslide_section(found) if task == PRESENCE else _agreement_section(found, unit),
        methods_paragraph(_methods(found)),
    ]
    lead = [*found.sentences(), _comparison(found), caution]
    return Report("Map assessment", list(filter(None, lead)), sections, cards, list(found.warnings))


def _scores(found: Scores, unit: str) -> pd.DataFrame:
    """A column for each map, since the measures are too many for the page's width."""
    table = found.metrics.set_index("map").drop(columns="clearly_worse")
    limits = {side: f"{TITLES[found.task.metric]}, {side} 95% limit" for side in ("lower", "upper")}
    measured = (*IN_TARGET_UNITS, *limits, "bias_lower", "bias_upper")
    headings = [with_unit((_HEADINGS | limits)[name], unit * (name in measured)) for name in table]
    shown = table.astype(object).T.reset_index(drop=True)
    shown.insert(0, "", headings)
    return shown


def _comparison(found: Scores) -> str:
    if len(found.metrics) < 2:
        return ""
    worse = [f"'{name}'" for name in found.metrics["map"][found.metrics["clearly_worse"]]]
    return (
        f"Clearly worse than the best: {series(worse)}."
        if worse
        else "No map is clearly worse than the best."
    )


def _landslide_section(found: Scores) -> Section:
    caption = (
        "With landslides that the map has not seen, this is its prediction-rate curve. With those that it was made "
        "from, it is only its success-rate curve."
    )
    blocks: list[Block] = [Picture("prediction_rate", _curves(found), caption)]
    for name, ranking in zip(found.metrics["map"], found.rankings, strict=True):
        caption = f"'{name}' by class. In a good map the density rises from each class to the next."
        blocks.append(Table(ranking.classes.rename(columns=_HEADINGS), caption))
    return Section("Where the landslides fall", blocks)


def _curves(found: Scores) -> Figure:
    figure, (axes,) = panels()
    names = names_of(found.metrics["map"], 50)
    for (_, own), name, colour in zip(found.curves.groupby("map", sort=False), names, cycle(DISTINCT)):
        axes.plot(
            *100 * own[["area_share", "landslide_share"]].to_numpy().T,
            color=colour,
            label=f" {name}",
        )
    axes.plot([0, 100], [0, 100], ":", color=FAINT, label="Guessing")
    label(axes, "Share of the area, from most to least susceptible (%)", "Landslides caught (%)")
    legend(axes)
    return figure


def _agreement_section(found: Scores, unit: str) -> Section:
    names = shortened(found.metrics["map"][:_MOST_SHOWN], 60)
    figure, axes = panels(len(names), height=2.7 if len(names) > 2 else 3.4, sharex=True, sharey=True)
    for own, name, values, colour in zip(axes, names, found.mapped, DISTINCT, strict=False):
        draw_agreement(own, found.observed, values, colour)
        label(own, with_unit("Mapped", unit), f"Observed {found.target.label}" if found.target else "", name)
    caption = "A perfect map would lie on the dotted line. Bias is mapped minus observed."
    return Section("Observed against mapped", [Picture("observed_predicted", figure, caption)])


def _methods(found: Scores) -> str:
    count = found.metrics["n_test"].iloc[0]
    how = (
        f"{counted(count, 'observation')} of {found.target.name}, each against the cell that holds it"
        if found.target
        else f"{counted(count, 'landslide')}, by the area under the curve of the share of landslides against the "
        "share of the area, from the highest value down; outlines counted by their area"
    )
    shared = " Only ground with a value in every map was used." * (len(found.metrics) > 1)
    weighted = (
        " Each point was weighted by the area that it stood for in a probability sample." * found.weighted
    )
    blocks = (
        f"a bootstrap within {found.strata:,} strata"
        if found.strata
        else "a Bayesian bootstrap of up to 16 spatial blocks"
    )
    scored = f"We scored {counted(len(found.metrics), 'map')} against {how}."
    return f"{scored}{shared}{weighted} Intervals come from {blocks}."
