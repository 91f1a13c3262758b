"""The manual's commands run, and its generated page is current."""

import re
import runpy
import shlex
import subprocess
import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from types import ModuleType

import numpy as np
import pytest

from driving import read_raster
from spatialcv import core
from spatialcv.core import folds, learners
from spatialcv.core.stored import Stored
from support import spatial_samples

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def run_commands(command_line, text, folder):
    for command in (
        "".join(re.findall(r"```sh\n(qgis_process.*?)```", text, re.DOTALL)).replace("\\\n", " ").splitlines()
    ):
        words = [command_line.program, *shlex.split(command)[1:]]
        finished = subprocess.run(
            words, env=command_line.environment, cwd=folder, capture_output=True, text=True
        )
        assert finished.returncode == 0, command + finished.stderr
        for output in re.findall(r"--(?:OUTPUT|REPORT)=(\S+\.\w+)", command):
            assert (folder / output).stat().st_size > 100


def test_the_manuals_commands_run(qgis_process, tmp_path):
    # The other pages go on from the tutorials' files.
    for page in sorted(PAGES, key=lambda page: page.stem not in ("landslides", "soil-carbon")):
        run_commands(qgis_process, page.read_text(encoding="utf-8"), tmp_path)
    assert {"landslides.pdf", "soc.pdf", "sheet.png", "why.html"} <= {
        path.name for path in tmp_path.iterdir()
    }


def released(path):
    shown = subprocess.run(["git", "show", f"2b7c32c:{path}"], cwd=ROOT, capture_output=True, text=True)
    if shown.returncode:
        pytest.skip("this clone lacks the release")
    return shown.stdout


@pytest.mark.parametrize("page", ["landslides", "soil-carbon"])
def test_the_first_releases_tutorials_still_run(qgis_process, tmp_path, page):
    run_commands(qgis_process, released(f"docs/{page}.md"), tmp_path)
    assert list(tmp_path.glob("*.html"))


@pytest.mark.parametrize("chain", ["susceptibility", "soc"])
def test_the_first_releases_chains_still_run(qgis_process, example, tmp_path, chain):
    (path := tmp_path / "chain.model3").write_text(released(f"models/{chain}.model3"))
    inputs, result, truth = {
        "susceptibility": (
            {
                "INPUT": example.inventory,
                "DEM": example.dem,
                "RASTERS": example.covariates,
                "map:Classes": "c.tif",
            },
            "map:Susceptibility",
            example.true_susceptibility,
        ),
        "soc": (
            {
                "INPUT": example.soil,
                "TARGET": "soc",
                **example.rasters,
                "map:Limits": "l.tif",
                "samples:Rejected": "x.csv",
            },
            "map:Carbon",
            example.true_soc,
        ),
    }[chain]
    inputs |= {
        result: "map.tif",
        "map:Applicability": "a.tif",
        "map:Report": "r.html",
        "MODELS": 1,
        "REPEATS": 1,
    }
    command = qgis_process.command("", **inputs)
    command[3] = path
    finished = subprocess.run(
        command, env=qgis_process.environment, cwd=tmp_path, capture_output=True, text=True
    )
    assert finished.returncode == 0, finished.stderr
    made, true = read_raster(tmp_path / "map.tif").ravel(), read_raster(truth).ravel()
    assert np.corrcoef(made[np.isfinite(made)], true[np.isfinite(made)])[0, 1] > 0.5


def test_the_papers_commands_make_the_figures_that_they_name(run, example, tmp_path):
    text = (ROOT / "docs" / "papers.md").read_text(encoding="utf-8")
    rows = re.findall(
        r"\| `(\w+)((?: --\w+=[\d,]+)*)`[^|]*\| ([^|]*`[^|]*) \|\n", text.partition("### Soil")[0]
    )
    assert len(rows) == 9
    for at, (tool, options, results) in enumerate(rows):
        given = example.rasters if tool == "entrogram" else example.slides | {"MODELS": [1, 2], "FOLDS": 2}
        given = given | dict(re.findall(r"--(\w+)=(\S+)", options))
        output = tmp_path / f"{at}.{'tif' if tool.startswith('map') else 'csv'}"
        run(tool, **given, OUTPUT=output, FIGURES=tmp_path / str(at))
        for figure in re.findall(r"`([a-z_]+)`", results):
            assert (tmp_path / str(at) / f"{figure}.svg").exists(), (tool, figure)


def test_the_benchmarks_load_and_have_the_options_that_the_manual_gives(monkeypatch):
    """They take hours, so they are not run."""
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    named = re.findall(r"scripts/benchmark (\w+)( --\w+)?", manual)
    assert len(named) > 8
    for name, option in named:
        script = ROOT / "benchmarks" / f"{name}.py"
        with suppress(ModuleNotFoundError) if name == "kriging" else nullcontext():  # It needs PyKrige.
            assert runpy.run_path(str(script))["__doc__"]
        assert not option or f'"{option.strip()}"' in script.read_text(encoding="utf-8")


def test_the_demo_makes_both_maps(tmp_path):
    subprocess.run([ROOT / "scripts" / "demo", tmp_path], check=True, capture_output=True)
    assert {path.name for path in tmp_path.glob("*.pdf")} == {"soc.pdf", "susceptibility.pdf"}


def test_the_python_examples_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("".join(blocks(ROOT / "docs" / "python.md", "python")), names)
    assert names["search"].best_score_ > 0.6 and (tmp_path / "soc.html").exists()
    page = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    assert [name for name in core.__all__ if f"{name}`" not in page or not getattr(core, name).__doc__] == []


@pytest.fixture
def recipes(monkeypatch):
    """The manual's learner and scheme, each in a module of its own with its line in the registry."""
    learner, entry, scheme, record = blocks(ROOT / "docs" / "architecture.md", "python")
    monkeypatch.setattr(Stored, "kinds", dict(Stored.kinds))
    for package, registry, code, line in (
        (learners, learners.LEARNERS, learner, entry),
        (folds, folds.SCHEMES, scheme, record),
    ):
        ((key, added),) = eval(f"{{{line}}}", vars(package)).items()
        module = ModuleType(f"{package.__name__}.{added.module}")
        monkeypatch.setitem(sys.modules, module.__name__, module)
        exec(code, vars(module))
        monkeypatch.setitem(registry, key, added)


def test_a_learner_and_a_scheme_added_by_the_recipes_reach_the_report(recipes, tmp_path):
    samples = spatial_samples(100)
    procedure = core.Procedure(["quantile"], grid="quantile.percent=50")
    result = core.train_model(samples, procedure, ["random", "strips"], core.Folding(repeats=1))
    strip = np.argsort(np.argsort(samples.ground[:, 0])) // 20
    medians = [np.median(samples.y[strip != own]) for own in strip]
    np.testing.assert_allclose(result.predictions.pred_quantile_strips, medians)
    page = result.report().html()
    assert "A quantile" in page and "North-south strips" in page and "Expected in a new strip" in page
    core.save_model(result.model, tmp_path / "model.scv")
    assert core.load_model(tmp_path / "model.scv").predict(samples.x[:1]) == np.median(samples.y)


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
