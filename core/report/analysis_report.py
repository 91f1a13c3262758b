"""The report of the validating, training and mapping tools."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..job import Job
from .headline import Headline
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

        title = "Model"
        after.append(model_sections.model_section(model))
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
    sections = [
        *before,
        folds_section(validation),
        scores_section(validation),
        predictions_section(validation),
        *after,
        samples_section(analysis.inputs),
        settings_section(
            analysis.inputs, validation.problem, [each.folding for each in validation.schemes], more
        ),
    ]
    return Report(
        f"{title} of {samples.target.name}", lead, sections, cards(headline), list(analysis.warnings)
    )
