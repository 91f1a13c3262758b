"""Turns a pruned model tree into rules, and simplifies them (Kuhn and Johnson 2013).

A rule starts as the path to a leaf, with the leaf's smoothed model. Rules may come to overlap, and a
row then gets the mean of their predictions. Rows are in the order of `Nodes.rows` throughout.
"""

from __future__ import annotations

import numpy as np

from ...runtime.arrays import Array
from ...runtime.kernel import inline_kernel, kernel
from .growing import Nodes, row_goes_left
from .node_models import apply_model, smooth
from .ranked import Ranked
from .steps import LEAF, NO_SUBSET

# A condition goes unless that raises the error by this share of the rule's own error on the rows it gains.
_TOLERANCE = 0.025


@kernel
def list_paths(nodes: Nodes, count: int) -> tuple[Array, Array]:
    """Return each node's parent, and the leaves that can be reached."""
    parent, leaves, found = np.zeros(count, np.int64), np.zeros(count, np.int64), 0
    reached = np.zeros(count, np.bool_)
    for node in range(count):
        if node and not reached[node]:
            continue
        if nodes.covariate[node] == LEAF:
            leaves[found], found = node, found + 1
        else:
            for child in range(nodes.left[node], nodes.left[node] + 2):
                parent[child], reached[child] = node, True
    return parent, leaves[:found]


@inline_kernel
def _centre(model: Array, target: Array, misses: Array, predicted: Array) -> None:
    """Shift a model and its predictions so that its errors average 0 on the rows that miss no condition."""
    total, count = 0.0, 0
    for at in range(len(misses)):
        total += (target[at] - predicted[at]) * (misses[at] == 0)
        count += misses[at] == 0
    model[0] += total / count
    for at in range(len(misses)):
        predicted[at] += total / count


@inline_kernel
def _note_failures(nodes: Nodes, test: int, ranked: Ranked, fails: Array) -> None:
    """Mark, for both children of a test, every row that the test sends the other way."""
    left = nodes.left[test]
    for at in range(len(nodes.rows)):
        fails[left + 1, at] = row_goes_left(nodes, test, ranked, nodes.rows[at])
        fails[left, at] = 1 - fails[left + 1, at]


@kernel
def _drop_conditions(
    conditions: Array, fails: Array, misses: Array, target: Array, own: Array, sums: Array, votes: Array
) -> None:
    """Drop one rule's conditions, the least needed first.

    `misses` counts the conditions that each row fails and `own` is the rule's prediction. `sums` and
    `votes` total the predictions of all rules that cover a row. All but `own` are kept up to date.
    """
    near = np.empty(len(target) + 1, np.uint32)
    while True:
        size = 0
        for at in range(len(target)):
            near[size] = at
            size += misses[at] == 1
        weakest, lowest = 0, 1e-9
        for node in range(len(conditions)):
            if conditions[node]:
                change = 0.0
                for at in near[:size]:
                    if fails[node, at]:
                        change += abs(target[at] - (sums[at] + own[at]) / (votes[at] + 1))
                        change -= abs(target[at] - sums[at] / votes[at]) + _TOLERANCE * abs(
                            target[at] - own[at]
                        )
                if change < lowest:
                    weakest, lowest = node, change
        if not weakest:
            return
        conditions[weakest] = False
        for at in range(len(target)):
            misses[at] -= fails[weakest, at]
            if fails[weakest, at] and not misses[at]:
                sums[at], votes[at] = sums[at] + own[at], votes[at] + 1


@kernel
def make_rules(
    nodes: Nodes, ranked: Ranked, parent: Array, leaves: Array, table: Array, node_models: Array, y: Array
) -> tuple[Array, Array, Array]:
    """Make a rule of each leaf.

    Returns the rules' models, their conditions as flags for the nodes that a row must enter, and the
    least and greatest `y`, given in the training rows' order, that each covers.
    """
    rules, count, target = len(leaves), table.shape[1], table[-1]
    models, predicted = np.zeros((rules, len(table) - 1)), np.zeros((rules, count))
    conditions, ranges = np.zeros((rules, len(parent)), np.bool_), np.zeros((rules, 2))
    fails, noted = np.zeros((len(parent), count), np.uint8), np.zeros(len(parent), np.bool_)
    misses, sums, votes = np.zeros((rules, count), np.int32), np.zeros(count), np.zeros(count)
    for rule in range(rules):
        node = leaves[rule]
        smooth(nodes, node, parent, table, node_models, models[rule])
        apply_model(models[rule], table, np.uint64(0), np.uint64(count), predicted[rule])
        while node:
            if not noted[parent[node]]:
                noted[parent[node]] = True
                _note_failures(nodes, parent[node], ranked, fails)
            for at in range(count):
                misses[rule, at] += fails[node, at]
            conditions[rule, node], node = True, parent[node]
        _centre(models[rule], target, misses[rule], predicted[rule])
        for at in range(nodes.spans[leaves[rule], 0], nodes.spans[leaves[rule], 1]):
            sums[at], votes[at] = predicted[rule, at], 1
    for rule in range(rules):
        _drop_conditions(conditions[rule], fails, misses[rule], target, predicted[rule], sums, votes)
        _centre(models[rule], target, misses[rule], predicted[rule])
        low, high = np.inf, -np.inf
        for at in range(count):
            if not misses[rule, at]:
                low, high = min(low, y[nodes.rows[at]]), max(high, y[nodes.rows[at]])
        ranges[rule, 0], ranges[rule, 1] = low, high
    return models, conditions, ranges


@kernel
def rules_as_trees(nodes: Nodes, parent: Array, conditions: Array, levels: Array) -> tuple[Array, ...]:
    """The arrays of `Trees` with a tree a rule: a row gets 1 if it meets every condition, else 0."""
    count = len(conditions)
    for flag in conditions.ravel():
        count += 2 * flag
    words = len(nodes.subsets) // len(nodes.rows)
    roots, covariate = np.zeros(len(conditions), np.int32), np.zeros(count, np.int32)
    value, left, subset = np.zeros(count, np.float32), np.zeros(count, np.int32), np.zeros(count, np.int32)
    subsets = np.zeros(count // 2 * words, np.uint32)
    for at in range(count):
        covariate[at], subset[at] = LEAF, NO_SUBSET
    placed = words_used = 0
    for rule in range(len(conditions)):
        roots[rule], at, placed = placed, placed, placed + 1
        for node in range(len(parent)):
            if conditions[rule, node]:
                test = parent[node]
                covariate[at], value[at], left[at] = nodes.covariate[test], nodes.value[test], placed
                if nodes.subset[test] != NO_SUBSET:
                    subset[at] = words_used
                    for word in range(words):
                        subsets[words_used + word] = nodes.subsets[nodes.subset[test] + word]
                    words_used += words
                at, placed = placed + node - nodes.left[test], placed + 2
        value[at] = 1
    return roots, covariate, value, left, subset, subsets[:words_used], levels
