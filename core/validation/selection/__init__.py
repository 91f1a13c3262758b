"""Covariate selection. Each method sees one training set and nothing else."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ...data.sites import Sites
from ...learners.base import Training
from ...runtime.arrays import Array
from ..procedure import Procedure
from .filters import filter_scores, ranking
from .vif import stepwise_vif
from .wrappers import Trial, eliminate, select_forward


class Selection(NamedTuple):
    """Positions of the `kept` covariates, the VIF at which each collinear one left, and the subsets tried."""

    kept: Array
    collinear: dict[int, float]
    trials: list[Trial]


def select(training: Training, sites: Sites, procedure: Procedure) -> Selection:
    """Apply `procedure.selection`. At least one covariate is always kept."""
    method, kept = procedure.selection, np.arange(len(training.levels))
    collinear: dict[int, float] = {}
    trials: list[Trial] = []
    if method in ("vif", "rfe"):
        kept, collinear = stepwise_vif(training, procedure.vif_limit)
    if method == "rfe":
        kept, trials = eliminate(training, sites, kept)
    elif method == "filter":
        kept = ranking(filter_scores(training)["filter_score"])[: procedure.top_n]
    elif method == "forward":
        kept, trials = select_forward(training, sites)
    return Selection(kept, collinear, trials)
