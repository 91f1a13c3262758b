"""C5.0 against R's answers, closed forms and exhaustive search."""

import learner_checks as checks
import numpy as np
import pytest
from scipy.special import xlogy
from scipy.stats import beta, sem
from sklearn.metrics import roc_auc_score

from spatialcv.core.data.tasks import PRESENCE
from spatialcv.core.learners import c50
from spatialcv.core.learners.base import Training
from spatialcv.core.learners.c50 import _LENIENT_CHARGE, LEARNER, reweighted
from spatialcv.core.learners.trees.gain_ratio_splits import log_groupings
from spatialcv.core.learners.trees.pruning import pessimistic_errors
from spatialcv.core.learners.trees.steps import LEAF
from spatialcv.core.prepare.simulation.landscape import simulate_landscape
from support import Reference, simulated


def fit(x, y, levels, trials=1):
    training = Training(np.column_stack(x).astype(float), y * 1.0, np.array(levels, np.int32), PRESENCE)
    return LEARNER.fit(training, {"trials": trials})


def entropy(y):
    counts = np.bincount(y, minlength=2)
    return -xlogy(counts, counts / len(y)).sum()


@pytest.mark.parametrize("scheme", ["random", "kmeans"])
@pytest.mark.parametrize("name", ["ecuador", "pakistan"])
@pytest.mark.parametrize("trials", [20, 90])
def test_auc_is_as_good_as_rs(shared, name, scheme, trials):
    data, column = Reference(shared, name), f"c50_trials{trials}"
    predicted = data.out_of_fold(LEARNER, {"trials": trials}, scheme)
    assert data.score(predicted, scheme) > data.r_score(column, scheme) - 0.015
    if (name, scheme) == ("pakistan", "random"):
        assert np.corrcoef(predicted, data.r_predictions(column, scheme))[0, 1] >= 0.90


@pytest.mark.parametrize("seed", range(20))
def test_the_first_cut_is_the_most_informative(seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=300).round(1 + seed % 3).astype(np.float32)
    y = (x + rng.normal(scale=0.3, size=300) > 0.3) * 1
    best = min(np.unique(x)[:-1], key=lambda cut: entropy(y[x <= cut]) + entropy(y[x > cut]))
    np.testing.assert_array_equal(x <= fit([x], y, [0]).trees.value[0], x <= best)


def test_gain_ratio_and_not_gain_chooses_the_test():
    y = np.repeat([0, 1], 500)
    even = np.repeat([0, 1, 0], [375, 500, 125])
    lopsided = np.repeat([0, 1], [850, 150])
    left_over = [entropy(y[x == 0]) + entropy(y[x == 1]) for x in (even, lopsided)]
    assert left_over[0] < left_over[1]
    assert fit([even, lopsided], y, [0, 0]).trees.covariate[0] == 1


def test_a_branch_that_does_as_well_alone_takes_its_parents_place():
    even, lopsided = np.repeat([0, 1, 0, 1], [375, 125, 125, 375]), np.repeat([0, 1], [850, 150])
    assert fit([even, lopsided], np.repeat([0, 1], 500), [0, 0]).trees.covariate.tolist() == [0, LEAF, LEAF]


def test_a_few_presences_at_the_very_edge_are_found():
    x = np.arange(1000)
    assert fit([x], x >= 990, [0]).predict(np.array([[980.0], [995.0]])).round().tolist() == [0, 1]


def test_categories_are_grouped_and_unknown_ones_follow_the_majority():
    codes = np.arange(3000) % 100
    model = fit([codes], codes % 3 == 0, [101])
    assert (model.trees.covariate == LEAF).sum() == 2
    predicted = model.predict(np.arange(-1.0, 101)[:, None])
    np.testing.assert_array_equal(predicted > 0.5, [False, *(np.arange(100) % 3 == 0), False])


def test_a_lone_tree_predicts_leaf_shares_smoothed_by_the_prior():
    x, y = np.repeat([0, 1], [60, 40]), np.repeat([0, 1, 0, 1], [54, 6, 4, 36])
    predicted = fit([x], y, [0]).predict(np.array([[0.0], [1.0]]))
    assert predicted == pytest.approx([(6 + 0.42) / 61, (36 + 0.42) / 41], abs=1e-6)


def test_trees_vote_with_their_confidence():
    training = simulated(classify=True)
    model = LEARNER.fit(training, {"trials": 5})
    votes = model.trees.totals(training.x, np.arange(5))
    assert model.predict(training.x) == pytest.approx(votes.clip(0).sum(axis=0) / abs(votes).sum(axis=0))


def test_pessimistic_errors_are_binomial_limits():
    for errors, rows in [(0, 1), (0, 6), (0, 9), (1, 16), (5, 40), (30, 200)]:
        exact = rows * beta.ppf(0.75, errors + 1, rows - errors)
        assert pessimistic_errors(float(errors), float(rows - errors)) == pytest.approx(exact, rel=0.05)


def test_noise_is_pruned_away():
    rng = np.random.default_rng(0)
    model = fit(list(rng.normal(size=(5, 1000))), rng.random(1000) < 0.3, [0] * 5, trials=20)
    assert len(model.trees.value) < 10


def test_boosting_on_past_a_useless_tree_ranks_new_ground_better(monkeypatch):
    gains = []
    for seed in range(40):
        rng = np.random.default_rng(seed)
        land = simulate_landscape(64, rng)
        x = np.column_stack([each.ravel() for each in (*land.covariates.values(), land.geology - 1)])
        y, rows = rng.random(len(x)) < land.susceptibility.ravel(), rng.permutation(len(x))
        train, test = np.split(rows, [(150, 300, 600, 1200)[seed % 4]])
        scores = []
        for charge in (_LENIENT_CHARGE, 1.0):
            monkeypatch.setattr(c50, "_LENIENT_CHARGE", charge)
            model = fit(list(x[train].T), y[train], [0, 0, 0, 0, 0, 5], trials=20)
            scores.append(roc_auc_score(y[test], model.predict(x[test])))
        gains.append(scores[0] - scores[1])
    print(f"AUC gain {np.mean(gains):.4f}, standard error {sem(gains):.4f}")  # noqa: T201
    assert np.mean(gains) > 2 * sem(gains)


def test_groupings_are_counted_by_stirling_numbers():
    assert np.exp(log_groupings(5)[5]) == pytest.approx([0, 1, 15, 25, 10, 1])


def test_boosting_shares_a_quarter_of_the_lead_equally_among_the_wrong():
    weights = reweighted(np.array([2.0, 3, 0.25, 0.75]), np.array([False, False, True, True]))
    assert weights == pytest.approx([1.6, 2.4, 0.75, 1.25])


def test_boosting_stops_at_a_flawless_tree():
    x = np.arange(100)
    assert len(fit([x], x > 40, [0], trials=50).trees.roots) == 1


@pytest.mark.parametrize("seed", range(40))
def test_survives_awkward_data(seed):
    checks.assert_survives(LEARNER, {"trials": 10}, True, seed)


def test_a_grid_equals_separate_fits():
    checks.assert_grid_equals_fits(LEARNER, True, trials=(3, 1, 6))


def test_threads_and_memory_layout_change_nothing():
    checks.assert_same_on_any_thread_and_layout(LEARNER, {"trials": 10}, True)


def test_can_be_cancelled():
    checks.assert_cancels_midway(LEARNER, {"trials": 10}, True)


def test_damaged_models_are_refused():
    checks.assert_refuses_damage(LEARNER, {"trials": 10}, True)
