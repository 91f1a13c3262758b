"""The terrain variables on offer. This module imports nothing, so that dialogs can list them."""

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
# Aspect is circular, and raw catchment area spans so many orders of magnitude that only trees cope with it.
DEFAULT_VARIABLES = tuple(
    name for name in VARIABLES if name not in ("aspect", "catchment_area", "tri_wilson")
)
