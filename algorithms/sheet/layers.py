"""The layers that a sheet draws. They are copies, so that the user's own keep their looks."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsFeature,
    QgsFillSymbol,
    QgsGeometry,
    QgsHillshadeRenderer,
    QgsLinePatternFillSymbolLayer,
    QgsLineSymbol,
    QgsMarkerSymbol,
    QgsSingleSymbolRenderer,
    QgsVectorLayer,
)

from ..shared.compat import resample_smoothly, tr
from ..shared.map_styles import product_style

if TYPE_CHECKING:
    from ...core.predict.finished import FinishedMap

_HATCH = "20,60,110"
_OPACITY_OVER_RELIEF = 0.75


def coloured(source: Any, found: FinishedMap, in_project: bool, over_relief: bool) -> Any:
    """The map as the user sees it, or else in its usual colours."""
    layer, saved = source.clone(), Path(found.raster.path).with_suffix(".qml")
    # Processing opens a file without its style.
    styled = in_project or (saved.exists() and layer.loadNamedStyle(str(saved))[1])
    kind = layer.renderer().type()
    if kind == "singlebandgray" or (found.product and (kind == "multibandcolor" or not styled)):
        relative = found.names == ["susceptibility"]
        product_style(found.product, relative, found.stretch, found.unit, found.classes)(layer)
    if layer.renderer().type() == "singlebandpseudocolor":
        shader = layer.renderer().shader().rasterShaderFunction()
        settings = type(shader.legendSettings())(shader.legendSettings())
        # On paper, values are read off a few patches more easily than off a bar with two labels.
        settings.setUseContinuousLegend(len(shader.colorRampItemList()) > 12)
        shader.setLegendSettings(settings)
    if over_relief:
        layer.renderer().setOpacity(min(layer.renderer().opacity(), _OPACITY_OVER_RELIEF))
    layer.setScaleBasedVisibility(False)
    return layer


def relief(dem: Any, exaggeration: float) -> Any:
    layer = dem.clone()
    layer.setName(tr("Hillshade"))
    renderer = QgsHillshadeRenderer(layer.dataProvider(), 1, 315, 50)
    renderer.setZFactor(exaggeration)
    renderer.setOpacity(0.7)
    layer.setRenderer(renderer)
    layer.brightnessFilter().setBrightness(35)
    resample_smoothly(layer)
    return layer


def hatched(outlines: Sequence[bytes], crs: Any) -> Any:
    layer = QgsVectorLayer(
        "MultiPolygon", tr("Outside the area of applicability: do not trust the map"), "memory"
    )
    layer.setCrs(crs)
    features = [QgsFeature() for _ in outlines]
    for feature, wkb in zip(features, outlines, strict=True):
        geometry = QgsGeometry()
        geometry.fromWkb(wkb)
        feature.setGeometry(geometry)
    layer.dataProvider().addFeatures(features)
    # A tint shows patches too small to hold a line, and white edges show the lines on dark ground.
    symbol = QgsFillSymbol.createSimple({"color": f"{_HATCH},45", "outline_style": "no"})
    for colour, width in (("255,255,255,200", "0.45"), (f"{_HATCH},255", "0.2")):
        lines = QgsLinePatternFillSymbolLayer()
        lines.setSubSymbol(QgsLineSymbol.createSimple({"color": colour, "width": width}))
        lines.setDistance(1.2)
        lines.setLineAngle(45)
        symbol.appendSymbolLayer(lines)
    layer.setRenderer(QgsSingleSymbolRenderer(symbol))
    return layer


def observed(source: Any) -> Any:
    """In black, unless the layer tells its features apart."""
    layer = source.clone()
    layer.setScaleBasedVisibility(False)
    if layer.renderer().type() == "singleSymbol":
        size = min(max(30 / max(layer.featureCount(), 1) ** 0.5, 0.6), 1.6)
        dot = {"color": "black", "outline_color": "white", "outline_width": f"{size / 10}", "size": f"{size}"}
        symbols = (
            QgsMarkerSymbol.createSimple(dot),
            QgsLineSymbol.createSimple({"color": "black", "width": "0.3"}),
            QgsFillSymbol.createSimple({"style": "no", "outline_color": "black", "outline_width": "0.18"}),
        )
        layer.setRenderer(QgsSingleSymbolRenderer(symbols[min(int(layer.geometryType()), 2)]))
    return layer


def shown_band(layer: Any) -> int:
    return max([*layer.renderer().usesBands()[:1], 1])
