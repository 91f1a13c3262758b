"""How the tools are found, what their dialogs show first, and what happens while a script waits for one."""

from pathlib import Path
from urllib.request import url2pathname

import pytest


@pytest.fixture
def algorithms(qgis):
    return qgis.processingRegistry().providerById("spatialcv").algorithms()


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        (
            "landslide",
            {"mapsusceptibility", "slopeunits", "printmap", "Inventory and DEM to susceptibility map"},
        ),
        ("soil", {"mapsoc", "preparesamples", "summarisezones", "Soil table and rasters to SOC map"}),
        ("kriging", {"mapsoc", "trainmodel", "Soil table and rasters to SOC map"}),
        ("interpolate", {"mapsoc", "Soil table and rasters to SOC map"}),
    ],
)
def test_the_toolbox_finds_tools_and_chains(qgis, word, expected):
    from qgis.gui import QgsProcessingToolboxProxyModel

    model = QgsProcessingToolboxProxyModel(None, qgis.processingRegistry())
    model.setFilterString(word)

    def found(parent):
        for row in range(model.rowCount(parent)):
            index = model.index(row, 0, parent)
            if algorithm := model.toolboxModel().algorithmForIndex(model.mapToSource(index)):
                yield algorithm.name()
            yield from found(index)

    names = set(found(model.index(-1, -1)))
    assert expected <= names and "entrogram" not in names


def test_help_opens_a_page_of_the_manual(algorithms):
    for algorithm in algorithms:
        assert Path(url2pathname(algorithm.helpUrl().removeprefix("file:"))).is_file(), algorithm.name()


def test_advanced_settings_of_one_topic_stand_together(algorithms):
    from spatialcv.algorithms.shared.compat import ADVANCED

    for algorithm in (each for each in algorithms if each.group() != "Modeler chains"):
        labels = [each.description() for each in algorithm.parameterDefinitions() if each.flags() & ADVANCED]
        topics = [label.partition(":")[0] if ":" in label else "" for label in labels]
        assert topics == sorted(topics, key=topics.index)
        assert "Running" not in topics or topics[-1] == "Running"
        assert algorithm.groupId() != "map" or all(topics)


def test_waiting_for_a_run_delivers_no_events(run, example):
    from qgis.PyQt.QtCore import QCoreApplication, QEvent, QObject, QTimer

    happened, closed = [], QObject()
    closed.destroyed.connect(lambda: happened.append("deleted"))
    closed.deleteLater()
    QTimer.singleShot(0, lambda: happened.append("timer"))
    run("createfolds", INPUT=example.soil, OUTPUT="TEMPORARY_OUTPUT")
    assert happened == []
    QCoreApplication.processEvents()
    QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
    assert sorted(happened) == ["deleted", "timer"]
