"""One pass over the covariates, a block at a time, that makes the map and all its companion rasters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ..data.covariate import UNKNOWN, Column, levels_of
from ..data.features import Features
from ..io.read.area import Area
from ..io.read.labels import label_of
from ..io.read.stack import Stack
from ..model.model import Model
from ..runtime.arrays import Array
from ..runtime.cluster import share_out
from ..runtime.job import Job
from ..spatial.cell_shapes import CellShapes
from ..spatial.grid import Window
from ..spatial.ground import places
from ..spatial.lattice import ground_over
from .map_files import MapFiles
from .products.base import Part, Prediction, Product, Tally
from .written import Block, Map, write_map


@dataclass(frozen=True)
class Cells:
    """A stack that has a band for each of the model's covariates, under the same names."""

    model: Model
    stack: Stack
    shapes: CellShapes

    def features(
        self, window: Window, usable: Array, placed: bool, job: Job
    ) -> Iterator[tuple[Array, Features, list[Column]]]:
        """Those of the `usable` cells that have every covariate, a few at a time, with their positions and values."""
        if not usable.any():
            return
        bands, values = self.stack.bands, self.stack.read(window, job).reshape(-1, window.cells)
        for layer in values:
            usable = usable & (layer == layer)
        ground = ground_over(self.stack.grid, window, places).reshape(-1, window.cells).T if placed else None
        positions, areas = np.flatnonzero(usable), self.shapes.areas(window).ravel()
        for first in range(0, len(positions), self.model.chunk):
            job.check()
            own = positions[first : first + self.model.chunk]
            cells = slice(own[0], own[-1] + 1) if own[-1] - own[0] < len(own) else own
            columns = [
                Column(b.name, layer[cells], classes=b.classes)
                for b, layer in zip(bands, values, strict=True)
            ]
            features = self.model.features(columns, None if ground is None else ground[cells])
            yield own, replace(features, areas=areas[cells]), columns


def predict_map(
    model: Model, stack: Stack, area: Area | None, files: MapFiles, whole: Features, job: Job
) -> Map:
    """Write the map. `stack` is as in `Cells`, and `whole` is an even sample of the map."""
    work = Cells(model, stack, CellShapes(stack.grid)), area, files.products(model.task)
    return write_map(
        model,
        stack,
        area,
        files,
        whole,
        lambda windows: share_out(job.timed("The map"), _predict_block, work, windows),
        job,
    )


def _predict_block(work: tuple[Cells, Area | None, list[Product]], window: Window, job: Job) -> Block:
    cells, area, products = work
    model, tally = cells.model, Counter[Part]()
    rasters = [np.full((len(each.fields), window.cells), np.nan, np.float32) for each in products]
    usable = area.mask(window).ravel() if area else np.ones(window.cells, bool)
    placed = model.uses_place or any(each.key == "applicability" for each in products)
    for own, features, columns in cells.features(window, usable, placed, job):
        tally.update(_unknown_classes(model, features, columns))
        prediction = Prediction(model, features)
        for product, raster in zip(products, rasters, strict=True):
            raster[:, own] = layers = product.compute(prediction)
            tally.update(product.tally(layers, features))
    return [raster.reshape(-1, window.height, window.width) for raster in rasters], dict(tally)


def _unknown_classes(model: Model, features: Features, columns: list[Column]) -> Tally:
    classed = np.flatnonzero(levels_of(model.covariates))
    unknown = features.x[:, classed] == UNKNOWN
    tally: Tally = {"unknown": features.area(unknown.any(axis=1))}
    for at, cells in zip(classed, unknown.T, strict=True):
        column = columns[at]
        codes, which = np.unique(column.values[cells], return_inverse=True)
        for code, area in zip(
            codes.tolist(), np.bincount(which, np.asarray(features.areas)[cells]), strict=True
        ):
            tally[column.name, column.classes.get(code) or str(label_of(code))] = area
    return tally
