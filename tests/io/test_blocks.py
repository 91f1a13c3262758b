"""Striped and tiled files are read in windows that suit them, with the same results."""

import numpy as np
import pytest
from osgeo import gdal

from driving import read_raster, write_raster
from spatialcv import core
from spatialcv.core.io.read.band import mosaics
from spatialcv.core.spatial.grid import Grid

WIDE = Grid("EPSG:32633", (500_000, 10, 0, 4_000_000, 0, -10), 12_000, 5000)


@pytest.mark.parametrize("bands", [1, 24, 100])
def test_no_strip_and_no_tile_is_decoded_twice(bands):
    assert WIDE.first_block(bands, [(12_000, 1)] * bands).width >= 12_000
    assert WIDE.first_block(bands, [(256, 256)] * bands).height == 256


def test_mixed_layouts_share_the_cost_and_windows_stay_small():
    size = WIDE.first_block(100, [(12_000, 1), (256, 256)] * 50)
    assert 12_000 / size.width <= 4 and 256 / size.height <= 4
    assert WIDE.first_block(1000, [(12_000, 1)] * 1000).cells <= 256**2


def test_maps_stacks_and_zones_are_the_same_from_either_layout(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(70, 1500)).cumsum(axis=1).astype(np.float32)
    striped, tiled = write_raster(tmp_path / "striped.tif", values), tmp_path / "tiled.tif"
    gdal.Translate(str(tiled), str(striped), creationOptions=["TILED=YES"]).FlushCache()
    gdal.BuildVRT(str(virtual := tmp_path / "virtual.vrt"), [str(striped)]).FlushCache()
    rows, columns = rng.integers(70, size=60), rng.integers(1500, size=60)
    places = np.column_stack([500_005 + 10 * columns, 3_999_995 - 10 * rows])
    y = values[rows, columns] + rng.normal(size=60)
    samples = core.Samples.from_arrays(values[rows, columns, None], y, places, crs="EPSG:32633")
    model, found, heights = core.train_model(samples, core.Procedure(["lr"]), "random").model, [], []
    for path in (tiled, striped, virtual):
        core.predict_raster(model, [path], tmp_path / "map.tif", by_order=True)
        core.stack_covariates([path], tmp_path / "stack.tif")
        np.testing.assert_array_equal(read_raster(tmp_path / "stack.tif")[0], values)
        zones = core.summarise_zones(model, [path], by_order=True).table
        found.append([*read_raster(tmp_path / "map.tif").ravel(), *zones.iloc[0]])
        heights.append(core.Rasters([path]).stack(core.Job()).blocks()[0].height)
    np.testing.assert_allclose(found[1:], [found[0]] * 2, rtol=1e-6)
    assert heights == [70, 32, 32]


def test_a_large_stack_is_sampled_without_keeping_its_tiles(tmp_path):
    values = np.random.default_rng(0).integers(255, size=(40, 2100, 2100), dtype=np.uint8)
    plain, tiled = write_raster(tmp_path / "plain.tif", values), tmp_path / "tiled.tif"
    gdal.Translate(str(tiled), str(plain), creationOptions=["TILED=YES"]).FlushCache()
    bands, cached = core.Rasters([tiled]).bands_as_stored(core.Job()), []
    dataset, job = bands[0].raster.open(), core.Job(is_cancelled=lambda: cached.append(gdal.GetCacheUsed()))
    kept = (np.linspace(0, 2100 - 64, 8).astype(int)[:, None] + np.arange(64)).ravel()
    np.testing.assert_array_equal(mosaics(bands, dataset, job), values[:, kept][:, :, kept])
    assert np.ptp(cached) < values.nbytes / 5
