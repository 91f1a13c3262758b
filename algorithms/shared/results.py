"""The outputs of the validating, training and mapping tools, and how they are written."""

from __future__ import annotations

from collections.abc import Callable
from math import isfinite, nan
from typing import TYPE_CHECKING, Any, Protocol, TypeVar

from . import define
from .compat import ANY_GEOMETRY, tr
from .run import Run

if TYPE_CHECKING:
    from ...core.report.page import Report
    from ...core.runtime.job import Job
    from ...core.workflows.modelling import Analysis


class Reportable(Protocol):
    def report(self, job: Job) -> Report: ...


Result = TypeVar("Result", bound=Reportable)


def report(help: str = "") -> list[Any]:
    return [
        define.file_output(
            "REPORT",
            tr("Report"),
            help or tr("One page with the result in plain words, and figures."),
            "HTML (*.html)",
        ),
        define.folder_output(
            "FIGURES", tr("Folder for the figures"), tr("Each figure of the report as SVG and PNG.")
        ),
    ]


def model_file(optional: bool = True, label: str = "") -> Any:
    help = tr(
        "The fitted model, for use on other rasters or points. It holds the samples' covariate values and an "
        "outline of where they lie. For a quantity it usually holds their coordinates and measured values too, so "
        "share it as you would the samples."
    )
    return define.file_output(
        "MODEL", label or tr("Model"), help, "Spatial CV model (*.scv)", optional, not optional
    )


def tables(by_default: bool = False) -> list[Any]:
    return [
        define.layer_output(
            "SUMMARY", tr("Summary of scores"), tr("A row for each scheme, model and metric.")
        ),
        define.layer_output(
            "METRICS", tr("Scores in each fold"), tr("A row for each fold and model."), by_default=by_default
        ),
        define.layer_output(
            "PREDICTIONS",
            tr("Out-of-fold predictions"),
            tr("The points with their folds, predictions and residuals (observed minus predicted)."),
            ANY_GEOMETRY,
            by_default=by_default,
        ),
    ]


def limits() -> list[Any]:
    return [
        define.number_output("LOWER", tr("Lower 95% limit of the AUC or RMSE")),
        define.number_output("UPPER", tr("Upper 95% limit of the AUC or RMSE")),
    ]


def headline(*metrics: str) -> list[Any]:
    """Number outputs; `metrics` are those of AUC, RMSE and R2 that the tool can give."""
    return [
        *(define.number_output(metric, metric) for metric in metrics),
        *limits(),
        *(
            [define.number_output("AUC_NEARBY", tr("AUC against ground near the presences"))]
            if "AUC" in metrics
            else []
        ),
        define.number_output("RANDOM", tr("AUC or RMSE under random folds")),
        define.number_output("NEW_AREA", tr("AUC or RMSE under k-means folds")),
        define.number_output("OPTIMISM", tr("How much better random folds look")),
        define.text_output("BEST_MODEL", tr("Best model")),
        define.text_output("VERDICT", tr("Verdict: empty, too_few, separate, from_target or no_skill")),
    ]


def set_numbers(run: Run, **numbers: float) -> None:
    """Set those number outputs that the algorithm has; an unknown value becomes NULL."""
    for name, value in numbers.items():
        if run.algorithm.outputDefinition(name.upper()):
            run.outputs.results[name.upper()] = float(value) if isfinite(value) else None


def compute_reported(run: Run, work: Callable[[Job], Result]) -> Result:
    """`run.compute`, and write the result's REPORT and FIGURES if they are wanted."""
    page, figures = run.outputs.path("REPORT"), run.outputs.path("FIGURES")

    def both(job: Job) -> Result:
        working, composing, drawing = job.split(40, *[bool(page or figures)] * 2)
        result = work(working)
        if page or figures:
            result.report(composing).save(page, figures, drawing)
        return result

    return run.compute(both)


def write_analysis(run: Run, analysis: Analysis) -> None:
    from ...core.model.file import save_model
    from ...core.runtime.job import Job
    from .output_layer import OutputLayer

    outputs = run.outputs
    if analysis.model and (path := outputs.path("MODEL")):
        save_model(analysis.model, path, Job(on_warning=run.feedback.pushWarning))
    outputs.write("SUMMARY", OutputLayer(analysis.summary))
    outputs.write("METRICS", OutputLayer(analysis.metrics))
    if (found := analysis.inputs.extraction) and outputs.wanted("PREDICTIONS"):
        if drawn := found.drawn:
            table = drawn.table.join(analysis.predictions)
            outputs.write(
                "PREDICTIONS", OutputLayer.derived(drawn.inventory, drawn.feature, drawn.x, drawn.y, table)
            )
        else:
            outputs.write("PREDICTIONS", OutputLayer.extending(found.points, analysis.predictions))
    figures = analysis.headline.figures()
    set_numbers(run, **{"auc": nan, "rmse": nan, analysis.headline.metric: figures["score"]}, **figures)
    outputs.results["BEST_MODEL"] = analysis.headline.model
    outputs.results["VERDICT"] = analysis.headline.verdict.key if analysis.headline.verdict else ""
