"""What a reviewer would mark in a report's figures."""

import warnings

import numpy as np
import pandas as pd
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg

from driving import cell_centres, write_points, write_raster
from spatialcv import core
from spatialcv.core.report.lettering import _families_for, shortened
from spatialcv.core.report.page import Picture
from spatialcv.core.report.style import label, panels
from support import spatial_samples

QUICK = core.Procedure(["lr"]), ["kmeans"], core.Folding(repeats=1)


@pytest.mark.parametrize("seed", range(20))
def test_short_names_stay_apart_and_keep_what_differs(seed):
    rng = np.random.default_rng(seed)
    stem, at = "".join(rng.choice(list("abcdef_"), 70)), rng.integers(70)
    short = shortened([stem[:at] + mark + stem[at:] for mark in "XYZ"], 30)
    assert all(mark in name and len(name) <= 31 for mark, name in zip("XYZ", short, strict=True))


@pytest.mark.parametrize("schemes", [["kmeans"], ["random", "kmeans"], ["random", "kmeans", "blocks"]])
@pytest.mark.parametrize(
    ("name", "unit"), [("stock", "t/ha"), ("organic_carbon_of_the_topsoil", "grams in a kilogram of earth")]
)
def test_no_axis_title_is_clipped(schemes, name, unit):
    # So skewed a target is drawn on square-root axes.
    whole = spatial_samples(80, y=np.exp(np.random.default_rng(0).normal(0, 3, 80)))
    table = pd.DataFrame(whole.x).add_prefix("mean_annual_precipitation_of_the_warmest_quarter_")
    table = table.assign(x=whole.ground[:, 0], y=whole.ground[:, 1], **{name: whole.y})
    source = core.SampleSource(
        table,
        name,
        fields=table.columns[:5],
        crs="EPSG:3857",
        unit=unit,
    )
    for picture in core.train_model(source, QUICK[0], schemes, QUICK[2]).report().pictures:
        FigureCanvasAgg(picture.figure).draw()
        page = picture.figure.bbox.padded(1)
        for text in (
            text for axes in picture.figure.axes for text in (axes.xaxis.label, axes.yaxis.label, axes.title)
        ):
            box = text.get_window_extent()
            assert not text.get_text() or (page.contains(*box.min) and page.contains(*box.max)), (
                text.get_text()
            )


@pytest.mark.parametrize("name", ["海拔高度", "वर्षा"])
def test_other_scripts_get_a_font_of_the_system(name):
    if not _families_for(name[0]):
        pytest.skip("the system has no font for it")
    figure, (axes,) = panels()
    label(axes, name)
    axes.set_yticks([0], [name])
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        Picture("name", figure).render("png", 50)
    assert not [each for each in caught if "missing from" in str(each.message)]


def test_the_first_screen_has_the_map_lit_from_the_north_west(tmp_path):
    x, y = cell_centres((60, 80))
    hill = (400 - np.hypot(x - x.mean(), y - y.mean())).astype(np.float32)
    rock = np.where(x > x.max() - 5, 7, 1 + (y > y.mean())).astype(np.int16)
    rasters = core.Rasters(
        [write_raster(tmp_path / "dem.tif", hill)], [write_raster(tmp_path / "rock.tif", rock)]
    )
    cells = np.random.default_rng(0).choice(np.flatnonzero(rock != 7), 50, replace=False)
    points = write_points(
        tmp_path / "p.gpkg", x.flat[cells], y.flat[cells], soc=hill.flat[cells] / 9.0 + 9 * np.sin(cells)
    )
    report = core.make_map(
        core.SampleSource(points, "soc", rasters, unit="t/ha"), tmp_path / "m.tif", *QUICK
    ).report()
    axes, bar = report.opening.figure.axes
    shade = np.asarray(axes.images[1].get_array())
    assert shade[15, 25, 0] == 1 and shade[45, 55, 0] == 0 and shade[45, 55, 3] > 0.1
    drawn = np.asarray(axes.collections[0].get_offsets())
    np.testing.assert_allclose(drawn, np.column_stack([x.flat[cells], y.flat[cells]]))
    assert axes.artists[0].txt_label.get_text() == "200 m" and "t/ha" in bar.get_ylabel()
    assert report.cards[0].label == "Verdict" and report.cards[1].value.endswith("t/ha")
    assert "has a class that no sample has: '7' of 'rock'" in report.warnings[0]
