"""The uncertainty of the prediction, as a standard deviation."""

from __future__ import annotations

from dataclasses import dataclass

from ...io.write.geotiff import OutputBand
from ...model.model import Model
from ...runtime.arrays import Array
from .base import Prediction, Product


@dataclass(frozen=True)
class Spread(Product):
    key = "spread"
    fields = ("spread",)

    def bands(self, model: Model) -> list[OutputBand]:
        return [
            OutputBand(
                "spread", unit=model.target.unit, title=f"Standard deviation of {model.target.subject}"
            )
        ]

    def is_possible(self, model: Model) -> bool:
        return bool(model.intervals or model.halves)

    def compute(self, prediction: Prediction) -> Array:
        model = prediction.model
        return model.spread(
            prediction.features, prediction.values, prediction.assessment if model.intervals else None
        )[None]
