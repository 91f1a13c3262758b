"""The ways in which the plugin reaches a user: the ZIP, a clone, and pip."""

import configparser
import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest

from driving import CommandLine, read_raster

ROOT = Path(__file__).parents[2]
HEAVY = ("numpy", "pandas", "scipy", "sklearn", "numba", "pyproj", "matplotlib", "osgeo")
ABSENT = ("sklearn", "scikit_learn", "numba", "llvmlite", "pandas", "joblib", "threadpoolctl")


def python(code, *paths, **more):
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join([*map(str, paths), os.environ.get("PYTHONPATH", "")])
    }
    finished = subprocess.run(
        [sys.executable, "-c", code], env=environment | more, cwd=paths[0], capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    return finished.stdout


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("zip")
    said = subprocess.check_output(
        [sys.executable, ROOT / "scripts" / "package", folder / "plugin.zip"], text=True
    )
    assert "repository, tracker, homepage" in said
    shutil.unpack_archive(folder / "plugin.zip", folder)
    return folder


def test_the_zip_meets_the_plugin_repositorys_rules(unpacked):
    with zipfile.ZipFile(unpacked / "plugin.zip") as archive:
        names = [Path(name) for name in archive.namelist()]
    assert (unpacked / "plugin.zip").stat().st_size < 25e6
    assert {name.parts[0] for name in names} == {"spatialcv"} and Path("spatialcv/LICENSE") in names
    assert {name.suffix for name in names} <= {".py", ".txt", ".md", ".html", ".svg", ".png", ".model3", ""}
    assert not any(
        part in ("tests", "__pycache__") or part.startswith(".") for name in names for part in name.parts
    )
    metadata = configparser.ConfigParser()
    metadata.read(unpacked / "spatialcv" / "metadata.txt", encoding="utf-8")
    general = metadata["general"]
    assert (general["hasProcessingProvider"], general["qgisMaximumVersion"]) == ("yes", "4.99")
    assert "supportsQt6" not in general and "numba" in general["about"] and "scikit-learn" in general["about"]
    assert f'version = "{general["version"]}"' in (ROOT / "pyproject.toml").read_text()


def test_the_zip_holds_the_manual_with_working_links(unpacked):
    pages = {path: path.read_text(encoding="utf-8") for path in (unpacked / "spatialcv" / "help").iterdir()}
    assert len(pages) == len([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])
    for path, text in pages.items():
        for file, anchor in re.findall(r'(?:href|src)="([^"#]*)#?([^"]*)"', text):
            target = path.parent / file if file else path
            assert target.exists() and (not anchor or f'id="{anchor}"' in pages[target]), (
                path.name,
                file,
                anchor,
            )


def test_loading_the_plugin_imports_nothing_heavy(unpacked):
    code = f"""
import os, sys
from qgis.core import QgsApplication
application = QgsApplication([], False)
before = set(sys.modules)
import spatialcv
plugin = spatialcv.classFactory(None)
plugin.initGui()
print(len(plugin.provider.algorithms()), [name for name in {HEAVY} if name in set(sys.modules) - before], flush=True)
os._exit(0)
"""
    assert (
        python(code, unpacked, QT_QPA_PLATFORM="offscreen", QGIS_CUSTOM_CONFIG_PATH=str(unpacked)).strip()
        == "29 []"
    )


def test_a_clone_works_under_any_folder_name(example, tmp_path):
    found = CommandLine(tmp_path, ROOT, "spatial-cv-main")(
        "mapsoc", **example.carbon, MODELS=1, OUTPUT=tmp_path / "m.tif"
    )
    assert (
        np.corrcoef(read_raster(found["OUTPUT"]).ravel(), read_raster(example.true_soc).ravel())[0, 1] > 0.7
    )


def test_kernels_run_where_no_cache_can_be_written(unpacked):
    (
        unpacked / "spatialcv" / "core" / "data" / "__pycache__"
    ).touch()  # Unlike permissions, this stops root too.
    code = (
        "import numpy as np; from spatialcv.core.data.metrics import auc; print(auc(np.array([0, "
        "1]), np.array([.1, .2])))"
    )
    nowhere = str(unpacked / "plugin.zip" / "cache")
    assert (
        python(code, unpacked, HOME=nowhere, XDG_CACHE_HOME=nowhere, NUMBA_CACHE_DIR=nowhere).strip()
        == "[1.]"
    )


def test_a_wheel_runs_the_main_job_and_needs_no_gdal_for_arrays(tmp_path):
    setuptools = pytest.importorskip("setuptools")
    if int(setuptools.__version__.split(".")[0]) < 77:
        pytest.skip("this setuptools is too old to build the wheel")
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "__pycache__", "demo")
    )
    pip = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
    ]
    subprocess.run([*pip, "--target", tmp_path / "site", source], check=True)
    installed = {
        path.relative_to(tmp_path / "site" / "spatialcv") for path in (tmp_path / "site").rglob("*.py")
    }
    assert installed == {
        Path("__init__.py"),
        *(path.relative_to(ROOT) for path in (ROOT / "core").rglob("*.py")),
    }
    code = """
import sys
sys.modules["osgeo"] = sys.modules["qgis"] = None
import numpy as np
from spatialcv import core
x = np.random.default_rng(0).random((60, 2))
found = core.train_model(core.Samples.from_arrays(x, x @ [1, 2], 1000 * x), core.Procedure(["lr"]))
core.save_model(found.model, "m.scv")
found.report().save("r.html")
print(core.load_model("m.scv").predict(np.ones((1, 2))).round(6))
del sys.modules["osgeo"]
data = core.example_data(".")
source = core.SampleSource(data["soil"], "soc", core.Rasters([data["true_soc"]]))
print(core.make_map(source, core.MapFiles("map.tif"), core.Procedure(["lr"])).headline.figures()["r2"] > 0.9)
"""
    assert python(code, tmp_path / "site").split() == ["[3.]", "True"]


