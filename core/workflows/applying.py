"""Applying a model to other rasters."""

from __future__ import annotations

from dataclasses import replace

from ..data.features import Features
from ..io import PathLike
from ..io.read.area import Area
from ..io.read.stack import Rasters, RastersLike, Stack
from ..io.read.vectors import LayerLike
from ..model.file import load_model
from ..model.grading import Grading
from ..model.model import Model
from ..predict.cells import predict_map
from ..predict.map_files import MapFiles
from ..predict.matching import as_trained, check_familiar, doubt_all_flat, match, require_like_support
from ..predict.written import Map, map_grid
from ..prepare.inputs import open_rasters
from ..prepare.map_sample import sample_map
from ..runtime.job import Job


def as_model(source: Model | PathLike, job: Job) -> Model:
    model = source if isinstance(source, Model) else load_model(source)
    job.info(f"{model.title} for '{model.target.label}'.")
    return model


def predict_raster(
    model: Model | PathLike,
    rasters: RastersLike,
    files: MapFiles | PathLike,
    area: LayerLike | None = None,
    by_order: bool = False,
    job: Job | None = None,
) -> tuple[Model, Map]:
    """Map with a model. Covariates are matched by name or, with `by_order`, by position."""
    job, rasters, files = job or Job(), Rasters.of(rasters), MapFiles.of(files)
    parting = files.parting
    files.require_free(rasters, model, area)
    opening, sampling, predicting = job.split(1, 1, 10)
    model = as_model(model, job)
    files.explain_skipped(model.task, job)
    stack, polygons = stack_for(model, rasters, area, by_order, opening)
    files.require_room(map_grid(stack, polygons), model.task)
    model, whole = on_cells(model, stack, polygons, rasters, sampling)
    if model.grading:
        model = replace(model, grading=model.grading.parted(parting))
    return model, predict_map(model, stack, polygons, files, whole, predicting)


def stack_for(
    model: Model, rasters: Rasters, area: LayerLike | None, by_order: bool, job: Job
) -> tuple[Stack, Area | None]:
    """A band for each of the model's covariates."""
    require_like_support(model, polygons=False)
    bands = rasters.bands_as_stored(job) if rasters or model.covariates else []
    pairs = zip(model.covariates, match(model, bands, (), by_order, job), strict=True)
    # The grid comes from all the rasters, as it did in training, even if the model selected only some.
    whole, polygons = open_rasters(rasters, area, job, bands)
    return Stack(
        [as_trained(bands[at], covariate, rasters.meanings) for covariate, at in pairs], whole.grid
    ), polygons


def on_cells(
    model: Model, stack: Stack, area: Area | None, rasters: Rasters, job: Job, touched: bool = False
) -> tuple[Model, Features]:
    """The model with what can be said of its accuracy here, and an even sample of the cells."""
    cells = sample_map(stack, area, job, touched)
    whole = replace(model.features_among(cells.columns, cells.places), areas=cells.areas)
    if not getattr(rasters, "dem", None):
        doubt_all_flat(model, whole, job)
    model = replace(model, headline=check_familiar(model, whole, "the map", job))
    job.info(model.headline)
    if model.task.logistic and not model.grading:
        job.info("The model keeps no class breaks, so any classes are parted on this map alone.")
        model = replace(model, grading=Grading.learn(model.predict_many(whole, job), whole.areas))
    return model, whole
