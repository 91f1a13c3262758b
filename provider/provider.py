"""The "Spatial CV" entry of the Processing Toolbox."""

from __future__ import annotations

import pkgutil
from importlib import import_module

from qgis.core import QgsApplication, QgsProcessingModelAlgorithm, QgsProcessingProvider
from qgis.PyQt.QtGui import QIcon

from .. import algorithms
from ..algorithms.shared.base import ICONS
from ..algorithms.shared.manual import manual_url

_MANUAL = {"soc": "soil-carbon", "susceptibility": "landslides"}


class SpatialCvProvider(QgsProcessingProvider):
    def id(self) -> str:
        return "spatialcv"

    def name(self) -> str:
        return "Spatial CV"

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(ICONS / "spatialcv.svg")

    def supportedOutputRasterLayerExtensions(self) -> list[str]:
        return ["tif", "tiff"]

    def supportedOutputRasterLayerFormatAndExtensions(self) -> list[tuple[str, str]]:
        """What QGIS 4 asks instead."""
        return [("GTiff", extension) for extension in self.supportedOutputRasterLayerExtensions()]

    def loadAlgorithms(self) -> None:
        for module in pkgutil.iter_modules(algorithms.__path__):
            if not module.ispkg:
                self.addAlgorithm(import_module(f"{algorithms.__name__}.{module.name}").ALGORITHM())
        self.add_chains()

    def add_chains(self) -> None:
        """A chain finds its steps through the registry, so this does nothing until the provider is in it."""
        if QgsApplication.processingRegistry().providerById(self.id()) is None:
            return
        for path in sorted((ICONS.parent / "models").glob("*.model3")):
            chain = QgsProcessingModelAlgorithm()
            if chain.fromFile(str(path)):
                chain.setHelpContent(
                    chain.helpContent() | {"HELP_URL": manual_url(_MANUAL.get(path.stem, "reference"))}
                )
                self.addAlgorithm(chain)
