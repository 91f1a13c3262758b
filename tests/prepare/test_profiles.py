"""Soil profiles: joined to their sites, averaged by splines, and turned into stocks."""

import re

import numpy as np
import pandas as pd
import pytest
from osgeo import gdal

from driving import read_table, refusal, write_points
from spatialcv import core
from spatialcv.core.prepare.profiles.horizons import GLOBALSOILMAP

QUIET = core.Job(on_warning=lambda message: None)
FIELDS = {
    "PROFILE_FIELD": "id",
    "TOP_FIELD": "top",
    "BOTTOM_FIELD": "bottom",
    "CRS": "EPSG:32633",
    "TARGET": "soc",
}
COLUMNS = ["id", "top", "bottom", "soc", "bd", "stones"]
# With carbon in per cent: 2 × 1.2 × 0.9 × 10 + 1 × 1.5 × 0.8 × 20 = 45.6 t/ha down to 30 cm.
WORKED = [("a", 0, 10, 2.0, 1.2, 10), ("a", 10, 50, 1.0, 1.5, 20), ("a", 50, 90, 0.3, 1.6, 40)]


def horizons(*rows):
    return pd.DataFrame(rows, columns=COLUMNS).assign(
        x=lambda own: 500_000 + 100 * pd.factorize(own.id)[0], y=4_000_000
    )


def prepared(table, stock=core.Stock("bd", "stones"), unit="%", job=QUIET, **settings):  # noqa: B008
    plan = core.Horizons("id", "top", "bottom", 0, 30, carbon_unit=unit, stock=stock, **settings)
    return core.prepare_samples(table, "soc", crs="EPSG:32633", horizons=plan, job=job)


def test_splines_are_those_of_r(shared):
    tables, expected = (
        shared / "data" / "macedonia" / "tables",
        pd.read_csv(shared / "reference" / "splines.csv", index_col=0),
    )
    plan = core.Horizons("ProfID", "top", "bottom", intervals=GLOBALSOILMAP[:4], spline=True, coverage=0)
    found = core.prepare_samples(
        tables / "horizons.csv", "SOC", sites=tables / "sites.csv", crs="EPSG:4326", horizons=plan, job=QUIET
    )
    table = found.table.set_index("ProfID").rename(columns=str.lower)
    np.testing.assert_allclose(table.loc[expected.index, expected.columns], expected, atol=1e-4)


@pytest.mark.parametrize("seed", range(5))
def test_a_spline_keeps_about_the_mean_of_each_horizon_in_any_order_of_rows(seed):
    rng = np.random.default_rng(seed)
    ends = np.append(0, rng.integers(15, 40, 2 + seed).cumsum())
    values = 5 * np.exp(-ends[:-1] / 80)
    table = horizons(
        *(("a", ends[at], ends[at + 1], value, 1, 0) for at, value in enumerate(values)),
        ("b", 0, 300, 7.0, 1, 0),
    )
    ranges = list(zip(ends[:-1].tolist(), ends[1:].tolist(), strict=True))
    found = prepared(
        table.sample(frac=1, random_state=seed), None, intervals=ranges, spline=True
    ).table.set_index("id")
    columns = [f"soc_{top}_{bottom}" for top, bottom in ranges]
    assert (
        found.loc["a", columns].tolist() == pytest.approx(values, abs=0.08)
        and (found.loc["b", columns] == 7).all()
    )


@pytest.mark.parametrize(("unit", "carbon", "density"), [("%", 1, 1), ("g/kg", 10, 1), ("dg/kg", 100, 1000)])
def test_a_worked_stock(unit, carbon, density):
    table = horizons(*WORKED).assign(soc=lambda own: own.soc * carbon, bd=lambda own: own.bd * density)
    found = prepared(table, unit=unit)
    assert found.table.stock[0] == pytest.approx(45.6) and found.table.soc[0] == pytest.approx(
        carbon * 40 / 30
    )
    assert found.rejected.empty and found.table.density_estimated[0] == 0 and found.field == "stock"


