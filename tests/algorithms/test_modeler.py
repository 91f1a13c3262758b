"""The shipped chains, batch runs, and our tools beside QGIS's own."""

import numpy as np
import pandas as pd
import pytest
from osgeo import ogr

from driving import read_raster, read_table, write_layer


def coordinates(path):
    dataset = ogr.Open(str(path))
    return np.array([feature.GetGeometryRef().GetPoint_2D() for feature in dataset.GetLayer(0)])


def agreement(first, second):
    first, second = read_raster(first).ravel(), read_raster(second).ravel()
    return np.corrcoef(first[np.isfinite(first)], second[np.isfinite(first)])[0, 1]


@pytest.mark.parametrize("more", [False, True])
def test_the_susceptibility_chain(qgis_process, example, tmp_path, more):
    squares = [
        f"POLYGON (({x} {y}, {x + 20} {y}, {x + 20} {y + 20}, {x} {y + 20}, {x} {y}))"
        for x, y in coordinates(example.landslides)[:250] - 10
    ]
    inventory = write_layer(tmp_path / "slides.gpkg", squares, "EPSG:32725")
    files = {
        "map:Susceptibility": "s.tif",
        "map:Classes": "c.tif",
        "map:Applicability": "a.tif",
        "map:Report": "r.html",
    }
    rasters = {"RASTERS": example.true_susceptibility, "CATEGORICAL_RASTERS": example.geology} if more else {}
    found = qgis_process(
        "Inventory and DEM to susceptibility map",
        INPUT=inventory,
        DEM=example.dem,
        MODELS=1,
        REPEATS=1,
        **rasters,
        **{name: tmp_path / file for name, file in files.items()},
    )
    page = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "<td>twi</td>" in page and ("<td>geology</td>" in page) == more
    assert agreement(found["map:Susceptibility"], example.true_susceptibility) > (0.6 if more else 0.2)


def test_the_soil_chain(qgis_process, example, tmp_path):
    table = pd.DataFrame(coordinates(example.soil), columns=["east", "north"]).assign(
        soc=read_table(example.soil).soc.astype(object)
    )
    table.loc[3, "soc"] = "< LOD"
    table.to_csv(tmp_path / "soil.csv", index=False)
    files = {
        "map:Carbon": "c.tif",
        "map:Limits": "l.tif",
        "map:Applicability": "a.tif",
        "map:Report": "r.html",
        "samples:Rejected": "x.csv",
    }
    found = qgis_process(
        "Soil table and rasters to SOC map",
        INPUT=tmp_path / "soil.csv",
        X_FIELD="east",
        Y_FIELD="north",
        CRS="EPSG:32725",
        TARGET="soc",
        MODELS=1,
        REPEATS=1,
        **example.rasters,
        **{name: tmp_path / file for name, file in files.items()},
    )
    assert agreement(found["map:Carbon"], example.true_soc) > 0.7
    assert len(read_table(found["samples:Rejected"])) == 1


def test_the_soil_chain_averages_horizons_or_refuses_them(qgis_process, example, tmp_path):
    top = pd.DataFrame(coordinates(example.soil), columns=["x", "y"]).assign(
        ProfID=range(400), top=0, bottom=10, soc=read_table(example.soil).soc
    )
    below = top.assign(top=10, bottom=40, soc=top.soc / 2)
    pd.concat([top, below]).to_csv(tmp_path / "soil.csv", index=False)
    chain = "Soil table and rasters to SOC map"
    options = {
        "INPUT": tmp_path / "soil.csv",
        "CRS": "EPSG:32725",
        "TARGET": "soc",
        "RASTERS": example.true_soc,
    }
    options |= {"MODELS": 1, "REPEATS": 1, "map:Carbon": tmp_path / "c.tif"}
    refused = qgis_process.attempt(chain, **options)
    assert refused.returncode and "PROFILE_FIELD" in refused.stderr + refused.stdout
    found = qgis_process(chain, PROFILE_FIELD="ProfID", TOP_FIELD="top", BOTTOM_FIELD="bottom", **options)
    ratio = np.nanmean(read_raster(found["map:Carbon"])) / np.nanmean(read_raster(example.true_soc))
    assert ratio == pytest.approx(0.75, abs=0.05)


