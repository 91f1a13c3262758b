"""The sections on the final model and its map."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..learners import ENSEMBLE, model_title
from ..map import CLASS_NAMES
from ..model.model import Model
from . import map_figures as figures
from .numbers import number
from .page import Block, Picture, Section, Table

if TYPE_CHECKING:
    from ..map.classes import PredictionRate
    from ..map.prediction import Map


def model_section(model: Model) -> Section:
    blocks: list[Block] = [
        f"{model.title}, fitted to {model.samples:,} samples, using: {', '.join(model.names)}."
    ]
    titles = [model_title(key, model.target.classify) for key in model.blend.learners]
    table = pd.DataFrame({"Learner": titles, "Settings": [text or "none" for text in model.settings]})
    if model.key == ENSEMBLE:
        table["Weight"] = model.blend.weights
        blocks.append(
            f"The ensemble is a GLM of these learners' predictions, with intercept {number(model.blend.intercept)}."
        )
    elif model.scale:
        blocks.append(
            f"Predictions are multiplied by {number(model.blend.weights[0])} to undo the logarithm's bias."
        )
    if model.scale:
        blocks.append(f"The learners were fitted to log({model.target.name} + {model.scale.offset:.4g}).")
    blocks.append(Table(table))
    for predictor in model.predictors:
        if hasattr(predictor, "describe"):
            rules = predictor.describe(model.names, [covariate.labels for covariate in model.covariates])
            blocks.append(
                Table(pd.DataFrame(rules, columns=["Committee", "If", "Then"]), "Cubist's rules", folded=True)
            )
    return Section("The final model", blocks)


def map_section(mapped: Map, model: Model) -> Section:
    width, height = mapped.grid.cell_metres()
    caption = f"{number(mapped.areas['mapped'] / 1e6)} km² in cells of {number(width)} × {number(height)} m."
    blocks: list[Block] = [Picture("map", figures.main_map(mapped, model), caption)]
    if model.target.classify:
        blocks.append(
            "Susceptibility ranks places. It is not the chance of an event in any period, and its level depends on "
            "how many absences were sampled for each presence."
        )
    return Section("The map", blocks)


def trust_section(mapped: Map, model: Model, level: float, coverage: float) -> Section:
    blocks: list[Block] = []
    if model.applicability:
        threshold = model.applicability.threshold
        blocks.append(
            "The dissimilarity index is a cell's distance, in weighted covariates, to the most similar sample. "
            f"Cross-validation tested the model up to an index of {number(threshold)}. Cells beyond that, or in a "
            f"class that no sample has, are outside the area of applicability: {mapped.outside:.1%} of the map."
        )
        if "applicability" in mapped.previews:
            blocks.append(
                Picture(
                    "applicability", figures.applicability(mapped, threshold), "Where not to trust the map."
                )
            )
    if np.isfinite(coverage):
        blocks.append(
            f"The {level:.0%} prediction limits held {coverage:.1%} of the samples, each fold being judged by limits "
            "that were calibrated without it."
        )
    if "interval" in mapped.previews:
        caption = f"A new sample is expected between these limits {level:.0%} of the time."
        blocks.append(Picture("limits", figures.limits(mapped, model.target.name), caption))
    return Section("Where to trust it", blocks)


def classes_section(mapped: Map, rate: PredictionRate | None, method: str) -> Section:
    blocks: list[Block] = []
    table = pd.DataFrame({"Class": CLASS_NAMES})
    if mapped.breaks is not None:
        blocks.append(Picture("classes", figures.classes(mapped), f"Five classes by {method} breaks."))
        table["From"], table["To"] = [0.0, *mapped.breaks], [*mapped.breaks, 1.0]
        table["This map's area (%)"] = [100 * mapped.share(code) for code in range(1, len(CLASS_NAMES) + 1)]
    if rate:
        table["Fold maps' area (%)"] = 100 * rate.table["area_share"]
        table["Held-out presences (%)"] = 100 * rate.table["presence_share"]
        caption = (
            f"The most susceptible fifth of the area catches {np.mean(rate.ranks <= 0.2):.0%} of the held-out "
            f"presences; the area under the curve is {1 - rate.ranks.mean():.2f}."
        )
        blocks += [
            "The final model has seen every presence, so each one is judged on the map of the fold that held it out.",
            Picture("prediction_rate", figures.prediction_rate(rate.ranks), caption),
        ]
    return Section("Susceptibility classes", [*blocks, Table(table)] if blocks else [])