def test_stocks_of_several_depths_add_up():
    row = prepared(horizons(*WORKED), intervals=[(0, 5), (5, 30), (0, 30), (100, 200)]).table.iloc[0]
    assert (row.stock_0_5, row.stock_5_30, row.stock_0_30) == pytest.approx((10.8, 34.8, 45.6))
    assert np.isnan(row.stock_100_200) and row.depth_covered_100_200 == 0


@pytest.mark.parametrize(
    ("function", "density"), [("adams", 1.3698), ("honeysett", 1.3233), ("grigal", 1.4342)]
)
def test_a_missing_or_impossible_density_is_estimated_and_flagged(function, density):
    rows = [
        ("a", 0, 30, 2.0, None, 0),
        ("b", 0, 15, 2.0, 2.7, None),
        ("b", 15, 30, 2.0, 1.0, 0),
        ("c", 0, 30, 2.0, 0, 0),
    ]
    found = prepared(horizons(*rows), core.Stock("bd", "stones", function))
    assert found.table.stock.tolist() == pytest.approx(
        [60 * density, 30 * density + 30, 60 * density], rel=1e-4
    )
    assert found.table.density_estimated.tolist() == [1, 0.5, 1] and found.table.coarse_unknown.tolist() == [
        0,
        0.5,
        0,
    ]
    assert (
        found.rejected.id.tolist() == ["b", "c"]
        and found.rejected.reason.str.contains("so it was estimated").all()
    )


def test_impossible_rows_are_listed():
    rows = [
        ("b", 0, 30, 2.0, 1.2, 104),
        ("c", 0, 30, 120.0, 1.2, 0),
        ("d", 0, 30, -1.0, 1.2, 0),
        ("e", 0, 30, 2.0, None, 0),
    ]
    found = prepared(horizons(*WORKED, *rows), core.Stock("bd", "stones", "none"))
    assert found.table.id.tolist() == ["a"]
    for reason, part in zip(
        found.rejected.reason,
        ["percentage", "carbon content", "carbon content", "no value in 'bd'"],
        strict=True,
    ):
        assert part in reason


def test_a_shallow_profile_on_rock_is_kept_with_the_stock_that_it_has():
    table = horizons(*WORKED, ("b", 0, 8, 10.0, 0.8, 50), ("c", 0, 20, 1.0, 1.0, 0)).assign(
        rock=[None] * 3 + [8, None]
    )
    assert prepared(table).table.set_index("id").stock.to_dict() == pytest.approx({"a": 45.6, "c": 30})
    assert prepared(table, bedrock=True).table.stock.tolist() == pytest.approx([45.6, 32, 20])
    assert prepared(table, bedrock="rock").table.stock.tolist() == pytest.approx([45.6, 32, 30])
    deep = prepared(table, bedrock=True, intervals=[(0, 30), (30, 60)]).table
    assert deep.stock_30_60.tolist()[1:] == [0, 0] and deep.soc_30_60.isna().tolist() == [False, True, True]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"top": lambda own: own.top / 100, "bottom": lambda own: own.bottom / 100}, "centimetres"),
        ({"stones": lambda own: own.stones / 100}, "like a fraction"),
        ({"bd": lambda own: own.bd * 100}, "no bulk density in g/cm³"),
    ],
)
def test_other_units_are_refused(change, words):
    with pytest.raises(core.InputError, match=words):
        prepared(horizons(*WORKED).assign(**change))


def test_the_carbon_unit_is_never_guessed(run, tmp_path):
    horizons(*WORKED).to_csv(tmp_path / "h.csv", index=False)
    given = {"INPUT": tmp_path / "h.csv", "OUTPUT": tmp_path / "o.gpkg", **FIELDS}
    assert "set CARBON_UNIT" in refusal(run, "preparesamples", DENSITY_FIELD="bd", **given)
    assert "which is no range" in refusal(run, "preparesamples", DEPTHS="topsoil", **given)
    table = read_table(run("preparesamples", DEPTHS="globalsoilmap", **given)["OUTPUT"])
    assert table.soc_5_15[0] == 1.5 and "soc_100_200" in table


