"""Validation with several numbers of folds."""

from __future__ import annotations

from typing import Any

from .shared import define, results, studies, validation
from .shared.base import Algorithm
from .shared.compat import tr
from .shared.run import Run


class FoldSensitivity(Algorithm):
    GROUP = "study"
    MANUAL = "studies"
    TAGS = "cross-validation,split"

    def displayName(self) -> str:
        return tr("Compare numbers of folds")

    def help(self) -> list[str]:
        return [
            tr(
                "Repeats the validation with several numbers of folds, to show how much the result depends on it."
            ),
            tr(
                "One fold of 2, 4, 5 or 10 is a single 50:50, 75:25, 80:20 or 90:10 split, so the spread between "
                "folds shows what a single split could have reported by luck."
            ),
            tr(
                "It also shows how far test points lie from training points, and whether the best settings and the "
                "most important covariates stay the same. Many folds and repeats take long: try one model first."
            ),
        ]

    def definitions(self) -> list[Any]:
        counts = define.text(
            "FOLD_COUNTS",
            tr("Numbers of folds"),
            tr("Separated by commas, such as 2, 4, 6, 8, 10."),
            "2, 4, 5, 10",
        )
        tables = {
            "METRICS": (tr("Scores in each fold"), tr("A row for each fold and model.")),
            "SPLITS": (
                tr("Range of single splits"),
                tr("The lowest, typical and highest score of one fold."),
            ),
            "DISTANCES": (tr("Distances"), tr("Metres from test points to their nearest training point.")),
            "FINAL": (tr("Final fits"), tr("The best settings, and their scores on the training samples.")),
            "IMPORTANCE": (
                tr("Importance"),
                tr("The best model's covariate importance with each number of folds."),
            ),
        }
        return [
            *studies.parameters(
                ("random", "kmeans"), [counts], without=("FOLDS", "FOLD_FIELDS", "TEST_SHARE")
            ),
            *results.report(),
            define.layer_output(
                "OUTPUT",
                tr("Summary of scores"),
                tr("A row for each scheme, number of folds, model and metric."),
            ),
            *(define.layer_output(name, *texts, by_default=False) for name, texts in tables.items()),
        ]

    def execute(self, run: Run) -> None:
        from ..core.studies.fold_counts import FOLD_COUNTS
        from ..core.workflows.studies import fold_sensitivity

        plan, counts = validation.read_all(run), studies.read_numbers(run, "FOLD_COUNTS") or FOLD_COUNTS
        found = results.compute_reported(run, lambda job: fold_sensitivity(*plan, counts, job))
        studies.write_tables(
            run,
            OUTPUT=found.summary,
            METRICS=found.metrics,
            SPLITS=found.splits,
            DISTANCES=found.distances,
            FINAL=found.final,
            IMPORTANCE=found.importance,
        )


ALGORITHM = FoldSensitivity
