"""Linear discriminant analysis, as in R's MASS: pooled covariance over n − 2, training shares as priors."""

from __future__ import annotations

import numpy as np

from .base import Learner, Setting, Training
from .linear import Linear, solve_symmetric


class Discriminant(Learner):
    def fit(self, training: Training, setting: Setting) -> Linear:
        x, present = training.design, training.y == 1
        means = np.array([x[~present].mean(axis=0), x[present].mean(axis=0)])
        within = x - means[present.astype(int)]
        # The small ridge keeps a covariate that parts the classes exactly, and so has no spread within them.
        covariance = within.T @ within / max(len(x) - 2, 1) + 1e-9 * np.eye(x.shape[1])
        weights = solve_symmetric(covariance, means[1] - means[0])
        prior = np.log(present.sum() / (~present).sum())
        return Linear(training.encoding, weights, float(prior - means.mean(axis=0) @ weights), True)


LEARNER = Discriminant()
