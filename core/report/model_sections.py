"""The sections on the final model and its map."""

from __future__ import annotations

from itertools import cycle

import numpy as np
import pandas as pd

from ..learners import AVERAGE, ENSEMBLE, model_title
from ..learners.base import Exhibit
from ..model.model import Model
from ..runtime.wording import distance, number
from ..spatial.ground import crs_name
from . import map_figures as figures
from .lettering import literal
from .map_frames import Frames
from .page import Block, Picture, Section, Table
from .palette import DISTINCT
from .style import label, legend, panels
from .tasks.view import TaskView

_OPEN_ROWS = 6


def model_section(model: Model) -> Section:
    inputs = ", ".join([*model.names, *["the samples' places"] * model.uses_place])
    blocks: list[Block] = [f"{model.title}, fitted to {model.samples:,} samples, using: {inputs}."]
    titles = [model_title(key, model.task) for key in model.blend.learners]
    table = pd.DataFrame({"Learner": titles, "Settings": [text or "none" for text in model.settings]})
    if model.key == ENSEMBLE:
        table["Weight"] = model.blend.weights
        blocks.append(
            f"The ensemble is a GLM of these learners' predictions, with intercept {number(model.blend.intercept)}."
        )
    elif model.key == AVERAGE:
        table["Weight"] = model.blend.weights
        if model.scale:
            blocks.append("Each weight includes the factor that undoes the logarithm's bias.")
    elif model.scale:
        blocks.append(
            f"Predictions are multiplied by {number(model.blend.weights[0])} to undo the logarithm's bias."
        )
    if model.scale:
        blocks.append(f"The learners were fitted to log({model.target.name} + {model.scale.offset:.4g}).")
    blocks.append(Table(table))
    for key, predictor in zip(model.blend.learners, model.predictors, strict=True):
        for index, exhibit in enumerate(predictor.exhibits(model.covariates), start=1):
            blocks.append(_shown(exhibit, f"{key}_{index}"))
    return Section("The final model", blocks)


def _shown(exhibit: Exhibit, name: str) -> Block:
    if not exhibit.chart:
        return Table(exhibit.table, exhibit.caption, folded=len(exhibit.table) > _OPEN_ROWS)
    figure, (axes,) = panels(height=2.7)
    x, *others = exhibit.table.columns
    for column, colour in zip(others, cycle(DISTINCT)):
        axes.plot(
            exhibit.table[x].to_numpy(), exhibit.table[column].to_numpy(), color=colour, label=literal(column)
        )
    axes.set_ylim(bottom=min(0, axes.get_ylim()[0]))
    label(axes, x, exhibit.axis or others[0])
    if len(others) > 1:
        legend(axes)
    return Picture(name, figure, exhibit.caption)


def map_picture(frames: Frames, model: Model, view: TaskView) -> Picture:
    mapped = frames.mapped
    width, height = mapped.grid.cell_metres()
    units = f"cells of {number(width)} × {number(height)} m"
    if mapped.units is not None:
        units = f"{mapped.units['predicted'].count():,} mapping units"
    caption = f"{number(mapped.areas['mapped'] / 1e6)} km² in {units}; {crs_name(mapped.grid.crs)}."
    return Picture("map", figures.main_map(frames, view, model.target), caption)


def trust_section(frames: Frames, model: Model, level: float, coverage: pd.Series | None) -> Section:
    mapped = frames.mapped
    blocks: list[Block] = []
    if model.applicability:
        threshold = model.applicability.threshold
        bounds = ""
        if model.footprint:
            bounds = f", beyond the range of any covariate, or over {distance(model.footprint.reach)} from the samples"
        meaning = (
            "a cell's distance, in weighted covariates, to the most similar sample"
            if model.covariates
            else "a cell's distance to the nearest sample, over the mean distance between samples"
        )
        blocks.append(
            f"The dissimilarity index is {meaning}. "
            f"Cross-validation tested the model up to an index of {number(threshold)}. Cells beyond that, in a "
            f"class that no sample has{bounds}, are outside the area of applicability."
        )
        if "applicability" in mapped.previews:
            blocks.append(
                Picture(
                    "applicability", figures.applicability(frames, threshold), "Where not to trust the map."
                )
            )
    if coverage is not None and np.isfinite(coverage["All"]):
        blocks.append(
            f"The {level:.0%} prediction limits held {coverage['All']:.1%} of the samples, each fold being judged "
            "by limits that were calibrated without it."
        )
        table = pd.DataFrame(
            {"Predictions": coverage.index, "Held by the limits (%)": 100 * coverage.to_numpy()}
        )
        blocks.append(Table(table, "The same by the level of the prediction."))
    if "interval" in mapped.previews:
        caption = f"A new sample is expected between these limits {level:.0%} of the time."
        blocks.append(Picture("limits", figures.limits(frames, model.target.label), caption))
    if "spread" in mapped.previews:
        caption = "The standard deviation of a new sample about the map, from the same errors as the limits."
        if model.halves:
            caption = (
                f"How much the map would differ with other {model.target.events}: the standard deviation among "
                f"{len(model.halves)} models, each fitted to a random half of the samples."
            )
        blocks.append(
            Picture(
                "spread",
                figures.spread(frames, model.target.with_unit("Standard deviation")),
                caption,
            )
        )
    return Section("Where to trust it", blocks)
