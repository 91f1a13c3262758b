"""A map of polygons: their table of products, and the same as rasters."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ..data.features import Features
from ..io.read.area import Area, Shapes
from ..io.read.stack import Stack
from ..io.read.vectors import Layer
from ..model.model import Model
from ..runtime.arrays import Array
from ..runtime.job import Job
from ..spatial.grid import Window
from .map_files import MapFiles
from .points import product_table
from .products.base import Part
from .written import Block, Map, write_map


def predict_units(
    model: Model,
    units: Layer,
    rows: Array,
    features: Features,
    stack: Stack,
    area: Area | None,
    files: MapFiles,
    job: Job,
) -> Map:
    """`features` are those of the `rows` of `units`."""
    predicting, burning = job.split(1, 1)
    table = product_table(model, features, files.level, predicting)
    products, tally = (
        files.products(model.task),
        Counter[Part](),
    )
    shapes, positions = Shapes(units, stack.grid), np.full(len(units.geometries), -1)
    positions[rows] = np.arange(len(rows))

    def blocks(windows: list[Window]) -> Iterator[Block]:
        values = [table[list(product.fields)].to_numpy(np.float32).T for product in products]
        for product, layers in zip(products, values, strict=True):
            tally.update(product.tally(layers, features))
        padded = [np.pad(layers, ((0, 0), (0, 1)), constant_values=np.nan) for layers in values]
        for at, burnt in enumerate(burning.map(lambda window: shapes.burn(window, positions), windows)):
            unit = np.nan_to_num(burnt, nan=-1).astype(np.int64)
            yield [layers[:, unit] for layers in padded], {} if at else dict(tally)

    result = write_map(model, stack, area, files, features, blocks, job)
    result.units = table.set_index(rows).reindex(range(len(positions)))
    return result
