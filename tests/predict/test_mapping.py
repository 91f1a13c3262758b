"""The mapping, training and predicting tools in real QGIS, on the example data."""

import re

import numpy as np
import pytest
from osgeo import gdal, ogr
from sklearn.metrics import roc_auc_score

from driving import read_raster, read_table, refusal, write_layer, write_points, write_raster
from spatialcv.core.model.file import load_model

ORIGIN, CRS = (500_000, 6_000_000), "EPSG:32725"


def values_at(raster, points):
    dataset = ogr.Open(str(points))
    xy = np.array([feature.GetGeometryRef().GetPoint_2D() for feature in dataset.GetLayer(0)])
    columns, rows = ((xy - ORIGIN) / (30, -30)).astype(int).T
    return read_raster(raster)[:, rows, columns]


@pytest.fixture(scope="module")
def slides(run, example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("slides é")
    files = {"OUTPUT": "map.tif", "CLASSES": "classes.tif", "APPLICABILITY": "aoa.tif", "MODEL": "m.scv"}
    files |= {
        "REPORT": "r.html",
        "SUMMARY": "s.csv",
        "METRICS": "m.gpkg",
        "PREDICTIONS": "p.gpkg",
        "FIGURES": "f",
    }
    paths = {name: folder / file for name, file in files.items()}
    return run("mapsusceptibility", **example.slides, MODELS=[1, 5], GRID="rf.trees=50", **paths)


@pytest.fixture(scope="module")
def carbon(run, example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("carbon")
    files = {
        "OUTPUT": "map.tif",
        "INTERVAL": "i.tif",
        "APPLICABILITY": "a.tif",
        "MODEL": "m.scv",
        "REPORT": "r.html",
    }
    paths = {name: folder / file for name, file in files.items()}
    grid = "rf.trees=30; cubist.committees=2"
    return run("mapsoc", **example.carbon, MODELS=[9], TUNING=3, GRID=grid, TRANSFORM=1, **paths)


def test_the_susceptibility_map_is_a_tiled_geotiff_close_to_the_truth(slides, example):
    dataset = gdal.Open(slides["OUTPUT"])
    band = dataset.GetRasterBand(1)
    assert (dataset.RasterCount, band.DataType, band.GetBlockSize()) == (1, gdal.GDT_Float32, [256, 256])
    assert dataset.GetMetadata("IMAGE_STRUCTURE")["COMPRESSION"] == "DEFLATE"
    assert dataset.GetGeoTransform() == gdal.Open(str(example.dem)).GetGeoTransform()
    mapped = read_raster(slides["OUTPUT"]).ravel()
    assert mapped.min() >= 0 and mapped.max() <= 1
    assert np.corrcoef(mapped, read_raster(example.true_susceptibility).ravel())[0, 1] > 0.7


def test_the_headline_is_the_whole_procedure_under_knndm(slides):
    metrics, summary = read_table(slides["METRICS"]), read_table(slides["SUMMARY"])
    assert list(metrics)[:9] == [
        "scheme",
        "k",
        "repeat",
        "fold",
        "model",
        "n_train",
        "n_test",
        "settings",
        "auc",
    ]
    assert list(summary) == [
        "scheme",
        "k",
        "model",
        "metric",
        "mean",
        "sd",
        "pooled",
        "n_folds",
        "optimism",
        "weighted",
    ]
    points = read_table(slides["PREDICTIONS"])
    (leading,) = summary.query("scheme == 'knndm' and model == 'best' and metric == 'auc'").itertuples()
    assert slides["AUC"] == pytest.approx(leading.weighted) and slides["VERDICT"] == ""
    assert 0.5 < slides["AUC_NEARBY"] < slides["AUC"]
    for score, scheme in (
        (leading.mean, "knndm"),
        (slides["RANDOM"], "random"),
        (slides["NEW_AREA"], "kmeans"),
    ):
        folds = points.groupby(f"fold_{scheme}")
        by_fold = [roc_auc_score(own.landslide, own[f"pred_best_{scheme}"]) for _, own in folds]
        assert score == pytest.approx(np.mean(by_fold))
    assert slides["LOWER"] < slides["AUC"] < slides["UPPER"]
    assert f"Expected on this map: AUC {slides['AUC']:.3f}" in slides.log


def test_classes_and_applicability_agree_with_the_map(slides):
    mapped, classes = read_raster(slides["OUTPUT"]).ravel(), read_raster(slides["CLASSES"]).ravel()
    assert np.all(np.diff(classes[np.argsort(mapped)].astype(int)) >= 0)
    np.testing.assert_allclose(np.bincount(classes)[1:] / len(classes), 0.2, atol=0.025)
    index, inside = read_raster(slides["APPLICABILITY"])
    assert index[inside == 1].max() <= load_model(slides["MODEL"]).applicability.threshold < index.max()
    assert slides["SHARE_OUTSIDE"] == pytest.approx(1 - inside.mean(), abs=1e-5)


def test_rasters_load_styled(slides):
    from qgis.core import QgsRasterLayer

    layers = {name: QgsRasterLayer(slides[name]) for name in ("OUTPUT", "CLASSES", "APPLICABILITY")}
    assert layers["OUTPUT"].renderer().type() == "singlebandpseudocolor"
    assert [each.label.split(" (")[0] for each in layers["CLASSES"].renderer().classes()][::4] == [
        "Very low",
        "Very high",
    ]
    assert layers["APPLICABILITY"].renderer().usesBands() == [2]


def test_the_report_is_self_contained_and_its_figures_are_saved(slides, carbon):
    from pathlib import Path

    page = Path(slides["REPORT"]).read_text(encoding="utf-8")
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    order = [
        page.index(words)
        for words in (
            "Verdict",
            "did best of 2 models",
            "Where to trust it</h2>",
            "The folds</h2>",
            "SEED",
            "Versions:",
        )
    ]
    assert order == sorted(order)
    saved = {path.name for path in Path(slides["FIGURES"]).iterdir()}
    assert {"map.svg", "map.png", "scores.svg", "roc.png", "prediction_rate.svg", "distances.svg"} <= saved
    page = Path(carbon["REPORT"]).read_text(encoding="utf-8")
    assert all(words in page for words in ("Weight", "Cubist&#39;s rules", "90% prediction limits held"))


def test_the_carbon_map_and_its_limits_hold_the_truth(carbon, example):
    mapped, truth = read_raster(carbon["OUTPUT"])[0], read_raster(example.true_soc)[0]
    lower, upper = read_raster(carbon["INTERVAL"])
    assert np.all((lower > 0) & (lower <= mapped) & (mapped <= upper))
    assert 0.85 < np.mean((lower <= truth) & (truth <= upper)) < 0.99
    assert carbon["LOWER"] < np.sqrt(np.mean((mapped - truth) ** 2)) < carbon["UPPER"]


def test_a_saved_model_makes_the_same_rasters_from_reordered_covariates(run, carbon, example, tmp_path):
    files = {name: tmp_path / f"{name}.tif" for name in ("OUTPUT", "INTERVAL", "APPLICABILITY", "CLASSES")}
    rasters = [example.geology, example.true_soc, example.covariates, example.dem]
    again = run("predictraster", MODEL=carbon["MODEL"], RASTERS=rasters, THREADS=1, **files)
    for name in ("OUTPUT", "INTERVAL", "APPLICABILITY"):
        assert np.array_equal(read_raster(again[name]), read_raster(carbon[name]))
    assert "CLASSES" not in again and not files["CLASSES"].exists()


def test_the_map_at_a_sample_is_the_models_prediction_for_it(run, carbon, example, tmp_path):
    found = run(
        "predictpoints",
        MODEL=carbon["MODEL"],
        INPUT=example.soil,
        TARGET="soc",
        **example.rasters,
        OUTPUT=tmp_path / "p.gpkg",
        METRICS=tmp_path / "m.csv",
    )
    table = read_table(found["OUTPUT"])
    np.testing.assert_allclose(table.predicted, values_at(carbon["OUTPUT"], example.soil)[0], rtol=1e-5)
    np.testing.assert_allclose(
        table[["lower", "upper"]].T, values_at(carbon["INTERVAL"], example.soil), rtol=1e-3
    )
    assert found["RMSE"] is None and read_table(found["METRICS"]).n_left_out.item() == len(table)


def test_missing_covariates_are_listed_and_order_can_stand_in_for_names(run, slides, example, tmp_path):
    output = {"MODEL": slides["MODEL"], "OUTPUT": tmp_path / "map.tif"}
    assert "needs 'elevation', 'geology'" in refusal(
        run, "predictraster", RASTERS=[example.covariates], **output
    )
    renamed = {"NAMES": "a,b,c,d,e,f,g", **example.rasters}
    assert "BY_ORDER" in refusal(run, "predictraster", **renamed, **output)
    assert np.array_equal(
        read_raster(run("predictraster", BY_ORDER=True, **renamed, **output)["OUTPUT"]),
        read_raster(slides["OUTPUT"]),
    )


def test_classes_are_matched_by_name_and_a_new_one_is_not_applicable(run, slides, example, tmp_path):
    codes = 6 - read_raster(example.geology)[0]
    codes[:20] = 6
    path = write_raster(tmp_path / "geology.tif", codes, ORIGIN, 30, CRS)
    dataset = gdal.Open(str(path), gdal.GA_Update)
    dataset.GetRasterBand(1).SetCategoryNames(
        ["", "GRANITE", "Limestone", "Sandstone", "Shale", "Alluvium", "Basalt"]
    )
    dataset = None
    files = {"OUTPUT": tmp_path / "map.tif", "APPLICABILITY": tmp_path / "aoa.tif"}
    found = run(
        "predictraster", MODEL=slides["MODEL"], RASTERS=[example.dem, example.covariates, path], **files
    )
    mapped = read_raster(found["OUTPUT"])[0]
    assert np.array_equal(mapped[20:], read_raster(slides["OUTPUT"])[0, 20:])
    assert np.isfinite(mapped).all() and not read_raster(found["APPLICABILITY"])[1, :20].any()
    assert "a class that no sample has" in found.log


def test_an_area_in_another_crs_masks_the_map(run, slides, example, tmp_path):
    from pyproj import Transformer

    corners = Transformer.from_crs(CRS, 4326, always_xy=True).transform(
        [500_300, 503_300, 503_300, 500_300, 500_300], [5_999_400, 5_999_400, 5_997_900, 5_997_900, 5_999_400]
    )
    ring = ", ".join(f"{x:.10f} {y:.10f}" for x, y in zip(*corners, strict=True))
    area = write_layer(tmp_path / "area.gpkg", [f"POLYGON (({ring}))"], "EPSG:4326")
    found = read_raster(
        run("predictraster", MODEL=slides["MODEL"], **example.rasters, AREA=area, OUTPUT=tmp_path / "m.tif")[
            "OUTPUT"
        ]
    )
    np.testing.assert_allclose(
        found[np.isfinite(found)], read_raster(slides["OUTPUT"])[0, 20:70, 10:110].ravel(), rtol=1e-6
    )


def test_a_model_of_fields_predicts_a_table_of_fields(run, tmp_path):
    rng = np.random.default_rng(0)
    clay, rock = rng.uniform(5, 50, 80), rng.choice(["schist", "gneiss"], 80)
    points = write_points(
        tmp_path / "p.gpkg",
        *rng.uniform(0, 9000, (2, 80)),
        clay=clay,
        rock=rock,
        soc=2 * clay + 7 * (rock == "schist"),
    )
    trained = run(
        "trainmodel",
        INPUT=points,
        TARGET="soc",
        FIELDS=["clay"],
        CATEGORICAL_FIELDS=["rock"],
        MODELS=[1],
        MODEL=tmp_path / "m.scv",
    )
    assert "random,5,best,rmse" in load_model(trained["MODEL"]).summary
    new = write_points(
        tmp_path / "n.gpkg",
        [1, 2, 3],
        [1, 2, 3],
        Rock=["Schist ", "gneiss", "gneiss"],
        CLAY=["10,5", "20", None],
    )
    table = read_table(
        run("predictpoints", MODEL=trained["MODEL"], INPUT=new, OUTPUT=tmp_path / "o.gpkg")["OUTPUT"]
    )
    np.testing.assert_allclose(table.predicted, [28, 40, np.nan])


def test_a_cloudy_covariate_is_costed_in_the_report(run, example, tmp_path):
    cloudy = np.random.default_rng(0).random((360, 360))
    cloudy[:90] = np.nan
    path = write_raster(tmp_path / "cloudy.tif", cloudy, ORIGIN, 30, CRS)
    parameters = example.carbon | {"RASTERS": [example.dem, path], "MODELS": [1], "SCHEMES": [0]}
    found = run("mapsoc", **parameters, OUTPUT=tmp_path / "m.tif", REPORT=tmp_path / "r.html")
    row = re.search(
        r"<td>cloudy</td><td>continuous</td><td.*?>(\d+)</td><td.*?>([\d.]+)<",
        (tmp_path / "r.html").read_text("utf-8"),
    )
    assert int(row[1]) == np.isnan(values_at(path, example.soil)).sum()
    assert float(row[2]) == pytest.approx(25, abs=0.5)
    assert np.array_equal(np.isnan(read_raster(found["OUTPUT"])[0]), np.isnan(cloudy))


def test_carbon_is_never_mapped_below_zero(run, tmp_path):
    raster = write_raster(tmp_path / "x.tif", np.tile(np.arange(60.0), (60, 1)))
    columns = np.arange(30, 60)
    points = write_points(
        tmp_path / "p.gpkg", 500_005 + 10 * columns, 3_999_995 - 10 * (columns * 7 % 60), soc=columns - 29.0
    )
    found = run("mapsoc", INPUT=points, TARGET="soc", RASTERS=[raster], MODELS=[1], OUTPUT=tmp_path / "m.tif")
    np.testing.assert_allclose(
        read_raster(found["OUTPUT"])[0, 0], np.maximum(np.arange(60) - 29, 0), atol=1e-4
    )


def test_created_folds_are_styled_and_give_the_same_validation(run, example, tmp_path):
    from qgis.core import QgsVectorLayer

    made = run(
        "createfolds",
        INPUT=example.landslides,
        SCHEME=1,
        FOLDS=4,
        REPEATS=2,
        OUTPUT=tmp_path / "f.gpkg",
        SUMMARY="memory:",
    )
    folds, summary = read_table(made["OUTPUT"]), read_table(made["SUMMARY"])
    assert list(folds) == ["landslide", "fold_1", "fold_2"]
    assert summary.query("repeat == 2").n_test.tolist() == folds.fold_2.value_counts().sort_index().tolist()
    layer = QgsVectorLayer(made["OUTPUT"])
    assert (layer.renderer().classAttribute(), len(layer.renderer().categories())) == ("fold_1", 4)
    common = {"TARGET": "landslide", "MODELS": [1], **example.rasters}
    given = run("crossvalidate", INPUT=made["OUTPUT"], FOLD_FIELDS=["fold_1", "fold_2"], **common)
    direct = run("crossvalidate", INPUT=example.landslides, SCHEMES=[1], FOLDS=4, REPEATS=2, **common)
    assert given["AUC"] == pytest.approx(direct["AUC"]) and given["RMSE"] is None


def test_the_key_field_that_a_dialog_starts_on_is_refused(run, example, tmp_path):
    assert "only numbers the points" in refusal(
        run, "mapsoc", **example.carbon | {"TARGET": "fid"}, OUTPUT=tmp_path / "m.tif"
    )
