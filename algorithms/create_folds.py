"""Folds as fields of a point layer."""

from __future__ import annotations

from typing import Any

from .shared import covariates, define, folding, running, styles
from .shared.base import Algorithm
from .shared.compat import ANY_GEOMETRY, tr
from .shared.run import Run


class CreateFolds(Algorithm):
    GROUP = "validate"
    MANUAL = "validation"
    TAGS = "cross-validation,blocks,knndm,split"

    def displayName(self) -> str:
        return tr("Create folds")

    def help(self) -> list[str]:
        return [
            tr(
                "Divides points into random or spatial folds, so that you can look at them or use them elsewhere."
            ),
            tr(
                "Each repeat becomes a field: fold_1, fold_2 and so on. Other tools take them as 'Ready-made folds'. "
                "A single split marks its test points 1 and its training points 2."
            ),
            tr("A buffer changes no point's fold. It shows in the table's training sizes and distances."),
        ]

    def definitions(self) -> list[Any]:
        return [
            covariates.points(or_polygons=True),
            covariates.target(
                tr("Field to balance"), tr("Random folds get equal shares of its classes or quartiles."), True
            ),
            folding.scheme(),
            folding.folds(),
            folding.repeats(),
            folding.group_field(),
            covariates.area(tr("Where the map will be, for distance-matched folds.")),
            *define.advanced(*covariates.rasters(), covariates.positive(), covariates.task()),
            *folding.scheme_details(),
            running.seed(),
            define.layer_output(
                "OUTPUT", tr("Folds"), tr("The features with their folds."), ANY_GEOMETRY, optional=False
            ),
            define.layer_output(
                "SUMMARY",
                tr("Fold table"),
                tr("Each fold's size, class balance, and metres to its training points."),
            ),
        ]

    def execute(self, run: Run) -> None:
        from ..core.workflows.fold_layer import create_folds
        from .shared.output_layer import OutputLayer

        points, plan = run.required_layer("INPUT"), folding.read_folding(run)
        target = run.text("TARGET"), run.text("POSITIVE"), run.choice("TASK", covariates.TASKS)
        places = run.text("GROUP_FIELD"), covariates.read_rasters(run), run.layer("AREA")
        found = run.compute(lambda job: create_folds(points, plan, *target, *places, job))
        features = OutputLayer.extending(found.points, found.folds)
        labels = {fold: tr("Fold {}").format(fold) for fold in range(1, plan.folds + 1)}
        if plan.scheme == "split":
            labels = {1: tr("Test"), 2: tr("Training")}
        look = styles.filled_polygons if points.is_polygons else styles.coloured_points
        run.outputs.write("OUTPUT", features, look(lambda: features.names["fold_1"], labels))
        run.outputs.write("SUMMARY", OutputLayer(found.summary))


ALGORITHM = CreateFolds
