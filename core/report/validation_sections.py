"""The sections on folds, scores and predictions."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..folds import scheme_title
from ..folds.distances import nearest_distance
from ..learners import model_title
from ..validation.comparison import compare_models
from ..validation.metrics import TITLES, TRIMMED
from ..validation.procedure import BEST
from ..validation.results import Validation
from . import validation_figures as figures
from .headline import MEANINGS, Headline
from .numbers import distance
from .page import Block, Card, Picture, Section, Table


def cards(headline: Headline) -> list[Card]:
    leading = headline.validation.leading
    others = [result for result in reversed(headline.validation.schemes) if result is not leading]
    return [
        Card(MEANINGS[result.scheme], headline.score_text(result), headline.interval_text(result))
        for result in (leading, *others)
    ]


def folds_section(validation: Validation) -> Section:
    sites = validation.problem.samples.sites
    joined = {
        each.scheme: np.concatenate(each.repeats[0].partition.distances(sites)) for each in validation.schemes
    }
    by_scheme = {scheme: metres[np.isfinite(metres)] for scheme, metres in joined.items()}
    to_map = None if sites.map_ground is None else nearest_distance(sites.map_ground, sites.ground)
    typical = "; ".join(
        f"{scheme_title(scheme)}, {distance(np.median(own))}" for scheme, own in by_scheme.items()
    )
    text = (
        "Each fold is predicted by a model that was trained on the others. Places close together are alike, so "
        "a score depends on how far the test samples lie from the training samples, and that is why the schemes "
        f"differ. The median distances are: {typical}."
    )
    if to_map is not None:
        text += (
            f" A typical cell of the map lies {distance(np.median(to_map))} from the nearest sample. A scheme that "
            "tests at shorter distances flatters the map, and one that tests at longer distances is too harsh."
        )
    return Section(
        "The folds",
        [
            text,
            Picture("folds", figures.folds(validation), "The samples, coloured by fold in the first repeat."),
            Picture(
                "distances",
                figures.distances(by_scheme, to_map),
                "How far predictions reach under each scheme.",
            ),
        ],
    )


def _title(model: str, classify: bool) -> str:
    return "Best in each fold" if model == BEST else model_title(model, classify)


def scores_section(validation: Validation) -> Section:
    headline, leading = Headline(validation), validation.leading
    metric, classify = TITLES[headline.metric], headline.classify
    comparison = compare_models(leading).set_index("model")
    models = [*comparison.index, BEST]
    table = pd.DataFrame({"Model": [_title(model, classify) for model in models]})
    for result in validation.schemes:
        table[scheme_title(result.scheme)] = [result.score(model) for model in models]
    if len(comparison) > 1:
        verdicts = [
            "clearly worse" if worse else "no clear difference" for worse in comparison["clearly_worse"][1:]
        ]
        table["Against the top row"] = ["", *verdicts, ""]
    how = "averaged over folds" if classify else "of each repeat's joined predictions"
    blocks: list[Block] = [
        "'Best in each fold' picks its model and settings from the training samples alone. It gives the headline, "
        "because the winner's own score was picked for being high. Models are compared fold by fold under "
        f"'{scheme_title(leading.scheme)}', allowing for their shared training samples.",
        Table(table, f"{metric}, {how}."),
        Picture(
            "scores", figures.fold_scores(validation), "Scores in each fold. A box spans the middle half."
        ),
    ]
    for result in validation.schemes:
        names = result.summary["metric"].unique()
        every = {_metric_title(name): [result.score(model, name) for model in models] for name in names}
        caption = f"All metrics: {scheme_title(result.scheme)}"
        blocks.append(Table(pd.DataFrame({"Model": table["Model"], **every}), caption, folded=True))
    return Section("Scores", blocks)


def _metric_title(metric: str) -> str:
    return TITLES[metric.removesuffix(TRIMMED)] + (" without outliers" if metric.endswith(TRIMMED) else "")


def predictions_section(validation: Validation) -> Section:
    if not validation.problem.samples.classify:
        figure = figures.observed_against_predicted(validation.schemes)
        caption = "Each sample against its out-of-fold prediction. Perfect predictions would lie on the dotted line."
        return Section("Observed against predicted", [Picture("observed_predicted", figure, caption)])
    chosen = validation.problem.procedure.threshold
    cut = "the share of presences in its training samples" if chosen is None else f"{chosen:g}"
    caption = (
        "ROC curves are averaged over folds. The other two show the first repeat of "
        f"'{scheme_title(validation.leading.scheme)}'; a sample counts as predicted present from {cut} up."
    )
    return Section(
        "ROC, calibration and errors", [Picture("roc", figures.classification(validation), caption)]
    )
