"""A map and its companion rasters: their parameters and their looks."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...core.map import BREAKS, CLASS_NAMES
from ...core.palette import AMOUNT, SUSCEPTIBILITY
from . import define, styles
from .compat import tr
from .results import set_numbers
from .run import Run

if TYPE_CHECKING:
    from ...core.map.prediction import Map, MapFiles

_OUTSIDE_COLOURS = ("#b03d4750", "#00000000")  # Half-transparent slate, and nothing.


def breaks() -> list[Any]:
    options = [tr("Quantiles (equal areas)"), tr("Natural breaks"), tr("Equal intervals")]
    return define.advanced(
        define.choice("BREAKS", tr("Class breaks"), tr("How the five classes are parted."), options)
    )


def level() -> list[Any]:
    help = tr("The share of new samples that should lie between the prediction limits.")
    return define.advanced(define.number("LEVEL", tr("Level of the prediction limits"), help, 0.9, 0.5, 0.99))


def classes(by_default: bool = True) -> Any:
    help = tr("For susceptibility: five classes from very low to very high.")
    return define.raster_output("CLASSES", tr("Susceptibility classes"), help, True, by_default)


def interval(by_default: bool = True) -> Any:
    help = tr("For a quantity: the lower and the upper prediction limit, as two bands.")
    return define.raster_output("INTERVAL", tr("Prediction limits"), help, True, by_default)


def applicability() -> list[Any]:
    help = tr(
        "Shades where the map cannot be trusted. Band 1 is the dissimilarity index; band 2 is 1 inside and 0 outside."
    )
    return [
        define.raster_output("APPLICABILITY", tr("Area of applicability"), help, optional=True),
        define.number_output("SHARE_OUTSIDE", tr("Share of the map outside the area of applicability")),
    ]


def read_files(run: Run) -> MapFiles:
    from ...core.map.prediction import MapFiles

    classes, applicability, interval = map(run.outputs.path, ("CLASSES", "APPLICABILITY", "INTERVAL"))
    output, level = run.outputs.required_path("OUTPUT"), run.number("LEVEL") or MapFiles.level
    return MapFiles(output, classes, applicability, interval, run.choice("BREAKS", BREAKS), level)


def style_map(run: Run, mapped: Map, classify: bool) -> None:
    """Style the rasters, from the lowest layer to the highest, and withdraw those that did not apply."""
    outputs = run.outputs
    set_numbers(run, share_outside=mapped.outside)
    for name in ("INTERVAL", "CLASSES"):
        if name.lower() not in mapped.previews:
            outputs.withdraw(name)
    if "interval" in mapped.previews:
        outputs.style("INTERVAL", styles.ramp(AMOUNT, *mapped.stretch("interval"), band=2))
    if mapped.breaks is not None:
        spans = zip(CLASS_NAMES, [0, *mapped.breaks], [*mapped.breaks, 1], strict=True)
        labels = {
            float(code): f"{tr(name)} ({low:.2f}–{high:.2f})"
            for code, (name, low, high) in enumerate(spans, 1)
        }
        outputs.style("CLASSES", styles.classes(labels, SUSCEPTIBILITY))
    outputs.style(
        "OUTPUT", styles.ramp(SUSCEPTIBILITY, 0, 1) if classify else styles.ramp(AMOUNT, *mapped.stretch())
    )
    labels = {0.0: tr("Outside: do not trust the map"), 1.0: tr("Inside")}
    outputs.style("APPLICABILITY", styles.classes(labels, _OUTSIDE_COLOURS, band=2))
