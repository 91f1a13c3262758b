"""Susceptibility classes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...data.features import Features
from ...io.write.geotiff import OutputBand
from ...model.classing import class_names
from ...model.model import Model, unvalidated
from ...runtime.arrays import Array
from .base import Prediction, Product, Tally


@dataclass(frozen=True)
class Classes(Product):
    """Those that the model keeps, numbered from 1, the lowest."""

    key = "classes"
    fields = ("class",)
    whole_numbers = True

    def bands(self, model: Model) -> list[OutputBand]:
        names = class_names(len(model.grading.breaks) + 1) if model.grading else []
        return [
            OutputBand("class", classes=dict(enumerate(names, 1)), title=f"Classes of {model.target.subject}")
        ]

    def is_possible(self, model: Model) -> bool:
        return model.grading is not None

    def compute(self, prediction: Prediction) -> Array:
        if prediction.model.grading is None:
            raise unvalidated()
        return prediction.model.grading.classes_of(prediction.values)[None]

    def tally(self, layers: Array, features: Features) -> Tally:
        return dict(enumerate(np.bincount(layers[0].astype(int), features.areas).tolist()))
