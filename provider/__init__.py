"""The plugin's entry into QGIS. Nothing here imports a heavy library."""
