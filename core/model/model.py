"""A fitted model, with all that is needed to apply it elsewhere."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from ..data.covariate import Column, Covariate, levels_of
from ..data.features import Features
from ..data.flat import Flat
from ..data.frames import coordinates_of, require_aligned
from ..data.samples import Samples, measured_columns
from ..data.target import Target
from ..data.tasks import Task
from ..learners import LEARNERS, model_title
from ..learners.base import Predictor, predict_in_chunks
from ..runtime.arrays import Array
from ..runtime.errors import InputError, listed
from ..runtime.job import Job
from ..runtime.names import find_name
from ..spatial.ground import places
from ..stored import Stored, require, require_array, require_numbers, require_part
from .applicability import Applicability
from .blend import Blend
from .correlogram import Correlogram
from .footprint import Footprint
from .grading import Grading
from .intervals import Intervals
from .log_scale import LogScale


@dataclass(frozen=True)
class Model(Stored, kind="model"):
    """A model.

    Attributes
    ----------
    key
        Which model it is, such as "rf" or "ensemble".
    covariates
        Those that it uses, after any selection.
    predictors, settings
        The fitted form, and the settings as text, of each learner of `blend`.
    threshold
        The probability from which a place counts as present.
    samples
        How many samples it was fitted to.
    headline, summary
        What validation found: in a sentence, and as the SUMMARY table in CSV.
    verdict
        The key of the verdict with which `headline` opens, if it does.
    axes
        How many coordinates a place has, if the model uses place: 3 on the Earth, and 2 off it.
    checksums : uint16 (samples,)
        Of the target of each of `applicability.rows`, by which a training sample is known again.
    flat
        Ground that gets 0, whatever the predictors say.
    halves
        The `predictors` again, for each of several random halves of the samples.
    zonal, origin
        As in `Samples`.
    """

    key: str
    target: Target
    covariates: tuple[Covariate, ...]
    predictors: tuple[Predictor, ...]
    settings: tuple[str, ...]
    scale: LogScale | None
    blend: Blend
    threshold: float
    samples: int
    applicability: Applicability | None = None
    intervals: Intervals | None = None
    headline: str = ""
    summary: str = ""
    axes: int = 0
    footprint: Footprint | None = None
    checksums: Array | None = None
    verdict: str = ""
    flat: Flat | None = None
    grading: Grading | None = None
    halves: tuple[tuple[Predictor, ...], ...] = ()
    zonal: bool = False
    origin: tuple[str, ...] = ()
    correlogram: Correlogram | None = None

    @property
    def task(self) -> Task:
        return self.target.task

    @property
    def uses_place(self) -> bool:
        return any(predictor.uses_place for predictor in self.predictors)

    @property
    def title(self) -> str:
        return model_title(self.key, self.task)

    @property
    def names(self) -> list[str]:
        return [covariate.name for covariate in self.covariates]

    @property
    def sources(self) -> list[str]:
        """The bands or fields that it reads."""
        return list(dict.fromkeys(covariate.source for covariate in self.covariates))

    @property
    def chunk(self) -> int:
        """Rows to predict at once: some learners compare each with every sample, and Cancel must be heard."""
        return int(np.clip(100_000_000 // self.samples, 512, 16_384))

    def predict(self, table: Any, coordinates: Any = None, crs: str | None = None) -> Array:
        """Predict from covariates as they were measured; NaN for a row that lacks one.

        Parameters
        ----------
        table : DataFrame, dict or array (rows, covariates)
            Columns are matched by name or, if they have none, taken in the order of `sources`. Classes are given
            by their codes or names, and directions as angles.
        coordinates : array (rows, 2)
            x and y in `crs`, as for `Samples.from_arrays`. Only a model that uses place needs them.
        """
        require_aligned(table, coordinates)
        columns = measured_columns(table, self.covariates)
        ground = None
        if coordinates is not None:
            x, y = coordinates_of(coordinates, crs).T
            ground = places(x, y, crs)
        self._require_places(ground)
        missing = [*(column.missing for column in columns), *(() if ground is None else np.isnan(ground.T))]
        if len(set(map(len, missing))) > 1:
            raise InputError("The table and the coordinates differ in length; give each a row a place.")
        rows = np.flatnonzero(~np.any(missing, axis=0))
        complete = [replace(column, values=column.values[rows]) for column in columns]
        predicted = np.full(len(missing[0]), np.nan)
        features = self.features(complete, None if ground is None else ground[rows])
        predicted[rows] = self.predict_many(features, Job())
        return predicted

    def predict_at(self, features: Features) -> Array:
        """Predict rows that `features` or `features_of` made."""
        return self._blended(self.predictors, features)

    def _blended(self, predictors: Sequence[Predictor], features: Features) -> Array:
        self._require_places(features.ground)
        raw = np.array([predictor.predict_at(features) for predictor in predictors])
        blended = self.task.bounded(self.blend.apply(self.scale.backward(raw) if self.scale else raw))
        return np.where(self.is_flat(features), 0, blended)

    def is_flat(self, features: Features) -> Array:
        return self.flat.covers(features.x, self.names) if self.flat else np.zeros(len(features), bool)

    def spread(
        self, features: Features, predicted: Array | None = None, assessed: Array | None = None
    ) -> Array:
        """The standard deviation of a new sample's error or, for presence, of the map had the samples been others.

        `predicted` and `assessed` spare it `predict_at` and `assess`.
        """
        if self.intervals:
            index, _, distances = self.assess(features) if assessed is None else assessed
            return self.intervals.deviation(
                self.predict_at(features) if predicted is None else predicted, index, distances
            )
        # Fits to half of the samples vary about their mean as a fit to all would with other samples.
        return np.std([self._blended(predictors, features) for predictors in self.halves], axis=0)

    def predict_many(self, features: Features, job: Job) -> Array:
        """`predict_at` for any number of rows, on the job's threads."""
        return predict_in_chunks(self.predict_at, features, job, self.chunk)

    def assess(self, features: Features) -> Array:
        """Shape (3, rows): the dissimilarity index, 1 inside the area of applicability, and metres to the samples."""
        if self.applicability is None:
            raise unvalidated()
        self._require_places(features.ground)
        (index, inside), distances = self.applicability.assess(features.description), np.zeros(len(features))
        if self.footprint:
            distances = self.footprint.distances(features)
            inside = inside * self.footprint.holds(features, distances)
        flat = self.is_flat(features)
        return np.array([index * ~flat, np.maximum(inside, flat), distances])

    def assess_many(self, features: Features, job: Job) -> Array:
        return predict_in_chunks(self.assess, features, job, self.chunk)

    def _require_places(self, ground: Array | None) -> None:
        if not self.uses_place:
            return
        if ground is None:
            raise InputError(f"{self.title} uses the samples' places, so it needs coordinates; give them.")
        if ground.shape[1] != self.axes:
            had = (
                "were in a CRS that is tied to the Earth" if self.axes == 3 else "had plain local coordinates"
            )
            raise InputError(f"The model's samples {had}, unlike these places; give both the same CRS.")

    def positions_in(self, names: Sequence[str], by_order: bool = False) -> list[int]:
        """Where each of the model's covariates, or the direction that it is a part of, is among `names`."""
        if by_order:
            if len(names) != len(self.sources):
                raise InputError(
                    f"The model has {len(self.sources)} covariates ({listed(self.sources, 30)}) but "
                    f"{len(names)} were given; with BY_ORDER, give exactly those, in that order."
                )
            return [self.sources.index(covariate.source) for covariate in self.covariates]
        found = [find_name(each.source, names) or find_name(each.name, names) for each in self.covariates]
        if missing := {
            each.source: 0 for each, match in zip(self.covariates, found, strict=True) if not match
        }:
            raise InputError(
                f"The model needs {listed(missing, 30)}, but was given {listed(names, 30) or 'nothing'}; add what "
                "is missing, rename with NAMES, or tick BY_ORDER."
            )
        return [list(names).index(str(match)) for match in found]

    def features(self, columns: Sequence[Column], ground: Array | None = None) -> Features:
        """Encode a complete column for each of `covariates`."""
        pairs = zip(self.covariates, columns, strict=True)
        encoded = [covariate.encode(column.values, column.classes) for covariate, column in pairs]
        return Features(np.array(encoded).T if encoded or ground is None else ground[:, :0], ground)

    def features_among(self, columns: Sequence[Column], ground: Array | None) -> Features:
        """`features` from those of `columns` that have the covariates' names."""
        positions = self.positions_in([column.name for column in columns])
        return self.features([columns[position] for position in positions], ground)

    def features_of(self, samples: Samples) -> Features:
        """The samples that the model was fitted to, or others that were encoded with them."""
        return samples.features.keeping(self.positions_in(samples.names))

    def check(self, levels: Array) -> None:
        for parts in (
            self.covariates,
            self.predictors,
            self.settings,
            self.origin,
            self.halves,
            *self.halves,
        ):
            require(isinstance(parts, tuple), "model")
        for covariate in self.covariates:
            require_part(covariate, Covariate, levels)
        levels = levels_of(self.covariates)
        require(
            [
                isinstance(text, str)
                for text in (
                    self.key,
                    self.headline,
                    self.summary,
                    self.verdict,
                    *self.settings,
                    *self.origin,
                )
            ],
            "text",
        )
        require_part(self.target, Target, levels)
        require_part(self.blend, Blend, levels)
        require([key in LEARNERS for key in (self.key, *self.blend.learners)], "learner")
        require(len(self.predictors) == len(self.settings) == len(self.blend.learners), "model")
        require([len(half) == len(self.predictors) for half in self.halves], "model")
        require_numbers(self.threshold, self.samples, self.zonal, what="model")
        require(self.samples >= 1 and bool(self.applicability or not self.intervals), "model")
        for predictor in chain(self.predictors, *self.halves):
            require_part(predictor, Predictor, levels)
            require(bool(self.covariates) or predictor.uses_place, "model")
        require([self.uses_place or not each.uses_place for each in chain(*self.halves)], "model")
        require(self.axes in ((2, 3) if self.uses_place else (0,)), "model")
        if self.footprint is not None:
            require_part(self.footprint, Footprint, levels)
        levels = levels if self.covariates else np.zeros(self.axes, np.int32)
        for part, kind in (
            (self.scale, LogScale),
            (self.applicability, Applicability),
            (self.intervals, Intervals),
            (self.flat, Flat),
            (self.correlogram, Correlogram),
            (self.grading, Grading),
        ):
            if part is not None:
                require_part(part, kind, levels)
        require(self.flat is None or self.flat.covariate in self.names, "flat ground")
        if self.checksums is not None:
            rows = len(self.applicability.rows) if self.applicability else -1
            require_array(self.checksums, np.uint16, (rows,), "checksums")


def unvalidated() -> InputError:
    return InputError(
        "This model was not validated, so it has no applicability, limits, spread or explanation; leave them out."
    )