@pytest.fixture
def bare(unpacked, tmp_path):
    """`qgis_process` with the ZIP's plugin, and a Python from which the scientific libraries are hidden."""
    real = Path(np.__file__).parents[1]
    (tmp_path / "site").mkdir()
    for entry in real.iterdir():
        if not entry.name.startswith(ABSENT):
            (tmp_path / "site" / entry.name).symlink_to(entry)
    swap = f"import sys\nsys.path[:] = [{str(tmp_path / 'site')!r} if p == {str(real)!r} else p for p in sys.path]\n"
    (tmp_path / "sitecustomize.py").write_text(swap)
    command_line = CommandLine(tmp_path / "home", unpacked / "spatialcv")
    command_line.environment["PYTHONPATH"] = os.pathsep.join(
        [str(tmp_path), os.environ.get("PYTHONPATH", "")]
    )
    return command_line


def test_without_the_libraries_the_tools_load_and_say_what_to_do(bare, example, tmp_path):
    attempt = bare.attempt("mapsoc", **example.carbon, OUTPUT=tmp_path / "m.tif")
    said = attempt.stdout + attempt.stderr
    assert attempt.returncode and "No module named 'pandas'" in said and "Check libraries" in said
    assert "Traceback" not in said
    found = bare("dependencies")
    assert found["MISSING"] == 4 and "numba: missing" in found["STATUS"]
    assert not list((tmp_path / "home").rglob("spatialcv-libraries"))


def test_a_broken_library_is_named_with_its_own_error(unpacked, example, tmp_path):
    (tmp_path / "numba.py").write_text("raise ImportError('Numba needs NumPy 0.1')")
    command_line = CommandLine(tmp_path / "home", unpacked / "spatialcv")
    command_line.environment["PYTHONPATH"] = os.pathsep.join(
        [str(tmp_path), os.environ.get("PYTHONPATH", "")]
    )
    attempt = command_line.attempt("createfolds", INPUT=example.soil, OUTPUT=tmp_path / "f.gpkg")
    assert "cannot load numba (ImportError: Numba needs NumPy 0.1)" in attempt.stdout + attempt.stderr
    assert "numba: broken" in command_line("dependencies")["STATUS"]


@pytest.mark.skipif(
    not os.environ.get("SPATIALCV_TEST_INSTALL"), reason="downloads libraries; set SPATIALCV_TEST_INSTALL"
)
def test_dependencies_completes_a_bare_qgis_for_both_main_jobs(bare, example, tmp_path):
    found = bare("dependencies", INSTALL="true")
    assert found["MISSING"] == 0 and f"numpy: {np.__version__}" in found["STATUS"]
    (folder,) = (tmp_path / "home").glob("**/spatialcv-libraries/*")
    assert (folder / "numba").is_dir() and not (folder / "numpy").exists() and not (folder / "scipy").exists()
    for tool, parameters, truth in (
        ("mapsusceptibility", example.slides, example.true_susceptibility),
        ("mapsoc", example.carbon, example.true_soc),
    ):
        made = bare(tool, **parameters, OUTPUT=tmp_path / f"{tool}.tif", REPORT=tmp_path / f"{tool}.html")
        assert np.corrcoef(read_raster(made["OUTPUT"]).ravel(), read_raster(truth).ravel())[0, 1] > 0.6
