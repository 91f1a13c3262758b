"""What all studies of samples start from."""

from __future__ import annotations

from dataclasses import dataclass

import pandas as pd

from ..data.samples import Samples
from ..data.tasks import Task
from ..folds import Folding, leading_scheme
from ..prepare.inputs import Inputs
from ..runtime.brief import Brief
from ..validation.problem import Problem


@dataclass(frozen=True)
class Study(Brief):
    """The samples, the procedure and a folding for each scheme, with the run's warnings."""

    inputs: Inputs
    problem: Problem
    foldings: list[Folding]
    warnings: list[str]

    @property
    def samples(self) -> Samples:
        return self.inputs.samples

    @property
    def score_label(self) -> str:
        return self.samples.target.metric_label(self.task.metric)

    @property
    def task(self) -> Task:
        return self.samples.task

    @property
    def schemes(self) -> list[str]:
        return list(dict.fromkeys(folding.scheme for folding in self.foldings))

    @property
    def leading(self) -> str:
        """The scheme that gives the headline."""
        return leading_scheme(self.schemes)


def keyed(table: pd.DataFrame, **keys: object) -> pd.DataFrame:
    """The table with constant columns in front, which tell it from the others that it is joined with."""
    return table.assign(**keys)[[*keys, *table.columns]]
