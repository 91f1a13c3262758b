"""A sheet as a file, and as a layout in the user's project."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsLayoutExporter
from qgis.PyQt.QtCore import QSize

from ...core.io.write.refusals import FULL_DISK, unwritable
from ...core.runtime.errors import InputError
from ...core.runtime.names import unique_names
from .layout import Sheet

# On A4. Larger sheets are read from further off.
_DPI = 300


def require_format(path: Path) -> None:
    if path.suffix.lower() not in (".pdf", ".png"):
        raise InputError(f"'{path.name}' must be a PDF or a PNG; give it the ending .pdf or .png.")


def export(sheet: Sheet, path: Path) -> None:
    exporter, dpi = QgsLayoutExporter(sheet.layout), round(_DPI / sheet.zoom)
    sheet.layout.renderContext().setDpi(dpi)
    if path.suffix.lower() == ".png":
        whole = exporter.renderPageToImage(0, QSize(), dpi).save(str(path), "PNG", 80)
    else:
        settings = QgsLayoutExporter.PdfExportSettings()
        settings.dpi, settings.exportMetadata = dpi, False
        whole = exporter.exportToPdf(str(path), settings) == QgsLayoutExporter.ExportResult.Success
        whole = whole and path.read_bytes().rstrip().endswith(b"%%EOF")
    if not whole:
        raise unwritable(path, "it came out incomplete, as on a full disk", FULL_DISK)


def keep(sheet: Sheet, project: Any) -> str:
    """Add the layout, and its layers in a group that is not shown, under a new name; and return that."""
    manager = project.layoutManager()
    (name,) = unique_names([sheet.content.title], [each.name() for each in manager.layouts()])
    group = project.layerTreeRoot().addGroup(name)
    group.setItemVisibilityChecked(False)
    group.setExpanded(False)
    for layer in sheet.content.layers:
        group.addLayer(project.addMapLayer(layer, False))
    sheet.layout.setName(name)
    manager.addLayout(sheet.layout)
    return name