@pytest.mark.parametrize("zones", ["ZONES", "AREA", None])
def test_the_soil_chain_goes_from_profiles_to_totals(qgis_process, example, tmp_path, zones):
    fields = {
        "TARGET": "soc",
        "PROFILE_FIELD": "profile",
        "TOP_FIELD": "top",
        "BOTTOM_FIELD": "bottom",
        "DEPTH_TO": 30,
    }
    fields |= {
        "DENSITY_FIELD": "density",
        "COARSE_FIELD": "stones",
        "CARBON_UNIT": 2,
        "MODELS": 1,
        "REPEATS": 1,
    }
    files = {
        "map:Carbon": tmp_path / "c.tif",
        "map:Spread": tmp_path / "s.tif",
        "totals:Totals": tmp_path / "t.gpkg",
    }
    tables = {
        "INPUT": example.horizons,
        "SITES": example.sites,
        "CRS": "EPSG:32725",
        "RASTERS": example.true_soc,
    }
    found = qgis_process(
        "Soil table and rasters to SOC map",
        **tables,
        **fields,
        **files,
        **({zones: example.farms} if zones else {}),
    )
    stocks, totals = read_raster(found["map:Carbon"]), read_table(found["totals:Totals"])
    assert 50 < stocks.mean() < 110 and 0 < read_raster(found["map:Spread"]).mean() < 20
    assert len(totals) == (9 if zones else 1) and totals.total.sum() == pytest.approx(
        stocks.sum() * 0.09, rel=2e-3
    )


def test_temporary_layers_pass_both_ways_between_native_tools_and_ours(run, example):
    from qgis.core import QgsProcessingContext

    context, temporary = QgsProcessingContext(), {"OUTPUT": "TEMPORARY_OUTPUT"}
    points = run("native:reprojectlayer", INPUT=example.soil, TARGET_CRS="EPSG:4326", **temporary)["OUTPUT"]
    slope = run("native:slope", INPUT=example.dem, **temporary)["OUTPUT"]
    aspect = run("native:aspect", INPUT=example.dem, **temporary)["OUTPUT"]
    rasters = [slope, aspect, example.true_soc]
    found = run(
        "mapsoc",
        context=context,
        INPUT=points,
        TARGET="soc",
        RASTERS=rasters,
        MODELS=[1],
        PREDICTIONS="TEMPORARY_OUTPUT",
        **temporary,
    )
    assert "OUTPUT_2" in found.log and "NAMES" in found.log
    assert found["PREDICTIONS"].crs().authid() == "EPSG:4326"
    sampled = run(
        "native:rastersampling",
        INPUT=found["PREDICTIONS"],
        RASTERCOPY=found["OUTPUT"],
        COLUMN_PREFIX="map",
        **temporary,
    )
    table = read_table(sampled["OUTPUT"])
    assert len(table) == 400 and table[["map1", "pred_best_random"]].astype(float).corr().iloc[0, 1] > 0.99


def test_every_parameter_has_help_and_survives_being_saved(qgis):
    from qgis.core import QgsProcessingParameters

    algorithms = [
        each
        for each in qgis.processingRegistry().providerById("spatialcv").algorithms()
        if each.group() != "Modeler chains"
    ]
    assert len(algorithms) == 27
    for algorithm in algorithms:
        assert len(algorithm.shortHelpString()) > 80
        for parameter in algorithm.parameterDefinitions():
            assert parameter.help(), f"{algorithm.name()}: {parameter.name()}"
            assert (
                QgsProcessingParameters.parameterFromVariantMap(parameter.toVariantMap()).name()
                == parameter.name()
            )
