"""The registry of learners. It imports nothing heavy, so that dialogs can list them at start-up."""

from __future__ import annotations

from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from ..errors import InputError, listed

if TYPE_CHECKING:
    from .base import Learner

ENSEMBLE = "ensemble"


class Entry(NamedTuple):
    """A learner's name in dialogs, the module that defines its ``LEARNER``, and its tasks."""

    title: str
    module: str | None
    classifies: bool = True
    regresses: bool = True
    regression_title: str = ""


# The order gives the numbers of the MODELS parameter: only ever append.
LEARNERS = {
    "lda": Entry("Linear discriminant analysis", "lda", regresses=False),
    "lr": Entry("Logistic regression", "linear", regression_title="Linear regression"),
    "knn": Entry("K nearest neighbours", "knn"),
    "ann": Entry("Neural network", "ann"),
    "svm": Entry("Support vector machine", "svm", regression_title="Support vector regression"),
    "rf": Entry("Random forest", "forest"),
    "c50": Entry("C5.0", "c50", regresses=False),
    "cubist": Entry("Cubist", "cubist", classifies=False),
    "brnn": Entry("Bayesian regularised neural network", "brnn", classifies=False),
    ENSEMBLE: Entry("Stacked ensemble", None),  # Built by the validation engine from the others.
    "gbm": Entry("Gradient boosting", "gbm"),
}

LANDSLIDE_PAPER_MODELS = ("lda", "lr", "knn", "ann", "svm", "rf", "c50")
SOIL_PAPER_MODELS = ("svm", "rf", "cubist", "brnn", ENSEMBLE)


def learner(key: str) -> Learner:
    """Return the learner that is registered under `key`."""
    found: Learner = import_module(f"{__name__}.{LEARNERS[key].module}").LEARNER
    return found


def model_title(key: str, classify: bool) -> str:
    """A model's name in reports."""
    entry = LEARNERS[key]
    return entry.title if classify else entry.regression_title or entry.title


def require_suitable(models: Iterable[str], classify: bool) -> None:
    """Refuse a model that is unknown, or that cannot do the task."""
    suitable = [key for key, entry in LEARNERS.items() if (entry.classifies if classify else entry.regresses)]
    for key in models:
        if key not in suitable:
            name = LEARNERS[key].title if key in LEARNERS else f"'{key}'"
            task = "presence and absence" if classify else "a quantity"
            raise InputError(f"{name} is not a model for {task}; choose MODELS from {listed(suitable, 20)}.")
