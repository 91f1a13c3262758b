"""A fitted kriging model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial import cKDTree

from ...data.covariate import Covariate
from ...data.features import Features
from ...runtime.arrays import Array
from ...stored import require, require_array, require_part
from ..base import Exhibit, SpatialPredictor
from .frame import Frame
from .inputs import Inputs
from .patches import Patches
from .solving import Surface
from .tables import parameter_table, relevance_table, source_table, variogram_table
from .warp import Warp


@dataclass(frozen=True)
class Kriged(SpatialPredictor, kind="kriged"):
    """The mean of its `surfaces`, taken back through `warp`.

    Attributes
    ----------
    inputs
        None if no covariate varied.
    anchors : float64 (anchors, inputs)
        The inputs of all samples, or of some where there are many.
    places : float64 (samples, 3)
        In `frame`.
    residuals : float64 (samples,)
        The warped target less the trend.
    """

    frame: Frame
    inputs: Inputs | None
    warp: Warp
    anchors: Array
    patches: Patches
    surfaces: tuple[Surface, ...]
    places: Array
    residuals: Array

    def predict_at(self, features: Features) -> Array:
        # An average holds the same kriging twice: as a member, and as the guide of the spatial forest.
        if "_identity" not in vars(self):
            vars(self)["_identity"] = hash(
                (self.warp, *(each.site_weights.tobytes() for each in self.surfaces))
            )
        return features.remembered(vars(self)["_identity"], self._predict)

    def _predict(self, features: Features) -> Array:
        places = self.frame.apply(features.ground)
        inputs = self.inputs.apply(features.x) if self.inputs else np.empty((len(places), 0))
        if "_members" not in vars(self):
            vars(self)["_members"] = [self.patches.member_places(each.covariance) for each in self.surfaces]
        total = np.zeros(len(places))
        for surface, members in zip(self.surfaces, vars(self)["_members"], strict=True):
            total += surface.trend(inputs, self.anchors)
            total += self.patches.total(surface.covariance, members, surface.site_weights, places)
        return self.warp.undo(total / len(self.surfaces), self.doubt(places))

    def doubt(self, places: Array, rank: int = 1) -> Array | float:
        """What the way back from a log needs of the kriging variance: how it rises away from the samples.

        It is that of kriging from the nearest sample alone, or with `rank` 2 the second nearest.
        """
        if not self.warp.bend or not len(places):
            return 0.0
        if "_search" not in vars(self):
            vars(self)["_search"] = cKDTree(self.places)
        distances = vars(self)["_search"].query(places, [rank])[0]
        # Upwards the range is the mean of all directions'. The true direction would jump between samples.
        lags = distances * (0, 0, 1)
        variances = np.zeros(len(places))
        for own in (surface.covariance for surface in self.surfaces):
            whole = own.sill + own.fine
            variances += whole - (whole - own.semivariance(lags)) ** 2 / (whole + own.nugget)
        # No place is less known than the target varies.
        return np.minimum(variances / len(self.surfaces), 1)

    def exhibits(self, covariates: Sequence[Covariate]) -> list[Exhibit]:
        covariances, variance = [surface.covariance for surface in self.surfaces], self.warp.unit**2
        subject = "what the covariates leave of the target" if self.inputs else "the target"
        if self.warp.bend:
            subject += ", on the scale that kriging chose, in the target's unit at a typical value"
        curves = variogram_table(covariances, self.places, self.residuals, variance)
        sources = source_table(self.surfaces, self.places, self.anchors)
        relevance = relevance_table(covariances, self.inputs, self.anchors, covariates)
        exhibits = [
            Exhibit(
                f"The variogram of {subject}", curves, chart=True, axis="Semivariance (the target's unit²)"
            ),
            Exhibit("The fitted variogram", parameter_table(covariances, variance)),
            Exhibit("How much of the variation between samples kriging puts down to each source", sources),
            Exhibit("The covariates that kriging relies on most", relevance),
        ]
        return [exhibit for exhibit in exhibits if len(exhibit.table)]

    def check(self, levels: Array) -> None:
        for part, kind in ((self.frame, Frame), (self.warp, Warp), (self.patches, Patches)):
            require_part(part, kind, levels)
        if self.inputs is not None:
            require_part(self.inputs, Inputs, levels)
        width = len(self.inputs.centre) if self.inputs else 0
        require_array(self.anchors, np.float64, (None, width), "anchors")
        require_array(self.places, np.float64, (None, 3), "places")
        require_array(self.residuals, np.float64, (len(self.places),), "residuals")
        require(len(self.places) and isinstance(self.surfaces, tuple) and len(self.surfaces), "surfaces")
        for surface in self.surfaces:
            require_part(surface, Surface, levels)
            sizes = len(surface.slopes), len(surface.anchor_weights), len(surface.site_weights)
            require(sizes == (width, len(self.anchors), len(self.patches.members)), "weights")
