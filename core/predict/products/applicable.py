"""The dissimilarity index, and whether a place is inside the area of applicability."""

from __future__ import annotations

from dataclasses import dataclass

from ...data.features import Features
from ...io.write.geotiff import OutputBand
from ...model.model import Model
from ...runtime.arrays import Array
from .base import Prediction, Product, Tally


@dataclass(frozen=True)
class Applicable(Product):
    key = "applicability"
    fields = ("dissimilarity", "applicable")

    def bands(self, model: Model) -> list[OutputBand]:
        title = f"Where the map of {model.target.subject} applies"
        return [OutputBand(name, title=title) for name in self.fields]

    def is_possible(self, model: Model) -> bool:
        return model.applicability is not None

    def compute(self, prediction: Prediction) -> Array:
        return prediction.assessment[:2]

    def tally(self, layers: Array, features: Features) -> Tally:
        return {"outside": features.area(layers[1] == 0)}
