"""The score with fewer covariates and with fewer samples."""

from __future__ import annotations

from typing import Any

from .shared import define, results, studies, validation
from .shared.base import Algorithm
from .shared.compat import tr
from .shared.run import Run


class LearningCurve(Algorithm):
    GROUP = "study"
    MANUAL = "studies"
    TAGS = "sample size"

    def displayName(self) -> str:
        return tr("Learning curves")

    def help(self) -> list[str]:
        return [
            tr("Shows whether more covariates or more samples would improve the predictions."),
            tr(
                "The validation is repeated with only the top-ranked covariates, and with only a share of the "
                "samples to learn from. A curve that has flattened says that more of the same will not help."
            ),
            tr(
                "Gains that appear under random folds but not under spatial folds will not carry over to new "
                "ground. Each step is a whole validation, so try one or two models first."
            ),
        ]

    def definitions(self) -> list[Any]:
        own = [
            define.choices(
                "CURVES",
                tr("Curves"),
                tr("What to vary."),
                [tr("Number of covariates"), tr("Share of the samples")],
                [0, 1],
            ),
            define.text(
                "COVARIATE_COUNTS",
                tr("Numbers of covariates"),
                tr(
                    "Such as 5, 10, 15, 20. By default about five steps. The last step is always all of them."
                ),
            ),
            define.text(
                "PERCENTAGES",
                tr("Shares of the samples (%)"),
                tr("Separated by commas. The last step is always 100."),
                "10, 20, 40, 60, 80, 100",
            ),
        ]
        return [
            *studies.parameters(
                ("random", "kmeans"), own, ("SELECTION", "TOP_N", "VIF_LIMIT", "FOLD_FIELDS")
            ),
            *results.report(),
            define.layer_output(
                "OUTPUT", tr("Learning curves"), tr("A row for each step, scheme, model and metric.")
            ),
        ]

    def execute(self, run: Run) -> None:
        from ..core.studies.learning_curves import CURVES, PERCENTAGES
        from ..core.workflows.studies import learning_curves

        plan, curves = validation.read_all(run), run.choices("CURVES", CURVES) or CURVES
        counts = studies.read_numbers(run, "COVARIATE_COUNTS")
        percentages = studies.read_numbers(run, "PERCENTAGES") or PERCENTAGES
        found = results.compute_reported(
            run, lambda job: learning_curves(*plan, curves, counts, percentages, job)
        )
        studies.write_tables(run, OUTPUT=found.curves)


ALGORITHM = LearningCurve
