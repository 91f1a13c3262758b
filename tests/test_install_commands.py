"""The manual's commands for installing, as it prints them. They download, so they run only if asked."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from driving import CommandLine

ROOT = Path(__file__).parents[1]
MANUAL = "".join(page.read_text(encoding="utf-8") for page in sorted(ROOT.glob("docs/*.md")))
downloads = pytest.mark.skipif(
    not os.environ.get("SPATIALCV_TEST_INSTALL"), reason="downloads libraries; set SPATIALCV_TEST_INSTALL"
)


def printed(start):
    (command,) = re.findall(rf"(?:`|^)({re.escape(start)}[^`\n]*)", MANUAL, re.MULTILINE)
    return shlex.split(command.replace("VERSION", np.__version__))


def output_of(command, folder=None, **variables):
    environment = os.environ | variables
    finished = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def test_enabling_the_plugin_lists_its_tools(tmp_path):
    line = CommandLine(tmp_path, ROOT)
    output_of([line.program, "plugins", "disable", "spatialcv"], **line.environment)
    assert "spatialcv:mapsoc" not in output_of([line.program, "list"], **line.environment)
    output_of([line.program, *printed("qgis_process plugins enable")[1:]], **line.environment)
    assert "spatialcv:mapsoc" in output_of([line.program, "list"], **line.environment)


@downloads
@pytest.mark.skipif(not shutil.which("apt") or os.getuid(), reason="needs apt, and root")
def test_apt_gives_every_library():
    output_of([*printed("sudo apt install")[1:], "--yes", "--no-upgrade", "--no-install-recommends"])
    output_of(["/usr/bin/python3", "-I", "-c", "import sklearn, numba, pandas, pyproj, matplotlib, jinja2"])


@downloads
@pytest.mark.skipif(not shutil.which("micromamba"), reason="needs micromamba")
@pytest.mark.parametrize("start", ["conda install", "conda create"])
def test_conda_finds_versions_that_suit_qgis(tmp_path, start):
    words = printed(start)
    command = ["micromamba", "create", "--prefix", tmp_path / "qgis", "--override-channels", "qgis"]
    command += ["--dry-run", "--json", "--yes", *words[words.index("-c") :]]
    plan = json.loads(output_of(command))
    names = {package["name"] for package in plan["actions"]["LINK"]}
    assert {"qgis", "gdal", "scipy", "scikit-learn", "numba", "pandas", "pyproj", "jinja2"} <= names


@downloads
def test_pip_gives_the_libraries_and_then_a_clusters_worker(tmp_path):
    own = {"PYTHONUSERBASE": str(tmp_path / "user"), "PIP_USER": "1", "PIP_BREAK_SYSTEM_PACKAGES": "1"}
    own |= {"PIP_NO_COMPILE": "0", "PYTHONPATH": ""}
    output_of([sys.executable, *printed("python -m pip install")[1:]], **own, PIP_IGNORE_INSTALLED="1")
    clone = shutil.copytree(
        ROOT, tmp_path / "clone", ignore=shutil.ignore_patterns(".*", "__pycache__", "demo")
    )
    output_of([sys.executable, "-m", *printed('pip install ".[')], clone, **own)
    code = (
        "import distributed, numba, numpy, sklearn; from spatialcv import core; core.Regressor;"
        "print(numpy.__version__, numba.__file__, sklearn.__file__, core.__file__, sep='\\n')"
    )
    version, *files = output_of([sys.executable, "-c", code], tmp_path, **own).splitlines()
    assert version == np.__version__ and all(Path(file).is_relative_to(tmp_path / "user") for file in files)
