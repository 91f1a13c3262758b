"""Applying a model to rasters."""

CLASS_NAMES = ("Very low", "Low", "Moderate", "High", "Very high")
# The order gives the numbers of the BREAKS parameter: only ever append.
BREAKS = ("quantile", "natural", "equal")
