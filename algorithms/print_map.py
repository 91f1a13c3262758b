"""A map as a finished sheet."""

from __future__ import annotations

from html import escape
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsProject

from .shared import define, running
from .shared.base import Algorithm
from .shared.compat import LINES, NO_THREADING, POINTS, POLYGONS, in_desktop, tr
from .shared.run import Run

_PAPERS = {
    "A4": (210, 297),
    "A3": (297, 420),
    "A2": (420, 594),
    "A1": (594, 841),
    "US Letter": (215.9, 279.4),
}


class PrintMap(Algorithm):
    GROUP = "use"
    MANUAL = "printing"
    TAGS = "landslide,soil,layout,pdf,png,sheet,export,hillshade,legend"

    def displayName(self) -> str:
        return tr("Print a map")

    def help(self) -> list[str]:
        return [
            tr("Makes a finished sheet of a map, as a PDF or a picture."),
            tr(
                "It has a legend, scale bar, north arrow and grid, and the sentence on the map's accuracy. Ground "
                "outside the area of applicability is hatched. The map keeps any colours that you gave it."
            ),
            tr("To change anything, open the layout that it leaves under Project > Layouts."),
        ]

    def flags(self) -> Any:
        return super().flags() | NO_THREADING  # Layouts belong to the main thread.

    def definitions(self) -> list[Any]:
        return [
            define.raster(
                "MAP", tr("Map"), tr("The map itself, its classes, its limits or its standard deviation.")
            ),
            define.raster("DEM", tr("Elevation model, for the hillshade"), tr("In any CRS."), optional=True),
            define.vector(
                "INPUT",
                tr("Samples or landslides to show"),
                tr("The legend calls them by the layer's name."),
                [POINTS, LINES, POLYGONS],
            ),
            define.text("TITLE", tr("Title"), tr("By default, what the map shows.")),
            define.choice("PAPER", tr("Paper"), tr("It is turned to suit the map."), list(_PAPERS)),
            *define.advanced(
                define.raster(
                    "APPLICABILITY",
                    tr("Area of applicability"),
                    tr(
                        "By default the one made with the map, if it is in the project or in the same folder."
                    ),
                    optional=True,
                )
            ),
            running.force(),
            define.file_output(
                "OUTPUT",
                tr("Sheet"),
                tr("A PDF or a PNG picture."),
                "PDF (*.pdf);;PNG (*.png)",
                optional=False,
            ),
            define.text_output("LAYOUT", tr("Name of the layout, in the desktop")),
        ]

    def execute(self, run: Run) -> None:
        from .sheet.content import content_of
        from .sheet.export import export, keep, require_format
        from .sheet.layout import Sheet

        path, project = run.outputs.required_path("OUTPUT"), run.context.project() or QgsProject()
        require_format(path)
        sheet = Sheet(project, content_of(run, project), run.choice("PAPER", list(_PAPERS.values())))
        export(sheet, path)
        run.check()
        run.outputs.results["LAYOUT"] = keep(sheet, project) if in_desktop() else ""

    def processAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        results = super().processAlgorithm(parameters, context, feedback)
        if results.get("LAYOUT"):
            _announce(Path(results["OUTPUT"]), results["LAYOUT"])
        return results


def _announce(sheet: Path, layout: str) -> None:
    """The dialog of a tool that runs on the main thread gives no sign that it has finished."""
    from qgis.utils import iface

    link = f'<a href="{sheet.absolute().as_uri()}">{escape(sheet.name)}</a>'
    text = tr("Open {}, or edit '{}' under Project &gt; Layouts.").format(link, escape(layout))
    iface.messageBar().pushMessage(tr("Printed"), text, Qgis.MessageLevel.Success, 0)


ALGORITHM = PrintMap
