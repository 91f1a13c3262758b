"""Runs inside the QGIS desktop (``qgis --code``), uses the plugin as a person would, and writes what it saw.

SPATIALCV_DESKTOP names a folder that holds the example data. Screenshots go there too.
"""

import faulthandler
import json
import os
import traceback
from pathlib import Path

import processing
import qgis.utils
from processing.gui.Postprocessing import handleAlgorithmResults
from qgis.core import (
    QgsApplication,
    QgsProcessingAlgRunnerTask,
    QgsProcessingFeedback,
    QgsProcessingOutputLayerDefinition,
    QgsProject,
)
from qgis.PyQt.QtCore import QEventLoop, QTimer

FOLDER = Path(os.environ["SPATIALCV_DESKTOP"])
DATA = {
    path.stem.removeprefix("simulated_"): str(path)
    for path in FOLDER.glob("simulated_*")
    if path.suffix in (".tif", ".gpkg")
}
RASTERS = {"RASTERS": [DATA["dem"], DATA["covariates"]], "CATEGORICAL_RASTERS": [DATA["geology"]]}
REGISTRY = QgsApplication.processingRegistry()


def wait(milliseconds):
    loop = QEventLoop()
    QTimer.singleShot(milliseconds, loop.quit)
    loop.exec()


def in_background(name, loaded, **parameters):
    """Run as a background task, as the dialogs do, and load the outputs named in `loaded`."""
    algorithm, feedback = REGISTRY.algorithmById(f"spatialcv:{name}"), QgsProcessingFeedback()
    context = processing.tools.dataobjects.createContext(feedback)
    parameters |= {
        output: QgsProcessingOutputLayerDefinition("TEMPORARY_OUTPUT", QgsProject.instance())
        for output in loaded
    }
    task, loop, outcome = (
        QgsProcessingAlgRunnerTask(algorithm, parameters, context, feedback),
        QEventLoop(),
        [],
    )
    task.executed.connect(lambda worked, _: (outcome.append(worked), loop.quit()))
    QgsApplication.taskManager().addTask(task)
    loop.exec()
    assert outcome == [True], feedback.textLog()
    handleAlgorithmResults(algorithm, context, feedback)


def photograph(window, name):
    window.show()
    wait(300)
    window.grab().save(str(FOLDER / f"{name}.png"))


def session():
    seen = {"layers": [], "dialogs": []}
    quick = {"MODELS": [1, 5], "GRID": "rf.trees=20", "REPEATS": 1, **RASTERS}
    slides, soil = (
        {"INPUT": DATA["landslides"], "TARGET": "landslide"},
        {"INPUT": DATA["soil"], "TARGET": "soc"},
    )
    for _ in range(5):
        QgsProject.instance().removeAllMapLayers()
        in_background("crossvalidate", ["SUMMARY"], **slides, **quick)
        in_background("mapsoc", ["OUTPUT"], **soil, **quick)
        in_background("mapsusceptibility", ["OUTPUT", "CLASSES", "APPLICABILITY"], **slides, **quick)
        in_background("createfolds", ["OUTPUT"], **slides)
        layers = QgsProject.instance().mapLayers().values()
        seen["layers"].append(sorted(layer.renderer().type() for layer in layers if layer.renderer()))
    qgis.utils.iface.mainWindow().resize(1400, 900)
    qgis.utils.iface.mapCanvas().zoomToFullExtent()
    wait(1000)
    photograph(qgis.utils.iface.mainWindow(), "desktop")
    for name in [algorithm.id() for algorithm in REGISTRY.providerById("spatialcv").algorithms()]:
        dialog = processing.createAlgorithmDialog(name)
        dialog.resize(900, 800)
        photograph(dialog, name.partition(":")[2])
        dialog.close()
        seen["dialogs"].append(name)
    qgis.utils.unloadPlugin("spatialcv")
    seen["unloaded"] = REGISTRY.providerById("spatialcv") is None
    qgis.utils.loadPlugin("spatialcv")
    qgis.utils.startPlugin("spatialcv")
    in_background("mapsoc", ["OUTPUT"], **soil, **quick)
    return seen


def main():
    faulthandler.enable(2)
    try:
        seen = session()
    except Exception:  # noqa: BLE001 - reported to the test that started QGIS.
        seen = {"error": traceback.format_exc()}
    (FOLDER / "seen.json").write_text(json.dumps(seen))
    os._exit(0)


QTimer.singleShot(500, main)
