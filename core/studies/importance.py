"""Which covariates each model relies on, and how its predictions respond to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import TYPE_CHECKING

import pandas as pd

from ..errors import InputError, listed
from ..folds import Folding, scheme_title
from ..job import Job
from ..learners import model_title
from ..model.training import fold_models
from ..samples.samples import Samples
from ..validation.engine import validate
from ..validation.procedure import Procedure
from ..validation.results import Validation
from .explanation import partial_dependence, permutation_importance
from .study import Study, keyed

if TYPE_CHECKING:
    from ..files import PathLike
    from ..read.vectors import Layer
    from ..report.page import Report
    from ..samples.extraction import SampleSource


@dataclass(frozen=True)
class ImportanceStudy:
    """`model` is the one that scored best under the leading scheme.

    Attributes
    ----------
    importance
        `scheme, model`, and the columns of `permutation_importance`.
    dependence
        `model`, and the columns of `partial_dependence`, from the folds of the leading scheme.
    """

    study: Study
    validation: Validation
    model: str
    shuffles: int
    importance: pd.DataFrame
    dependence: pd.DataFrame

    @property
    def leading(self) -> pd.DataFrame:
        """The importances of the best model under the leading scheme."""
        table = self.importance
        return table[(table["model"] == self.model) & (table["scheme"] == self.study.leading)]

    def sentence(self) -> str:
        title = model_title(self.model, self.study.samples.classify)
        useful = self.leading.loc[self.leading["importance"] > 0, "covariate"].head(3)
        found = f"relies most on {listed(useful)}" if len(useful) else "shows no gain from any covariate"
        return f"Under '{scheme_title(self.study.leading)}', the best model ({title}) {found}."

    def report(self, job: Job | None = None) -> Report:
        from ..report.importance_report import importance_report

        return importance_report(self)


def covariate_importance(
    source: SampleSource | Samples,
    procedure: Procedure | None = None,
    schemes: Sequence[str] = (),
    folding: Folding | None = None,
    area: Layer | PathLike | None = None,
    shuffles: int = 5,
    job: Job | None = None,
) -> ImportanceStudy:
    """Validate as `cross_validate` does, then shuffle each covariate `shuffles` times in every test fold."""
    if shuffles < 1:
        raise InputError("SHUFFLES must be at least 1.")
    study, job = Study.begin(source, procedure, schemes, folding, area, job)
    samples, seed = study.samples, study.problem.procedure.seed
    validating, explaining = job.split(3, 2)
    validation = validate(study.problem, study.foldings, validating)
    cases = list(product(validation.schemes, study.problem.models))
    importances, curves = [], []
    for (result, model), part in zip(cases, explaining.split(*[1] * len(cases)), strict=True):
        fitting, shuffling, tracing = part.split(2, 2, 1)
        folds = fold_models(result, model, fitting, len(result.repeats))
        table = permutation_importance(folds, samples, seed, shuffling, shuffles)
        importances.append(keyed(table, scheme=result.scheme, model=model))
        if result is validation.leading:
            if not folds:
                raise InputError(
                    f"No fold under '{scheme_title(result.scheme)}' has both classes to train on; "
                    "choose another scheme."
                )
            curve = partial_dependence(folds[: result.k], samples, list(table["covariate"]), seed, tracing)
            curves.append(keyed(curve, model=model))
    tables = (pd.concat(parts, ignore_index=True) for parts in (importances, curves))
    found = ImportanceStudy(study, validation, validation.leading.ranking()[0], shuffles, *tables)
    job.info(found.sentence())
    return found
