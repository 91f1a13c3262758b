"""Means and totals with limits, or areas by class, for polygons."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from .shared import covariates, define, factors, running
from .shared.base import Algorithm
from .shared.compat import LINES, POINTS, POLYGON, POLYGONS, tr
from .shared.run import Run


class SummariseZones(Algorithm):
    GROUP = "use"
    MANUAL = "stocks"
    TAGS = "landslide,soil,carbon,stock,total,summarize,zonal,exposure"

    def displayName(self) -> str:
        return tr("Summarise by zones")

    def help(self) -> list[str]:
        return [
            tr("Gives each farm, province or other polygon its mean and its total, with limits."),
            tr(
                "Choose a saved model and the rasters that it was trained with. For a stock in t/ha the total is in "
                "tonnes. The limits allow for neighbouring errors being alike, and for the error of the overall level. "
                "Do not add them up over zones: add the whole as a zone of its own."
            ),
            tr(
                "With a susceptibility model it gives the km² and the share of each class, and counts the buildings "
                "or roads in each."
            ),
        ]

    def definitions(self) -> list[Any]:
        return [
            covariates.saved_model(),
            define.features(
                "ZONES",
                tr("Zones"),
                tr("Any polygons; they may overlap. By default the whole map is one."),
                [POLYGONS],
                optional=True,
            ),
            *covariates.rasters(),
            *factors.as_in_training(),
            define.features(
                "EXPOSED",
                tr("Buildings or roads"),
                tr(
                    "For susceptibility. Each counts in the highest class that it reaches; lines also give kilometres."
                ),
                [POINTS, LINES, POLYGONS],
                optional=True,
            ),
            define.number(
                "LEVEL",
                tr("Level of the limits"),
                tr("How often they should hold the true mean or total."),
                0.9,
                0.5,
                0.99,
            ),
            *define.advanced(covariates.by_order()),
            *covariates.band_names(),
            *covariates.grid(),
            running.force(),
            running.threads(),
            define.layer_output(
                "OUTPUT",
                tr("Zone summary"),
                tr(
                    "The zones with area_ha, mean, share_outside, and either totals and limits or figures by class."
                ),
                POLYGONS,
            ),
        ]

    def execute(self, run: Run) -> None:
        from ..core.workflows.zones import summarise_zones
        from .shared.output_layer import OutputLayer
        from .shared.styles import outlines

        model, rasters, zones = run.file("MODEL"), covariates.read_rasters(run), run.layer("ZONES")
        options = run.layer("EXPOSED"), run.number("LEVEL"), run.flag("BY_ORDER")
        found = run.compute(lambda job: summarise_zones(model, rasters, zones, *options, job))
        if zones:
            features = OutputLayer.extending(found.zones, found.table).keeping_names()
        else:
            features = OutputLayer.new(replace(found.zones.layer, table=found.table), POLYGON)
        run.outputs.write("OUTPUT", features, outlines)


ALGORITHM = SummariseZones
