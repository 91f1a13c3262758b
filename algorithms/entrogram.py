"""The entrogram of rasters and of point fields, and local ELSA."""

from __future__ import annotations

from typing import Any

from ..core.report.palette import DISSIMILARITY
from .shared import covariates, define, results, running, studies, styles
from .shared.base import Algorithm
from .shared.compat import POINTS, tr
from .shared.run import Run


class Entrogram(Algorithm):
    GROUP = "study"
    MANUAL = "studies"
    TAGS = "elsa,variogram"

    def displayName(self) -> str:
        return tr("Entrogram (spatial autocorrelation)")

    def help(self) -> list[str]:
        return [
            tr("Measures over what distance each covariate stays alike, for measurements and for classes."),
            tr(
                "ELSA is 0 where a place is like all its neighbours, and rises as they become mixed and unlike it. "
                "The entrogram is its mean within a growing radius. A curve that stays low means strong "
                "autocorrelation, under which random cross-validation can flatter a model."
            ),
            tr("Give classes, such as geology, as categorical rasters or fields. Their curves run higher."),
        ]

    def definitions(self) -> list[Any]:
        return [
            *covariates.rasters(),
            define.features(
                "INPUT", tr("Points"), tr("Points whose fields to measure, if any."), [POINTS], optional=True
            ),
            *covariates.fields(),
            define.number(
                "WIDTH",
                tr("Step between radii (metres)"),
                tr("At least one cell. By default a fifteenth of the largest radius."),
                None,
            ),
            define.number(
                "CUTOFF",
                tr("Largest radius (metres)"),
                tr("By default a third of the area's diagonal."),
                None,
            ),
            *define.advanced(
                define.integer(
                    "BINS",
                    tr("Bins"),
                    tr(
                        "Measurements are cut into this many equal steps. By default chosen for each covariate."
                    ),
                    None,
                    2,
                    1000,
                ),
                define.flag(
                    "EXACT",
                    tr("Use every cell and point"),
                    tr("Otherwise large layers and wide circles are sampled evenly, which is far quicker."),
                ),
                define.number(
                    "LOCAL_RADIUS",
                    tr("Radius for the local raster (metres)"),
                    tr("By default 1.5 cells, which takes in a cell's eight neighbours."),
                    None,
                ),
            ),
            *covariates.band_names(),
            running.threads(),
            *results.report(),
            define.layer_output(
                "OUTPUT", tr("Entrogram"), tr("The mean ELSA of each covariate at each radius.")
            ),
            define.raster_output(
                "LOCAL",
                tr("Local ELSA"),
                tr("Each cell's ELSA, with a band for each covariate."),
                optional=True,
                by_default=False,
            ),
        ]

    def execute(self, run: Run) -> None:
        from ..core.studies.entrogram import EntrogramOptions
        from ..core.workflows.autocorrelation import entrogram

        layers = (
            covariates.read_rasters(run),
            run.layer("INPUT"),
            run.fields("FIELDS"),
            run.fields("CATEGORICAL_FIELDS"),
        )
        options = EntrogramOptions(
            run.number("WIDTH"),
            run.number("CUTOFF"),
            run.integer("BINS"),
            run.flag("EXACT"),
            run.number("LOCAL_RADIUS"),
        )
        local = run.outputs.path("LOCAL")
        found = results.compute_reported(run, lambda job: entrogram(*layers, options, local, job))
        studies.write_tables(run, OUTPUT=found.curves)
        run.outputs.style(
            "LOCAL", styles.ramp(DISSIMILARITY, 0, 1 if found.covariates["categorical"][0] else 0.3)
        )


ALGORITHM = Entrogram
