"""The report on the number of folds."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..data.metrics import TITLES
from ..folds import scheme_title
from ..runtime.wording import number
from ..studies.fold_counts import FoldCountStudy
from ..validation.procedure import BEST
from .closing import closing_sections
from .importance_report import RELATIVE, relative_importances
from .layout import figure_legend, multiples, tick_at
from .page import Block, Picture, Report, Section, Table
from .study_figures import scheme_lines, scheme_look, score_curves, scores_by, shown_models
from .style import distance_unit, label, legend, panels, scheme_colour, scheme_patches
from .tasks import view_of
from .titles import full_title, panel_title
from .validation_figures import draw_boxes, fold_maps

_METHOD = (
    "Each fold was also read as a single train-test split. Covariate importance was measured as the loss of "
    "performance when a covariate was permuted among the test samples of a fold."
)


def fold_count_report(found: FoldCountStudy) -> Report:
    study = found.study
    sections = [
        _scores_section(found),
        _splits_section(found),
        _distance_section(found),
        _final_section(found),
        _importance_section(found),
        view_of(study.task).target_section(study.samples),
        *closing_sections(study, _METHOD),
    ]
    lead = [found.sentence(), *_luck(found)]
    return Report(
        f"Numbers of folds for {study.samples.target.name}", lead, sections, [], list(study.warnings)
    )


def _split_rows(found: FoldCountStudy) -> pd.DataFrame:
    return found.splits[(found.splits["model"] == BEST) & (found.splits["metric"] == found.study.task.skill)]


def _luck(found: FoldCountStudy) -> list[str]:
    rows = _split_rows(found).query("scheme == 'random' and n_folds > 1")
    return [
        f"A single random {row.ratio} split could have reported any {TITLES[row.metric]} from {number(row.lowest)} to "
        f"{number(row.highest)}, depending on the luck of the draw."
        for row in rows.tail(1).itertuples()
    ]


def _scores_section(found: FoldCountStudy) -> Section:
    study, summary = found.study, found.summary
    summary = summary.assign(score=summary[study.task.column])
    how = study.task.averaging
    leading = summary[summary["metric"] == study.task.metric]
    caption = f"{study.score_label}, {how}. Fewer folds leave less to train on."
    blocks: list[Block] = [
        Picture("fold_counts", score_curves(study, leading, "k", "Number of folds"), caption)
    ]
    for metric in dict.fromkeys([study.task.metric, *(each for each in summary["metric"] if each in TITLES)]):
        rows = summary[summary["metric"] == metric]
        blocks.append(
            Table(
                scores_by(study, rows, "k", "k = {}"),
                f"{study.samples.target.metric_label(metric)}, {how}",
                metric != study.task.metric,
            )
        )
    return Section("Scores", blocks)


def _splits_section(found: FoldCountStudy) -> Section:
    rows, metric = _split_rows(found), found.study.task.skill
    names = {"k": "Folds", "ratio": "Train:test", "n_folds": "Splits", "lowest": "Lowest", "lower": "2.5%"}
    names |= {"median": "Median", "upper": "97.5%", "highest": "Highest"}
    blocks: list[Block] = [
        "Each fold is one split into training and test samples. Small test sets scatter most. This is luck, not "
        "bias: the splits average out to the mean over folds.",
        _titled(rows, names, f"{TITLES[metric]} of the whole procedure in single splits."),
    ]
    for each in dict.fromkeys([metric, found.study.task.metric]):
        caption = f"{TITLES[each]} in each fold. A box spans the middle half."
        blocks.append(Picture(f"fold_spread_{each}", _boxes(found, each), caption))
    return Section("What a single split could have reported", blocks)


def _titled(rows: pd.DataFrame, names: dict[str, str], caption: str, folded: bool = False) -> Table:
    """Some columns under headings for people, after the scheme's."""
    table = rows[list(names)].rename(columns=names)
    table.insert(0, "Scheme", rows["scheme"].map(scheme_title))
    return Table(table, caption, folded)


