"""Permutation importance and partial dependence of any models."""

from __future__ import annotations

from typing import Any

from .shared import define, results, studies, validation
from .shared.base import Algorithm
from .shared.compat import tr
from .shared.run import Run


class Importance(Algorithm):
    GROUP = "study"
    MANUAL = "studies"
    TAGS = "landslide,soil,permutation,partial dependence"

    def displayName(self) -> str:
        return tr("Covariate importance and response curves")

    def help(self) -> list[str]:
        return [
            tr("Shows which covariates the models rely on, and how the prediction changes with each."),
            tr(
                "One covariate at a time is shuffled among the test points of each fold. The more the score "
                "suffers, the more the model relied on it. A categorical covariate such as geology counts as one."
            ),
            tr(
                "Covariates that carry the same information stand in for each other, so each looks less important "
                "than it is. Importance describes the model; it does not prove a cause."
            ),
        ]

    def definitions(self) -> list[Any]:
        help = tr("How often each covariate is shuffled in each fold. More gives steadier figures.")
        return [
            *studies.parameters(
                ("kmeans",), define.advanced(define.integer("SHUFFLES", tr("Shuffles"), help, 5, 1, 100))
            ),
            *results.report(),
            define.layer_output(
                "OUTPUT", tr("Covariate importance"), tr("A row for each scheme, model and covariate.")
            ),
            define.layer_output(
                "DEPENDENCE",
                tr("Response curves"),
                tr("Each model's mean prediction at a range of values of each covariate."),
                by_default=False,
            ),
            define.text_output("BEST_MODEL", tr("Best model")),
        ]

    def execute(self, run: Run) -> None:
        from ..core.workflows.studies import covariate_importance

        plan, shuffles = validation.read_all(run), run.integer("SHUFFLES")
        found = results.compute_reported(run, lambda job: covariate_importance(*plan, shuffles, job))
        studies.write_tables(run, OUTPUT=found.importance, DEPENDENCE=found.dependence)
        run.outputs.results["BEST_MODEL"] = found.model


ALGORITHM = Importance
