"""Registers the repository root as the package `spatialcv`, whatever its folder is called."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]
_ALIVE = []
os.environ["PROJ_NETWORK"] = "OFF"

_spec = importlib.util.spec_from_file_location(
    "spatialcv", ROOT / "__init__.py", submodule_search_locations=[str(ROOT)]
)
sys.modules["spatialcv"] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["spatialcv"])


@pytest.fixture(scope="session")
def shared():
    """The folder that holds the real data and R's answers."""
    if not os.environ.get("SPATIALCV_SHARED"):
        pytest.skip("SPATIALCV_SHARED is not set")
    return Path(os.environ["SPATIALCV_SHARED"]).resolve()


@pytest.fixture(scope="session")
def qgis(tmp_path_factory):
    """Real QGIS with Processing and the plugin loaded, in a profile of its own."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ["QGIS_CUSTOM_CONFIG_PATH"] = str(tmp_path_factory.mktemp("qgis"))
    from qgis.core import QgsApplication

    application = QgsApplication([], False)
    application.initQgis()
    sys.path.append(str(Path(QgsApplication.pkgDataPath()) / "python" / "plugins"))
    from processing.core.Processing import Processing

    Processing.initialize()
    plugin = sys.modules["spatialcv"].classFactory(None)
    plugin.initProcessing()
    # Never torn down: QGIS is apt to crash when it exits before the layers that tests made.
    _ALIVE.extend([application, plugin])
    return application


@pytest.fixture(scope="session")
def run(qgis):
    """Runs one of our algorithms through `processing.run`. The result's `log` holds its messages."""
    from driving import run_algorithm

    return run_algorithm


@pytest.fixture(scope="session")
def qgis_process(tmp_path_factory):
    """Runs one of our algorithms through the `qgis_process` program."""
    from driving import CommandLine

    return CommandLine(tmp_path_factory.mktemp("profile"), ROOT)


@pytest.fixture(scope="session")
def example(tmp_path_factory):
    """Paths of the example data, and the parameters that map its landslides and its soil cheaply."""
    from types import SimpleNamespace

    from spatialcv.core.simulation.example import example_data

    paths = example_data(tmp_path_factory.mktemp("example"))
    rasters = {"RASTERS": [paths["dem"], paths["covariates"]], "CATEGORICAL_RASTERS": [paths["geology"]]}
    return SimpleNamespace(
        **paths,
        rasters=rasters,
        slides={"INPUT": paths["landslides"], "TARGET": "landslide", "REPEATS": 1, **rasters},
        carbon={"INPUT": paths["soil"], "TARGET": "soc", "REPEATS": 1, **rasters},
    )
