"""A simulated landscape to try the tools on."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsProcessingOutputRasterLayer, QgsProcessingOutputVectorLayer

from ..core.report.palette import AMOUNT, SUSCEPTIBILITY
from .shared import define, running, styles
from .shared.base import Algorithm
from .shared.compat import tr
from .shared.run import Run


class ExampleData(Algorithm):
    GROUP = "setup"
    MANUAL = "landslides"
    TAGS = "landslide,soil,tutorial,demo"

    def displayName(self) -> str:
        return tr("Create example data")

    def help(self) -> list[str]:
        return [
            tr("Simulates a mountain landscape with landslides and soil samples, to try the other tools on."),
            tr(
                "You get a DEM, five more covariates, geology, landslide outlines and points, soil profiles and farms. "
                "None of it is real. The true susceptibility and carbon are saved too, so that you can check "
                "your maps against them; do not use those two as covariates."
            ),
        ]

    def definitions(self) -> list[Any]:
        return [
            define.flag(
                "LOAD", tr("Add the layers to the project"), tr("Those that the tutorials use."), True
            ),
            running.seed(),
            define.folder_output(
                "OUTPUT", tr("Folder"), tr("The files' names start with 'simulated_'."), False, True
            ),
            QgsProcessingOutputRasterLayer("DEM", tr("Elevation")),
            QgsProcessingOutputRasterLayer("COVARIATES", tr("Covariates")),
            QgsProcessingOutputRasterLayer("GEOLOGY", tr("Geology")),
            QgsProcessingOutputVectorLayer("LANDSLIDES", tr("Landslides and stable points")),
            QgsProcessingOutputVectorLayer("SOIL", tr("Soil samples")),
            QgsProcessingOutputVectorLayer("INVENTORY", tr("Landslide outlines")),
            QgsProcessingOutputVectorLayer("SITES", tr("Sites of the soil profiles")),
            QgsProcessingOutputVectorLayer("HORIZONS", tr("Horizons of the soil profiles")),
            QgsProcessingOutputVectorLayer("FARMS", tr("Farms")),
            QgsProcessingOutputRasterLayer("TRUE_SUSCEPTIBILITY", tr("True susceptibility")),
            QgsProcessingOutputRasterLayer("TRUE_SOC", tr("True soil organic carbon")),
        ]

    def execute(self, run: Run) -> None:
        from ..core.prepare.simulation.example import example_data
        from ..core.prepare.simulation.landscape import ROCKS

        folder, seed = run.outputs.required_path("OUTPUT"), run.integer("SEED")
        paths = run.compute(lambda job: example_data(folder, seed, job))
        looks = {
            "geology": styles.classes(ROCKS),
            "landslides": styles.coloured_points(lambda: "landslide", {0: tr("Stable"), 1: tr("Landslide")}),
            "farms": styles.outlines,
            "inventory": styles.outlines,
            "true_susceptibility": styles.ramp(SUSCEPTIBILITY, 0, 1),
            "true_soc": styles.ramp(AMOUNT, 5, 60),
        }
        for name, path in paths.items():
            run.outputs.in_folder(name.upper(), path, looks.get(name))
        if run.flag("LOAD"):
            for name in ("covariates", "geology", "dem", "farms", "inventory", "sites", "horizons"):
                run.outputs.load(name.upper())


ALGORITHM = ExampleData
