"""Places in metres, so that distances are true whatever the CRS.

Ground coordinates are Earth-centred x, y, z on the WGS 84 ellipsoid, or plain x, y where a CRS is
not tied to the Earth. They have no seam at 180° and no map distortion. A CRS is always passed
around as text: pyproj objects must not outlive the thread that made them.
"""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np
from pyproj import CRS, Geod, Transformer
from pyproj.exceptions import ProjError

from ..runtime.arrays import Array
from ..runtime.errors import InputError

_WGS84 = "EPSG:4326"
_EQUATOR_RADIUS = 6_378_137.0
_ECCENTRICITY_SQUARED = 6.69437999014e-3
_MEAN_RADIUS = 6_371_008.8


def crs_name(crs: str) -> str:
    """A short name for messages."""
    if not crs:
        return "no CRS"
    parsed = CRS.from_user_input(crs)
    return ":".join(parsed.to_authority() or (parsed.name,))


def unit_size(crs: str) -> float:
    """The metres in a unit of a CRS that is not in degrees."""
    return float(CRS.from_user_input(crs).axis_info[0].unit_conversion_factor)


def unit_name(crs: str) -> str:
    """That of the coordinates, such as "metre"."""
    return CRS.from_user_input(crs).axis_info[0].unit_name


@lru_cache(maxsize=64)
def is_geographic(crs: str) -> bool:
    return bool(CRS.from_user_input(crs).is_geographic)


@lru_cache(maxsize=64)
def same_crs(first: str, second: str) -> bool:
    """Whether two CRSs are equivalent, however they are spelled."""
    return first == second or CRS.from_user_input(first).equals(
        CRS.from_user_input(second), ignore_axis_order=True
    )


def transform(x: Array, y: Array, source: str, target: str) -> tuple[Array, Array]:
    """Coordinates in another CRS, in x/y order; NaN where there are none."""
    x, y = np.asarray(x, float), np.asarray(y, float)
    if same_crs(source, target):
        return x, y
    try:
        transformer = Transformer.from_crs(source, target, always_xy=True)
    except ProjError:
        raise InputError(
            f"Coordinates cannot be converted from {crs_name(source)} to {crs_name(target)}; "
            "give the layers CRSs that are tied to the Earth, or all the same one."
        ) from None
    # The extra point keeps pyproj from mistaking an array of one for a scalar.
    moved = np.array(transformer.transform(np.append(x, 0), np.append(y, 0)))[:, :-1]
    moved[:, ~np.isfinite(moved).all(axis=0)] = np.nan
    return moved[0].reshape(x.shape), moved[1].reshape(y.shape)


def ground_coordinates(x: Array, y: Array, crs: str | None) -> Array:
    """Shape (points, 3), or (points, 2) off the Earth; with no CRS, x and y are taken as metres."""
    if not crs:
        return np.column_stack([x, y]).astype(float)
    parsed = CRS.from_user_input(crs)
    if parsed.geodetic_crs is None:
        return np.column_stack([x, y]) * unit_size(crs)
    # Staying on the CRS's own datum moves all points alike, by too little to change a distance.
    unit = parsed.geodetic_crs.axis_info[0].unit_conversion_factor
    longitude, latitude = (unit * angle for angle in transform(x, y, crs, parsed.geodetic_crs.to_wkt()))
    latitude = np.where(np.abs(latitude) <= np.pi / 2 + 1e-9, latitude, np.nan)
    normal = _EQUATOR_RADIUS / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(latitude) ** 2)
    across, up = normal * np.cos(latitude), normal * (1 - _ECCENTRICITY_SQUARED) * np.sin(latitude)
    return np.column_stack([across * np.cos(longitude), across * np.sin(longitude), up])


def places(x: Array, y: Array, crs: str | None) -> Array:
    """Ground coordinates on one datum, so that a saved model finds its samples again from any CRS."""
    if crs and CRS.from_user_input(crs).geodetic_crs is not None:
        with suppress(InputError):  # Another planet's.
            return ground_coordinates(*transform(x, y, crs, _WGS84), _WGS84)
    return ground_coordinates(x, y, crs)


def surface_distance(straight: Array, ground: Array) -> Array:
    """Metres along the ground, given straight-line distances between rows of `ground`."""
    if ground.shape[1] == 2:
        return straight
    return 2 * _MEAN_RADIUS * np.arcsin(np.minimum(straight / (2 * _MEAN_RADIUS), 1))


def straight_distance(metres: float, ground: Array) -> float:
    """The inverse of `surface_distance`."""
    if ground.shape[1] == 2:
        return metres
    return float(2 * _MEAN_RADIUS * np.sin(min(metres / (2 * _MEAN_RADIUS), np.pi / 2)))


def flattened(ground: Array) -> Array:
    """Metres east and north of the points' centre, shape (points, 2): an azimuthal equidistant map."""
    centre = ground.mean(axis=0)
    if ground.shape[1] == 2:
        return ground - centre
    up = centre / np.array([1, 1, 1 - _ECCENTRICITY_SQUARED])
    up /= np.linalg.norm(up)
    longitude = np.arctan2(up[1], up[0])
    east = np.array([-np.sin(longitude), np.cos(longitude), 0])
    flat = ground @ np.column_stack([east, np.cross(up, east)])
    flat -= flat.mean(axis=0)
    angle = np.arctan2(np.hypot(*flat.T), ground @ up)
    return flat / np.maximum(np.sinc(angle / np.pi), 1e-9)[:, None]


def ring_areas(rings: Sequence[Array], crs: str) -> Array:
    """True square metres inside closed rings, each of shape (vertices, 2)."""
    parsed, ends = CRS.from_user_input(crs), np.cumsum([len(ring) for ring in rings])[:-1]
    x, y = np.concatenate(rings).T
    if parsed.geodetic_crs is None:
        flat = np.split(ground_coordinates(x, y, crs), ends)
        return np.array([abs(np.diff(ring[:, 0]) @ (ring[1:, 1] + ring[:-1, 1])) / 2 for ring in flat])
    unit, ellipsoid = (
        parsed.geodetic_crs.axis_info[0].unit_conversion_factor,
        parsed.get_geod() or Geod(ellps="WGS84"),
    )
    degrees = np.degrees(unit * np.array(transform(x, y, crs, parsed.geodetic_crs.to_wkt())))
    return np.abs([ellipsoid.polygon_area_perimeter(*ring)[0] for ring in np.split(degrees, ends, axis=1)])
