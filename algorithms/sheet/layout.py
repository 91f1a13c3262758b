"""The items of a sheet, and where they lie. Lengths are millimetres on A4, and grow with the paper."""

from __future__ import annotations

import base64
import textwrap
from collections.abc import Sequence
from math import ceil, floor, log10
from typing import Any, NamedTuple

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemMapGrid,
    QgsLayoutItemPicture,
    QgsLayoutItemScaleBar,
    QgsLayoutPoint,
    QgsLayoutSize,
    QgsLineSymbol,
    QgsMapLayerLegendUtils,
    QgsPrintLayout,
    QgsRectangle,
    QgsTextFormat,
)
from qgis.PyQt.QtCore import QRectF, Qt
from qgis.PyQt.QtGui import QFont, QFontMetricsF

from ...core.runtime.wording import round_down
from ..shared.base import ICONS
from ..shared.compat import METRES, set_label_font, set_legend_font, tr
from .layers import shown_band
from .view import View

# The key is a column beside the map on a wide sheet, and a strip below it on an upright one.
_MARGIN, _COLUMN, _STRIP, _GAP = 10, 52, 48, 6
_MM_A_POINT = 25.4 / 72


class Content(NamedTuple):
    """`layers` run from the top down. `legend` pairs some of them with their headings. `crs` is the grid's."""

    title: str
    sentence: str
    credit: str
    layers: Sequence[Any]
    legend: Sequence[tuple[Any, str]]
    view: View
    crs: Any


