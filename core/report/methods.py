"""A paragraph that says what a run did, for the methods section of a paper."""

from __future__ import annotations

from collections.abc import Sequence

from ..folds import GIVEN, Folding, scheme_title
from ..learners import AVERAGE, ENSEMBLE, model_name
from ..runtime.wording import counted, distance, series
from ..validation.problem import Problem
from ..validation.results import Validation
from .page import Section
from .run_sections import versions

FILTER_RANKING = (
    "the mean of their Relief-F, gain ratio and chi-square (Cramér's V) scores, each rescaled to 0–1"
)


def methods_section(
    problem: Problem,
    foldings: Sequence[Folding],
    more: str = "",
    nested: bool = True,
    validation: Validation | None = None,
) -> Section:
    """`more` says what a tool did besides; `nested` is false where settings were scored on the outer folds."""
    sentences = [
        _data(problem),
        *problem.samples.origin,
        _flat(problem),
        _models(problem),
        _folds(problem, foldings),
        _fallbacks(validation) if validation else "",
        _preparation(problem),
        _selection(problem),
        _tuning(problem, nested),
        f"Performance was measured as {problem.samples.task.statistic}.",
        more,
    ]
    return methods_paragraph(" ".join(filter(None, sentences)), problem.procedure.seed)


def methods_paragraph(text: str, seed: int | None = None) -> Section:
    seeded = "" if seed is None else f" with random seed {seed}"
    closing = f"The analysis was run in Spatial CV {versions()['Spatial CV']}{seeded}."
    return Section("Methods, to paste into a paper", [f"{text} {closing}"])


def _data(problem: Problem) -> str:
    samples = problem.samples
    classes, balance = int((samples.levels > 0).sum()), samples.target.balance(samples.y)
    return (
        f"We modelled {samples.target.subject} from {len(samples):,} samples{balance} and "
        f"{counted(len(samples.covariates), 'covariate')}{f' ({classes} categorical)' if classes else ''}."
    )


def _flat(problem: Problem) -> str:
    flat = problem.samples.flat
    return (
        f"Ground {flat.phrase} was left out of training and testing, and given the lowest class."
        if flat
        else ""
    )


def _models(problem: Problem) -> str:
    task = problem.samples.task
    names = series(model_name(key, task) for key in problem.models)
    text = f"The models were {names}." if len(problem.models) > 1 else f"One model was fitted: {names}."
    members = series(model_name(key, task) for key in problem.grids)
    if own := [model_name(key, task) for key in problem.grids if key in ("c50", "cubist")]:
        text += f" For {series(own)} we used Spatial CV's own implementation"
        text += " of the published method, not the original program."
    if ENSEMBLE in problem.models:
        text += f" The ensemble was a generalised linear model of the out-of-fold predictions of {members}."
    if AVERAGE in problem.models:
        text += (
            f" The average was of {members}, with non-negative weights that summed to one, fitted to out-of-fold "
            "predictions and shrunk towards equal."
        )
        if len(problem.models) > 1 and not problem.keeps_average:
            text += " It was chosen unless one model was significantly better in a paired test over folds."
    return text


def _folds(problem: Problem, foldings: Sequence[Folding]) -> str:
    given, described = problem.samples.given_folds, []
    for scheme, folding in {each.scheme: each for each in foldings}.items():
        phrase = folding.record.phrase.format(
            title=folding.record.title,
            k=f"k = {series(dict.fromkeys(each.folds for each in foldings if each.scheme == scheme))}",
            repeats=counted(folding.repeats, "repeat"),
            size=f" of {distance(folding.block_size)}" if folding.block_size else "",
            share=f"{folding.test_share:.0%}",
            partitions=counted(0 if given is None else len(given), "partition"),
        )
        described.append(phrase)
    text = f"Predictions were cross-validated with {series(described)}."
    if problem.samples.sites.groups is not None and foldings[0].scheme != GIVEN:
        text += " Samples of one group were kept in one fold."
    if foldings[0].buffer:
        text += f" Training samples within {foldings[0].buffer:,.10g} m of a test sample were left out."
    return text


def _fallbacks(validation: Validation) -> str:
    sentences = []
    for result in validation.schemes:
        if count := sum(repeat.partition.at_random for repeat in result.repeats):
            which = (
                "every repeat"
                if count == len(result.repeats)
                else f"{count} of its {len(result.repeats)} repeats"
            )
            sentences.append(
                f"Under '{scheme_title(result.scheme)}', no clustering of the samples matched the map better than "
                f"random folds did, so {which} used random folds."
            )
    return " ".join(sentences)


def _preparation(problem: Problem) -> str:
    procedure, fences = problem.procedure, "more than 1.5 interquartile ranges beyond the quartiles"
    sentences = []
    if procedure.outliers == "training":
        sentences.append(
            f"Values {fences} of each training set were left out of it, but not out of the test folds."
        )
    if procedure.outliers == "all":
        sentences.append(
            f"Values {fences} of all samples (n = {problem.rows.trimmed.sum():,}) were left out of training; errors "
            "include them unless stated."
        )
    if procedure.transform == "log":
        sentences.append(
            "The target was log-transformed, and predictions were transformed back with a ratio correction for bias."
        )
    elif procedure.non_negative:
        sentences.append("Negative predictions were set to zero.")
    return " ".join(sentences)


def _selection(problem: Problem) -> str:
    procedure = problem.procedure
    vif = (
        "continuous covariates were dropped one by one until no variance inflation factor exceeded "
        f"{procedure.vif_limit:g}"
    )
    judged = "judged by a small random forest under spatial cross-validation"
    how = {
        "vif": vif,
        "rfe": f"{vif}, and the rest were reduced by recursive elimination, {judged}",
        "filter": f"the top {min(procedure.top_n, len(problem.samples.covariates))} covariates were kept, ranked by "
        f"{FILTER_RANKING}",
        "forward": f"covariates were chosen by forward selection, {judged}",
    }.get(procedure.selection)
    return f"Within each training set, {how}." if how else ""


def _tuning(problem: Problem, nested: bool) -> str:
    tuned = {key: len(grid) for key, grid in problem.grids.items() if len(grid) > 1}
    search = "random search" if problem.procedure.tuning == "random" else "grid search"
    sizes = (
        series(f"{size} for {model_name(key, problem.samples.task)}" for key, size in tuned.items())
        if tuned
        else ""
    )
    text = (
        f"Hyperparameters were tuned by {search} (settings: {sizes})."
        if tuned
        else "No hyperparameter was tuned."
    )
    if not nested:
        return f"{text} Every setting was scored on the same folds, without nesting."
    inner = ["tuning"] * bool(tuned) + ["stacking"] * (ENSEMBLE in problem.models)
    inner += ["the average's weights"] * (AVERAGE in problem.models)
    inner += ["the choice among models"] * (len(problem.models) > 1 and not problem.keeps_average)
    if inner:
        text += (
            f" Inner folds of each training set were used for {series(inner)}, so test samples took no part."
        )
        text += (
            " Their fits were simplified: smaller forests and, of many samples, a part." * problem.only_weighs
        )
    return text
