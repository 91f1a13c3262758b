"""`assessmap`, against scikit-learn and closed forms."""

import numpy as np
import pytest
from osgeo import gdal
from scipy.integrate import trapezoid
from scipy.stats import percentileofscore
from sklearn.metrics import r2_score, roc_auc_score

from driving import read_table, refusal, write_layer, write_points, write_raster
from spatialcv import core

WEST, NORTH = 500_000, 4_000_000
RAMP = np.tile(np.linspace(0, 1, 100, dtype=np.float32), (60, 1))


def box(column, row, width, height):
    x, y = WEST + 10 * np.array([column, column + width]), NORTH - 10 * np.array([row, row + height])
    return f"POLYGON (({x[0]} {y[0]}, {x[1]} {y[0]}, {x[1]} {y[1]}, {x[0]} {y[1]}, {x[0]} {y[0]}))"


def points_at(path, rows, columns, **fields):
    return write_points(path, WEST + 10 * columns + 5.0, NORTH - 10 * rows - 5.0, **fields)


@pytest.mark.parametrize("seed", range(6))
def test_polygons_are_scored_by_their_area(tmp_path, seed):
    rng = np.random.default_rng(seed)
    values = np.round(RAMP + rng.normal(0, 0.3, RAMP.shape), [1, 5][seed % 2]).astype(np.float32)
    values[rng.random(RAMP.shape) < 0.1] = np.nan
    boxes, covered = (
        np.column_stack([rng.integers(30, 85, 12), rng.integers(0, 50, 12), *rng.integers(2, 9, (2, 12))]),
        0 * RAMP,
    )
    for column, row, width, height in boxes:
        covered[row : row + height, column : column + width] = 1
    slides = write_layer(tmp_path / "slides.gpkg", [box(*each) for each in boxes])
    searched = write_layer(tmp_path / "area.gpkg", [box(10, 0, 90, 60)])
    found = core.assess_map(write_raster(tmp_path / "map.tif", values), slides, area=searched)

    usable = np.isfinite(values) & (np.arange(100) >= 10)
    ground, hit = values[usable], values[usable & (covered == 1)]
    expected = roc_auc_score(np.repeat([1, 0], [len(hit), len(ground)]), np.append(hit, ground))
    assert found.metrics.auc[0] == pytest.approx(expected, abs=1e-5)
    assert trapezoid(found.curves.landslide_share, dx=0.01) == pytest.approx(expected, abs=0.005)
    classes = found.classes
    assert classes.area_km2.sum() == pytest.approx(len(ground) / 1e4, rel=2e-3)
    for own, share in ((ground, classes.area_share), (hit, classes.landslide_share)):
        counts = np.bincount(
            np.searchsorted(classes.to[:-1].to_numpy(np.float32), own), minlength=len(classes)
        )
        np.testing.assert_allclose(share, counts / len(own), atol=1e-5)


def test_several_maps_on_the_command_line(qgis_process, tmp_path):
    rng = np.random.default_rng(0)
    rows, columns = rng.integers(60, size=80), (100 * rng.random(80) ** 0.3).astype(int)
    layers = {"good": RAMP, "inverted": 1 - RAMP, "classes": (1 + np.floor(4.999 * RAMP)).astype(np.uint8)}
    maps = [
        write_raster(tmp_path / f"{name}.tif", own, names=["susceptibility"]) for name, own in layers.items()
    ]
    tables = {name: tmp_path / f"{name}.csv" for name in ("METRICS", "DENSITY", "CURVES")}
    slides = points_at(tmp_path / "slides.gpkg", rows, columns)
    found = qgis_process("assessmap", MAP=maps, INPUT=slides, REPORT=tmp_path / "r.html", **tables)
    metrics, density = read_table(tables["METRICS"]), read_table(tables["DENSITY"])
    expected = np.mean([percentileofscore(RAMP[0], RAMP[0, column], "mean") for column in columns]) / 100
    assert found["LOWER"] < found["AUC"] < found["UPPER"] and found["RMSE"] is None
    assert metrics.auc[:2].tolist() == pytest.approx([expected, 1 - expected], abs=1e-5)
    assert metrics["map"].tolist() == list(layers) and metrics.clearly_worse[:2].tolist() == [False, True]
    own = density[density["map"] == "classes"]
    assert own["class"].astype(int).tolist() == [1, 2, 3, 4, 5] and own.density_ratio.iloc[-1] > 2
    assert "upside down" in found.log and "'inverted'" in (tmp_path / "r.html").read_text(
        encoding="utf-8"
    ).replace("&#39;", "'")


