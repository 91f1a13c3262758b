"""Adds the provider to Processing, and takes it away again."""

from __future__ import annotations

from qgis.core import QgsApplication

from .libraries import use_private_folder
from .provider import SpatialCvProvider


class SpatialCvPlugin:
    def __init__(self) -> None:
        self.provider: SpatialCvProvider | None = None

    def initProcessing(self) -> None:
        """The only call that `qgis_process` makes."""
        if self.provider is None:
            use_private_folder()
            self.provider = SpatialCvProvider()
            QgsApplication.processingRegistry().addProvider(self.provider)
            self.provider.add_chains()
            self.provider.algorithmsLoaded.emit()

    def initGui(self) -> None:
        self.initProcessing()

    def unload(self) -> None:
        if self.provider is not None:
            QgsApplication.processingRegistry().removeProvider("spatialcv")
            self.provider = None
