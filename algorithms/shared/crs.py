"""CRSs that outlast a thread.

QGIS caches a CRS under its name, but its definition belongs to the thread that first asked for it. Half a minute
after a background run that thread ends, and a temporary layer made there has a CRS that is valid and empty.
"""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication, QgsCoordinateReferenceSystem, QgsProcessingParameterCrs
from qgis.PyQt.QtCore import QThread

from .compat import WKT2


def wkt_of(crs: Any) -> str:
    """A CRS as text, or "" if it is not set."""
    if crs is None or not crs.isValid():
        return ""
    return crs.toWkt(WKT2) or _rebuilt(crs)


def _rebuilt(emptied: Any) -> str:
    from osgeo import osr

    name, reference = emptied.authid(), osr.SpatialReference()
    reference.SetFromUserInput(emptied.toProj() if not name or name.startswith("USER:") else name)
    return reference.ExportToWkt(["FORMAT=WKT2_2019"])


def keep_on_main_thread(algorithm: Any, parameters: dict[str, Any], context: Any) -> None:
    """Ask for every CRS that an output may take, before a background thread does."""
    if QThread.currentThread() != QgsApplication.instance().thread():
        return
    layers = context.project().mapLayers().values() if context.project() else ()
    chosen = [
        algorithm.parameterAsCrs(parameters, each.name(), context)
        for each in algorithm.parameterDefinitions()
        if isinstance(each, QgsProcessingParameterCrs)
    ]
    every = (*chosen, *(layer.crs() for layer in layers))
    for crs in {crs.authid() or wkt_of(crs): crs for crs in every}.values():
        QgsCoordinateReferenceSystem(crs.authid())
        QgsCoordinateReferenceSystem(wkt_of(crs))
