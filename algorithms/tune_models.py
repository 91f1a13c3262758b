"""The score of every setting, under each scheme."""

from __future__ import annotations

from typing import Any

from .shared import define, results, studies, validation
from .shared.base import Algorithm
from .shared.compat import tr
from .shared.run import Run


class TuneModels(Algorithm):
    GROUP = "study"
    MANUAL = "studies"
    TAGS = "hyperparameter,tuning,grid search"

    def displayName(self) -> str:
        return tr("Compare model settings")

    def help(self) -> list[str]:
        return [
            tr("Scores every setting of each model under random and under spatial folds, side by side."),
            tr(
                "It shows which setting wins under each scheme and how much each one matters, and warns when the "
                "winner lies on the edge of what was tried. For more settings, choose the paper's grid under Tuning."
            ),
            tr(
                "The winning score was picked for being good, so it flatters a little. Quote 'Cross-validate "
                "models' for accuracy. You do not need this tool to make a map: the mapping tools tune by themselves."
            ),
        ]

    def definitions(self) -> list[Any]:
        return [
            *studies.parameters(("random", "kmeans"), [], without=("THRESHOLD",)),
            *results.report(),
            define.layer_output(
                "OUTPUT", tr("Score of every setting"), tr("A row for each scheme, model and setting.")
            ),
            define.layer_output(
                "OPTIMA",
                tr("Best settings"),
                tr(
                    "The best value of each hyperparameter, how much it matters, and whether it lies on an edge."
                ),
            ),
        ]

    def execute(self, run: Run) -> None:
        from ..core.workflows.studies import tune_models

        plan = validation.read_all(run)
        found = results.compute_reported(run, lambda job: tune_models(*plan, job))
        studies.write_tables(run, OUTPUT=found.scores, OPTIMA=found.optima)


ALGORITHM = TuneModels
