"""The parameters that name samples and covariates, and how they are read."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import define, factors, running
from .compat import POINTS, POLYGONS, tr
from .run import Run

if TYPE_CHECKING:
    from ...core.prepare.extraction import SampleSource
    from ...core.prepare.factors import Factors

TASKS = ("auto", "classification", "regression")


def points(or_polygons: bool = False) -> Any:
    help = tr("The places where you observed or measured.")
    if or_polygons:
        help += " " + tr("Polygons, such as slope units, get the mean and standard deviation of each raster.")
    return define.features("INPUT", tr("Sample points"), help, [POINTS, *[POLYGONS] * or_polygons])


def target(label: str = "", help: str = "", optional: bool = False) -> Any:
    usual = tr("What to predict. A field with two different values is read as present and absent.")
    return define.field("TARGET", label or tr("Field to predict"), help or usual, optional)


def positive() -> Any:
    help = tr("The value that means present, such as Landslide. Not needed for 1/0, true/false or yes/no.")
    return define.text("POSITIVE", tr("Value that means present"), help)


def task() -> Any:
    options = [
        tr("Decide from the field"),
        tr("Classification (present or absent)"),
        tr("Regression (a quantity)"),
    ]
    return define.choice("TASK", tr("Task"), tr("Overrides how the field to predict is read."), options)


def rasters(label: str = "") -> list[Any]:
    return [
        define.rasters(
            "RASTERS",
            label or tr("Covariate rasters"),
            tr("Measurements such as slope, rainfall or NDVI, in any CRS and cell size. Every band is used."),
        ),
        define.rasters(
            "CATEGORICAL_RASTERS",
            tr("Rasters of classes, such as geology or land cover"),
            tr("Their numbers are then taken as names, not as amounts."),
        ),
    ]


def band_names() -> list[Any]:
    return define.advanced(
        define.text(
            "CATEGORICAL_BANDS",
            tr("Categorical bands, by name"),
            tr("Bands of a stack whose numbers are classes, separated by commas."),
        ),
        define.text(
            "CONTINUOUS_BANDS",
            tr("Plain measurements, by name"),
            tr(
                "Bands or fields that look like classes or compass directions but are not, separated by commas."
            ),
        ),
        define.text(
            "NAMES",
            tr("Names for the covariates"),
            tr(
                "One name for each band, separated by commas: covariate rasters first, then categorical ones."
            ),
        ),
    )


def grid() -> list[Any]:
    return define.advanced(
        define.raster(
            "REFERENCE",
            tr("Raster whose grid to use"),
            tr("By default the grid of the finest covariate."),
            optional=True,
        ),
        define.number(
            "CELL_SIZE",
            tr("Cell size (metres)"),
            tr(
                "By default that of the grid or, with no rasters, a round size that suits the area. Finer rasters "
                "are coarsened by their mean, or commonest class."
            ),
            None,
        ),
    )


def fields() -> list[Any]:
    return [
        define.field(
            "FIELDS",
            tr("Covariate fields"),
            tr("Measurements that are already in the attribute table."),
            optional=True,
            several=True,
        ),
        define.field(
            "CATEGORICAL_FIELDS",
            tr("Categorical fields"),
            tr("Classes that are already in the attribute table."),
            optional=True,
            several=True,
        ),
    ]


def all_samples() -> list[Any]:
    """Everything that `read_samples` reads, for tools that take any task and any covariates."""
    return [
        points(or_polygons=True),
        target(),
        *rasters(),
        *fields(),
        *define.advanced(positive(), task()),
        *band_names(),
        *grid(),
        running.force(),
    ]


def area(help: str = "") -> Any:
    usual = tr("Polygons to map. By default, everywhere that all rasters have data.")
    return define.features("AREA", tr("Area to map"), help or usual, [POLYGONS], optional=True)


def read_rasters(run: Run) -> Factors:
    from ...core.prepare.factors import Factors

    return Factors(
        run.rasters("RASTERS"),
        run.rasters("CATEGORICAL_RASTERS"),
        run.names("CATEGORICAL_BANDS"),
        run.names("NAMES"),
        run.raster("REFERENCE"),
        run.number("CELL_SIZE"),
        run.names("CONTINUOUS_BANDS"),
        **factors.read_factors(run),
    )


def read_samples(run: Run, task: str | None = None) -> SampleSource:
    from ...core.prepare.extraction import SampleSource

    return SampleSource(
        run.required_layer("INPUT"),
        run.text("TARGET"),
        read_rasters(run),
        run.fields("FIELDS"),
        run.fields("CATEGORICAL_FIELDS"),
        task or run.choice("TASK", TASKS),
        run.text("POSITIVE") or None,
        run.text("GROUP_FIELD") or None,
        run.fields("FOLD_FIELDS"),
        surveyed=run.layer("SURVEYED"),
        min_slope=run.number("MIN_SLOPE"),
        unit=run.text("UNIT"),
    )


def saved_model(optional: bool = False) -> Any:
    help = tr("A file made by 'Train a model' or by one of the mapping tools.")
    return define.file("MODEL", tr("Model"), help, "Spatial CV model (*.scv)", optional)


def by_order() -> Any:
    help = tr("Tick if the covariates have other names than in training but are in the same order.")
    return define.flag("BY_ORDER", tr("Match covariates by order, not by name"), help)
