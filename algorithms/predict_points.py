"""Predictions at points from a saved model, and independent validation."""

from __future__ import annotations

from math import nan
from typing import Any

from .shared import covariates, define, factors, maps, results, running
from .shared.base import Algorithm
from .shared.compat import ANY_GEOMETRY, POINTS, POLYGONS, tr
from .shared.map_styles import unit_style
from .shared.run import Run


class PredictPoints(Algorithm):
    GROUP = "predict"
    MANUAL = "explaining"
    TAGS = "landslide,soil,kriging,interpolate,explain,shapley,shap,contribution,why"

    def displayName(self) -> str:
        return tr("Predict at points or polygons")

    def help(self) -> list[str]:
        return [
            tr("Applies a saved model to points, and scores it if they have observed values."),
            tr(
                "The report shows why a place is high or low: how much each covariate adds to it (Shapley values)."
            ),
            tr("Covariates are taken from the rasters or, failing that, from fields of the same name."),
            tr(
                "Points that the model was trained on are predicted, but left out of the scores; the log counts them."
            ),
        ]

    def definitions(self) -> list[Any]:
        return [
            covariates.saved_model(),
            define.features(
                "INPUT",
                tr("Points"),
                tr("The places to predict; polygons if the model was trained on polygons."),
                [POINTS, POLYGONS],
            ),
            covariates.target(
                tr("Observed values"), tr("If set, the predictions are scored against it."), optional=True
            ),
            *covariates.rasters(),
            *factors.as_in_training(),
            define.flag(
                "EXPLAIN",
                tr("Add each covariate's contribution"),
                tr(
                    "The fields shap_… add up to the prediction less 'baseline', the mean at the model's samples."
                ),
            ),
            *define.advanced(covariates.by_order(), *covariates.fields()),
            *covariates.band_names(),
            *covariates.grid(),
            *maps.level(),
            running.force(),
            running.threads(),
            define.layer_output(
                "OUTPUT",
                tr("Predictions"),
                tr("With predicted, spread, dissimilarity, applicable, and either class or lower and upper."),
                ANY_GEOMETRY,
                optional=False,
            ),
            *results.report(tr("Charts of why the highest and the lowest few get their values.")),
            define.layer_output("METRICS", tr("Scores"), tr("One row, if there are observed values.")),
            *(define.number_output(metric, metric) for metric in ("AUC", "RMSE", "R2")),
        ]

    def execute(self, run: Run) -> None:
        from ..core.workflows.points import predict_points
        from .shared.output_layer import OutputLayer

        sources = run.file("MODEL"), run.required_layer("INPUT"), covariates.read_rasters(run)
        fields = [*run.fields("FIELDS"), *run.fields("CATEGORICAL_FIELDS")]
        explain = run.flag("EXPLAIN")
        options = run.text("TARGET"), run.flag("BY_ORDER"), run.number("LEVEL")
        found = results.compute_reported(
            run, lambda job: predict_points(*sources, fields, *options, job, explain=explain)
        )
        features = OutputLayer.extending(found.points, found.table)
        run.outputs.write("OUTPUT", features)
        if found.points.layer.is_polygons and (grading := found.model.grading):
            run.outputs.style("OUTPUT", unit_style(lambda: features.names["class"], grading.breaks))
        if found.metrics.empty:
            run.outputs.withdraw("METRICS")
        else:
            run.outputs.write("METRICS", OutputLayer(found.metrics))
        scores = {} if found.metrics.empty else found.metrics.iloc[0]
        results.set_numbers(run, **{metric: scores.get(metric, nan) for metric in ("auc", "rmse", "r2")})


ALGORITHM = PredictPoints
