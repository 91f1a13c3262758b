"""What a finished map says of itself, for printing it."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import ndimage

from ..io import PathLike
from ..io.read.band import Band, Raster
from ..io.read.gdal_errors import gdal_errors
from ..io.read.labels import readable
from ..io.read.rasters import CATEGORICAL_KEY, TITLE_KEY, grid_of, open_bands
from ..io.read.stack import Stack
from ..io.write.outlines import outlines_of
from ..runtime.errors import InputError
from ..runtime.job import Job
from ..spatial.grid import Grid
from .products.applicable import Applicable
from .written import stretch_of

# A sheet shows no finer hatching than this many cells along its longer side.
_HATCHED_CELLS = 1200
_PRODUCTS = {
    ("class",): "classes",
    ("lower", "upper"): "interval",
    ("spread",): "spread",
    Applicable.fields: "applicability",
}


@dataclass(frozen=True)
class FinishedMap:
    """A raster that one of the tools wrote, or any other.

    Attributes
    ----------
    product
        Its key, as in `MapFiles`; "" if it is not ours.
    names, titles
        Of each band; a title may be empty.
    stretch
        The values between which to spread colours.
    sentence
        What was found of its accuracy, if anything.
    """

    raster: Raster
    grid: Grid
    product: str
    names: list[str]
    titles: list[str]
    unit: str
    classes: Mapping[float, str]
    stretch: tuple[float, float]
    sentence: str

    @classmethod
    def read(cls, raster: Raster, job: Job) -> FinishedMap:
        bands = open_bands([raster], job)
        with gdal_errors(f"'{raster.title}' cannot be read"):
            dataset = raster.open()
            titles = [
                readable(dataset.GetRasterBand(band.number).GetMetadataItem(TITLE_KEY) or "")
                for band in bands
            ]
            sentence = _sentence(dataset)
        names, first = [band.name for band in bands], bands[0]
        product = _PRODUCTS.get(tuple(names), "output") if sentence else ""
        shown = bands if product == "interval" else bands[:1]
        values = np.concatenate([band.sample(job) for band in shown])
        return cls(
            raster,
            first.grid,
            product,
            names,
            titles,
            first.unit,
            first.classes,
            stretch_of(values),
            sentence,
        )

    def companion_among(self, others: Iterable[PathLike]) -> Raster | None:
        """The area of applicability that the same run wrote, among `others` and the files beside the map."""
        beside = sorted(
            path
            for path in Path(self.raster.path).parent.glob("*")
            if path.suffix.lower() in (".tif", ".tiff")
        )
        for raster in map(Raster, [self.raster.path, *others, *beside] if self.sentence else []):
            with suppress(InputError), gdal_errors(""):
                dataset = raster.open()
                if (
                    _is_applicability(dataset)
                    and _sentence(dataset) == self.sentence
                    and replace(grid_of(raster), crs=self.grid.crs) == self.grid
                ):
                    return raster
        return None

    def outside(self, applicability: Raster, job: Job) -> list[bytes]:
        """Polygons, as WKB in the map's CRS, around the ground outside the area of applicability."""
        with gdal_errors(f"'{applicability.title}' cannot be read"):
            dataset = applicability.open()
            if not _is_applicability(dataset):
                raise InputError(
                    f"'{applicability.title}' is no area of applicability; choose the raster that was made with the "
                    "map, or clear APPLICABILITY."
                )
            if self.sentence and _sentence(dataset) != self.sentence:
                job.doubt(
                    f"'{applicability.title}' was not made with '{self.raster.title}'",
                    "choose the one that was",
                )
        grid = self.grid.coarsened(self.grid.stride_for(_HATCHED_CELLS))
        band = Band(applicability, 2, grid_of(applicability), "applicable")
        regions = ndimage.label(Stack([band], grid).read(grid.whole, job)[0] <= 0.5)[0]
        return outlines_of(regions.astype(np.int32), grid, job)


def _sentence(dataset: Any) -> str:
    """Another program's description says nothing of accuracy."""
    ours = dataset.RasterCount and dataset.GetRasterBand(1).GetMetadataItem(CATEGORICAL_KEY)
    text = readable(dataset.GetMetadataItem("TIFFTAG_IMAGEDESCRIPTION") or "")
    return text if ours or "Best model:" in text else ""


def _is_applicability(dataset: Any) -> bool:
    names = (dataset.GetRasterBand(number + 1).GetDescription() for number in range(dataset.RasterCount))
    return tuple(names) == Applicable.fields
