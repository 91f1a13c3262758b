"""A map as a printed sheet, through QGIS's layout engine."""
