"""Runs inside the QGIS desktop (``qgis --code``), uses the plugin as a person would, and writes what it saw.

SPATIALCV_DESKTOP names a folder that holds the example data. Screenshots go there too.
"""

import faulthandler
import json
import os
import sys
import traceback
from pathlib import Path

import processing
import qgis.utils
from processing.gui.BatchAlgorithmDialog import BatchAlgorithmDialog
from processing.gui.Postprocessing import handleAlgorithmResults
from processing.modeler.ModelerDialog import ModelerDialog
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


def in_batch_mode(parameters):
    """Map under two seeds from the batch dialog's table, and return the files that it made."""
    dialog = BatchAlgorithmDialog(
        REGISTRY.createAlgorithmById("spatialcv:mapsoc"), qgis.utils.iface.mainWindow()
    )
    panel, context = dialog.mainWidget(), processing.tools.dataobjects.createContext()
    if panel.batchRowCount() < 2:
        panel.addRow()
    for row in range(2):
        for name, value in (parameters | {"SEED": row}).items():
            panel.wrappers[row][panel.parameter_to_column[name]].setParameterValue(value, context)
        cell = panel.tblParameters.cellWidget(row + 1, panel.parameter_to_column["OUTPUT"])
        cell.setValue(str(FOLDER / f"batch_{row}.tif"))
    photograph(dialog, "batch")
    dialog.runAlgorithm()
    while not dialog.runButton().isEnabled():
        wait(100)
    dialog.close()
    return sorted(path.name for path in FOLDER.glob("batch_*.tif"))


def open_in_modeler(path):
    dialog = ModelerDialog.create()
    dialog.loadModel(str(path))
    dialog.resize(1350, 850)
    photograph(dialog, f"chain_{path.stem}")
    valid = dialog.model().validate()[0]
    dialog.hide()
    return valid


def layer_names():
    return [node.name() for node in QgsProject.instance().layerTreeRoot().findLayers() if node.isVisible()]


def map_and_print(quick):
    """The order of the layers after mapping the example's inventory, and what printing leaves."""
    project = QgsProject.instance()
    (inventory,), (dem,) = map(project.mapLayersByName, ("simulated_inventory", "simulated_dem"))
    qgis.utils.iface.setActiveLayer(project.mapLayersByName("simulated_covariates")[0])
    in_background("mapsusceptibility", ["OUTPUT", "CLASSES", "APPLICABILITY"], INPUT=inventory.id(), **quick)
    order = layer_names()
    given = {"MAP": project.mapLayersByName("Susceptibility classes")[0], "DEM": dem, "INPUT": inventory}
    names = [
        processing.run("spatialcv:printmap", given | {"OUTPUT": str(FOLDER / "sheet.pdf")})["LAYOUT"]
        for _ in "12"
    ]
    layout = project.layoutManager().layoutByName(names[0])
    designer = qgis.utils.iface.openLayoutDesigner(layout)
    wait(1500)
    photograph(designer.window(), "layout")
    designer.close()
    drawn = [each.name() for each in layout.itemById("map").layers() if project.mapLayer(each.id())]
    said = [item.text() for item in qgis.utils.iface.messageBar().items()]
    return {
        "order": order,
        "order after printing": layer_names(),
        "layouts": names,
        "drawn": drawn,
        "said": said,
    }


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
    QgsProject.instance().removeAllMapLayers()
    in_background("exampledata", [], OUTPUT=str(FOLDER / "again"))
    seen["example"] = sum(
        layer.name().startswith("simulated_") for layer in QgsProject.instance().mapLayers().values()
    )
    seen["example style"] = QgsProject.instance().mapLayersByName("simulated_geology")[0].renderer().type()
    seen |= map_and_print(quick)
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
        dialog.deleteLater()
    processing.run("spatialcv:mapsoc", {**soil, **quick, "OUTPUT": "TEMPORARY_OUTPUT"})
    seen["batch"] = in_batch_mode({**soil, **quick})
    seen["chains"] = [
        open_in_modeler(path)
        for path in sorted((Path(sys.modules["spatialcv"].__file__).parent / "models").iterdir())
    ]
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
