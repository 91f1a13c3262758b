"""What a picture of a map shows besides its values: the relief, and where the samples lie."""

from __future__ import annotations

import re
from typing import NamedTuple

import numpy as np

from ..io.read.stack import Stack
from ..prepare.extraction import Extraction
from ..runtime.arrays import Array
from ..runtime.job import Job
from .written import Map

_HEIGHTS = re.compile(r"elev|altitud|(^|[^a-z])(dem|dtm|dsm|srtm|aw3d)", re.IGNORECASE)


class Backdrop(NamedTuple):
    """`heights` are on the grid of the map's previews. `x` and `y` are those of the samples, or of the presences."""

    heights: Array | None
    x: Array
    y: Array


def backdrop_of(mapped: Map, stack: Stack, found: Extraction, job: Job) -> Backdrop:
    named = [band for band in stack.bands if _HEIGHTS.search(band.name) and not band.categorical]
    grid = mapped.grid.coarsened(mapped.stride)
    heights = Stack(sorted(named, key=lambda band: len(band.name))[:1], grid).read(grid.whole, job)
    samples, points = found.samples, found.points
    if found.drawn:
        x, y = found.drawn.x, found.drawn.y
        shown = np.flatnonzero(found.drawn.feature >= 0)
    else:
        x, y = points.x, points.y
        shown = samples.rows[samples.y == 1] if samples.task.logistic else samples.rows
    cells = mapped.grid.locate(x[shown], y[shown], points.layer.crs)
    return Backdrop(heights[0] if named else None, *mapped.grid.coordinates(*cells))
