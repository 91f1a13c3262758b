"""Which band of a scene is which colour, and how its numbers become reflectance."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..errors import InputError, listed
from ..job import Job
from ..read.rasters import Band

COLOURS = ("blue", "green", "red", "nir", "swir1")
_SPELLINGS = {"nir08": "nir", "nearinfrared": "nir", "swir16": "swir1"}
_BAND_CODE = re.compile(r"(?<![a-z0-9])b0?(\d\d?a?)(?![a-z0-9])")
# Snow and cloud exceed a reflectance of 1, but never this.
_BRIGHTEST = 2.5
# A scene whose bright end is darker than this was scaled wrongly, or twice.
_DARKEST = 0.026


@dataclass(frozen=True)
class Sensor:
    """`codes` are the band numbers of `COLOURS`; `layouts` list the usual bands of a stack, in order."""

    title: str
    codes: str
    layouts: tuple[str, ...]
    scale: float
    offset: float


_SENTINEL = "2 3 4 8 11", ("1 2 3 4 5 6 7 8 8a 9 10 11 12", "1 2 3 4 5 6 7 8 8a 9 11 12"), 1e-4
_OLI_LAYOUTS = "2 3 4 5 6 7", "1 2 3 4 5 6 7", "1 2 3 4 5 6 7 10"
SENSORS = {
    "sentinel2": Sensor("Sentinel-2 with the offset of 2022", *_SENTINEL, -0.1),
    "sentinel2_harmonised": Sensor("Sentinel-2 without an offset", *_SENTINEL, 0),
    "landsat8": Sensor("Landsat 8 or 9", "2 3 4 5 6", _OLI_LAYOUTS, 2.75e-5, -0.2),
    "landsat4": Sensor("Landsat 4, 5 or 7", "1 2 3 4 5", ("1 2 3 4 5 7", "1 2 3 4 5 6 7"), 2.75e-5, -0.2),
}


def find_colours(
    bands: Sequence[Band], sensor: Sensor | None, numbers: Mapping[str, int], job: Job
) -> dict[str, Band]:
    """The band of each colour that can be told for certain: by `numbers`, by its name, or by the sensor."""
    title, by_number = bands[0].raster.title, {band.number: band for band in bands}
    for colour, number in numbers.items():
        if number not in by_number or list(numbers.values()).count(number) > 1:
            raise InputError(
                f"{colour.upper()} is band {number}, which '{title}' lacks or another colour has; "
                f"give each colour its own band from 1 to {len(bands)}."
            )
    given = {colour: by_number[number] for colour, number in numbers.items()}
    words = {re.sub(r"[\W_]", "", band.name.casefold()): band for band in bands if band.described}
    found = {
        colour: band for word, band in words.items() if (colour := _SPELLINGS.get(word, word)) in COLOURS
    }
    if len(given | found) < len(COLOURS):
        found = _by_sensor(bands, sensor, bool(given or found), job) | found
    return {colour: band for colour, band in found.items() if band not in given.values()} | given


def _by_sensor(bands: Sequence[Band], sensor: Sensor | None, partly_known: bool, job: Job) -> dict[str, Band]:
    title, names = bands[0].raster.title, [band.name for band in bands]
    codes = {
        code[-1]: band
        for band in bands
        if band.described and (code := _BAND_CODE.findall(band.name.casefold()))
    }
    # Only Sentinel-2 has a B8A or a B12, and only Landsat calls its bands SR_B1 and so on.
    sentinel, landsat = bool({"8a", "12"} & set(codes)), any("sr_b" in name.casefold() for name in names)
    if sensor and (landsat if sensor.codes == _SENTINEL[0] else sentinel):
        raise InputError(
            f"The bands of '{title}' ({listed(names, 13)}) are not those of {sensor.title}; check SENSOR."
        )
    if sensor and not codes and not partly_known:
        layout = next((each.split() for each in sensor.layouts if len(each.split()) == len(bands)), [])
        codes = dict(zip(layout, bands, strict=False))
        if codes:
            order = ", ".join(f"B{code.upper()}" for code in codes)
            job.warn(
                f"The bands of '{title}' have no names, so they were taken to be {order}, in that order."
            )
    wanted = sensor.codes if sensor else _SENTINEL[0] if sentinel else ""
    found = {
        colour: codes[code] for colour, code in zip(COLOURS, wanted.split(), strict=False) if code in codes
    }
    if not found and not partly_known:
        remedy = "give the band numbers" if sensor else "choose the SENSOR, or give the band numbers"
        raise InputError(
            f"The bands of '{title}' ({listed(names, 13)}) do not say which is red or near infrared, and "
            f"Landsat numbers them otherwise than Sentinel-2; {remedy} (BLUE, GREEN, RED, NIR, SWIR1)."
        )
    return found


@dataclass(frozen=True)
class Calibration:
    """Reflectance is value × `scale` + `offset`. `fill` is the product's code for no data."""

    scale: float = 1.0
    offset: float = 0.0
    fill: float = np.nan

    def reflectance(self, values: Array) -> Array:
        """Noise can leave dark ground slightly negative, which would throw ratios far out of range."""
        return np.where(values == self.fill, np.nan, np.maximum(values * self.scale + self.offset, 0))


def calibrate(
    survey: Array,
    title: str,
    sensor: Sensor | None,
    scale: float | None,
    offset: float | None,
    absolute: bool,
    job: Job,
) -> Calibration:
    """Choose the scale and offset, and check them against a `survey` of values, shape (bands, cells).

    `absolute` says that an index needs true reflectance rather than numbers proportional to it.
    """
    values = survey[np.isfinite(survey) & (survey != 0)]
    if not len(values):
        return Calibration(scale or 1, offset or 0)
    darkest, dark, bright = np.quantile(values, [0.001, 0.1, 0.99]).tolist()
    preset = sensor if bright > _BRIGHTEST else None
    chosen = Calibration(
        scale or (preset.scale if preset else 1),
        (preset.offset if preset else 0) if offset is None else offset,
        0 if preset else np.nan,
    )
    low, high = (value * chosen.scale + chosen.offset for value in (dark, bright))
    if high > _BRIGHTEST and not absolute and chosen == Calibration():
        job.warn(
            f"'{title}' is not reflectance from 0 to 1; if its numbers have an offset, set SENSOR or OFFSET."
        )
    elif high > _BRIGHTEST or (chosen != Calibration() and (high < _DARKEST or low < -0.03)):
        raise InputError(
            f"With scale {chosen.scale:g} and offset {chosen.offset:g}, most values of '{title}' lie from "
            f"{low:.3g} to {high:.4g}, but reflectance lies from 0 to 1; choose the right SENSOR, or set SCALE "
            "and OFFSET (0.0001 and 0 for most products that count to 10,000)."
        )
    elif offset is None and not chosen.offset and darkest * chosen.scale >= 0.1:
        job.warn(
            f"Nothing in '{title}' is darker than a reflectance of 0.1; if it is a Sentinel-2 scene processed "
            "since 2022, it still has its offset, so set OFFSET to -0.1."
        )
    job.info(f"Reflectance is taken as value × {chosen.scale:g} {chosen.offset:+g}.")
    return chosen
