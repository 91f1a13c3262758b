"""From an inventory, or presences and absences, to a validated susceptibility map."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..core.runtime.errors import InputError, listed
from .shared import covariates, define, factors, inventory, maps, procedure, results
from .shared.compat import LINES, POINTS, POLYGONS, tr
from .shared.mapping import MappingAlgorithm
from .shared.run import Run

if TYPE_CHECKING:
    from ..core.prepare.inputs import Source


class MapSusceptibility(MappingAlgorithm):
    TASK = "landslides"
    MANUAL = "landslides"
    TAGS = "landslide,hazard,inventory,slope stability,random forest"

    def displayName(self) -> str:
        return tr("Map landslide susceptibility")

    def help(self) -> list[str]:
        return [
            tr(
                "Makes a susceptibility map from a landslide inventory and a DEM, and tells you how good it really is."
            ),
            tr(
                "Choose your landslides, as polygons, points or lines, and an elevation model. Add geology, faults and "
                "other rasters if you have them. If landslides were not looked for everywhere, give the surveyed area."
            ),
            tr(
                "The landslides are compared with many random draws of the other ground. Ground flatter than "
                "practically every landslide is left out, and takes the lowest class. If you have points of stable "
                "ground too, set the landslide field."
            ),
            tr(
                "Several models are tested by spatial cross-validation. Their average is applied to every cell. "
                "Open the report afterwards: it gives the accuracy to expect on this map, and where not to trust it."
            ),
        ]

    def definitions(self) -> list[Any]:
        return [
            define.features(
                "INPUT",
                tr("Landslides"),
                tr(
                    "An inventory of polygons, points or lines; or points of both landslides and stable ground."
                ),
                [POINTS, LINES, POLYGONS],
            ),
            factors.dem(tr("Elevation model (DEM); needed unless the rasters hold the terrain")),
            inventory.surveyed(tr("Where landslides were looked for. Only this ground is learned from.")),
            *factors.vectors(),
            *covariates.rasters(tr("Other rasters, such as rainfall or vegetation")),
            covariates.area(),
            covariates.target(
                tr("Landslide field, if there are stable points too"),
                tr(
                    "1 for a landslide and 0 for stable ground; or yes and no. Leave it empty for an inventory."
                ),
                optional=True,
            ),
            *define.advanced(
                define.features(
                    "UNITS",
                    tr("Mapping units"),
                    tr("Polygons to map in place of cells, such as those of 'Slope units'."),
                    [POLYGONS],
                    optional=True,
                ),
                inventory.highest(),
                inventory.bias(),
                define.number(
                    "MIN_SLOPE",
                    tr("Least slope (degrees)"),
                    tr(
                        "Flatter ground is left out, and takes the lowest class. By default the slope below which "
                        "only 1% of landslides start; 0 keeps all ground."
                    ),
                    None,
                    highest=90,
                ),
                covariates.positive(),
                factors.elevation_unit(),
            ),
            *maps.breaks(),
            *self.details(),
            *procedure.threshold(),
            define.raster_output("OUTPUT", tr("Susceptibility"), tr("From 0 (low) to 1 (high).")),
            maps.classes(),
            *maps.applicability(),
            maps.spread(),
            define.layer_output(
                "UNIT_MAP",
                tr("Map of the units"),
                tr("With mapping units: the polygons with their susceptibility, class and landslides."),
                POLYGONS,
            ),
            results.model_file(label=tr("Model, needed for areas by zone")),
            *results.report(),
            *results.tables(),
            *results.headline("AUC"),
        ]

    def source(self, run: Run) -> Source:
        from ..core.prepare.landslides import Inventory

        if run.given("TARGET"):
            if unused := [name for name in ("UNITS", "BIAS") if run.given(name)] + ["HIGHEST"] * run.flag(
                "HIGHEST"
            ):
                raise InputError(
                    f"{listed(unused)} can apply only to an inventory; clear either that or TARGET."
                )
            return super().source(run)
        if run.given("FOLD_FIELDS"):
            raise InputError(
                "The absences of an inventory have no ready-made folds; clear FOLD_FIELDS, or set TARGET."
            )
        return Inventory(
            run.required_layer("INPUT"),
            covariates.read_rasters(run),
            run.layer("SURVEYED"),
            run.number("MIN_SLOPE"),
            run.flag("HIGHEST"),
            run.layer("BIAS"),
            run.layer("UNITS"),
            run.text("GROUP_FIELD") or None,
        )


ALGORITHM = MapSusceptibility
