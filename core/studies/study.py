"""What all studies of samples start from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pandas as pd

from ..folds import Folding
from ..job import Job
from ..samples.samples import Samples
from ..validation.metrics import leading_metric
from ..validation.problem import Problem
from ..validation.procedure import Procedure
from ..validation.results import leading_scheme
from ..workflows.inputs import Inputs, load_inputs
from ..workflows.modelling import foldings_for

if TYPE_CHECKING:
    from ..files import PathLike
    from ..read.vectors import Layer
    from ..samples.extraction import SampleSource


@dataclass(frozen=True)
class Study:
    """The samples, the procedure and a folding for each scheme, with the run's warnings."""

    inputs: Inputs
    problem: Problem
    foldings: list[Folding]
    warnings: list[str]

    @classmethod
    def begin(
        cls,
        source: SampleSource | Samples,
        procedure: Procedure | None,
        schemes: Sequence[str],
        folding: Folding | None,
        area: Layer | PathLike | None,
        job: Job | None,
    ) -> tuple[Study, Job]:
        """Read the samples; also return the job for the rest of the work."""
        reading, rest = (job or Job()).split(1, 30)
        inputs = load_inputs(source, reading, area, needs_map="knndm" in schemes)
        problem = Problem.of(inputs.samples, procedure or Procedure(), rest)
        foldings = foldings_for(inputs, schemes, folding or Folding(seed=problem.procedure.seed))
        return cls(inputs, problem, foldings, rest.warnings), rest

    @property
    def samples(self) -> Samples:
        return self.inputs.samples

    @property
    def schemes(self) -> list[str]:
        return list(dict.fromkeys(folding.scheme for folding in self.foldings))

    @property
    def leading(self) -> str:
        """The scheme that gives the headline."""
        return leading_scheme(self.schemes)

    @property
    def metric(self) -> str:
        return leading_metric(self.samples.classify)[0]

    @property
    def column(self) -> str:
        """The summary column that holds a score as the task counts it."""
        return leading_metric(self.samples.classify)[1]


def keyed(table: pd.DataFrame, **keys: object) -> pd.DataFrame:
    """The table with constant columns in front, which tell it from the others that it is joined with."""
    return table.assign(**keys)[[*keys, *table.columns]]
