"""The learners as scikit-learn estimators."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_array, check_is_fitted

from ..arrays import Array
from ..covariates.covariate import Column, Covariate, levels_of
from ..errors import InputError
from ..job import Job, serial_blas
from . import learner, require_suitable
from .base import Shape, Training, predict_in_chunks
from .tuning import check_overrides, settings_to_try

_OWN_PARAMETERS = ("model", "categorical", "seed", "threads")


class _Estimator(BaseEstimator):
    """Parameters
    ----------
    model
        A learner's key, such as "rf" or "cubist".
    categorical
        Positions, or names in a DataFrame, of the columns that hold classes.
    threads
        0 means all cores.
    **settings
        The learner's settings under their GRID names, such as ``mtry=4``; a search can vary them.
    """

    def __init__(
        self,
        model: str = "rf",
        categorical: Sequence[int | str] = (),
        seed: int = 0,
        threads: int = 1,
        **settings: float,
    ) -> None:
        self.model = model
        self.categorical = categorical
        self.seed = seed
        self.threads = threads
        self._settings = settings

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | self._settings

    def set_params(self, **params: Any) -> _Estimator:
        own = {name: params.pop(name) for name in _OWN_PARAMETERS if name in params}
        self._settings = self._settings | params
        super().set_params(**own)
        return self

    def _fit(self, X: Any, y: Array, classify: bool) -> None:
        require_suitable([self.model], classify)
        if self.model == "ensemble":
            raise InputError("The ensemble is fitted by cross-validation; use cross_validate or train_model.")
        table = pd.DataFrame(X)
        if len(table) != len(y):
            raise InputError(f"X has {len(table)} rows but y has {len(y)}.")
        self.n_features_in_ = table.shape[1]
        self.covariates_ = [
            Covariate.learn(
                Column(str(name), values.to_numpy(), index in self.categorical or name in self.categorical)
            )
            for index, (name, values) in enumerate(table.items())
        ]
        job, shape = Job(self.threads), Shape(len(y), table.shape[1], classify)
        overrides: Mapping[str, list[float]] = {f"{self.model}.{k}": [v] for k, v in self._settings.items()}
        check_overrides(overrides, shape)
        (setting,) = settings_to_try(self.model, shape, "none", overrides, 0, self.seed, job)
        training = Training(self._encode(table), y, levels_of(self.covariates_), classify, self.seed, job)
        with serial_blas():
            self.setting_ = learner(self.model).resolve(training, setting)
            self.predictor_ = learner(self.model).fit(training, self.setting_)

    def _encode(self, X: Any) -> Array:
        if np.shape(X)[1] != self.n_features_in_:
            raise InputError(
                f"X has {np.shape(X)[1]} columns, but the model was fitted to {self.n_features_in_}."
            )
        if levels_of(self.covariates_).any():
            table = pd.DataFrame(X)
            X = np.array(
                [each.encode(table.iloc[:, at].to_numpy(), {}) for at, each in enumerate(self.covariates_)]
            ).T
        return check_array(X, dtype=[np.float64, np.float32])

    def _predict(self, X: Any) -> Array:
        check_is_fitted(self)
        return predict_in_chunks(self.predictor_.predict, self._encode(X), Job(self.threads))


class Regressor(RegressorMixin, _Estimator):
    __doc__ = f"A learner as a scikit-learn regressor.\n\n{_Estimator.__doc__}"

    def fit(self, X: Any, y: Any) -> Regressor:
        self._fit(X, check_array(y, ensure_2d=False, dtype=np.float64), classify=False)
        return self

    def predict(self, X: Any) -> Array:
        return self._predict(X)


class Classifier(ClassifierMixin, _Estimator):
    __doc__ = f"A learner as a scikit-learn classifier of two classes.\n\n{_Estimator.__doc__}"

    def fit(self, X: Any, y: Any) -> Classifier:
        self.classes_, present = np.unique(y, return_inverse=True)
        if len(self.classes_) != 2:
            raise InputError(f"y has {len(self.classes_)} classes, but classification needs two.")
        self._fit(X, present.astype(float), classify=True)
        return self

    def predict_proba(self, X: Any) -> Array:
        present = self._predict(X)
        return np.column_stack([1 - present, present])

    def predict(self, X: Any) -> Array:
        present = self._predict(X) > 0.5
        return self.classes_[present.astype(int)]
