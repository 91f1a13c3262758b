"""The report of the validating, training and mapping tools."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ..folds import scheme_title
from ..job import Job
from .data_sections import residuals_section, target_section
from .headline import Headline
from .methods import methods_section
from .numbers import number
from .page import Report, Section
from .run_sections import samples_section, settings_section
from .validation_sections import cards, folds_section, predictions_section, scores_section

if TYPE_CHECKING:
    from ..workflows.analysis import Analysis


def analysis_report(analysis: Analysis, job: Job) -> Report:
    validation, model, mapped = analysis.validation, analysis.model, analysis.map
    headline, samples = Headline(validation), analysis.inputs.samples
    lead, title = headline.paragraphs(), "Cross-validation"
    before: list[Section] = []
    after: list[Section] = []
    more = {}
    if model:
        from . import model_sections
        from .importance_report import reliance_section

        title = "Model"
        fitting, explaining, job = job.split(2, 2, 1)
        seed = validation.problem.procedure.seed
        after += [
            model_sections.model_section(model),
            reliance_section(analysis.fold_models(fitting), samples, seed, explaining),
        ]
    if model and mapped and analysis.files:
        title, files = "Map", analysis.files
        lead.append(mapped.applicability_sentence())
        before += [
            model_sections.map_section(mapped, model),
            model_sections.trust_section(mapped, model, files.level, analysis.coverage()),
        ]
        if samples.classify:
            before.append(model_sections.classes_section(mapped, analysis.prediction_rate(job), files.breaks))
        more = {"breaks": files.breaks} if samples.classify else {"level": str(files.level)}
    foldings = [each.folding for each in validation.schemes]
    sections = [
        *before,
        folds_section(validation),
        scores_section(validation),
        predictions_section(validation),
        residuals_section(validation.leading),
        *after,
        target_section(samples),
        samples_section(analysis.inputs),
        methods_section(validation.problem, foldings, _final_steps(analysis)),
        settings_section(analysis.inputs, validation.problem, foldings, more),
    ]
    return Report(
        f"{title} of {samples.target.name}", lead, sections, cards(headline), list(analysis.warnings)
    )


def _final_steps(analysis: Analysis) -> str:
    """The result, and what was done after validation, for the methods paragraph."""
    headline, leading, model = analysis.headline, analysis.validation.leading, analysis.model
    sentences = []
    if np.isfinite(leading.score()):
        interval = headline.interval_text(leading)
        sentences.append(
            f"Under the scheme '{scheme_title(leading.scheme)}', the whole procedure reached "
            f"{headline.score_text(leading)}{f' ({interval})' if interval else ''}."
        )
    if model:
        from .importance_report import IMPORTANCE_METHOD

        settings = "; ".join(filter(None, [model.title, *model.settings]))
        sentences += [
            f"The final model ({settings}) was fitted to {model.samples:,} samples.",
            IMPORTANCE_METHOD,
        ]
    if analysis.map:
        width, height = analysis.map.grid.cell_metres()
        sentences.append(f"Predictions were mapped in cells of {number(width)} × {number(height)} m.")
    return " ".join(sentences)
