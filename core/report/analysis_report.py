"""The report of the validating, training and mapping tools."""

from __future__ import annotations

import numpy as np

from ..folds import scheme_title
from ..runtime.wording import number
from ..studies.findings import Diagnostics, Findings
from . import model_sections
from .classes_section import PARTED_BY, classes_section
from .importance_report import IMPORTANCE_METHOD, reliance_section
from .map_frames import Frames
from .methods import methods_section
from .page import Report, Section
from .residuals import residuals_section
from .run_sections import inflation_section, samples_section, settings_section
from .tasks import view_of
from .validation_sections import cards, folds_section, scores_section


def analysis_report(found: Findings, diagnostics: Diagnostics) -> Report:
    study, validation, model, mapped = found.study, found.validation, found.model, found.map
    samples, view = study.samples, view_of(study.task)
    lead, title = found.headline.paragraphs(), "Model" if model else "Cross-validation"
    before: list[Section] = []
    more: dict[str, object] = {}
    opening = None
    if model and mapped and found.files and found.backdrop:
        title, files, frames = "Map", found.files, Frames(mapped, found.backdrop)
        lead += filter(None, [mapped.applicability_sentence(), view.map_note])
        opening = model_sections.map_picture(frames, model, view)
        before += [
            model_sections.trust_section(frames, model, files.level, diagnostics.coverage),
            classes_section(found, frames),
        ]
        more = {"level": files.level}
        if grading := model.grading:
            more = {
                "breaks": grading.method,
                "class breaks": "; ".join(f"{each:.4g}" for each in grading.breaks),
            }
    foldings = [each.folding for each in validation.schemes]
    sections = [
        *before,
        folds_section(validation, diagnostics.reach),
        scores_section(found.headline),
        view.predictions_section(validation),
        residuals_section(diagnostics.residuals, validation.leading),
        *(
            [model_sections.model_section(model), reliance_section(diagnostics.reliance, study.inputs)]
            if model
            else []
        ),
        view.target_section(samples),
        samples_section(study.inputs),
        inflation_section(diagnostics.inflation),
        methods_section(study.problem, foldings, _final_steps(found), validation=validation),
        settings_section(study.inputs, study.problem, foldings, more),
    ]
    title = f"{title} of {samples.target.subject}"
    return Report(title, lead, sections, cards(found.headline), list(study.warnings), opening)


def _final_steps(analysis: Findings) -> str:
    """The result, and what was done after validation, for the methods paragraph."""
    headline, leading, model = analysis.headline, analysis.validation.leading, analysis.model
    sentences = []
    if leading.is_weighted:
        sentences.append(
            "Test samples were weighted by a logistic density ratio, so as to resemble the cells inside the area of "
            f"applicability ({headline.inside:.0%} of the map)."
        )
    if headline.verdict:
        sentences.append(f"{headline.verdict.title}.")
    if np.isfinite(leading.score()) and not headline.withheld:
        interval = headline.interval_text(leading)
        sentences.append(
            f"Under the scheme '{scheme_title(leading.scheme)}', the whole procedure reached "
            f"{headline.score_text(leading)}{f' ({interval})' if interval else ''}."
        )
    if model:
        settings = "; ".join(filter(None, [model.title, *model.settings]))
        sentences += [
            f"The final model ({settings}) was fitted to {model.samples:,} samples.",
            IMPORTANCE_METHOD * bool(model.covariates),
        ]
    if analysis.map and analysis.map.units is None:
        width, height = analysis.map.grid.cell_metres()
        sentences.append(f"Predictions were mapped in cells of {number(width)} × {number(height)} m.")
    if analysis.map and model and model.grading:
        count, method = len(model.grading.breaks) + 1, PARTED_BY[model.grading.method]
        sentences.append(f"Susceptibility was divided into {count} classes by {method}.")
    return " ".join(filter(None, sentences))
