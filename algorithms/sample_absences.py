"""Presence and absence points from a presence-only inventory."""

from __future__ import annotations

from typing import Any

from .shared import covariates, define, inventory, running
from .shared.base import Algorithm
from .shared.compat import LINES, POINTS, POLYGONS, tr
from .shared.run import Run


class SampleAbsences(Algorithm):
    GROUP = "prepare"
    MANUAL = "preparing-data"
    TAGS = "landslide,inventory,pseudo-absence,background"

    def displayName(self) -> str:
        return tr("Sample absences")

    def help(self) -> list[str]:
        return [
            tr("Turns a landslide inventory into the presence and absence points that a model needs."),
            tr(
                "Absences are drawn at random where all rasters have data, never in a cell that a landslide "
                "touches. Give the surveyed area if you can: otherwise unmapped ground is taken as stable."
            ),
            tr(
                "A wide buffer leaves only ground that is easy to tell from landslides, so it raises the AUC "
                "without improving the map. And since you choose the ratio, the map shows relative "
                "susceptibility, not the probability of a landslide."
            ),
            tr(
                "Use the field 'presence' as the target. The field 'cv_group' keeps each landslide in one fold, and "
                "'cv_origin' tells reports how the points were made. A map from these points hangs on this one draw; "
                "for a steady one, give the inventory itself to 'Map landslide susceptibility'."
            ),
        ]

    def definitions(self) -> list[Any]:
        return [
            define.features(
                "INPUT",
                tr("Inventory"),
                tr("The landslides, as polygons, points or lines."),
                [POINTS, LINES, POLYGONS],
            ),
            *covariates.rasters(),
            define.features(
                "AREA",
                tr("Surveyed area"),
                tr("Where landslides were looked for. Needed if there are no rasters."),
                [POLYGONS],
                optional=True,
            ),
            define.features(
                "EXCLUDE",
                tr("Ground to exclude"),
                tr("Where no absence may lie, such as water and ice."),
                [POLYGONS, LINES],
                optional=True,
            ),
            define.number(
                "RATIO", tr("Absences for each presence"), tr("1 gives balanced classes."), 1, lowest=0.01
            ),
            define.number(
                "BUFFER",
                tr("Least distance from a landslide (metres)"),
                tr(
                    "About the error of your outlines or, for points, a landslide's radius. More inflates the AUC."
                ),
                0,
            ),
            define.integer(
                "POINTS_PER_POLYGON",
                tr("Most presence points in one polygon"),
                tr("Each lies in a cell of its own, so small landslides get fewer."),
                1,
                lowest=1,
            ),
            *define.advanced(inventory.highest(), inventory.bias()),
            *covariates.grid(),
            running.force(),
            running.seed(),
            running.threads(),
            define.layer_output(
                "OUTPUT",
                tr("Presence and absence points"),
                tr("With 'presence' (1 or 0), 'cv_group', 'cv_origin' and the inventory's fields."),
                POINTS,
                optional=False,
            ),
            define.number_output("PRESENCES", tr("Presences")),
            define.number_output("ABSENCES", tr("Absences")),
        ]

    def execute(self, run: Run) -> None:
        from ..core.prepare.absences import PRESENCE_FIELD, sample_absences
        from .shared.output_layer import OutputLayer
        from .shared.styles import coloured_points

        layer, rasters = run.required_layer("INPUT"), covariates.read_rasters(run)
        limits = run.layer("AREA"), run.layer("EXCLUDE")
        settings = (
            run.number("RATIO"),
            run.number("BUFFER"),
            run.integer("POINTS_PER_POLYGON"),
            run.integer("SEED"),
        )
        placing = run.flag("HIGHEST"), run.layer("BIAS")
        drawn = run.compute(lambda job: sample_absences(layer, rasters, *limits, *settings, job, *placing))
        features = OutputLayer.derived(layer, drawn.feature, drawn.x, drawn.y, drawn.table)
        labels = {0: tr("Absence"), 1: tr("Presence")}
        run.outputs.write("OUTPUT", features, coloured_points(lambda: features.names[PRESENCE_FIELD], labels))
        presences = int(drawn.table[PRESENCE_FIELD].sum())
        run.outputs.results.update(PRESENCES=presences, ABSENCES=len(drawn.table) - presences)


ALGORITHM = SampleAbsences
