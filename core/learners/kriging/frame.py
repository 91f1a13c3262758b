"""Ground coordinates turned to face east, north and up, which changes no distance."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ...runtime.arrays import Array
from ...runtime.errors import InputError
from ...stored import Stored, require, require_array


@dataclass(frozen=True)
class Frame(Stored, kind="frame"):
    """Metres east, north and up from the samples' centre.

    Attributes
    ----------
    origin : float64 (2 or 3,)
    directions : float64 (2 or 3, 3)
    """

    origin: Array
    directions: Array

    @classmethod
    def learn(cls, ground: Array | None) -> Frame:
        if ground is None:
            raise InputError(
                "A model that uses place needs the samples' coordinates; give them, or choose another."
            )
        origin = ground.mean(axis=0, dtype=np.float64)
        if len(origin) == 2:
            return cls(origin, np.eye(2, 3))
        longitude, latitude = np.arctan2(origin[1], origin[0]), np.arctan2(origin[2], np.hypot(*origin[:2]))
        east = np.array([-np.sin(longitude), np.cos(longitude), 0])
        up = np.append(np.cos(latitude) * np.array([east[1], -east[0]]), np.sin(latitude))
        return cls(origin, np.column_stack([east, np.cross(up, east), up]))

    def apply(self, ground: Array | None) -> Array:
        """Shape (rows, 3)."""
        if ground is None or ground.shape[1] != len(self.origin):
            kind = "that is" if len(self.origin) == 3 else "that is not"
            raise InputError(
                f"The model uses place, and its samples had a CRS {kind} tied to the Earth; "
                "give it coordinates of the same kind."
            )
        # Not a matrix product, whose rounding can depend on the other rows: equal places must stay equal.
        return ((ground - self.origin)[:, :, None] * self.directions).sum(axis=1)

    def undo(self, places: Array) -> Array:
        return self.origin + places @ self.directions.T

    def check(self, levels: Array) -> None:
        require_array(self.origin, np.float64, (None,), "frame")
        require(len(self.origin) in (2, 3), "frame")
        require_array(self.directions, np.float64, (len(self.origin), 3), "frame")
