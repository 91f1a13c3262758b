"""Covariate selection against the definitions, simulated truths and pure noise."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import chi2_contingency, entropy
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mutual_info_score

from spatialcv.core.data.samples import Samples
from spatialcv.core.data.sites import Sites
from spatialcv.core.data.tasks import PRESENCE, QUANTITY
from spatialcv.core.folds import Folding
from spatialcv.core.learners.base import Training
from spatialcv.core.runtime.errors import Cancelled
from spatialcv.core.runtime.job import Job
from spatialcv.core.validation.procedure import SELECTIONS, Procedure
from spatialcv.core.validation.selection import select
from spatialcv.core.validation.selection.filters import cramers_v, filter_scores, gain_ratio, mdl_cuts
from spatialcv.core.validation.selection.relief import relief
from spatialcv.core.validation.selection.vif import stepwise_vif, variance_inflation
from spatialcv.core.workflows.modelling import cross_validate
from support import simulated, spatial_samples

METHODS = SELECTIONS[1:]


def continuous(x, y=None, classify=False):
    return Training(
        x,
        np.arange(len(x), dtype=float) if y is None else y,
        np.zeros(x.shape[1], np.int32),
        PRESENCE if classify else QUANTITY,
    )


def scattered(training, seed=0):
    ground = np.random.default_rng(seed).uniform(0, 1000, (len(training.y), 2))
    return Sites.at(ground, training.y, training.task)


def vif_by_regression(x):
    others = [np.delete(x, column, axis=1) for column in range(x.shape[1])]
    return np.array(
        [
            1 / (1 - LinearRegression().fit(rest, own).score(rest, own))
            for rest, own in zip(others, x.T, strict=True)
        ]
    )


@pytest.mark.parametrize("seed", range(5))
def test_stepwise_vif_is_repeated_regression(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(120, 4)) @ rng.normal(size=(4, 10)) + rng.normal(size=(120, 10)) * rng.uniform(
        0.005, 0.6, 10
    )
    np.testing.assert_allclose(variance_inflation(x), vif_by_regression(x), rtol=1e-6)
    left, expected = list(range(10)), {}
    while (factors := vif_by_regression(x[:, left])).max() > 10:
        expected[left.pop(factors.argmax())] = factors.max()
    kept, dropped = stepwise_vif(continuous(x), 10)
    assert list(kept) == left
    assert expected and list(dropped) == list(expected)
    np.testing.assert_allclose(list(dropped.values()), list(expected.values()), rtol=1e-6)


def test_vif_survives_a_singular_matrix():
    a, b, c = np.random.default_rng(0).normal(size=(3, 80))
    x = np.column_stack([a, -a.astype(np.float32), b, np.full(80, 0.1), a + b, c])
    kept, dropped = stepwise_vif(continuous(x), 10)
    assert list(kept) == [0, 2, 5]
    assert dropped == dict.fromkeys([1, 3, 4], np.inf)
    assert list(np.isinf(variance_inflation(x))) == [True] * 5 + [False]


def test_vif_with_more_covariates_than_samples():
    x = np.random.default_rng(0).normal(size=(30, 90))
    kept, _ = stepwise_vif(continuous(x), 10)
    assert 10 < len(kept) < 30
    assert vif_by_regression(x[:, kept]).max() <= 10


def test_vif_keeps_categorical_covariates():
    training = simulated()
    x = np.column_stack([training.x, training.x[:, [4, 0]]])
    levels = np.array([*training.levels, 5, 0], np.int32)
    assert list(stepwise_vif(replace(training, x=x, levels=levels), 10)[0]) == [0, 1, 2, 3, 4, 5]


def test_gain_ratio_and_cramers_v_match_the_libraries():
    table = np.array([[30, 5, 2], [4, 20, 9], [7, 7, 25], [1, 0, 3]])
    assert gain_ratio(table) == pytest.approx(
        mutual_info_score(None, None, contingency=table) / entropy(table.sum(axis=1))
    )
    assert cramers_v(table) == pytest.approx(np.sqrt(chi2_contingency(table, False)[0] / (table.sum() * 2)))
    assert gain_ratio(table[:1]) == cramers_v(table[:1]) == 0


def cuts_by_definition(values, classes):
    def bits(part):
        return entropy(np.bincount(part), base=2)

    def mixed(cut):
        return sum(len(part) * bits(part) for part in (classes[values < cut], classes[values > cut])) / len(
            values
        )

    distinct = np.unique(values)
    if len(distinct) < 2:
        return []
    cut = min((distinct[1:] + distinct[:-1]) / 2, key=mixed)
    low, high = values < cut, values > cut
    whole, first, second = (len(set(part)) * bits(part) for part in (classes, classes[low], classes[high]))
    cost = np.log2(len(values) - 1) + np.log2(3 ** len(set(classes)) - 2) - (whole - first - second)
    if bits(classes) - mixed(cut) <= cost / len(values):
        return []
    return [
        *cuts_by_definition(values[low], classes[low]),
        cut,
        *cuts_by_definition(values[high], classes[high]),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_discretisation_follows_fayyad_and_irani(seed):
    rng = np.random.default_rng(seed)
    values = rng.integers(30, size=250).astype(float)
    classes = np.digitize(values + rng.normal(0, 1 + seed, 250), [8, 15, 22])
    expected = cuts_by_definition(values, classes)
    assert len(expected) >= 2
    assert list(mdl_cuts(values, np.eye(4)[classes])) == expected
    assert not len(mdl_cuts(rng.permutation(values), np.eye(4)[classes]))


@pytest.mark.parametrize("classify", [True, False])
def test_relief_follows_its_definition(classify):
    training = simulated(70, classify)
    x, y = training.x, training.y
    differences = np.abs(x[:, None] - x) / np.ptp(x, axis=0)
    differences[..., 4] = differences[..., 4] > 0
    order = np.argsort((differences**2).sum(axis=2), axis=1)[:, 1:]
    if classify:
        expected = np.mean(
            [
                differences[row, near[y[near] != y[row]][:5]].mean(axis=0)
                - differences[row, near[y[near] == y[row]][:5]].mean(axis=0)
                for row, near in enumerate(order)
            ],
            axis=0,
        )
    else:
        n_y = n_a = n_ya = 0
        for row, near in enumerate(order[:, :5]):
            outcome = np.abs(y[near] - y[row]) / np.ptp(y)
            n_y, n_a = n_y + outcome.mean(), n_a + differences[row, near].mean(axis=0)
            n_ya = n_ya + outcome @ differences[row, near] / 5
        expected = n_ya / n_y - (n_a - n_ya) / (len(y) - n_y)
    np.testing.assert_allclose(relief(training), expected, atol=1e-12)


def test_relief_sees_an_interaction_that_the_other_filters_miss():
    x = np.random.default_rng(0).uniform(-1, 1, (500, 6))
    scores = filter_scores(continuous(x, (x[:, 1] * x[:, 4] > 0) * 1.0, classify=True))
    assert not scores["gain_ratio"].any() and not scores["cramers_v"].any()
    assert set(np.argsort(scores["filter_score"])[-2:]) == {1, 4}


@pytest.mark.parametrize("classify", [True, False])
@pytest.mark.parametrize("method", ["rfe", "filter", "forward"])
def test_the_true_covariates_are_found_among_noise(method, classify):
    training = simulated(700, classify)
    noise = np.random.default_rng(5).normal(size=(700, 9))
    training = replace(training, x=np.hstack([training.x, noise]), levels=np.pad(training.levels, (0, 9)))
    kept = select(training, scattered(training), Procedure(selection=method, top_n=3)).kept
    assert {0, 1, 4} <= set(kept)
    assert len(kept) <= 7


def test_forward_selection_stops_at_the_first_step_that_does_not_help():
    training = simulated(400)
    kept, _, trials = select(training, scattered(training), Procedure(selection="forward"))
    errors = [trial.score for trial in trials]
    assert [len(trial.columns) for trial in trials] == list(range(2, 2 + len(trials)))
    assert (np.diff(errors[:-1]) < 0).all()
    assert list(kept) == list(trials[int(np.argmin(errors))].columns)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("seed", range(12))
def test_awkward_training_sets_keep_at_least_one_covariate(method, seed):
    rng = np.random.default_rng(seed)
    rows, count, classify = rng.integers(4, 14), rng.integers(1, 5), bool(seed % 2)
    x = rng.integers(1 + seed % 3, size=(rows, count)).astype(float)
    y = (np.arange(rows) == 0) * 1.0 if classify else rng.integers(1 + seed % 4, size=rows) * 1.0
    training = Training(
        x, y, (3 * rng.integers(2, size=count)).astype(np.int32), PRESENCE if classify else QUANTITY, seed
    )
    groups = rng.integers(2, size=rows) if seed > 7 else None
    sites = Sites.at(
        rng.integers(1 + seed // 2, size=(rows, 2)) * 10.0, y, PRESENCE if classify else QUANTITY, groups
    )
    kept = select(training, sites, Procedure(selection=method, top_n=2)).kept
    assert 1 <= len(kept) == len(set(kept) & set(range(count)))


@pytest.mark.parametrize("method", ["rfe", "filter", "forward"])
def test_selection_hears_cancel(method):
    training = replace(simulated(), job=Job(is_cancelled=lambda: True))
    with pytest.raises(Cancelled):
        select(training, scattered(training), Procedure(selection=method))


@pytest.mark.parametrize("method", METHODS)
def test_test_samples_have_no_say_in_the_selection(method):
    folds = np.arange(120) % 3
    samples = spatial_samples(120, folds=folds)
    changed = spatial_samples(120, folds=folds, y=np.where(folds == 0, 50 * samples.x[:, 2], samples.y))
    procedure = Procedure(["lr"], selection=method, top_n=2)
    first, second = (
        cross_validate(each, procedure, job=Job(threads=threads)).validation.leading.folds[0]
        for each, threads in ((samples, 1), (changed, 2))
    )
    assert list(first.columns) == list(second.columns)
    assert list(first.predictions["lr"]) == list(second.predictions["lr"])


def test_pure_noise_scores_as_guessing_unless_selection_comes_first():
    procedure = Procedure(["lr", "knn", "svm"], selection="filter", top_n=10)
    inside, before = [], []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        x, y, places = (
            rng.normal(size=(200, 200)),
            rng.permutation(200) % 2 * 1.0,
            rng.uniform(0, 1e4, (200, 2)),
        )
        leaked = x[:, np.argsort(np.abs((y - y.mean()) @ x))[-10:]]  # Chosen with every label in view.
        for scores, own in ((inside, x), (before, leaked)):
            found = cross_validate(
                Samples.from_arrays(own, y, places), procedure, ["random"], Folding(repeats=1)
            )
            scores.append(found.validation.leading.score())
    assert np.mean(inside) == pytest.approx(0.5, abs=0.08)
    assert np.mean(before) > 0.65
