"""The prediction itself."""

from __future__ import annotations

from dataclasses import dataclass

from ...data.features import Features
from ...io.write.geotiff import OutputBand
from ...model.model import Model
from ...runtime.arrays import Array
from .base import Prediction, Product, Tally


@dataclass(frozen=True)
class Value(Product):
    key = "output"
    fields = ("predicted",)

    def bands(self, model: Model) -> list[OutputBand]:
        target = model.target
        return [
            OutputBand(model.task.band_name(target.label), unit=target.unit, title=f"Map of {target.subject}")
        ]

    def compute(self, prediction: Prediction) -> Array:
        return prediction.values[None]

    def tally(self, layers: Array, features: Features) -> Tally:
        return {"mapped": features.area()}
