"""The sections on folds, scores and predictions."""

from __future__ import annotations

import numpy as np
import pandas as pd

from ..data.metrics import TRIMMED
from ..data.target import Target
from ..folds import scheme_title
from ..runtime.wording import distance
from ..studies.diagnostics import Reach
from ..validation.headline import Headline
from ..validation.procedure import BEST
from ..validation.results import Validation
from . import validation_figures as figures
from .page import Block, Card, Picture, Section, Table
from .titles import full_title


def cards(headline: Headline) -> list[Card]:
    leading = headline.validation.leading
    verdict = [_verdict(headline)]
    if headline.withheld:
        return verdict
    others = [result for result in reversed(headline.validation.schemes) if result is not leading]
    scores = [
        Card(
            result.folding.record.meaning,
            headline.score_text(result),
            headline.interval_text(result) + headline.scope(result),
            "leading" if result is leading else "",
        )
        for result in (leading, *others)
    ]
    if np.isfinite(nearby := headline.nearby[0]):
        scores.insert(
            1, Card(f"Against ground near the {headline.events}", f"AUC {headline.task.text(nearby)}")
        )
    return verdict + scores


def _verdict(headline: Headline) -> Card:
    if headline.verdict:
        return Card("Verdict", headline.verdict.title, headline.verdict.reason, "bad")
    if headline.validation.leading.folding.record.flatters or not np.isfinite(headline.interval[0]):
        return Card("Verdict", "Not tested in space", "This run cannot say how good a map would be.", "bad")
    rival = "guessing" if headline.task.logistic else "the mean of the samples"
    note = "There are enough samples, and no sign that a covariate gives the answer away."
    return Card("Verdict", f"Better than {rival}", note, "good")


def folds_section(validation: Validation, reach: Reach) -> Section:
    by_scheme, to_map = reach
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
            f" Where the covariates are within the range of the samples, a typical cell of the map "
            f"lies {distance(np.median(to_map))} from the nearest sample. A scheme that "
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


def scores_section(headline: Headline) -> Section:
    validation, task = headline.validation, headline.task
    leading, comparison = validation.leading, headline.comparison().set_index("model")
    models, target = [*comparison.index, BEST], validation.problem.samples.target
    table = pd.DataFrame({"Model": [full_title(model, task) for model in models]})
    for result in validation.schemes:
        table[scheme_title(result.scheme)] = [result.score(model) for model in models]
    if leading.is_weighted:
        table["Weighted to the map"] = [leading.estimate(model) for model in models]
    if len(comparison) > 1:
        verdicts = [
            "clearly worse" if worse else "no clear difference" for worse in comparison["clearly_worse"][1:]
        ]
        table["Against the top row"] = ["", *verdicts, ""]
    blocks: list[Block] = [
        "'Best in each fold' picks its model and settings from the training samples alone. It gives the headline, "
        "because the winner's own score was picked for being high. Models are compared fold by fold under "
        f"'{scheme_title(leading.scheme)}', allowing for their shared training samples.",
        Table(table, f"{target.metric_label(task.metric)}, {task.averaging}."),
        Picture(
            "scores", figures.fold_scores(validation), "Scores in each fold. A box spans the middle half."
        ),
    ]
    for result in validation.schemes:
        names = result.summary["metric"].unique()
        every = {
            _metric_title(target, name): [result.score(model, name) for model in models] for name in names
        }
        caption = f"All metrics: {scheme_title(result.scheme)}"
        blocks.append(Table(pd.DataFrame({"Model": table["Model"], **every}), caption, folded=True))
    return Section("Scores", blocks)


def _metric_title(target: Target, metric: str) -> str:
    return target.metric_label(metric.removesuffix(TRIMMED)) + " without outliers" * metric.endswith(TRIMMED)
