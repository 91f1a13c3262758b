"""The looks that output layers load with."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from itertools import cycle
from math import ceil, floor, log10
from typing import Any

from qgis.core import (
    QgsCategorizedSymbolRenderer,
    QgsColorRampLegendNodeSettings,
    QgsColorRampShader,
    QgsFillSymbol,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsMarkerSymbol,
    QgsPalettedRasterRenderer,
    QgsRasterShader,
    QgsRendererCategory,
    QgsSingleBandPseudoColorRenderer,
    QgsSingleSymbolRenderer,
)
from qgis.PyQt.QtGui import QColor

from ...core.report.palette import AMOUNT, DISTINCT
from .compat import INTERPOLATED
from .style_files import Style


def ramp(colours: Sequence[str], low: float, high: float, band: int = 1, unit: str = "") -> Style:
    """A raster band in smoothly changing colours. Values may lie beyond the ends, unless those are 0 and 1."""
    steps = len(colours) - 1
    high = high if high > low else low + 1
    # So that the legend's stops are round numbers.
    power = 10 ** floor(log10((high - low) / steps / 4))
    low, high = (
        power * round(low / power),
        power * (round(low / power) + steps * ceil((high - low) / steps / power - 1e-9)),
    )
    shares = [index / steps for index in range(len(colours))]
    values = [low + share * (high - low) for share in shares]
    labels = [f"{round(value / power) * power:,.10g} {unit}".strip() for value in values]
    if (low, high) != (0, 1):
        labels[0], labels[-1] = "≤ " * (low != 0) + labels[0], "≥ " + labels[-1]

    def style(layer: Any) -> None:
        stops = [
            QgsGradientStop(share, QColor(colour)) for share, colour in zip(shares, colours, strict=True)
        ]
        gradient = QgsGradientColorRamp(stops[0].color, stops[-1].color, False, stops[1:-1])
        function = QgsColorRampShader(low, high, gradient, INTERPOLATED)
        function.setColorRampItemList(
            [
                QgsColorRampShader.ColorRampItem(value, stop.color, label)
                for value, stop, label in zip(values, stops, labels, strict=True)
            ]
        )
        legend = QgsColorRampLegendNodeSettings()
        legend.setMinimumLabel(labels[0])
        legend.setMaximumLabel(labels[-1])
        function.setLegendSettings(legend)
        shader = QgsRasterShader(low, high)
        shader.setRasterShaderFunction(function)
        renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), band, shader)
        renderer.setClassificationMin(low)
        renderer.setClassificationMax(high)
        layer.setRenderer(renderer)

    return style


def classes(labels: Mapping[float, str], colours: Sequence[str] = DISTINCT, band: int = 1) -> Style:
    """A raster band with a colour and a legend entry for each code."""

    def style(layer: Any) -> None:
        entries = [
            QgsPalettedRasterRenderer.Class(code, QColor(colours[index % len(colours)]), label)
            for index, (code, label) in enumerate(labels.items())
        ]
        layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), band, entries))

    return style


def first_band(band: Any) -> Style:
    """A stack by its first band, an `OutputBand`; QGIS would mix three unrelated bands into one colour."""

    def style(layer: Any) -> None:
        block = layer.dataProvider().block(1, layer.extent(), 64, 64)
        values = sorted(block.value(index) for index in range(64 * 64) if not block.isNoData(index)) or [0]
        ramp(AMOUNT, values[len(values) // 50], values[-1 - len(values) // 50])(layer)

    return classes(band.classes) if band.classes else style


def coloured_points(field: Callable[[], str], labels: Mapping[int, str]) -> Style:
    """Points coloured by a field of whole numbers. Its name is asked for late, since writing may change it."""

    def style(layer: Any) -> None:
        categories = []
        for index, (value, label) in enumerate(labels.items()):
            shape = ("circle", "square", "triangle", "diamond")[index // len(DISTINCT) % 4]
            look = {
                "name": shape,
                "color": DISTINCT[index % len(DISTINCT)],
                "outline_color": "white",
                "size": "2.2",
            }
            categories.append(QgsRendererCategory(value, QgsMarkerSymbol.createSimple(look), label))
        layer.setRenderer(QgsCategorizedSymbolRenderer(field(), categories))

    return style


def filled_polygons(
    field: Callable[[], str], labels: Mapping[Any, str], colours: Sequence[str] = DISTINCT
) -> Style:
    """Polygons coloured by a field of class numbers, whose name is asked for as in `coloured_points`."""

    def style(layer: Any) -> None:
        look = {"outline_color": "0,0,0,50", "outline_width": "0.1"}
        categories = [
            QgsRendererCategory(int(code), QgsFillSymbol.createSimple(look | {"color": colour}), label)
            for (code, label), colour in zip(labels.items(), cycle(colours))
        ]
        layer.setRenderer(QgsCategorizedSymbolRenderer(field(), categories))

    return style


def outlines(layer: Any) -> None:
    """Polygons that leave the ground in view."""
    look = {"style": "no", "outline_color": "#1d2b36", "outline_width": "0.2"}
    layer.setRenderer(QgsSingleSymbolRenderer(QgsFillSymbol.createSimple(look)))
