"""What every product is given, and what it must provide."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import ClassVar

from ...data.features import Features
from ...io.write.geotiff import OutputBand
from ...model.model import Model
from ...runtime.arrays import Array

# Square metres that count towards each part of a map, such as "outside", a class's number, or a covariate and
# a class of it that no sample has.
Part = str | int | tuple[str, str]
Tally = dict[Part, float]


class Prediction:
    """A model applied to some features. What several products need is computed once."""

    def __init__(self, model: Model, features: Features) -> None:
        self.model, self.features = model, features
        self.values = model.predict_at(features)
        self._assessment: Array | None = None

    @property
    def assessment(self) -> Array:
        """`Model.assess`."""
        if self._assessment is None:
            self._assessment = self.model.assess(self.features)
        return self._assessment


class Product(ABC):
    """`key` is its name in `MapFiles` and `Task.products`; `fields` name its layers in a table."""

    key: ClassVar[str]
    fields: ClassVar[tuple[str, ...]]
    whole_numbers: ClassVar[bool] = False

    @abstractmethod
    def bands(self, model: Model) -> list[OutputBand]:
        """One for each of `fields`."""

    def is_possible(self, model: Model) -> bool:
        return self.key in model.task.products

    @abstractmethod
    def compute(self, prediction: Prediction) -> Array:
        """Shape (layers, rows)."""

    def tally(self, layers: Array, features: Features) -> Tally:
        return {}
