"""Where to sample."""

from __future__ import annotations

from typing import Any

from ..core.studies.designs import METHODS
from .shared import covariates, define, factors, running
from .shared.base import Algorithm
from .shared.compat import POINT, POINTS, tr
from .shared.run import Run


class DesignSamples(Algorithm):
    GROUP = "prepare"
    MANUAL = "stocks"
    TAGS = "soil,survey,sampling,latin hypercube,clhs"

    def displayName(self) -> str:
        return tr("Design samples")

    def help(self) -> list[str]:
        return [
            tr("Chooses where to sample: for a first survey, to improve a model, or to validate a map."),
            tr(
                "For a first survey, give the rasters that you will map with. To improve a map, give its saved model "
                "too: the sites then lie where they most reduce its uncertainty, the most useful first."
            ),
            tr(
                "For an independent validation, choose the stratified random sample, and visit the sites as they fall. "
                "'Assess a map' uses their weights."
            ),
        ]

    def definitions(self) -> list[Any]:
        methods = [
            tr("Improve the model if there is one, or else cover the area"),
            tr("First survey: cover the covariates and the ground"),
            tr("First survey: conditioned Latin hypercube"),
            tr("Improve a model"),
            tr("Validation: stratified random sample"),
        ]
        return [
            define.integer("COUNT", tr("Number of sites"), tr("Not counting those that exist."), 50, 1),
            define.choice(
                "METHOD", tr("Purpose"), tr("Only a random sample can validate a map without bias."), methods
            ),
            *covariates.rasters(),
            covariates.area(tr("Where sites may lie. By default, everywhere that all rasters have data.")),
            covariates.saved_model(optional=True),
            define.features(
                "EXISTING",
                tr("Existing samples"),
                tr("For a first survey: new sites fill their gaps."),
                [POINTS],
                optional=True,
            ),
            *define.advanced(*factors.as_in_training(), covariates.by_order()),
            *covariates.band_names(),
            *covariates.grid(),
            running.force(),
            running.seed(),
            running.threads(),
            define.layer_output(
                "OUTPUT",
                tr("Sites"),
                tr("With 'site' and, for validation, 'cv_stratum' and 'cv_weight'."),
                POINTS,
                optional=False,
            ),
        ]

    def execute(self, run: Run) -> None:
        from ..core.workflows.designing import design_samples
        from .shared.output_layer import OutputLayer

        plan = (
            run.integer("COUNT"),
            covariates.read_rasters(run),
            run.layer("AREA"),
            run.choice("METHOD", METHODS),
            run.file("MODEL") if run.given("MODEL") else None,
            run.layer("EXISTING"),
            run.flag("BY_ORDER"),
            run.integer("SEED"),
        )
        run.outputs.write(
            "OUTPUT", OutputLayer.new(run.compute(lambda job: design_samples(*plan, job)), POINT)
        )


ALGORITHM = DesignSamples
