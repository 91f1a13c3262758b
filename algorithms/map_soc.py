"""From soil samples and rasters to a validated map of soil organic carbon."""

from __future__ import annotations

from typing import Any

from .shared import covariates, define, maps, procedure, results
from .shared.compat import tr
from .shared.mapping import MappingAlgorithm


class MapSoc(MappingAlgorithm):
    TASK = "quantity"
    MANUAL = "soil-carbon"
    TAGS = "soil,soc,stock,kriging,interpolate,interpolation,geostatistics,regression,random forest"

    def displayName(self) -> str:
        return tr("Map soil organic carbon")

    def help(self) -> list[str]:
        return [
            tr(
                "Maps soil organic carbon from samples and rasters, and tells you how good the map really is."
            ),
            tr(
                "Choose your samples, the field that holds carbon, and rasters such as elevation, rainfall and land "
                "cover. Any other quantity that cannot be negative works as well."
            ),
            tr(
                "Kriging and tree models learn from the rasters and from nearby samples, and their average is "
                "applied to every cell. With no rasters, give an area: the samples are then interpolated by kriging."
            ),
            tr(
                "Open the report afterwards: it gives the error to expect on this map, and where not to trust it."
            ),
        ]

    def definitions(self) -> list[Any]:
        return [
            covariates.points(),
            covariates.target(tr("Carbon field"), tr("The measured values. The map is in the same unit.")),
            define.text(
                "UNIT",
                tr("Its unit"),
                tr(
                    "Such as t/ha, for the legend, the report and the model. 'Prepare samples' passes its own on."
                ),
            ),
            *covariates.rasters(tr("Covariate rasters; with none, the samples are interpolated")),
            covariates.area(),
            *define.advanced(*procedure.quantity_options()),
            *self.details(),
            *maps.level(),
            define.raster_output("OUTPUT", tr("Soil organic carbon"), tr("In the unit of the carbon field.")),
            maps.interval(),
            maps.spread(by_default=True),
            *maps.applicability(),
            results.model_file(label=tr("Model, needed for totals")),
            *results.report(),
            *results.tables(),
            *results.headline("RMSE", "R2"),
        ]


ALGORITHM = MapSoc
