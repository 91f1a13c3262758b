"""Shapley values against a closed form, and against the enumeration of every coalition."""

from itertools import combinations
from math import factorial

import numpy as np
import pandas as pd
import pytest

from driving import read_table
from spatialcv import core
from spatialcv.core.data.features import Features
from spatialcv.core.predict.contributions import Explainer
from support import spatial_samples

JOB = core.Job()


def trained(samples, *models):
    procedure = core.Procedure(models, tuning="none", grid="rf.trees=30" * ("rf" in models))
    return core.train_model(samples, procedure, ["random"], core.Folding(folds=2, repeats=1)).model


def enumerated(model, samples, row):
    """The definition, over all samples. Place is the last player."""
    columns = samples.x.shape[1]
    count = columns + model.uses_place

    def worth(team):
        x, own = samples.x.copy(), [each for each in team if each < columns]
        x[:, own] = row.x[0, own]
        ground = np.repeat(row.ground, len(x), axis=0) if columns in team else samples.ground
        return model.predict_at(Features(x, ground)).mean()

    teams = {team: worth(team) for size in range(count + 1) for team in combinations(range(count), size)}
    values = np.zeros(count)
    for team, value in teams.items():
        for player in set(range(count)) - set(team):
            weight = factorial(len(team)) * factorial(count - len(team) - 1) / factorial(count)
            values[player] += weight * (teams[tuple(sorted((*team, player)))] - value)
    return values


@pytest.mark.parametrize("rows", [60, 3000])
def test_a_linear_models_values_are_its_centred_terms(rows):
    samples, new = spatial_samples(rows), spatial_samples(10, seed=5)

    def design(x):
        return np.column_stack([x[:, :4], x[:, [4]] == np.arange(5)])

    slopes = np.linalg.lstsq(design(samples.x), samples.y, rcond=None)[0]
    terms = (design(new.x) - design(samples.x).mean(axis=0)) * slopes
    explainer = Explainer(trained(samples, "lr"), JOB)
    exact = np.column_stack([terms[:, :4], terms[:, 4:].sum(axis=1)])
    np.testing.assert_allclose(explainer.explain(new.features, JOB), exact, atol=1e-4)
    assert explainer.mean == pytest.approx(samples.y.mean(), abs=1e-5)


def test_few_covariates_and_samples_give_the_enumeration_exactly():
    whole = spatial_samples(120)
    samples = core.Samples.from_arrays(whole.x[:, :3], whole.y * whole.x[:, 2], whole.ground)
    model, row = trained(samples, "kriging"), spatial_samples(10, seed=3).features.keeping([0, 1, 2])[:1]
    found = Explainer(model, JOB).explain(row, JOB)
    assert list(found)[-1] == "location"
    np.testing.assert_allclose(found.iloc[0], enumerated(model, samples, row), atol=1e-5)


@pytest.mark.parametrize(("classify", "models"), [(False, ()), (True, ("rf",)), (False, ("knn",))])
def test_any_model_comes_close_to_the_enumeration_and_adds_up(classify, models):
    samples, new = spatial_samples(400, classify), spatial_samples(10, classify, seed=3).features[:3]
    model = trained(samples, *models)
    explainer = Explainer(model, JOB)
    found = explainer.explain(new, JOB).to_numpy()
    exact = np.array([enumerated(model, samples, new[row : row + 1]) for row in range(3)])
    assert np.abs(found - exact).max() < 0.06 * np.abs(exact).max()
    np.testing.assert_allclose(found.sum(axis=1), model.predict_at(new) - explainer.mean, atol=1e-9)
    assert explainer.mean == pytest.approx(model.predict_at(samples.features).mean(), abs=1e-3)
    np.testing.assert_array_equal(found, explainer.explain(new, core.Job(threads=1)))


def test_place_alone_takes_all_and_a_direction_counts_once():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.uniform(0, 1000, (80, 2)) + 500_000, columns=["x", "y"])
    table["aspect"] = rng.uniform(0, 360, 80)
    table["z"] = np.cos(np.radians(table.aspect)) + table.x / 500
    for fields, names in (([], ["shap_location"]), (["aspect"], ["shap_aspect", "shap_location"])):
        model = trained(core.SampleSource(table, "z", fields=fields, crs="EPSG:32633"), "kriging")
        found = core.predict_points(model, table[:2], crs="EPSG:32633", explain=True)
        assert list(found.table.filter(like="shap_")) == names
        np.testing.assert_allclose(found.table[["baseline", *names]].sum(axis=1), found.table.predicted)
    assert f"<td>{table.aspect[0]:.3g}</td>" in found.report().html()


def test_the_tool_adds_fields_and_charts_a_few_points(run, example, tmp_path):
    model = run("trainmodel", **example.carbon, MODELS=[1], MODEL=tmp_path / "m.scv")["MODEL"]
    given = {"MODEL": model, "INPUT": example.soil, **example.rasters, "OUTPUT": tmp_path / "p.csv"}
    assert "baseline" not in read_table(run("predictpoints", **given)["OUTPUT"])
    table = read_table(run("predictpoints", **given, EXPLAIN=True, REPORT=tmp_path / "r.html")["OUTPUT"])
    parts, page = table.filter(like="shap_"), (tmp_path / "r.html").read_text(encoding="utf-8")
    assert "shap_geology" in parts and page.count("<figure>") == 6
    np.testing.assert_allclose(parts.sum(axis=1) + table.baseline, table.predicted)
    top = table.predicted.idxmax()
    assert (
        f"Feature {top + 1}<" in page and f"&#39;{parts.loc[top].abs().idxmax()[5:]}&#39; does most" in page
    )
