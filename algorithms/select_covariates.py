"""Ranks covariates, selects some, and checks whether that helps."""

from __future__ import annotations

from typing import Any

from .shared import define, procedure, results, studies, validation
from .shared.base import Algorithm
from .shared.compat import tr
from .shared.run import Run


class SelectCovariates(Algorithm):
    GROUP = "study"
    MANUAL = "studies"
    TAGS = "vif,collinearity,feature selection"

    def displayName(self) -> str:
        return tr("Rank and select covariates")

    def help(self) -> list[str]:
        return [
            tr(
                "Finds the covariates that repeat each other or add nothing, and checks whether dropping them helps."
            ),
            tr(
                "VIF drops covariates that the others explain. Recursive elimination drops those that a random "
                "forest uses least. The filter ranking combines Relief-F, gain ratio and chi-square. Forward "
                "selection adds covariates while predictions for new areas improve."
            ),
            tr(
                "Do not validate with only the covariates listed here: they were chosen with the test points in "
                "view, and the score would be too good. Give the other tools all covariates, and set their "
                "'Covariate selection' instead."
            ),
        ]

    def definitions(self) -> list[Any]:
        own = [
            define.choice(
                "SELECTION",
                tr("Method"),
                tr("How to select. The ranking and the VIFs are given for every method."),
                procedure.selection_titles(),
                default=1,
            ),
            procedure.models(
                tr("The models that are validated with and without selection; by default a random forest.")
            ),
        ]
        return [
            *studies.parameters(("kmeans",), own),
            *results.report(),
            define.layer_output(
                "OUTPUT",
                tr("Covariates"),
                tr("Each covariate's rank, scores and VIF, and whether it was selected."),
            ),
            define.layer_output(
                "STEPS", tr("Steps"), tr("What was dropped or tried, in order."), by_default=False
            ),
            define.layer_output(
                "SUMMARY", tr("Summary of scores"), tr("Scores with and without selection."), by_default=False
            ),
            define.text_output("SELECTED", tr("Selected covariates, separated by semicolons")),
        ]

    def execute(self, run: Run) -> None:
        from ..core.workflows.studies import study_selection

        plan = validation.read_all(run)
        found = results.compute_reported(run, lambda job: study_selection(*plan, job))
        studies.write_tables(run, OUTPUT=found.covariates, STEPS=found.steps, SUMMARY=found.summary)
        run.outputs.results["SELECTED"] = ";".join(found.names)


ALGORITHM = SelectCovariates
