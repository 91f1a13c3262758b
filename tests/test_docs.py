"""The manual's commands run, and its generated page is current."""

import re
import runpy
import shlex
import subprocess
from pathlib import Path

import pytest

from spatialcv import core

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize(
    ("page", "last"), [("landslides.md", "from_inventory.tif"), ("soil-carbon.md", "scores.csv")]
)
def test_a_tutorials_commands_run(qgis_process, tmp_path, page, last):
    for command in "".join(blocks(ROOT / "docs" / page, "sh")).replace("\\\n", " ").splitlines():
        words = [qgis_process.program, *shlex.split(command)[1:]]
        finished = subprocess.run(
            words, env=qgis_process.environment, cwd=tmp_path, capture_output=True, text=True
        )
        assert finished.returncode == 0, finished.stderr
    assert (tmp_path / last).stat().st_size > 100


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("".join(blocks(ROOT / "docs" / "python.md", "python")), names)
    assert names["search"].best_score_ > 0.6 and (tmp_path / "soc.html").exists()
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    assert [name for name in core.__all__ if f"{name}`" not in page or not getattr(core, name).__doc__] == []


def test_the_example_learner_works():
    from spatialcv.core.stored import Stored
    from support import simulated

    names, data = {"__name__": __name__}, simulated(11)
    exec(blocks(ROOT / "docs" / "architecture.md", "python")[0], names)
    del Stored.kinds["constant"]
    assert names["LEARNER"].predict_grid(data, [{"percent": 50}], data.x[:1]).item() == sorted(data.y)[5]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_algorithms_and_parameters_exist(qgis, page):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    assert [link for link in re.findall(r"\]\(([^)#]+)", text) if not (page.parent / link).exists()] == []
    for name, options in re.findall(r"spatialcv:([a-z]+)(.*)", text):
        known = {
            each.name()
            for each in qgis.processingRegistry().algorithmById(f"spatialcv:{name}").parameterDefinitions()
        }
        assert set(re.findall(r"--([A-Z_0-9]+)=", options.partition("`")[0])) <= known


def test_the_reference_is_current(qgis):
    script = runpy.run_path(str(ROOT / "scripts" / "write_reference.py"))
    assert script["reference"](qgis.processingRegistry().providerById("spatialcv")) == script[
        "PAGE"
    ].read_text(encoding="utf-8")
