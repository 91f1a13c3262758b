"""From the parameters of 'Print a map' to what its sheet shows."""

from __future__ import annotations

from typing import Any

from ...core.io.read.rasters import grid_of
from ...core.predict.finished import FinishedMap
from ...core.runtime.errors import InputError
from ...core.runtime.job import Job
from ...core.spatial.grid import Grid
from ..shared.compat import tr
from ..shared.layers import protect_layer
from ..shared.run import Run
from . import layers
from .layout import Content
from .view import View, exaggeration_of, view_of


def content_of(run: Run, project: Any) -> Content:
    raster, dem, given = run.required_raster("MAP"), run.raster("DEM"), run.raster("APPLICABILITY")
    source, heights = (
        run.algorithm.parameterAsRasterLayer(run.parameters, name, run.context) for name in ("MAP", "DEM")
    )
    samples = _samples(run) if run.given("INPUT") else None
    others = [layer.source() for layer in project.mapLayers().values() if layer.providerType() == "gdal"]
    others = [path for path in others if path.lower().endswith((".tif", ".tiff"))]

    def read(job: Job) -> tuple[FinishedMap, View, list[bytes] | None, float]:
        found = FinishedMap.read(raster, job)
        applicability = given or found.companion_among(others)
        if dem:
            _doubt_apart(found.grid, grid_of(dem), dem.title, job)
        outside = found.outside(applicability, job) if applicability else None
        return found, view_of(found.grid), outside, exaggeration_of(grid_of(dem)) if dem else 0

    found, view, outside, exaggeration = run.compute(read)
    shown = layers.coloured(source, found, project.mapLayer(source.id()) is not None, over_relief=bool(dem))
    above = [layers.observed(samples)] if samples is not None else []
    if outside and found.product != "applicability":
        above.append(layers.hatched(outside, source.crs()))
    sentence = found.sentence or tr("No accuracy is recorded for this map.")
    if outside is None and "area of applicability" in sentence:
        sentence += " " + tr("The area of applicability is not shown.")
        run.feedback.pushWarning(
            tr("The map's area of applicability was not found; set APPLICABILITY to hatch it.")
        )
    band = min(layers.shown_band(shown), len(found.names)) - 1
    return Content(
        run.text("TITLE") or found.titles[band] or source.name(),
        sentence,
        tr("Made with Spatial CV and QGIS"),
        [*above, shown, *([layers.relief(heights, exaggeration)] if dem else [])],
        [(shown, _heading(found, band)), *((layer, layer.name()) for layer in above)],
        view,
        source.crs(),
    )


def _heading(found: FinishedMap, band: int) -> str:
    name = found.names[band]
    headings = {
        "susceptibility": tr("Susceptibility (relative)"),
        "class": tr("Susceptibility"),
        "lower": tr("Lower limit"),
        "upper": tr("Upper limit"),
        "spread": tr("Standard deviation"),
        "applicable": tr("Area of applicability"),
    }
    return headings.get(name, name) if found.product else name


def _samples(run: Run) -> Any:
    layer = run.algorithm.parameterAsVectorLayer(run.parameters, "INPUT", run.context)
    if layer is None or not layer.isSpatial():
        raise InputError("INPUT cannot be opened as points, lines or polygons; check the path, or clear it.")
    if not layer.crs().isValid():
        raise InputError(f"'{layer.name()}' has no CRS; assign the one that its coordinates are in.")
    protect_layer(run, layer)
    return layer


def _doubt_apart(grid: Grid, dem: Grid, name: str, job: Job) -> None:
    if not grid.footprint_in(dem).overlap(dem.whole).cells:
        job.doubt(
            f"'{name}' ({dem.describe()}) does not reach the map ({grid.describe()})", "choose another DEM"
        )
