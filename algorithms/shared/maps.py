"""A map and its companion rasters: their parameters, and how they are published."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.model.classing import BREAKS, MOST_CLASSES
from . import define
from .compat import tr
from .map_styles import class_labels, product_style, unit_style
from .results import set_numbers
from .run import Run

if TYPE_CHECKING:
    from ...core.predict.map_files import MapFiles
    from ...core.predict.written import Map
    from ...core.workflows.modelling import Analysis

# From the lowest layer to the highest.
_PRODUCTS = ("spread", "interval", "classes", "output", "applicability")


def breaks(of_model: bool = False) -> list[Any]:
    """With `of_model`, what is left empty stays as a saved model has it."""
    options = [
        tr("Quantiles (equal areas)"),
        tr("Natural breaks"),
        tr("Equal intervals"),
        tr("Share of held-out landslides"),
    ]
    usual = tr("Leave empty for the model's own.") if of_model else tr("The model keeps them.")
    return define.advanced(
        define.choice(
            "BREAKS",
            tr("Class breaks"),
            tr(
                "How the classes are parted. By share of landslides, the top class catches half of them, the next a "
                "quarter, and so on."
            )
            + f" {usual}",
            options,
            None if of_model else 0,
        ),
        define.integer(
            "CLASS_COUNT",
            tr("Number of classes"),
            usual if of_model else tr("By default five."),
            None,
            2,
            MOST_CLASSES,
        ),
        define.text(
            "BREAK_VALUES",
            tr("Own breaks"),
            tr(
                "Rising values between 0 and 1, as in 0.2; 0.5; 0.8. With breaks by share of landslides, they are the "
                "shares that lie below each break."
            ),
        ),
    )


def level() -> list[Any]:
    help = tr("The share of new samples that should lie between the prediction limits.")
    return define.advanced(define.number("LEVEL", tr("Level of the prediction limits"), help, 0.9, 0.5, 0.99))


def classes(by_default: bool = True) -> Any:
    help = tr("For susceptibility: classes numbered from 1, the lowest.")
    return define.raster_output("CLASSES", tr("Susceptibility classes"), help, True, by_default)


def interval(by_default: bool = True) -> Any:
    help = tr("For a quantity: the lower and the upper prediction limit, as two bands.")
    return define.raster_output("INTERVAL", tr("Prediction limits"), help, True, by_default)


def spread(by_default: bool = False) -> Any:
    help = tr(
        "For a quantity, the standard deviation of a new sample about the map. For susceptibility, that of the map "
        "itself, had other landslides been found."
    )
    return define.raster_output("SPREAD", tr("Standard deviation"), help, True, by_default)


def applicability() -> list[Any]:
    help = tr(
        "Shades where the map cannot be trusted. Band 1 is the dissimilarity index; band 2 is 1 inside and 0 outside."
    )
    return [
        define.raster_output("APPLICABILITY", tr("Area of applicability"), help, optional=True),
        define.number_output("SHARE_OUTSIDE", tr("Share of the map outside the area of applicability")),
    ]


def read_files(run: Run) -> MapFiles:
    from ...core.predict.map_files import MapFiles

    classes, applicability, interval, spread = map(
        run.outputs.path, ("CLASSES", "APPLICABILITY", "INTERVAL", "SPREAD")
    )
    output, level = run.outputs.required_path("OUTPUT"), run.number("LEVEL") or MapFiles.level
    method, count = run.choice("BREAKS", BREAKS) * run.given("BREAKS"), run.integer("CLASS_COUNT") or 0
    return MapFiles(
        output, classes, applicability, interval, method, level, spread, count, run.numbers("BREAK_VALUES")
    )


def style_map(run: Run, mapped: Map) -> None:
    """Style the rasters, and withdraw those that did not apply."""
    set_numbers(run, share_outside=mapped.outside)
    target, labels = mapped.target, class_labels(mapped.breaks)
    for key in _PRODUCTS:
        if key in mapped.previews:
            style = product_style(key, target.task.logistic, mapped.stretch(key), target.unit, labels)
            run.outputs.style(key.upper(), style)
        else:
            run.outputs.withdraw(key.upper())


def write_units(run: Run, analysis: Analysis) -> None:
    from .output_layer import OutputLayer

    mapped, found = analysis.map, analysis.inputs.extraction
    if not (mapped and found and mapped.units is not None and mapped.breaks is not None):
        run.outputs.withdraw("UNIT_MAP")
        return
    table = mapped.units.rename(columns={"predicted": "susceptibility"}).assign(landslides=found.counts)
    units = OutputLayer.extending(found.points, table).keeping_names()
    run.outputs.write("UNIT_MAP", units, unit_style(lambda: units.names["class"], mapped.breaks))
