"""From a landslide inventory to a map in one step."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from osgeo import gdal
from scipy.stats import ks_2samp, spearmanr

from driving import (
    box,
    read_points,
    read_raster,
    read_table,
    refusal,
    write_layer,
    write_points,
    write_raster,
)
from spatialcv import core
from spatialcv.core.data.flat import _flattest_source
from spatialcv.core.io.read.vectors import Layer
from spatialcv.core.prepare.simulation.fields import draw_cells
from spatialcv.core.prepare.simulation.landscape import simulate_landscape

SIZE, WEST, NORTH = 120, 500_000, 4_000_000
QUICK = {"MODELS": [1], "SCHEMES": [3], "REPEATS": 1}
QUIET = core.Job(on_warning=lambda message: None)


def centres(cells):
    rows, columns = np.divmod(cells, SIZE)
    return WEST + 30 * columns + 15, NORTH - 30 * rows - 15


def cells_box(left, top, right, bottom):
    return box(WEST + 30 * left, NORTH - 30 * bottom, WEST + 30 * right, NORTH - 30 * top)


@pytest.fixture(scope="module")
def hills(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("hills"), np.random.default_rng(3)
    land = simulate_landscape(SIZE, rng)
    odds = land.susceptibility / (1 - land.susceptibility)
    cells = draw_cells(odds, 300, rng)
    plain = land.elevation.min() + rng.normal(0, 0.3, (SIZE, 2 * SIZE))
    return SimpleNamespace(
        land=land,
        odds=odds,
        cells=cells,
        dem=write_raster(folder / "dem.tif", land.elevation, cell=30),
        wide=write_raster(folder / "wide.tif", np.hstack([land.elevation, plain]), cell=30),
        slides=write_points(folder / "slides.gpkg", *centres(cells), year=list(range(2000, 2300))),
        corner=write_layer(folder / "corner.gpkg", [cells_box(0, 0, 40, 50)]),
        west=write_layer(folder / "west.gpkg", [cells_box(0, 0, 70, SIZE)]),
    )


@pytest.fixture(scope="module")
def whole(hills, run, tmp_path_factory):
    folder = tmp_path_factory.mktemp("whole")
    names = {
        "OUTPUT": "m.tif",
        "CLASSES": "c.tif",
        "SPREAD": "s.tif",
        "MODEL": "m.scv",
        "REPORT": "r.html",
        "PREDICTIONS": "p.gpkg",
    }
    files = {name: folder / file for name, file in names.items()}
    return run("mapsusceptibility", INPUT=hills.slides, DEM=hills.dem, SCHEMES=[3], REPEATS=1, **files)


def mapped(run, folder, **parameters):
    found = run("mapsusceptibility", OUTPUT=folder / "m.tif", CLASSES=folder / "c.tif", **parameters)
    return found, read_raster(found["CLASSES"])[0].astype(int)


def test_two_seeds_give_nearly_one_map(hills, whole, run, tmp_path):
    found, classes = mapped(run, tmp_path, INPUT=hills.slides, DEM=hills.dem, SCHEMES=[3], REPEATS=1, SEED=7)
    steps = np.abs(classes - read_raster(whole["CLASSES"])[0])
    assert 0 < np.mean(steps > 0) <= 0.1 and np.mean(steps > 1) <= 0.002
    assert found["AUC"] == pytest.approx(whole["AUC"], abs=0.02)


def test_the_absences_leave_no_holes(hills, whole):
    points, values = read_points(whole["PREDICTIONS"]).query("presence == 0"), read_raster(whole["OUTPUT"])[0]
    drawn = values[((NORTH - points._y) // 30).astype(int), ((points._x - WEST) // 30).astype(int)]
    others = np.delete(values.ravel(), hills.cells)
    assert len(drawn) > 290 and ks_2samp(drawn, others[others > 0]).pvalue > 0.01


@pytest.mark.parametrize("key", ["lr", "knn", "woe", "rf"])
def test_any_learner_is_steadier_than_with_one_draw(hills, key):
    rasters, steady, single = core.Factors(dem=hills.dem, variables=("slope", "twi", "tpi")), [], []
    for seed in range(4):
        plan = core.Procedure([key], tuning="none", seed=seed), "random", core.Folding(folds=2, repeats=1)
        points = core.SampleSource(
            core.sample_absences(hills.slides, rasters, seed=seed, job=QUIET).layer(), "presence", rasters
        )
        for source, maps in ((core.Inventory(hills.slides, rasters, min_slope=0), steady), (points, single)):
            found = core.train_model(source, *plan, job=QUIET)
            maps.append(found.model.predict_at(found.study.samples.map_features))
    assert np.std(steady, axis=0).mean() < 0.6 * np.std(single, axis=0).mean()
    assert np.mean(steady) == pytest.approx(np.mean(single), abs=0.04)


def test_a_folds_background_is_held_out_with_it(hills):
    """A covariate of pure noise can be learned by heart, so any leak would show in the score."""
    noise = write_raster(
        hills.dem.with_name("noise.tif"), np.random.default_rng(0).normal(size=(3, SIZE, SIZE)), cell=30
    )
    found = core.cross_validate(
        core.Inventory(hills.slides, [noise]), core.Procedure(["rf"], tuning="none"), "kmeans", job=QUIET
    )
    assert found.headline.figures()["score"] == pytest.approx(0.5, abs=0.05)
    samples = found.study.samples
    for fold in found.validation.leading.folds:
        assert (
            len(fold.background) > 100
            and np.isin(samples.background.owners[fold.background], fold.test).all()
        )


def test_a_plain_changes_nothing_and_takes_the_lowest_class(hills, run, tmp_path):
    narrow, _ = mapped(run, tmp_path, INPUT=hills.slides, DEM=hills.dem, **QUICK)
    found, classes = mapped(
        run, tmp_path, INPUT=hills.slides, DEM=hills.wide, REPORT=tmp_path / "r.html", **QUICK
    )
    assert found["AUC"] == pytest.approx(narrow["AUC"], abs=0.02) and found["SHARE_OUTSIDE"] < 0.05
    assert (classes[:, SIZE + 1 :] == 1).all() and np.bincount(classes[:, :SIZE].ravel())[
        1:
    ].min() > 0.17 * SIZE**2
    assert "has a susceptibility of 0 and the lowest class" in (tmp_path / "r.html").read_text(
        encoding="utf-8"
    )
    kept, _ = mapped(run, tmp_path, INPUT=hills.slides, DEM=hills.wide, MIN_SLOPE=0, **QUICK)
    assert kept["AUC"] > found["AUC"] + 0.1


def test_min_slope_is_where_the_map_is_zero(hills, run, tmp_path):
    found, _ = mapped(
        run, tmp_path, INPUT=hills.slides, DEM=hills.dem, MIN_SLOPE=12, SELECTION=3, TOP_N=1, **QUICK
    )
    slope = gdal.DEMProcessing("", str(hills.dem), "slope", format="MEM").ReadAsArray()[1:-1, 1:-1]
    zero, clear = read_raster(found["OUTPUT"])[0, 1:-1, 1:-1] == 0, np.abs(slope - 12) > 0.01
    assert (zero == (slope < 12))[clear].all() and "flatter than 12°" in found.log
    given = {"INPUT": hills.slides, "RASTERS": hills.dem, "OUTPUT": tmp_path / "m.tif"}
    assert "MIN_SLOPE needs the slope" in refusal(run, "mapsusceptibility", MIN_SLOPE=5, **given)


@pytest.mark.parametrize("count", [10, 99, 1000])
def test_about_one_new_landslide_in_a_hundred_is_on_flat_ground(count):
    limits = [_flattest_source(own) for own in np.random.default_rng(count).uniform(0, 1, (2000, count))]
    assert np.mean(limits) == pytest.approx(0.01, rel=0.1)


def test_drawn_absences_on_a_plain_are_left_out_in_a_chain_of_tools(hills, run, tmp_path):
    terrain = run("terraincovariates", DEM=hills.wide, VARIABLES=[0, 1], OUTPUT=tmp_path / "t.tif")["OUTPUT"]
    points = run("sampleabsences", INPUT=hills.slides, RASTERS=terrain, RATIO=3, OUTPUT=tmp_path / "p.shp")[
        "OUTPUT"
    ]
    found, classes = mapped(
        run, tmp_path, INPUT=points, TARGET="presence", RASTERS=terrain, REPORT=tmp_path / "r.html", **QUICK
    )
    assert found["AUC"] < 0.8 and (classes[:, SIZE + 1 :] == 1).all()
    assert "900 absences were drawn at random (seed 42)" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_part_has_the_classes_of_the_whole(hills, whole, run, tmp_path):
    expected, files = (
        read_raster(whole["CLASSES"])[0, :50, :40],
        {"OUTPUT": tmp_path / "a.tif", "CLASSES": tmp_path / "b.tif"},
    )
    part = run(
        "predictraster",
        MODEL=whole["MODEL"],
        DEM=hills.dem,
        AREA=hills.corner,
        SPREAD=tmp_path / "s.tif",
        **files,
    )
    np.testing.assert_array_equal(read_raster(part["CLASSES"])[0, :50, :40], expected)
    np.testing.assert_allclose(
        read_raster(part["SPREAD"])[0, :50, :40], read_raster(whole["SPREAD"])[0, :50, :40], atol=1e-6
    )
    _, classes = mapped(
        run, tmp_path, INPUT=hills.slides, DEM=hills.dem, AREA=hills.corner, SCHEMES=[3], REPEATS=1
    )
    np.testing.assert_array_equal(classes[:50, :40], expected)


def test_a_saved_model_is_parted_anew_on_the_ground_that_it_learned_from(hills, whole, run, tmp_path):
    given = {
        "MODEL": whole["MODEL"],
        "DEM": hills.dem,
        "OUTPUT": tmp_path / "a.tif",
        "CLASSES": tmp_path / "b.tif",
    }
    values = read_raster(whole["OUTPUT"])[0]

    def classes(**parting):
        return read_raster(run("predictraster", **given, **parting)["CLASSES"])[0]

    np.testing.assert_array_equal(classes(BREAK_VALUES="0,25; 0,5"), 1 + (values > 0.25) + (values > 0.5))
    sevenths = classes(CLASS_COUNT=7)
    assert np.bincount(sevenths[values > 0])[1:] / (values > 0).sum() == pytest.approx([1 / 7] * 7, abs=0.005)
    np.testing.assert_array_equal(classes(CLASS_COUNT=7, AREA=hills.corner)[:50, :40], sevenths[:50, :40])
    caught = np.bincount(classes(BREAKS=3).ravel(), hills.odds.ravel())[1:] / hills.odds.sum()
    assert caught == pytest.approx([1 / 16, 1 / 16, 1 / 8, 1 / 4, 1 / 2], abs=0.06)
    assert "must rise" in refusal(run, "predictraster", BREAK_VALUES="0.5; 0.2", **given)
    assert "no list of numbers" in refusal(run, "predictraster", BREAK_VALUES="low; high", **given)


def test_a_slope_in_radians_does_not_make_all_ground_safe(hills, run, tmp_path):
    slope = hills.land.covariates["slope"]
    degrees, radians = (
        write_raster(tmp_path / f"{name}.tif", own, cell=30, names=["slope"])
        for name, own in (("d", slope), ("r", np.radians(slope)))
    )
    found, _ = mapped(run, tmp_path, INPUT=hills.slides, RASTERS=degrees, MODEL=tmp_path / "m.scv", **QUICK)
    assert "all ground counts as flat" in refusal(
        run, "predictraster", MODEL=found["MODEL"], RASTERS=radians, OUTPUT=tmp_path / "a.tif"
    )


def test_the_spread_is_how_much_other_inventories_would_move_the_map(hills):
    rasters, rng, maps, spreads = (
        core.Factors(dem=hills.dem, variables=("slope", "twi", "tpi", "elevation")),
        np.random.default_rng(0),
        [],
        [],
    )
    for _ in range(12):
        slides = Layer.of_points(
            "slides", *centres(draw_cells(hills.odds, 150, rng)), "EPSG:32633", pd.DataFrame(index=range(150))
        )
        plan = core.Procedure(["lr"]), "random", core.Folding(repeats=1)
        found = core.train_model(core.Inventory(slides, rasters, min_slope=0), *plan, job=QUIET)
        cells = found.study.samples.map_features
        maps.append(found.model.predict_at(cells))
        spreads.append(found.model.spread(cells))
    truth, said = np.std(maps, axis=0, ddof=1), np.mean(spreads, axis=0)
    assert said.mean() == pytest.approx(truth.mean(), rel=0.3) and spearmanr(said, truth)[0] > 0.6


def test_surveyed_limits_the_learning_and_not_the_map(hills, run, tmp_path):
    files = {"PREDICTIONS": tmp_path / "p.gpkg", "REPORT": tmp_path / "r.html"}
    _, classes = mapped(
        run, tmp_path, INPUT=hills.slides, DEM=hills.dem, SURVEYED=hills.west, MIN_SLOPE=0, **files, **QUICK
    )
    assert read_points(files["PREDICTIONS"])._x.max() < WEST + 30 * 72 and (classes > 0).all()
    assert np.bincount(classes[:, :70].ravel())[1:] / (70 * SIZE) == pytest.approx([0.2] * 5, abs=0.005)
    page, lost = (
        files["REPORT"].read_text(encoding="utf-8"),
        300 - read_table(files["PREDICTIONS"]).presence.sum(),
    )
    assert (
        lost > 30
        and f"{lost} of the inventory&#39;s landslides were left out" in page
        and "Surveyed area (km²)" in page
    )


def test_the_report_speaks_of_landslides_and_says_how_the_samples_were_made(whole):
    page = open(whole["REPORT"], encoding="utf-8").read()  # noqa: PTH123, SIM115
    methods = page.partition("Methods, to paste into a paper")[2]
    assert "<title>Map of landslide susceptibility" in page and "presence" not in page.lower()
    assert (
        "300 features of the inventory &#39;slides&#39;" in methods
        and "absences were drawn at random (seed 42)" in methods
    )
    assert all(
        text in page for text in ("Per km²", "success rate", "Variance inflation factors", "<td>twi</td>")
    )


def test_geology_and_faults_are_derived_again_for_a_saved_model(hills, qgis_process, tmp_path):
    rocks = write_layer(
        tmp_path / "rocks.gpkg",
        [cells_box(0, 0, 60, SIZE), cells_box(60, 0, SIZE, SIZE)],
        unit=["Shale", "Tuff"],
        age=[1, 2],
    )
    faults = write_layer(
        tmp_path / "faults.gpkg", [f"LINESTRING ({WEST} {NORTH}, {WEST + 3600} {NORTH - 3600})"]
    )
    factors = {
        "DEM": hills.dem,
        "RASTERS": hills.dem,
        "GEOLOGY": rocks,
        "GEOLOGY_FIELD": "unit",
        "FAULTS": faults,
    }
    found = qgis_process(
        "mapsusceptibility",
        INPUT=hills.slides,
        OUTPUT=tmp_path / "m.tif",
        MODEL=tmp_path / "m.scv",
        **factors,
        **QUICK,
    )
    model = core.load_model(found["MODEL"])
    assert model.names[-2:] == ["geology", "distance_faults"] and model.covariates[-2].labels == (
        "Shale",
        "Tuff",
    )
    assert "dem" not in model.names and "drawn at random" in " ".join(model.origin)
    again = qgis_process("predictraster", MODEL=found["MODEL"], OUTPUT=tmp_path / "again.tif", **factors)
    np.testing.assert_array_equal(read_raster(again["OUTPUT"]), read_raster(found["OUTPUT"]))


def test_the_source_area_is_the_highest_quarter(tmp_path):
    ramp = write_raster(tmp_path / "dem.tif", np.tile(np.arange(SIZE) * 9.0, (SIZE, 1)), cell=30)
    shapes = [
        cells_box(10, 5, 50, 6),
        cells_box(20, 5, 28, 6),
        box(WEST + 3001, NORTH - 20, WEST + 3005, NORTH - 16),
    ]
    slides = write_layer(tmp_path / "slides.gpkg", shapes)
    drawn = core.sample_absences(slides, [ramp], highest=True, job=QUIET)
    assert ((drawn.x[:3] - WEST) // 30).tolist() == [44, 26, 100]
    several = core.sample_absences(slides, [ramp], points_per_polygon=5, highest=True, job=QUIET)
    assert sorted((several.x[several.feature == 0] - WEST) // 30) == [40, 42, 44, 46, 48]
    assert "in its highest quarter" in several.table.cv_origin[0]


def test_absences_can_share_the_bias_of_a_roadside_survey(hills, run, tmp_path):
    metres = 30.0 * np.abs(np.arange(SIZE) - 60) * np.ones((SIZE, 1))
    road = write_layer(
        tmp_path / "road.gpkg", [f"LINESTRING ({WEST + 1815} {NORTH}, {WEST + 1815} {NORTH - 3600})"]
    )
    seen = write_points(
        tmp_path / "seen.gpkg", *centres(draw_cells(np.exp(-metres / 200), 300, np.random.default_rng(0)))
    )
    given = {
        "INPUT": seen,
        "RASTERS": write_raster(tmp_path / "roads.tif", metres, cell=30),
        "PREDICTIONS": tmp_path / "p.gpkg",
    }
    assert mapped(run, tmp_path, **given, **QUICK)[0]["AUC"] > 0.8
    found, _ = mapped(run, tmp_path, BIAS=road, **given, **QUICK)
    points = read_points(found["PREDICTIONS"])
    away = np.abs(points._x - WEST - 1815)
    assert (
        found["AUC"] < 0.57
        and ks_2samp(away[points.presence == 1], away[points.presence == 0]).statistic < 0.08
    )


def test_points_that_have_absences_are_not_taken_for_an_inventory(example, run, tmp_path):
    given = {"INPUT": example.landslides, "OUTPUT": tmp_path / "m.tif"}
    assert "as TARGET" in refusal(run, "mapsusceptibility", DEM=example.dem, **given)
    assert "give a DEM" in refusal(run, "mapsusceptibility", **given)
    assert "only to an inventory" in refusal(
        run, "mapsusceptibility", DEM=example.dem, TARGET="landslide", HIGHEST=True, **given
    )
    polygons = given | {"INPUT": example.inventory, "TARGET": "year", "DEM": example.dem}
    assert "leave TARGET empty" in refusal(run, "mapsusceptibility", **polygons)
