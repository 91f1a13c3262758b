"""Layers whose CRS was first asked for on a thread that has since ended. Each test has a CRS of its own."""

import time

import pyproj
from osgeo import ogr
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsGeometry,
    QgsProcessingContext,
    QgsProcessingFeedback,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QThread


def on_a_thread(work):
    class Worker(QThread):
        def run(self):
            self.result = work()

    worker = Worker()
    worker.start()
    worker.wait()
    time.sleep(0.3)  # A thread's own variables go just after it reports its end.
    return worker.result


def test_a_temporary_output_of_a_background_run_keeps_its_crs(qgis, tmp_path):
    table = tmp_path / "sites.csv"
    table.write_text("x,y,soc\n500000,6000000,1.5\n500100,6000100,2.5\n500300,6000200,4\n")
    crs = QgsCoordinateReferenceSystem(pyproj.CRS("EPSG:32711").to_wkt())
    parameters = {"INPUT": str(table), "CRS": crs, "OUTPUT": "memory:"}
    algorithm = qgis.processingRegistry().createAlgorithmById("spatialcv:preparesamples")
    context, feedback = QgsProcessingContext(), QgsProcessingFeedback()
    assert algorithm.prepare(parameters, context, feedback)
    results = on_a_thread(lambda: algorithm.runPrepared(parameters, context, feedback))
    algorithm.postProcess(context, feedback)
    assert "UTM zone 11S" in context.getMapLayer(results["OUTPUT"]).crs().toWkt()


def test_a_layer_whose_crs_was_emptied_is_still_placed(qgis, run, tmp_path):
    def made():
        layer = QgsVectorLayer("Point?crs=EPSG:32712&field=soc:double", "points", "memory")
        for step in range(3):
            feature = QgsFeature(layer.fields())
            feature.setGeometry(QgsGeometry.fromWkt(f"POINT ({500000 + 100 * step} 6000000)"))
            feature.setAttributes([1.5 + step])
            layer.dataProvider().addFeature(feature)
        layer.moveToThread(qgis.thread())
        return layer

    run("preparesamples", INPUT=on_a_thread(made), TARGET="soc", OUTPUT=str(tmp_path / "clean.gpkg"))
    saved = ogr.Open(str(tmp_path / "clean.gpkg"))
    assert saved.GetLayer().GetSpatialRef().GetAuthorityCode(None) == "32712"