def _boxes(found: FoldCountStudy, metric: str) -> Figure:
    study, models, metrics = found.study, shown_models(found.study), found.metrics
    name = study.samples.target.metric_label(metric)
    counts, width = np.unique(metrics["k"]), 0.8 / len(study.schemes)
    figure, axes, columns = multiples(len(models), sharey=True)
    for index, (own, model) in enumerate(zip(axes, models, strict=True)):
        for at, (scheme, rows) in enumerate(metrics[metrics["model"] == model].groupby("scheme", sort=False)):
            scores = [rows.loc[rows["k"] == k, metric].dropna().to_numpy() for k in counts]
            draw_boxes(own, scores, at, width, scheme_colour(scheme))
        own.set_xticks(range(len(counts)), [str(k) for k in counts])
        label(
            own,
            "Number of folds",
            "" if index % columns else f"{name} in each fold",
            panel_title(model),
        )
    figure_legend(figure, scheme_patches(study.schemes))
    return figure


def _distance_section(found: FoldCountStudy) -> Section:
    schemes, table = found.study.schemes, found.distances
    figure, (axes,) = panels(height=2.7)
    metres, unit = distance_unit(table["upper"].max())
    for scheme, rows in table.groupby("scheme", sort=False):
        lower, median, upper = rows[["lower", "median", "upper"]].to_numpy().T / metres
        axes.fill_between(
            rows["k"].to_numpy(), lower, upper, color=scheme_colour(scheme), alpha=0.15, linewidth=0
        )
        axes.plot(rows["k"].to_numpy(), median, **scheme_look(scheme, schemes))
    tick_at(axes, table["k"])
    axes.set_ylim(bottom=0)
    label(axes, "Number of folds", f"Distance to training ({unit})")
    legend(axes, scheme_lines(schemes), above=True)
    results = found.validation.schemes
    titles = [f"{scheme_title(each.scheme).partition(' (')[0]}\n{each.k} folds" for each in results]
    maps = fold_maps(results, titles, min(5, len(results) // len(schemes)), 2.1)
    return Section(
        "How far predictions reach",
        [
            Picture(
                "fold_distances",
                figure,
                "The median distance from a test sample to the nearest training sample; the band holds 95% of them.",
            ),
            Picture("fold_maps", maps, "The samples, coloured by fold in the first repeat."),
        ],
    )


def _final_section(found: FoldCountStudy) -> Section:
    final = found.final
    names = {"k": "Folds", "model": "Model", "settings": "Best settings", "chosen": "Chosen"}
    target = found.study.samples.target
    names |= {metric: target.metric_label(metric) for metric in view_of(target.task).fit_metrics}
    text = (
        "Each number of folds picks its own settings, which are then fitted to all samples. These fits are scored on "
        "the samples that they learned from, so the figures show how steady the choice is, not accuracy."
    )
    figure = score_curves(
        found.study, final.assign(score=final[found.study.task.metric]), "k", "Number of folds"
    )
    table = final.assign(model=final["model"].map(panel_title))
    return Section(
        "Best settings and final fits",
        [
            text,
            Picture("final_fits", figure, "The final fits, on their own training samples."),
            _titled(table, names, "Best settings and final fit with each number of folds", len(final) > 20),
        ],
    )


def _importance_section(found: FoldCountStudy) -> Section:
    blocks: list[Block] = []
    title = full_title(found.model, found.study.task)
    for scheme, rows in found.importance.groupby("scheme", sort=False):
        wide = rows.pivot(index="covariate", columns="k", values="relative").rename(columns=str)
        caption = f"{title}, {scheme_title(scheme)}: {RELATIVE}"
        if np.isfinite(least := rows["agreement"].min()) and wide.shape[1] > 1:
            caption += f" The rank correlation with {rows['k'].max()} folds is at least {number(least, 2)}."
        blocks.append(Picture(f"importance_{scheme}", relative_importances(wide, "Number of folds"), caption))
    return Section("How steady the importances are", blocks)
