"""Spatial CV: maps from point samples, with accuracy figures that hold in space."""

from typing import Any


def classFactory(iface: Any) -> Any:
    """Return the plugin object; QGIS calls this when it loads the plugin."""
    from .provider.plugin import SpatialCvPlugin

    return SpatialCvPlugin()