@pytest.mark.parametrize("kind", ["csv", "points"])
def test_sites_are_joined_by_profile(run, tmp_path, kind):
    rows = [
        *WORKED,
        ("B", 0, 30, 1.0, 1.0, 0),
        (None, 30, 60, 1.0, 1.0, 0),
        ("lost", 0, 30, 1.0, 1.0, 0),
        ("twice", 0, 30, 1.0, 1.0, 0),
    ]
    (tmp_path / "h.csv").write_text(
        "Horizons of 2020\n" + pd.DataFrame(rows, columns=COLUMNS).to_csv(index=False, sep=";", decimal=",")
    )
    sites = pd.DataFrame(
        {
            "name": ["b", "unused", "a", "twice", "twice"],
            "x": 500_000.5 + np.arange(5),
            "y": 4e6,
            "soil": list("vwxyz"),
        }
    )
    sites.to_csv(tmp_path / "s.csv", index=False)
    points = write_points(tmp_path / "s.gpkg", sites.x, sites.y, name=list(sites.name), soil=list(sites.soil))
    given = {
        "INPUT": tmp_path / "h.csv",
        "SITES": points if kind == "points" else tmp_path / "s.csv",
        "OUTPUT": tmp_path / "o.gpkg",
    }
    given |= FIELDS | {"DEPTH_TO": 30, "DENSITY_FIELD": "bd", "COARSE_FIELD": "stones", "CARBON_UNIT": 1}
    found = run("preparesamples", SITE_FIELD="name", REJECTED=tmp_path / "r.csv", **given)
    table, rejected = read_table(found["OUTPUT"]), read_table(found["REJECTED"])
    assert table.soil.tolist() == ["x", "v"] and table.stock.tolist() == pytest.approx([45.6, 30])
    assert (
        rejected.row.tolist() == [8, 9]
        and "is not in" in rejected.reason[0]
        and "several places" in rejected.reason[1]
    )
    assert "1 profiles of 's' have no horizons" in found.log
    assert "check PROFILE_FIELD and SITE_FIELD" in refusal(run, "preparesamples", SITE_FIELD="soil", **given)


@pytest.mark.parametrize("depths", [{"DEPTH_TO": 30}, {"DEPTHS": "0-30; 30-60"}])
def test_depth_and_unit_reach_the_legend_the_report_and_the_model(run, example, tmp_path, depths):
    tables = {
        "INPUT": example.horizons,
        "SITES": example.sites,
        **FIELDS,
        "PROFILE_FIELD": "profile",
        "CRS": "EPSG:32725",
    }
    samples = run("preparesamples", STOCK=True, CARBON_UNIT=2, OUTPUT=tmp_path / "s.shp", **tables, **depths)
    files = {"OUTPUT": tmp_path / "m.tif", "MODEL": tmp_path / "m.scv", "REPORT": tmp_path / "r.html"}
    run(
        "mapsoc",
        INPUT=samples["OUTPUT"],
        TARGET=samples["FIELD"],
        RASTERS=example.dem,
        MODELS=[1],
        REPEATS=1,
        **files,
    )
    label, page = f"{samples['FIELD']} (t/ha, 0–30 cm)", files["REPORT"].read_text(encoding="utf-8")
    dataset = gdal.Open(str(files["OUTPUT"]))
    assert dataset.GetRasterBand(1).GetDescription() == core.load_model(files["MODEL"]).target.label == label
    assert (
        f"Map of {label}" in page
        and re.search(r"Expected on this map: RMSE [\d.]+ t/ha", page)
        and "estimated by Adams (1973) for 100%" in page
    )
    assert re.search(r'maximumLabel="≥ \d+ t/ha"', (tmp_path / "m.qml").read_text(encoding="utf-8"))
