"""Which covariates a selection method keeps, how steadily, and whether it helps."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from ..errors import listed
from ..folds import Folding
from ..job import Job, serial_blas
from ..learners.base import Training
from ..samples.samples import Samples
from ..selection import Selection, select
from ..selection.filters import filter_scores, ranking
from ..selection.vif import variance_inflation
from ..validation.engine import validate
from ..validation.procedure import Procedure
from ..validation.results import SchemeResult, Validation
from .study import Study, keyed

if TYPE_CHECKING:
    from ..files import PathLike
    from ..read.vectors import Layer
    from ..report.page import Report
    from ..samples.extraction import SampleSource


@dataclass(frozen=True)
class SelectionStudy:
    """The selection for all samples.

    Attributes
    ----------
    covariates
        From the top of the filter ranking down: `covariate, selected, fold_share` (of the training folds that
        selected it), `rank, filter_score, relief, gain_ratio, cramers_v`, `vif` (among all), `vif_selected`
        (among the selected), and `redundant`: constant, or exactly determined by others, so that it has no VIF.
    steps
        `step, action, covariates, count, value`: each covariate that VIF dropped, with its VIF, and each subset
        that was tried, with its score.
    selected, unselected
        Validations with the selection repeated inside each fold, and with all covariates.
    """

    study: Study
    covariates: pd.DataFrame
    steps: pd.DataFrame
    selected: Validation
    unselected: Validation

    @property
    def names(self) -> list[str]:
        return list(self.covariates.loc[self.covariates["selected"], "covariate"])

    @property
    def summary(self) -> pd.DataFrame:
        """Both validations' summaries, told apart by `selection`."""
        both = {self.study.problem.procedure.selection: self.selected, "none": self.unselected}
        return pd.concat([keyed(own.summary, selection=key) for key, own in both.items()], ignore_index=True)

    def sentence(self) -> str:
        return f"Selected {len(self.names)} of {len(self.covariates)} covariates: {listed(self.names, 30)}."

    def report(self, job: Job | None = None) -> Report:
        from ..report.selection_report import selection_report

        return selection_report(self)


def study_selection(
    source: SampleSource | Samples,
    procedure: Procedure | None = None,
    schemes: Sequence[str] = (),
    folding: Folding | None = None,
    area: Layer | PathLike | None = None,
    job: Job | None = None,
) -> SelectionStudy:
    """Apply `procedure.selection` to all samples, and validate with and without it.

    The arguments are those of `cross_validate`, but the default model is a random forest.
    """
    procedure = procedure or Procedure(selection="vif", tuning="none")
    procedure = replace(procedure, models=procedure.models or ("rf",))
    study, job = Study.begin(source, procedure, schemes, folding, area, job)
    samples, problem, everything = study.samples, study.problem, np.arange(len(study.samples))
    plain = replace(problem, procedure=replace(problem.procedure, selection="none"))
    selecting, with_job, without_job = job.split(1, 12, 4)
    with serial_blas():
        training = plain.prepare(everything, selecting).training
        selection = select(training, samples.sites.subset(problem.kept(everything), training.y), procedure)
        selected = validate(problem, study.foldings, with_job)
        unselected = (
            selected if procedure.selection == "none" else validate(plain, study.foldings, without_job)
        )
        table = _covariate_table(samples, training, selection, selected.leading)
    result = SelectionStudy(study, table, _steps(samples, selection), selected, unselected)
    job.info(result.sentence())
    return result


def _covariate_table(
    samples: Samples, training: Training, selection: Selection, result: SchemeResult
) -> pd.DataFrame:
    positions, scores = np.arange(len(samples.covariates)), filter_scores(training)
    in_folds = pd.DataFrame(
        [np.isin(positions, fold.columns) for fold in result.folds if fold.columns is not None],
        columns=positions,
    )
    table = pd.DataFrame(
        {
            "covariate": samples.names,
            "selected": np.isin(positions, selection.kept),
            "fold_share": in_folds.astype(float).mean(),
            "rank": np.argsort(ranking(scores["filter_score"])) + 1,
            "filter_score": scores["filter_score"],
            **scores,
        }
    )
    for name, among in (("vif", positions), ("vif_selected", selection.kept)):
        continuous = among[samples.levels[among] == 0]
        table[name] = pd.Series(variance_inflation(training.x[:, continuous]), continuous, float)
    table["redundant"] = np.isinf(table["vif"])
    return table.replace(np.inf, np.nan).sort_values("rank", ignore_index=True)


def _steps(samples: Samples, selection: Selection) -> pd.DataFrame:
    names = samples.names
    rows = [
        ("dropped", names[column], len(names) - done, vif if np.isfinite(vif) else np.nan)
        for done, (column, vif) in enumerate(selection.collinear.items(), start=1)
    ]
    rows += [
        ("tried", ", ".join(names[column] for column in columns), len(columns), score)
        for columns, score in selection.trials
    ]
    table = pd.DataFrame(rows, columns=["action", "covariates", "count", "value"])
    return keyed(table.astype({"count": int, "value": float}), step=np.arange(1, len(table) + 1))
