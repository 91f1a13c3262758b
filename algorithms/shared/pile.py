"""The order of a run's layers in the Layers panel."""

from __future__ import annotations

from collections.abc import Collection
from itertools import takewhile
from typing import Any

from qgis.core import QgsRenderContext


class Pile:
    """QGIS loads layers in any order, beside the selected one. These go together, and rasters go just under the
    points, lines, outlines and `inputs` that are on top."""

    def __init__(self, inputs: Collection[str]) -> None:
        self._inputs, self._heights = inputs, dict[str, int]()

    def add(self, layer: Any, height: int, root: Any) -> None:
        self._heights[layer.id()] = height
        own = [
            node
            for each in sorted(self._heights, key=self._heights.__getitem__)
            if (node := root.findLayer(each))
        ]
        if not own:
            return
        others = [
            node
            for node in root.findLayers()
            if node.layerId() not in self._heights
            and node.isVisible()
            and node.layer()
            and node.layer().isSpatial()
        ]
        order = [node.layerId() for node in root.findLayers()]
        anchor, below = min(own, key=lambda node: order.index(node.layerId())), True
        if hasattr(layer, "bandCount") and others:
            above = list(takewhile(self._stays_above, others))
            anchor, below = (above[-1], True) if above else (others[0], False)
        parent = anchor.parent()
        # A layer that has no node leaves the project, so the copies come first.
        at = parent.children().index(anchor) + below
        for node in own:
            parent.insertChildNode(at, node.clone())
        for node in own:
            node.parent().removeChildNode(node)

    def _stays_above(self, node: Any) -> bool:
        layer = node.layer()
        if not hasattr(layer, "geometryType"):
            return False
        if int(layer.geometryType()) < 2 or layer.id() in self._inputs:
            return True
        symbols = layer.renderer().symbols(QgsRenderContext()) if layer.renderer() else []
        parts = [part for symbol in symbols for part in symbol.symbolLayers()]
        return all(
            part.layerType() == "SimpleLine" or part.properties().get("style") == "no" for part in parts
        )
