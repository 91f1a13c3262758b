"""The report of the learning curves."""

from __future__ import annotations

import pandas as pd
from matplotlib.figure import Figure

from ..folds import scheme_title
from ..runtime.wording import series
from ..studies.learning_curves import LearningStudy
from ..studies.study import Study
from .closing import closing_sections
from .layout import figure_legend, multiples, tick_at
from .methods import FILTER_RANKING
from .page import Block, Picture, Report, Section, Table
from .palette import DISTINCT
from .study_figures import MARKERS, score_curves, scores_by
from .style import FAINT, label
from .titles import panel_title

# For each curve: its section's title, the column that varies, and that column's label.
_CURVES = {
    "covariates": ("Number of covariates", "covariates", "Top-ranked covariates"),
    "samples": ("Share of the samples", "percent", "Samples used (%)"),
}
_CAPTIONS = {
    "covariates": "Each training set ranks the covariates itself, so the test samples have no say in which are kept.",
    "samples": "Only the training samples are thinned; every step is tested on the same samples.",
}


def learning_report(found: LearningStudy) -> Report:
    study, curves = found.study, {curve: found.scores(curve) for curve in found.curves["curve"].unique()}
    metric, sections = study.score_label, []
    for curve, table in curves.items():
        title, x, x_label = _CURVES[curve]
        blocks: list[Block] = [
            Picture(f"learning_{curve}", score_curves(study, table, x, x_label), _CAPTIONS[curve]),
            Table(
                scores_by(study, table, x, "{:g}%" if x == "percent" else "{}"),
                f"{metric} at each step",
                True,
            ),
        ]
        sections.append(Section(title, blocks))
    if "random" in study.schemes and study.leading != "random":
        caption = (
            f"How much better {metric} looks under random folds than under '{scheme_title(study.leading)}'. A rising "
            "line means that some of the gain does not carry over to new ground."
        )
        sections.append(
            Section("The gap between the schemes", [Picture("learning_gap", _gaps(study, curves), caption)])
        )
    steps = {
        curve: [f"{value:g}" for value in table[_CURVES[curve][1]].unique()]
        for curve, table in curves.items()
    }
    methods = {
        "covariates": "The validation was repeated with the top {} covariates, ranked within each training set by "
        f"{FILTER_RANKING}.",
        "samples": "The validation was repeated with stratified random shares of {}% of the samples available for "
        "training, and all samples for testing.",
    }
    names = {"covariates": "covariate_counts", "samples": "percentages"}
    sections += closing_sections(
        study,
        " ".join(methods[curve].format(series(own)) for curve, own in steps.items()),
        {names[curve]: ", ".join(own) for curve, own in steps.items()},
    )
    title = f"Learning curves for {study.samples.target.name}"
    return Report(title, [found.sentence()], sections, [], list(study.warnings))


def _gaps(study: Study, curves: dict[str, pd.DataFrame]) -> Figure:
    figure, axes, _ = multiples(len(curves), sharey=True)
    for own, (curve, table) in zip(axes, curves.items(), strict=True):
        _, x, x_label = _CURVES[curve]
        lines = []
        for index, model in enumerate(study.problem.models):
            rows = table[(table["model"] == model) & (table["scheme"] == study.leading)]
            look = {
                "color": DISTINCT[index % len(DISTINCT)],
                "marker": MARKERS[index % len(MARKERS)],
                "markersize": 4,
            }
            lines += own.plot(
                rows[x].to_numpy(),
                rows["optimism"].to_numpy(),
                linewidth=1.2,
                label=panel_title(model),
                **look,
            )
        own.axhline(0, color=FAINT, linewidth=0.8)
        tick_at(own, table[x])
        label(own, x_label, f"Optimism of random folds, in {study.score_label}" if own is axes[0] else "")
    figure_legend(figure, lines, 7)
    return figure
