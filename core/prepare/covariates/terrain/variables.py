"""The terrain variables and elevation units on offer. It imports nothing heavy, so that dialogs can list them."""

import re

ELEVATION_NAME = re.compile(r"elev.*|dem|dtm|height", re.IGNORECASE)
# In the order of the bands and of the tool's options, so new ones go at the end.
VARIABLES = (
    "elevation",
    "slope",
    "aspect",
    "northness",
    "eastness",
    "profile_curvature",
    "plan_curvature",
    "tpi",
    "tri",
    "roughness",
    "relief_ratio",
    "flow_direction",
    "catchment_area",
    "twi",
    "spi",
    "sti",
    "drainage_density",
    "direct_radiation",
    "direct_duration",
    "log_catchment_area",
    "tri_wilson",
)
# Northness and eastness hold what aspect does, and raw catchment area spans so many orders of magnitude that
# only trees cope with it.
DEFAULT_VARIABLES = tuple(
    name for name in VARIABLES if name not in ("aspect", "catchment_area", "tri_wilson")
)
# Ruggedness, roughness, stream power and sediment transport mostly repeat slope, and radiation repeats it with aspect.
LANDSLIDE_VARIABLES = (
    "elevation",
    "slope",
    "northness",
    "eastness",
    "profile_curvature",
    "plan_curvature",
    "tpi",
    "relief_ratio",
    "twi",
    "drainage_density",
)
UNITS = {
    "elevation": "m",
    "slope": "degrees",
    "aspect": "degrees",
    "profile_curvature": "1/m",
    "plan_curvature": "1/m",
    "tpi": "m",
    "tri": "m",
    "tri_wilson": "m",
    "roughness": "m",
    "catchment_area": "m²",
    "drainage_density": "km/km²",
    "direct_radiation": "Wh/m²",
    "direct_duration": "hours",
}
# Metres in each, in the order of the tool's options.
ELEVATION_UNITS = {
    "metres": 1.0,
    "feet": 0.3048,
    "US survey feet": 1200 / 3937,
    "decimetres": 0.1,
    "centimetres": 0.01,
    "millimetres": 0.001,
    "kilometres": 1000.0,
}
