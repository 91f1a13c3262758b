"""Validate; validate and train; validate, train and map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from math import nan
from typing import TYPE_CHECKING

import pandas as pd

from ..data.samples import Samples
from ..data.tasks import PRESENCE
from ..folds import Folding, scheme_of
from ..runtime.errors import InputError
from ..runtime.job import Job, serial_blas
from ..studies.explanation import FoldModels
from ..studies.findings import Findings
from ..studies.study import Study
from ..validation.engine import validate
from ..validation.final import final_model, fold_models
from ..validation.headline import Headline
from ..validation.nearby import nearby_auc
from ..validation.procedure import Procedure
from ..validation.rates import grade
from ..validation.verdicts import verdict_on
from ..validation.weighting import weigh_by_distance, weigh_to_map
from .setup import begin

if TYPE_CHECKING:
    from ..io import PathLike
    from ..io.read.vectors import Layer, LayerLike
    from ..predict.map_files import MapFiles
    from ..prepare.inputs import Source
    from ..report.page import Report

# Cells that take about as long to map as one sample takes in one repeat of one scheme.
_CELLS_PER_SAMPLE = 400


class Analysis(Findings):
    """The result of validating, and perhaps of training and mapping."""

    def __repr__(self) -> str:
        return f"<Analysis of '{self.study.samples.target.name}'. {self.headline.sentence()}>"

    def report(self, job: Job | None = None) -> Report:
        from ..report.analysis_report import analysis_report

        with serial_blas():
            return analysis_report(self, self.diagnose(job or Job()))


def cross_validate(
    source: Source | Samples,
    procedure: Procedure | None = None,
    schemes: Sequence[str] = (),
    folding: Folding | None = None,
    area: LayerLike | None = None,
    job: Job | None = None,
) -> Analysis:
    """Estimate by nested cross-validation how well the procedure predicts.

    Parameters
    ----------
    source
        Where the samples come from, or the samples themselves.
    schemes
        The fold schemes to compare.
    folding
        The numbers of folds and repeats, and the other settings that the schemes share.
    area
        Polygons in which predictions will be made.
    """
    return _analyse(*begin(source, procedure, schemes, folding, area, job), train=False)


def train_model(
    source: Source | Samples,
    procedure: Procedure | None = None,
    schemes: Sequence[str] = (),
    folding: Folding | None = None,
    area: LayerLike | None = None,
    job: Job | None = None,
) -> Analysis:
    """`cross_validate`, then choose a model under the leading scheme and fit it to all samples."""
    return _analyse(*begin(source, procedure, schemes, folding, area, job, needs_map=True), train=True)


def make_map(
    source: Source,
    files: MapFiles | PathLike,
    procedure: Procedure | None = None,
    schemes: Sequence[str] = (),
    folding: Folding | None = None,
    area: LayerLike | None = None,
    job: Job | None = None,
) -> Analysis:
    """`train_model`, then predict every cell of `area` that has data, or every unit of an `Inventory`."""
    from ..io.read.stack import Stack
    from ..io.read.vectors import as_layer
    from ..predict.backdrop import backdrop_of
    from ..predict.cells import predict_map
    from ..predict.map_files import MapFiles
    from ..predict.units import predict_units
    from ..predict.written import map_grid
    from ..prepare.extraction import SampleSource
    from ..prepare.inputs import open_rasters

    files, (opening, job) = MapFiles.of(files), (job or Job()).split(1, 20)
    parting = files.parting
    files.require_free(source.rasters, *vars(source).values(), area)
    if isinstance(source, SampleSource):
        if source.fields or source.categorical_fields:
            raise InputError(
                "A map needs its covariates as rasters, since fields exist only at the samples; leave them out."
            )
        if not isinstance(source.points, pd.DataFrame):
            source = replace(source, points=_unless_polygons(as_layer(source.points, [0])))
    stack, polygons = opened = open_rasters(source.rasters, area, opening)
    grid = map_grid(stack, polygons)
    files.require_room(grid)
    study, job = begin(source, procedure, schemes, folding, area, job, needs_map=True, opened=opened)
    repeats = sum(each.repeats for each in study.foldings)
    validating, mapping = job.split(_CELLS_PER_SAMPLE * len(study.samples) * repeats, grid.whole.cells)
    analysis, inputs = _analyse(study, validating, train=True), study.inputs
    if not ((model := analysis.model) and (cells := study.samples.map_features) and inputs.extraction):
        return analysis
    model = analysis.model = replace(model, grading=model.grading and model.grading.parted(parting))
    whole, analysis.files = cells.keeping(model.positions_in(study.samples.names)), files
    if inputs.mapped is None:
        used = Stack([stack.bands[position] for position in model.positions_in(stack.names)], stack.grid)
        analysis.map = predict_map(model, used, polygons, files, whole, mapping)
    else:
        units = inputs.extraction.points.layer
        analysis.map = predict_units(model, units, inputs.mapped, whole, stack, polygons, files, mapping)
    analysis.backdrop = backdrop_of(analysis.map, stack, inputs.extraction, mapping)
    return analysis


def _unless_polygons(layer: Layer) -> Layer:
    if layer.is_polygons:
        raise InputError(
            f"'{layer.name}' holds polygons, not points; for an inventory of landslides leave TARGET empty, and for "
            "mapping units with their own fields use 'Train a model' (trainmodel) and 'Predict at points or polygons'."
        )
    return layer


def _analyse(study: Study, job: Job, train: bool) -> Analysis:
    samples, cells = study.samples, study.samples.map_features
    of_map = scheme_of(study.leading).needs_map
    # A figure for the map needs the map's model, even if that is not kept.
    needs_model = train or (of_map and cells is not None)
    validating, training, judging = job.split(30, needs_model, needs_model)
    validation = validate(study.problem, study.foldings, validating, [study.leading] * needs_model)
    leading, inside, nearby = validation.leading, nan, (nan, nan)
    folds: FoldModels = ()
    rates = None
    with serial_blas():
        model, tests = final_model(leading, training) if needs_model else (None, None)
        if of_map and model and tests and cells is not None:
            leading, inside = weigh_to_map(leading, model, tests, cells, judging)
        elif of_map and leading.fitted and samples.sites.map_ground is not None:
            leading, inside = weigh_by_distance(leading, samples.sites.map_ground)
        if model and cells is not None and samples.task == PRESENCE:
            folds = fold_models(leading, model.key, judging)
            nearby = nearby_auc(folds, samples, cells, judging)
            if train:
                grading, rates = grade(model, folds, samples, samples.surveyed_features or cells, judging)
                model = replace(model, grading=grading)
        headline = Headline(validation.with_leading(leading), verdict_on(leading), inside, nearby)
        sentence = headline.sentence()
    judging.progress(1)
    job.info(sentence)
    if not (train and model):
        return Analysis(study, headline)
    summary = headline.validation.summary.to_csv(index=False, lineterminator="\n")
    model = replace(
        model, headline=sentence, summary=summary, verdict=headline.verdict.key if headline.verdict else ""
    )
    return Analysis(study, headline, model, tests, fold_models=folds, rates=rates)
