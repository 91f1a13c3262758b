"""The tree engine against a plain walk, scikit-learn's trees and closed forms."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.tree import DecisionTreeRegressor

from spatialcv.core.data.tasks import PRESENCE, QUANTITY
from spatialcv.core.learners import learner
from spatialcv.core.learners.base import Training
from spatialcv.core.learners.trees.ranked import order_ranks, ordering_space
from spatialcv.core.runtime.job import Job
from support import simulated


def walk(trees, row):
    """The sum of leaf values, read straight from the documented arrays."""
    total = 0.0
    for node in trees.roots:
        while (column := trees.covariate[node]) >= 0:
            if trees.levels[column]:
                bit = int(row[column]) + 1
                left = int(trees.subsets[trees.subset[node] + bit // 32]) >> bit % 32 & 1
            else:
                left = np.float32(row[column]) <= trees.value[node]
            node = trees.left[node] + (not left)
        total += float(trees.value[node])
    return total


@pytest.mark.parametrize("categories", [2, 31, 32, 33, 100])
def test_traversal_equals_a_plain_walk(categories):
    training = simulated(300, seed=categories, categories=categories)
    trees = learner("rf").fit(training, {"mtry": 3, "trees": 5}).trees
    x = simulated(2053, seed=1, categories=categories).x
    x[::7, 4], x[::11, 0], x[::13, 1] = -1, -0.0, trees.value[trees.covariate == 1][0]
    np.testing.assert_allclose(trees.total(x), [walk(trees, row) for row in x], atol=1e-12)


def test_a_test_that_sends_its_first_32_categories_left_is_not_taken_for_a_leaf():
    categories = np.repeat(np.arange(40), 20)
    y, levels = (categories > 34).astype(float), np.array([40], np.int32)
    rare = learner("rf").fit(
        Training(categories[:, None] * 1.0, 1 - y, levels, PRESENCE), {"mtry": 1, "trees": 1}
    )
    trees = replace(rare.trees, subsets=np.array([2**32 - 1, 1], np.uint32))
    x = np.arange(-1.0, 40)[:, None]
    assert trees.total(x).tolist() == [walk(trees, row) for row in x] and np.ptp(trees.total(x)) == 1


@pytest.mark.parametrize("size", [1, 2, 16, 17, 32, 33, 700, 9000])
def test_ranks_come_out_sorted(size):
    rng = np.random.default_rng(size)
    rank, rows = rng.permutation(9000).astype(np.uint32)[None], rng.permutation(9000).astype(np.uint32)
    ordered, scratch = ordering_space(9000)
    order_ranks(rank, np.uint64(0), rows, np.uint64(0), np.uint64(size), scratch, ordered)
    assert ordered[:size].tolist() == sorted(rank[0, rows[:size]])
    assert not scratch[0].any() and not scratch[1].any()


def bootstrap_weights(seed, count):
    state, weights = int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0]), np.zeros(count)
    for _ in range(count):
        state = (state * 6364136223846793005 + 1442695040888963407) % 2**64
        weights[(state >> 32) * count >> 32] += 1
    return weights


@pytest.mark.parametrize("seed", range(5))
def test_a_tree_equals_scikit_learns_on_the_same_bootstrap(seed):
    data = simulated(200, seed=seed)
    x = np.round(data.x[:, :4], 1)
    ours = learner("rf").fit(
        Training(x, data.y, np.zeros(4, np.int32), QUANTITY, seed), {"mtry": 4, "trees": 1}
    )
    rows = np.repeat(np.arange(200), bootstrap_weights(seed, 200).astype(int))
    theirs = DecisionTreeRegressor(min_samples_split=6).fit(x[rows], data.y[rows])
    np.testing.assert_allclose(ours.predict(x[rows]), theirs.predict(x[rows]), atol=1e-6)


def test_one_split_finds_a_scattered_subset_of_categories():
    categories = np.repeat(np.arange(40), 20)
    y = np.isin(categories, [1, 7, 8, 22, 39]).astype(float)
    training = Training(categories[:, None].astype(float), y, np.array([40], np.int32), PRESENCE)
    forest = learner("rf").fit(training, {"mtry": 1, "trees": 10})
    assert len(forest.trees.value) == 30
    assert forest.predict(training.x).tolist() == y.tolist()
    assert forest.predict(np.array([[-1.0]])).tolist() == [0]  # An unknown category follows the majority.


def test_a_forest_is_the_same_on_any_number_of_threads():
    data = simulated(2000)
    one, two = (
        learner("rf").fit(
            Training(data.x, data.y, data.levels, QUANTITY, 3, Job(threads)), {"mtry": 2, "trees": 70}
        )
        for threads in (1, 2)
    )
    assert np.array_equal(one.predict(data.x), two.predict(data.x))


def test_the_sizes_bound_a_tree_and_are_named_only_when_they_do():
    data, forest = simulated(2000), learner("rf")
    plain = {"mtry": 2, "trees": 10}
    leaves = {
        name: (forest.fit(data, plain | sizes).trees.covariate < 0).sum() / 10
        for name, sizes in {
            "usual": {},
            "node": {"nodesize": 200},
            "sample": {"sampsize": 50, "nodesize": 1},
        }.items()
    }
    assert 10 <= leaves["node"] < 60 and 40 < leaves["sample"] <= 50 and leaves["usual"] > 400
    assert forest.resolve(data, plain | {"nodesize": 5, "sampsize": 9000}) == plain
