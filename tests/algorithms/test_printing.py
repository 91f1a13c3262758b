"""Printed sheets, judged by their pixels and by the items of their layouts."""

import shutil

import numpy as np
import pytest
from osgeo import gdal

from driving import read_raster, refusal, write_raster


@pytest.fixture(scope="module")
def made(run, example, tmp_path_factory):
    folder = tmp_path_factory.mktemp("made")
    names = ("OUTPUT", "INTERVAL", "SPREAD", "APPLICABILITY")
    soil = run(
        "mapsoc", **example.carbon, UNIT="g/kg", MODELS=[1], **{n: folder / f"soil_{n}.tif" for n in names}
    )
    names = ("OUTPUT", "CLASSES", "APPLICABILITY")
    slides = run(
        "mapsusceptibility", **example.slides, MODELS=[1], **{n: folder / f"slides_{n}.tif" for n in names}
    )
    return {"soil": soil, "slides": slides}


@pytest.fixture
def sheet(qgis, tmp_path):
    """Builds the layout as the tool does."""
    from qgis.core import QgsProcessingContext, QgsProcessingFeedback, QgsProject

    from spatialcv.algorithms.shared.run import Run
    from spatialcv.algorithms.sheet.content import content_of
    from spatialcv.algorithms.sheet.layout import Sheet

    alive = []

    def build(paper=(210, 297), **parameters):
        algorithm, project = qgis.processingRegistry().createAlgorithmById("spatialcv:printmap"), QgsProject()
        parameters = {name: str(value) for name, value in parameters.items()}
        alive.extend([project, context := QgsProcessingContext()])
        with Run(algorithm, parameters, context, QgsProcessingFeedback()) as run:
            alive.append(Sheet(project, content_of(run, project), paper))
        return alive[-1]

    return build


def legend_of(sheet):
    models = [item.model() for item in sheet.layout.items() if hasattr(item, "setLegendFilterByMapEnabled")]
    nodes = [(model, node) for model in models for node in model.rootGroup().children()]
    texts = [str(node.customProperty("legend/title-label")) for _, node in nodes]
    texts += [str(entry.data(0)) for model, node in nodes for entry in model.layerLegendNodes(node)]
    return " | ".join(" ".join(text.split()) for text in texts)


@pytest.mark.parametrize(
    ("task", "product", "title", "entry"),
    [
        ("soil", "OUTPUT", "Map of soc (g/kg)", " g/kg"),
        ("soil", "INTERVAL", "Upper 90% prediction limit of soc (g/kg)", " g/kg"),
        ("soil", "SPREAD", "Standard deviation of soc (g/kg)", "0 g/kg"),
        ("soil", "APPLICABILITY", "Where the map of soc (g/kg) applies", "Outside: do not trust"),
        ("slides", "OUTPUT", "Map of landslide susceptibility", "Susceptibility (relative)"),
        ("slides", "CLASSES", "Classes of landslide susceptibility", "Very high"),
    ],
)
@pytest.mark.parametrize("styled", [True, False])
def test_every_map_gets_its_title_legend_and_sentence(
    sheet, made, example, tmp_path, task, product, title, entry, styled
):
    path = made[task][product]
    if not styled:
        path = tmp_path / "moved.tif"
        gdal.GetDriverByName("GTiff").CopyFiles(str(path), made[task][product])
    built = sheet(MAP=path, DEM=example.dem, INPUT=example.soil)
    item, legend = built.layout.itemById, legend_of(built)
    assert item("title").currentText() == title and entry in legend and "Band " not in legend
    assert "simulated_soil" in legend and "Expected on this map" in item("accuracy").currentText()
    assert ("applicability: do not trust" in legend) == (styled and product != "APPLICABILITY")
    assert ("is not shown" in item("accuracy").currentText()) == (not styled and product != "APPLICABILITY")
    page = built.layout.pageCollection().page(0).rect()
    for name in ("title", "map", "north arrow", "scale bar", "credit", "accuracy"):
        assert page.contains(item(name).mapRectToScene(item(name).rect())), name


def test_the_hatching_covers_the_ground_outside(sheet, made):
    hatched, _ = sheet(MAP=made["soil"]["OUTPUT"]).content.layers
    outside = (read_raster(made["soil"]["APPLICABILITY"])[1] == 0).sum()
    assert outside and sum(each.geometry().area() for each in hatched.getFeatures()) == pytest.approx(
        900 * outside
    )


