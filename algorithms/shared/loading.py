"""The layers that QGIS opens after a run, and their looks."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingContext, QgsProcessingLayerPostProcessorInterface

from .pile import Pile
from .style_files import Style


class _Styler(QgsProcessingLayerPostProcessorInterface):
    """Styles a layer once QGIS has loaded it, and keeps it from hiding the samples."""

    # QGIS holds only the C++ half, so the Python half must be kept alive until it has run.
    waiting: set[_Styler] = set()  # noqa: RUF012

    def __init__(self, style: Style | None, height: int, pile: Pile) -> None:
        super().__init__()
        self.style, self.height, self.pile = style, height, pile
        _Styler.waiting.add(self)

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        if self.style:
            self.style(layer)
            layer.triggerRepaint()
        if context.project():
            self.pile.add(layer, self.height, context.project().layerTreeRoot())
        _Styler.waiting.discard(self)


def load(context: Any, source: str, output: str) -> None:
    if context.project():
        details = QgsProcessingContext.LayerDetails(Path(source).stem, context.project(), output)
        context.addLayerToLoadOnCompletion(source, details)


def load_instead(context: Any, source: str, other: str | None) -> None:
    """If `source` is to be loaded, load `other` in its place, or nothing."""
    if source != other and context.willLoadLayerOnCompletion(source):
        layers = context.layersToLoadOnCompletion()
        details = layers.pop(source)
        context.setLayersToLoadOnCompletion(layers | ({other: details} if other else {}))


def style_on_load(context: Any, source: str, style: Style | None, height: int, pile: Pile) -> None:
    if context.willLoadLayerOnCompletion(source):
        details = context.layerToLoadOnCompletionDetails(source)
        details.setPostProcessor(_Styler(style, height, pile))