def test_a_landslide_smaller_than_a_cell_counts(tmp_path):
    slides = write_layer(tmp_path / "slides.gpkg", [box(90.1, 5.1, 0.2, 0.2), box(70, 30, 1, 1)])
    found = core.assess_map(write_raster(tmp_path / "map.tif", RAMP), slides)
    assert found.metrics.auc[0] == pytest.approx(0.805, abs=1e-5) and found.metrics.lower[0] < 0.5


def test_cells_in_degrees_count_by_their_area(tmp_path):
    north_is_high = np.linspace(1, 0, 80, dtype=np.float32)[:, None] * np.ones(20, np.float32)
    path = write_raster(tmp_path / "map.tif", north_is_high, (0, 80), 1, "EPSG:4326")
    found = core.assess_map(path, write_points(tmp_path / "p.gpkg", [3.5, 9.5], [40.5, 40.5], "EPSG:4326"))
    assert found.metrics.auc[0] == pytest.approx(np.sin(np.radians(40.5)) / np.sin(np.radians(80)), abs=0.005)


def test_measured_points(run, tmp_path):
    rng = np.random.default_rng(1)
    rows, columns = rng.integers(60, size=150), rng.integers(100, size=150)
    mapped, path = RAMP[rows, columns], write_raster(tmp_path / "map.tif", RAMP)
    y = mapped - 0.1 + rng.normal(0, 0.1, 150)
    points = points_at(tmp_path / "p.gpkg", rows, columns, soc=y, slide=(y > 0.5).astype(int))
    outputs = {"METRICS": tmp_path / "m.csv", "REPORT": tmp_path / "r.html", "DENSITY": tmp_path / "d.csv"}
    found = run("assessmap", MAP=[path], INPUT=points, TARGET="soc", **outputs)
    assert [found["RMSE"], found["R2"]] == pytest.approx(
        [np.sqrt(np.mean((mapped - y) ** 2)), r2_score(y, mapped)]
    )
    (row,) = read_table(found["METRICS"]).itertuples()
    assert 0.05 < row.bias_lower < 0.1 < row.bias_upper < 0.15 and not outputs["DENSITY"].exists()

    assert run("assessmap", MAP=[path], INPUT=points, TARGET="slide", **outputs)["AUC"] == pytest.approx(
        roc_auc_score(y > 0.5, mapped)
    )
    assert "seems to have absences" in refusal(run, "assessmap", MAP=[path], INPUT=points)
    coloured = write_raster(tmp_path / "rgb.tif", [RAMP] * 3)
    assert "has 3 bands" in refusal(run, "assessmap", MAP=[coloured], INPUT=points, TARGET="soc")
    far = points_at(tmp_path / "far.gpkg", rows + 900, columns)
    assert "No point of 'far'" in refusal(run, "assessmap", MAP=[path], INPUT=far)


def test_the_unit_is_shown_and_two_units_are_not_compared(run, tmp_path):
    rows, columns = np.divmod(np.random.default_rng(2).choice(6000, 80), 100)
    path, y = write_raster(tmp_path / "map.tif", RAMP), RAMP[rows, columns] + 0.25
    dataset = gdal.Open(str(path), gdal.GA_Update)
    dataset.GetRasterBand(1).SetUnitType("g/kg")
    del dataset
    report = core.assess_map(path, points_at(tmp_path / "p.gpkg", rows, columns, soc=y), "soc").report()
    assert report.cards[0].value == "RMSE 0.250 g/kg" and "bias −0.250 g/kg" in report.lead[0]
    scores = dict(report.sections[0].blocks[0].frame.to_numpy())
    assert scores["Observations"] == 80 and scores["Bias (g/kg)"] == pytest.approx(-0.25)
    (axes,) = report.pictures[0].figure.axes
    assert (axes.get_xlabel(), axes.get_ylabel()) == ("Mapped (g/kg)", "Observed soc (g/kg)")
    other = points_at(tmp_path / "q.gpkg", rows, columns, soc=y, cv_measure=["soc: %; depth: 0–30 cm"] * 80)
    assert "different units (% and g/kg)" in refusal(run, "assessmap", MAP=[path], INPUT=other, TARGET="soc")
