"""Grows the trees of C5.0 on weighted rows of two classes.

A test with more than two branches is a chain of binary nodes, each of which splits one branch off to
its left. The later nodes of a chain are `chained`: they stand or fall with the first.
"""

from __future__ import annotations

import numpy as np

from ...runtime.arrays import Array
from ...runtime.kernel import inline_kernel, kernel
from .gain_ratio_splits import LEAST_WEIGHT, best_cut, best_grouping, list_cuts, log_groupings, run_labels
from .growing import Nodes, clear_subset, divide, empty_nodes, plant_root
from .nodes import Trees
from .pruning import label_leaves, prune_globally, prune_pessimistically
from .ranked import Ranked, order_ranks, ordering_space, threshold_between
from .steps import switch_side

# A gain below this is rounding error.
_LEAST_GAIN = 1e-4


class GainRatioGrower:
    """Grows one pruned tree after another on the same rows."""

    def __init__(self, ranked: Ranked, y: Array) -> None:
        self._ranked, self._nodes = ranked, empty_nodes(ranked)
        self._classes = np.column_stack([1.0 - y, y])
        distinct = 1 + (ranked.value[:, :-1] < ranked.value[:, 1:]).sum(axis=1)
        most_categories = int((distinct * (ranked.levels > 0)).max())
        self._tables = run_labels(ranked, y), distinct, log_groupings(most_categories)

    def grow(self, weights: Array, most_leaves: int, charge: float) -> tuple[Trees, int]:
        """Return a tree and its number of leaves, for row weights that average 1.

        A test must earn `charge` times what it costs to name it. A leaf's value is its confidence,
        negative if it predicts absence.
        """
        nodes, ranked = self._nodes, self._ranked
        weights = self._classes * weights[:, None]
        # Splitting a node that is lighter than the average leaf would be undone by pruning.
        lightest = max(2 * LEAST_WEIGHT, len(weights) / most_leaves)
        counts, chained = _grow(nodes, ranked, weights, self._tables, lightest, charge)
        prune_pessimistically(nodes, ranked, weights, counts, chained)
        leaves = prune_globally(nodes, counts, chained, most_leaves)
        arrays = np.zeros(1, np.int32), *label_leaves(nodes, counts, chained), ranked.levels
        return Trees(*arrays), leaves


@kernel
def _grow(
    nodes: Nodes, ranked: Ranked, weights: Array, tables: tuple[Array, ...], lightest: float, charge: float
) -> tuple[Array, Array]:
    """Grow a full tree; return each node's class weights, and whether it is chained."""
    labels, distinct, grouping_costs = tables
    (covariates, count), rows, most_levels = ranked.rank.shape, nodes.rows, ranked.levels.max()
    counts, chained = np.zeros((2 * count, 2)), np.zeros(2 * count, np.bool_)
    ordered, scratch = ordering_space(count)
    below, left_over = np.zeros((3, count + 16), np.float32), np.zeros(count + 16, np.int32)
    sums, branches = np.zeros((most_levels, 2)), np.zeros((covariates, most_levels), np.int32)
    offers = np.zeros((covariates, 3))  # Each covariate's gain, split information and threshold.
    node, used = -1, plant_root(nodes)
    while node + 1 < used:
        node += 1
        start, end = nodes.spans[node, 0], nodes.spans[node, 1]
        absent = present = 0.0
        for at in range(start, end):
            absent += weights[rows[at], 0]
            present += weights[rows[at], 1]
        counts[node, 0], counts[node, 1] = absent, present
        if chained[node] or absent + present < lightest or min(absent, present) < 0.5:
            continue
        for column in range(np.uint64(covariates)):
            levels, gain, split = ranked.levels[column], 0.0, 1.0
            if levels:
                for category in range(levels):
                    sums[category, 0] = sums[category, 1] = 0
                for at in range(start, end):
                    sums[ranked.rank[column, rows[at]], 0] += weights[rows[at], 0]
                    sums[ranked.rank[column, rows[at]], 1] += weights[rows[at], 1]
                gain, split = best_grouping(sums[:levels], grouping_costs, charge, branches[column])
            else:
                order_ranks(ranked.rank, column, rows, start, end, scratch, ordered)
                row, value, own = ranked.row[column], ranked.value[column], ordered[: end - start]
                cuts = list_cuts(row, value, labels[column], own, weights, absent + present, below)
                if cuts:
                    gain, split, cut = best_cut(below, cuts, absent, present, left_over)
                    gain -= charge * np.log(min(len(own), distinct[column]) - 1)
                    low, high = value[own[int(below[2, cut])]], value[own[int(below[2, cut]) + 1]]
                    offers[column, 2] = threshold_between(low, high)
            offers[column, 0], offers[column, 1] = gain, split
        chosen = _choose(offers, charge)
        if chosen < 0:
            continue
        if ranked.levels[chosen]:
            used = _add_chain(nodes, node, used, ranked, chosen, branches[chosen], weights, chained, ordered)
        else:
            nodes.covariate[node], nodes.value[node] = chosen, offers[chosen, 2]
            divide(nodes, node, used, ranked, ordered)
            used += 2
    return counts[:used], chained[:used]


@inline_kernel
def _choose(offers: Array, charge: float) -> int:
    """The covariate with the best gain ratio among those whose gain also pays for naming it, or -1."""
    useful = 0
    for column in range(len(offers)):
        useful += offers[column, 0] > _LEAST_GAIN
    least = _LEAST_GAIN + charge * np.log(max(useful, 1))
    chosen, best = -1, 0.0
    for column in range(len(offers)):
        gain, split = offers[column, 0], offers[column, 1]
        if gain > least and gain > best * split:
            chosen, best = column, gain / split
    return chosen


@kernel
def _add_chain(
    nodes: Nodes,
    node: int,
    used: int,
    ranked: Ranked,
    column: int,
    branch: Array,
    weights: Array,
    chained: Array,
    spare: Array,
) -> int:
    """Give a node a categorical test, and return the new number of nodes.

    The heaviest branch comes last, so that it receives the categories that the node never saw.
    """
    heft, count, heaviest = np.zeros((len(branch), 2)), 0, 0
    for at in range(nodes.spans[node, 0], nodes.spans[node, 1]):
        row = nodes.rows[at]
        own = branch[ranked.rank[column, row]]
        heft[own, 0] += weights[row, 0] + weights[row, 1]
        count, heaviest = max(count, own + 1), own if heft[own, 0] > heft[heaviest, 0] else heaviest
    for own in range(count):
        if own != heaviest:
            nodes.covariate[node] = column
            clear_subset(nodes, node, used)
            for category in range(ranked.levels[column]):
                if branch[category] == own:
                    switch_side(nodes.subsets, nodes.subset[node], category)
            divide(nodes, node, used, ranked, spare)
            node, used = used + 1, used + 2
            chained[node] = True
    chained[node] = False
    return used