@pytest.mark.parametrize(
    ("crs", "origin", "cell", "metres"),
    [
        ("EPSG:32633", (500_000, 6_650_000), 100, 10_000),
        ("EPSG:4326", (15, 60.05), 0.001, 5580),
        ("EPSG:3857", (0, 8_404_738), 100, 5012),
        ("EPSG:2227", (6_000_000, 2_000_000), 100, 3048),
    ],
)
def test_the_scale_bar_is_true_in_any_crs(sheet, tmp_path, crs, origin, cell, metres):
    from qgis.core import QgsLayoutExporter
    from qgis.PyQt.QtCore import QSize

    ramp = np.linspace(5, 6, 100, dtype=np.float32)[:, None].repeat(100, axis=1)
    built = sheet(MAP=write_raster(tmp_path / "m.tif", ramp, origin, cell, crs), paper=(297, 420))
    frame, bar = built.layout.itemById("map"), built.layout.itemById("scale bar")
    picture = QgsLayoutExporter(built.layout).renderRegionToImage(
        frame.mapRectToScene(frame.rect()), QSize(), 50.8
    )
    middle = [picture.pixelColor(x, picture.height() // 2 + 7) for x in range(picture.width())]
    millimetres = sum(each.red() > each.blue() + 20 for each in middle) / 2
    scale = int(built.layout.itemById("credit").currentText().split()[1][2:].replace(",", ""))
    assert millimetres * scale / 1000 == pytest.approx(metres, rel=0.015)
    picture = QgsLayoutExporter(built.layout).renderRegionToImage(
        bar.mapRectToScene(bar.rect()), QSize(), 254
    )
    rows = (
        "".join("01"[picture.pixelColor(x, y).value() < 99] for x in range(picture.width()))
        for y in range(picture.height())
    )
    longest = max(len(run) for row in rows for run in row.split("0")) / 10
    assert longest * scale / 1000 == pytest.approx(2 * bar.unitsPerSegment(), rel=0.03)
    assert "No accuracy is recorded" in built.layout.itemById("accuracy").currentText()


def test_a_map_across_180_degrees_is_drawn_whole_without_a_scale(sheet, tmp_path):
    built = sheet(
        MAP=write_raster(tmp_path / "m.tif", np.eye(100, dtype=np.float32), (179.95, -17), 0.001, "EPSG:4326")
    )
    extent = built.layout.itemById("map").extent()
    assert extent.xMinimum() < 179.95 < 180.05 < extent.xMaximum() and not built.layout.itemById("scale bar")


def test_users_text_is_not_run(sheet, made):
    title = "[% 6 * 7 %] $CURRENT_DATE <b>"
    shown = sheet(MAP=made["soil"]["OUTPUT"], TITLE=title).layout.itemById("title").currentText()
    assert shown.replace("\u2060", "") == title


def test_the_command_line_prints_both_formats(qgis_process, made, example, tmp_path):
    given = {"MAP": made["slides"]["CLASSES"], "INPUT": example.inventory}
    qgis_process("printmap", **given, DEM=example.dem, OUTPUT=tmp_path / "sheet.PDF")
    assert (tmp_path / "sheet.PDF").read_bytes().startswith(b"%PDF")
    qgis_process("printmap", **given, OUTPUT=tmp_path / "sheet.png")
    pixels = read_raster(tmp_path / "sheet.png")[:3]
    assert sorted(pixels.shape[1:]) == pytest.approx([2480, 3507], abs=1)
    # The highest class has a fifth of the sloping ground, in the colour of its style.
    assert 0.05 < (pixels.T == (0x6E, 0x0F, 0x3A)).all(axis=2).mean() < 0.12
    assert sorted(path.name for path in tmp_path.iterdir()) == ["sheet.PDF", "sheet.png"]


def test_mistakes_are_refused_and_cost_nothing(run, made, example, tmp_path):
    earlier, soil = tmp_path / "sheet.pdf", made["soil"]["OUTPUT"]
    earlier.write_text("earlier")
    far = write_raster(tmp_path / "far.tif", np.ones((5, 5), np.float32), (0, 0), crs="EPSG:32725")
    for more, cause in (
        ({"OUTPUT": tmp_path / "sheet.svg"}, "PDF or a PNG"),
        ({"APPLICABILITY": example.dem}, "is no area of applicability"),
        ({"APPLICABILITY": made["slides"]["APPLICABILITY"]}, "was not made with"),
        ({"DEM": far}, "does not reach the map"),
    ):
        assert cause in refusal(run, "printmap", **{"MAP": soil, "OUTPUT": earlier} | more)
    gdal.Translate(str(picture := tmp_path / "map.png"), str(example.geology)).FlushCache()
    assert "input" in refusal(run, "printmap", MAP=picture, OUTPUT=picture)
    assert earlier.read_text() == "earlier"


def test_another_runs_applicability_is_not_taken(run, made, tmp_path):
    for name, source in (("map.tif", made["soil"]["OUTPUT"]), ("other.tif", made["slides"]["APPLICABILITY"])):
        shutil.copy(source, tmp_path / name)
    assert "was not found" in run("printmap", MAP=tmp_path / "map.tif", OUTPUT=tmp_path / "sheet.pdf").log


@pytest.mark.parametrize("name", ["sheet.pdf", "sheet.png"])
def test_a_full_disk_leaves_no_sheet(run, made, small_disk, name):
    small_disk.leave(20_000)
    assert "full" in refusal(run, "printmap", MAP=made["soil"]["OUTPUT"], OUTPUT=small_disk.folder / name)
    assert not list(small_disk.folder.iterdir())
