"""Prediction limits of a quantity."""

from __future__ import annotations

from dataclasses import dataclass

from ...io.write.geotiff import OutputBand
from ...model.model import Model, unvalidated
from ...runtime.arrays import Array
from .base import Prediction, Product


@dataclass(frozen=True)
class Limits(Product):
    """They hold the share `level` of true values."""

    level: float
    key = "interval"
    fields = ("lower", "upper")

    def bands(self, model: Model) -> list[OutputBand]:
        target, kind = model.target, f"{100 * self.level:g}% prediction limit"
        return [
            OutputBand(name, unit=target.unit, title=f"{name.capitalize()} {kind} of {target.subject}")
            for name in self.fields
        ]

    def is_possible(self, model: Model) -> bool:
        return model.intervals is not None

    def compute(self, prediction: Prediction) -> Array:
        if prediction.model.intervals is None:
            raise unvalidated()
        index, _, distances = prediction.assessment
        return prediction.model.intervals.limits(prediction.values, index, self.level, distances)