class Sheet:
    """`paper` is in millimetres, upright. It is turned if the map is then larger."""

    def __init__(self, project: Any, content: Content, paper: tuple[float, float]) -> None:
        self.content, self.zoom = content, (paper[0] / 210) ** 0.6
        self.layout = QgsPrintLayout(project)
        self.layout.initializeDefaults()
        size = min(paper, paper[::-1], key=lambda size: self._units_a_millimetre(self._map_box(*size)))
        self.layout.pageCollection().page(0).setPageSize(QgsLayoutSize(*size))
        width, box = size[0] / self.zoom, self._map_box(*size)
        self._label(
            "title", content.title, 16, QRectF(_MARGIN, _MARGIN - 2, width - 2 * _MARGIN, box.top() - _MARGIN)
        )
        self.map, scale = self._map(box)
        self._grid()
        if size[0] > size[1]:
            left, foot = box.right() + _GAP, box.bottom() + 8
            self._legend(content.legend, QRectF(left, box.top() - 3, _COLUMN, box.height() - 50))
            self._bearings(left, box.bottom() - 48, scale)
        else:
            top, foot = box.bottom() + 6, box.bottom() + 8 + _STRIP
            for at, entries in enumerate((content.legend[:1], content.legend[1:])):
                self._legend(entries, QRectF(box.left() + at * (_COLUMN + 10), top, _COLUMN, _STRIP))
            self._bearings(box.right() - _COLUMN, top + 2, scale)
        room = QRectF(_MARGIN, foot, width - 2 * _MARGIN, size[1] / self.zoom - foot - 2)
        self._label("accuracy", content.sentence, 9, room)

    def _map_box(self, width: float, height: float) -> QRectF:
        wide, width, height = width > height, width / self.zoom - 2 * _MARGIN, height / self.zoom
        top = _MARGIN + 2 + _text_height(self.content.title, 16, width)
        bottom = height - _MARGIN - 8 - _text_height(self.content.sentence, 9, width) - _STRIP * (not wide)
        return QRectF(_MARGIN + 5, top, width - 5 - (_GAP + _COLUMN) * wide, max(bottom - top, 80))

    def _bearings(self, left: float, top: float, scale: float) -> None:
        self._north_arrow(QRectF(left + 1, top, 7, 14))
        if scale:
            self._scale_bar(QRectF(left, top + 16, _COLUMN, 12), scale)
        self._label("credit", self._credit(scale), 7, QRectF(left, top + 27, _COLUMN, 21))

    def _units_a_millimetre(self, box: QRectF) -> float:
        west, south, east, north = self.content.view.bounds
        return max((east - west) / box.width(), (north - south) / box.height()) / self.zoom

    def _add(self, item: Any, name: str, box: QRectF) -> Any:
        item.setId(name)
        self.layout.addLayoutItem(item)
        item.attemptResize(QgsLayoutSize(box.width() * self.zoom, box.height() * self.zoom))
        item.attemptMove(QgsLayoutPoint(box.left() * self.zoom, box.top() * self.zoom))
        return item

    def _format(self, points: float) -> Any:
        look = QgsTextFormat()
        look.setFont(_font(points))
        look.setSize(points * self.zoom)
        return look

    def _label(self, name: str, text: str, points: float, box: QRectF) -> None:
        label = QgsLayoutItemLabel(self.layout)
        label.setText(as_text(text))
        set_label_font(label, self._format(points))
        label.setHAlign(Qt.AlignmentFlag.AlignLeft)
        self._add(label, name, box)

    def _map(self, box: QRectF) -> tuple[Any, float]:
        """Also returns the scale's denominator, which has two figures; 0 if there is none."""
        view, step = self.content.view, 1.02 * self._units_a_millimetre(box)
        scale = step * 1000 * view.metres
        if scale:
            power = 10 ** (floor(log10(scale)) - 1)
            scale = ceil(scale / power) * power
            step = scale / 1000 / view.metres
        item = self._add(QgsLayoutItemMap(self.layout), "map", box)
        crs = (
            QgsCoordinateReferenceSystem(f"PROJ:{view.crs}") if view.crs.startswith("+") else self.content.crs
        )
        item.setCrs(crs)
        middle = QgsRectangle(*view.bounds).center()
        across, up = (side * self.zoom * step / 2 for side in (box.width(), box.height()))
        item.zoomToExtent(
            QgsRectangle(middle.x() - across, middle.y() - up, middle.x() + across, middle.y() + up)
        )
        item.setLayers(list(self.content.layers))
        item.setKeepLayerSet(True)
        item.setFrameEnabled(True)
        self.layout.setReferenceMap(item)
        return item, scale

    def _grid(self) -> None:
        grid, crs, kinds = self.map.grid(), self.content.crs, QgsLayoutItemMapGrid
        extent = QgsCoordinateTransform(self.map.crs(), crs, self.layout.project()).transformBoundingBox(
            self.map.extent()
        )
        interval = round_down(
            min(max(extent.width(), extent.height()) / 3, 90 if crs.isGeographic() else 1e9)
        )
        grid.setEnabled(True)
        if crs != self.map.crs():
            grid.setCrs(crs)
        grid.setIntervalX(interval)
        grid.setIntervalY(interval)
        grid.setLineSymbol(QgsLineSymbol.createSimple({"color": "0,0,0,70", "width": "0.12"}))
        grid.setAnnotationEnabled(True)
        grid.setAnnotationTextFormat(self._format(7))
        grid.setAnnotationPrecision(max(-floor(log10(interval)), 0))
        if crs.isGeographic():
            grid.setAnnotationFormat(kinds.AnnotationFormat.DecimalWithSuffix)
        sides, shown = kinds.BorderSide, kinds.DisplayMode
        grid.setAnnotationDirection(kinds.AnnotationDirection.Vertical, sides.Left)
        for side, mode in (
            (sides.Left, shown.LatitudeOnly),
            (sides.Bottom, shown.LongitudeOnly),
            (sides.Top, shown.HideAll),
            (sides.Right, shown.HideAll),
        ):
            grid.setAnnotationDisplay(mode, side)
        self.map.updateBoundingRect()

    def _legend(self, layers: Sequence[tuple[Any, str]], box: QRectF) -> None:
        if not layers:
            return
        legend = QgsLayoutItemLegend(self.layout)
        legend.setLinkedMap(self.map)
        legend.setAutoUpdateModel(False)
        legend.setBackgroundEnabled(False)
        legend.setBoxSpace(0)
        root, model = legend.model().rootGroup(), legend.model()
        root.clear()
        for layer, heading in layers:
            node = root.addLayer(layer)
            node.setCustomProperty("legend/title-label", as_text(textwrap.fill(heading, 25)))
            # QGIS would repeat the heading as "Band 1: …".
            entries = [str(entry.data(Qt.ItemDataRole.DisplayRole)) for entry in model.layerLegendNodes(node)]
            if hasattr(layer, "bandCount") and entries[:1] == [
                layer.dataProvider().displayBandName(shown_band(layer))
            ]:
                QgsMapLayerLegendUtils.setLegendNodeOrder(node, list(range(1, len(entries))))
            model.refreshLayerLegend(node)
        rows = sum(len(model.layerLegendNodes(node)) + 1 for node in root.children())
        shrink = min(box.height() / (7 * rows), 1)
        set_legend_font(legend, self._format(9 * max(shrink, 0.7)), 2.5 * shrink * self.zoom)
        legend.setSymbolWidth(7 * self.zoom)
        legend.setSymbolHeight(4 * shrink * self.zoom)
        self._add(legend, "legend", box)

    def _north_arrow(self, box: QRectF) -> None:
        arrow = QgsLayoutItemPicture(self.layout)
        # Held in the layout, so that a project opens without the plugin.
        picture = base64.b64encode((ICONS / "north.svg").read_bytes()).decode()
        arrow.setPicturePath(f"base64:{picture}", QgsLayoutItemPicture.Format.FormatSVG)
        arrow.setLinkedMap(self.map)
        arrow.setNorthMode(QgsLayoutItemPicture.NorthMode.TrueNorth)
        self._add(arrow, "north arrow", box)

    def _scale_bar(self, box: QRectF, scale: float) -> None:
        bar, half = (
            QgsLayoutItemScaleBar(self.layout),
            round_down(0.4 * box.width() * self.zoom * scale / 1000),
        )
        bar.setLinkedMap(self.map)
        bar.setUnits(METRES)
        bar.setMapUnitsPerScaleBarUnit(1000 if half >= 500 else 1)
        bar.setUnitLabel("km" if half >= 500 else "m")
        bar.setNumberOfSegments(2)
        bar.setNumberOfSegmentsLeft(0)
        bar.setUnitsPerSegment(half)
        bar.setHeight(1.6 * self.zoom)
        bar.setLabelBarSpace(1.2 * self.zoom)
        bar.setTextFormat(self._format(8))
        self._add(bar, "scale bar", box)

    def _credit(self, scale: float) -> str:
        crs = self.content.crs
        lines = [tr("Scale 1:{:,.0f} at full size").format(scale)] * bool(scale)
        lines.append(
            tr("Grid: {}").format(
                ", ".join(filter(None, [crs.description(), crs.authid()])) or tr("the map's own")
            )
        )
        lines += [tr("Drawn in an equal-area projection")] * (crs != self.map.crs())
        return "\n".join([*lines, self.content.credit])


def as_text(text: str) -> str:
    """QGIS would run what stands in [% %], and replace $CURRENT_DATE. An invisible joiner breaks up both."""
    return text.replace("[%", "[\u2060%").replace("$CURRENT", "$\u2060CURRENT")


def _font(points: float) -> QFont:
    font = QFont()
    font.setStyleHint(QFont.StyleHint.SansSerif)
    font.setBold(points > 12)
    return font


def _text_height(text: str, points: float, width: float) -> float:
    font, pixels = _font(points), 100
    font.setPixelSize(pixels)
    size = points * _MM_A_POINT / pixels
    room = QRectF(0, 0, 0.95 * width / size, 1e6)
    return QFontMetricsF(font).boundingRect(room, int(Qt.TextFlag.TextWordWrap), text).height() * size
