"""The plugin in the QGIS desktop, under a virtual display."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="xvfb-run is not installed")
def test_background_runs_dialogs_and_reloading(qgis, qgis_process, example, tmp_path):
    shutil.copytree(example.dem.parent, tmp_path, dirs_exist_ok=True)
    environment = qgis_process.environment | {"SPATIALCV_DESKTOP": str(tmp_path), "QT_QPA_PLATFORM": "xcb"}
    settings = Path(environment["QGIS_CUSTOM_CONFIG_PATH"]) / "profiles" / "default" / "QGIS" / "QGIS3.ini"
    # QGIS would otherwise fetch news and fonts.
    offline = "[core]\nhttpsfeedqgisorg\\disabled=true\nNewsFeed\\httpsfeedqgisorg\\disabled=true\n"
    settings.write_text(settings.read_text() + offline + "[fonts]\ndownloadMissingFonts=false\n")
    command = ["xvfb-run", "-a", "-s", "-screen 0 1400x900x24", "qgis", "--nologo", "--noversioncheck"]
    command += ["--code", str(ROOT / "tests" / "desktop_session.py")]
    finished = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400)
    assert finished.returncode == 0, finished.stderr
    seen = json.loads((tmp_path / "seen.json").read_text())
    assert "error" not in seen, seen["error"]
    styles = ["categorizedSymbol", "paletted", "paletted", "singlebandpseudocolor", "singlebandpseudocolor"]
    assert seen["layers"] == [styles] * 5
    assert len(seen["dialogs"]) == len(qgis.processingRegistry().providerById("spatialcv").algorithms())
    assert seen["example"] == 7 and seen["chains"] == [True, True] and seen["unloaded"]
    assert seen["example style"] == "paletted"
    ours = ["Area of applicability", "Susceptibility", "Susceptibility classes"]
    first = seen["order"].index(ours[0])
    assert seen["order"][first : first + 3] == ours and seen["order after printing"] == seen["order"]
    assert seen["order"].index("simulated_farms") < first < seen["order"].index("simulated_dem")
    assert seen["layouts"] == ["Classes of landslide susceptibility", "Classes of landslide susceptibility_2"]
    assert len(seen["drawn"]) == 4 and seen["drawn"][1].startswith("Outside")
    assert sum('href="file://' in text and "Classes of landslide" in text for text in seen["said"]) == 2
    assert seen["batch"] == ["batch_0.tif", "batch_1.tif"]
