"""The numerical core. It imports neither QGIS nor Qt."""
