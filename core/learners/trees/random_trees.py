"""Grows the trees of a random forest (Breiman 2001).

For a 0/1 target the drop in Gini impurity is twice the drop in squared error, so one criterion
serves classification and regression.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...runtime.arrays import Array
from ...runtime.kernel import inline_kernel, kernel, random_below
from .nodes import Trees
from .ranked import Ranked, order_ranks, ordering_space, threshold_between
from .steps import LEAF, NO_SUBSET, goes_left, subset_words, switch_side

# The first row and the end of a run, how many rows a tree draws from it, and what each of those weighs.
Stratum = tuple[int, int, int, float]
_ZERO, _ONE = np.uint64(0), np.uint64(1)


def grow_random_trees(
    ranked: Ranked,
    y: Array,
    seeds: Array,
    mtry: int,
    node_size: int,
    strata: Sequence[Stratum] = (),
) -> tuple[Trees, Array]:
    """Grow a tree for each uint64 seed, each on its own bootstrap sample.

    A node with at most `node_size` rows, bootstrap copies included, is not split. Also returns the
    drop in squared error that each covariate brought, summed over the trees.
    """
    draws = np.array(strata or [(0, len(y), len(y), 1)], np.float64)
    arrays, gains = _grow(*ranked, np.ascontiguousarray(y, np.float64), draws, seeds, mtry, node_size)
    return Trees(*arrays), gains


@inline_kernel
def _best_cut(
    row: Array, value: Array, column: Any, ordered: Array, count: Any, pairs: Array, total: float, best: float
) -> tuple[float, Any]:
    """The best gain along ordered ranks if it beats `best`, and the position of the last rank on its left."""
    position = _ZERO
    weight = deviation = 0.0
    for at in range(count - _ONE):
        sample = row[column, ordered[at]]
        weight += pairs[sample, 0]
        deviation += pairs[sample, 1]
        # Records are rare, so the division and the look for a tie are kept off the usual path.
        spread = weight * (total - weight)
        if (
            deviation * deviation > best * spread
            and value[column, ordered[at]] < value[column, ordered[at + _ONE]]
        ):
            best, position = deviation * deviation / spread, np.uint64(at)
    return best, position


@inline_kernel
def _best_subset(
    rank: Array,
    column: Any,
    rows: Array,
    start: Any,
    end: Any,
    pairs: Array,
    total: float,
    sums: Array,
    met: Array,
) -> tuple[float, int, int, float]:
    """Order the node's categories by mean in `met`; the best subset is a start of that order.

    Returns its gain, its number of categories, the number met, and its weight.
    """
    count = 0
    for at in range(start, end):
        category = rank[column, rows[at]]
        met[count] = category
        count += sums[category, 0] == 0
        sums[category, 0] += pairs[rows[at], 0]
        sums[category, 1] += pairs[rows[at], 1]
    for at in range(count):
        category = met[at]
        mean = sums[category, 2] = sums[category, 1] / sums[category, 0]
        while at and sums[met[at - 1], 2] > mean:
            met[at] = met[at - 1]
            at -= 1
        met[at] = category
    best, size, best_weight = 0.0, 0, 0.0
    weight = deviation = 0.0
    for at in range(count):
        weight += sums[met[at], 0]
        deviation += sums[met[at], 1]
        sums[met[at], 0] = sums[met[at], 1] = 0
        if at + 1 < count and deviation * deviation > best * weight * (total - weight):
            best, size, best_weight = deviation * deviation / (weight * (total - weight)), at + 1, weight
    return best, size, count, best_weight


@kernel
def _grow(
    rank: Array,
    row: Array,
    value: Array,
    levels: Array,
    y: Array,
    strata: Array,
    seeds: Array,
    mtry: int,
    node_size: int,
) -> tuple[tuple[Array, ...], Array]:
    covariates, count = rank.shape
    most_nodes, most_levels = 2 * int(strata[:, 2].sum()) * len(seeds), levels.max()
    roots = np.empty(len(seeds), np.int32)
    tested, cut = np.empty(most_nodes, np.int32), np.empty(most_nodes, np.float32)
    left, subset = np.empty(most_nodes, np.int32), np.empty(most_nodes, np.int32)
    subsets = np.empty(most_nodes // 2 * subset_words(most_levels), np.uint32)
    gains = np.zeros(covariates)

    pairs = np.empty((count, 2))  # A row's bootstrap weight, and its weighted deviation from the node's mean.
    rows, spare = np.empty(count + 1, np.uint32), np.empty(count, np.uint32)
    ordered, scratch = ordering_space(count)
    sums = np.zeros((most_levels, 3))
    met, best_met = np.empty(most_levels + 1, np.uint32), np.empty(most_levels + 1, np.uint32)
    candidates = np.empty(covariates, np.uint64)
    pending = np.empty(
        (count + 1, 3), np.uint64
    )  # Node, start and end. Depth first, so rows stay in the cache.
    nodes = subsets_used = 0

    for tree in range(len(seeds)):
        state = seeds[tree]
        for sample in range(count):
            pairs[sample, 0] = 0
        for stratum in strata:
            first, size = int(stratum[0]), int(stratum[1] - stratum[0])
            for _ in range(int(stratum[2])):
                state, drawn = random_below(state, size)
                pairs[first + np.int64(drawn), 0] += stratum[3]
        in_bag = 0
        for sample in range(count):
            rows[in_bag] = sample
            in_bag += pairs[sample, 0] > 0
        for place in range(covariates):
            candidates[place] = place
        roots[tree] = nodes
        pending[0, 0], pending[0, 1], pending[0, 2] = nodes, 0, in_bag
        waiting, nodes = 1, nodes + 1

        while waiting:
            waiting -= 1
            node, start, end = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2]
            total = weighted = 0.0
            varies = False
            for at in range(start, end):
                total += pairs[rows[at], 0]
                weighted += pairs[rows[at], 0] * y[rows[at]]
                varies |= y[rows[at]] != y[rows[start]]
            mean = weighted / total
            tested[node], cut[node], left[node], subset[node] = LEAF, mean, 0, NO_SUBSET
            if total <= node_size or not varies:
                continue
            for at in range(start, end):
                pairs[rows[at], 1] = pairs[rows[at], 0] * (y[rows[at]] - mean)

            best, chosen = 0.0, _ZERO
            below = above = np.uint32(0)
            left_count, met_count, left_weight = 0, 0, 0.0
            for draw in range(np.uint64(mtry)):
                state, drawn = random_below(state, np.uint64(covariates) - draw)
                column = candidates[draw + drawn]
                candidates[draw + drawn] = candidates[draw]
                candidates[draw] = column
                if levels[column]:
                    gain, size, found, weight = _best_subset(
                        rank, column, rows, start, end, pairs, total, sums, met
                    )
                    if gain > best:
                        best, chosen, left_count, met_count, left_weight = gain, column, size, found, weight
                        for place in range(found):
                            best_met[place] = met[place]
                else:
                    order_ranks(rank, column, rows, start, end, scratch, ordered)
                    gain, position = _best_cut(row, value, column, ordered, end - start, pairs, total, best)
                    if gain > best:
                        best, chosen, below, above = gain, column, ordered[position], ordered[position + _ONE]
            if best == 0:
                continue

            gains[chosen] += best * total
            tested[node], left[node] = chosen, nodes
            categorical = levels[chosen] > 0
            if categorical:
                # Categories that this node never saw follow the majority.
                majority_left = 2 * left_weight >= total
                subset[node] = subsets_used
                for _ in range(subset_words(levels[chosen])):
                    subsets[subsets_used] = 0xFFFFFFFF if majority_left else 0
                    subsets_used += 1
                for place in range(met_count):
                    if (place < left_count) != majority_left:
                        switch_side(subsets, subset[node], np.int64(best_met[place]))
            else:
                cut[node] = threshold_between(value[chosen, below], value[chosen, above])

            middle, moved = start, _ZERO
            for at in range(start, end):
                moving = rows[at]
                key = rank[chosen, moving]
                is_left = (
                    goes_left(subsets, subset[node], np.int64(key))
                    if categorical
                    else np.uint64(key <= below)
                )
                rows[middle] = spare[moved] = moving
                middle += is_left
                moved += _ONE - is_left
            for at in range(moved):
                rows[middle + at] = spare[at]
            pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] = nodes + 1, middle, end
            pending[waiting + 1, 0], pending[waiting + 1, 1], pending[waiting + 1, 2] = nodes, start, middle
            waiting, nodes = waiting + 2, nodes + 2

    arrays = (
        roots,
        tested[:nodes].copy(),
        cut[:nodes].copy(),
        left[:nodes].copy(),
        subset[:nodes].copy(),
        subsets[:subsets_used].copy(),
        levels,
    )
    return arrays, gains
