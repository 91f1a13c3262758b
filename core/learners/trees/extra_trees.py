"""Grows extremely randomised trees (Geurts, Ernst and Wehenkel 2006): each candidate gets one random cut."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ...runtime.arrays import Array
from ...runtime.kernel import inline_kernel, kernel, random_below
from .nodes import Trees
from .steps import LEAF, NO_SUBSET, goes_left, subset_words, switch_side

_ZERO, _ONE = np.uint64(0), np.uint64(1)
_CUTS = 2**24


class Pool(NamedTuple):
    """The next `columns` columns, of which every node tries `tries`.

    A `rising` pool's cuts are taken only where higher values go with a higher target.
    """

    columns: int
    tries: int
    rising: bool = False


def grow_extra_trees(
    columns: Array, levels: Array, y: Array, pools: list[Pool], seeds: Array, leaf_size: int, most_rows: int
) -> Trees:
    """Grow a tree for each uint64 seed, on all rows or on `most_rows` random ones.

    `columns` is float32 (covariates, rows). No leaf has fewer than `leaf_size` rows.
    """
    return Trees(
        *_grow(columns, levels, y, np.array(pools, np.int64), seeds, leaf_size, min(most_rows, len(y)))
    )


@inline_kernel
def _random_cut(state: Any, column: Array, rows: Array, keys: Array) -> tuple[Any, Any]:
    """Copy the rows' values to `keys`, and draw a cut between the lowest and the highest."""
    low = high = column[rows[0]]
    for at in range(len(rows)):
        keys[at] = key = column[rows[at]]
        low, high = min(low, key), max(high, key)
    state, drawn = random_below(state, _CUTS)
    return state, np.float32(low + (np.float64(high) - low) * drawn / _CUTS)


@inline_kernel
def _random_subset(state: Any, column: Array, rows: Array, keys: Array, words: Array) -> Any:
    """Draw a subset into `words`; a row's key is 0 if its category is in it, and otherwise 1."""
    for word in range(len(words)):
        state, drawn = random_below(state, 2**32)
        words[word] = drawn
    for at in range(len(rows)):
        keys[at] = _ONE - goes_left(words, 0, np.int64(column[rows[at]]))
    return state


@inline_kernel
def _left_of(cut: Any, keys: Array, targets: Array) -> tuple[Any, Any]:
    """The number of keys up to the cut, and the sum of their targets."""
    count = total = np.int64(0)
    for at in range(len(targets)):
        is_left = np.int64(keys[at] <= cut)
        count += is_left
        total += targets[at] & -is_left
    return count, total


@kernel
def _grow(
    columns: Array, levels: Array, y: Array, pools: Array, seeds: Array, leaf_size: int, count: int
) -> tuple[Array, ...]:
    most_nodes, most_words = 2 * (count // leaf_size + 1) * len(seeds), subset_words(levels.max())
    roots, tested = np.empty(len(seeds), np.int32), np.empty(most_nodes, np.int32)
    value, left = np.empty(most_nodes, np.float32), np.empty(most_nodes, np.int32)
    subset, subsets = np.empty(most_nodes, np.int32), np.empty((most_nodes // 2 + 1) * most_words, np.uint32)
    rows, spare, words = (
        np.empty(len(y), np.uint32),
        np.empty(count, np.uint32),
        np.empty(most_words, np.uint32),
    )
    keys, best_keys = np.empty(count, np.float32), np.empty(count, np.float32)
    candidates, pending = np.empty(len(levels), np.int64), np.empty((count + 1, 3), np.int64)
    # Whole numbers add up alike in any order, so that equal splits tie exactly whatever the target's unit.
    targets = np.empty(count, np.int64)
    nodes = subsets_used = 0

    for tree in range(len(seeds)):
        state, wanted = seeds[tree], count
        for row in range(len(y)):
            state, drawn = random_below(state, len(y) - row)
            if drawn < wanted:
                rows[count - wanted], wanted = row, wanted - 1
        for place in range(len(levels)):
            candidates[place] = place
        roots[tree] = nodes
        pending[0, 0], pending[0, 1], pending[0, 2] = nodes, 0, count
        waiting, nodes = 1, nodes + 1

        while waiting:
            waiting -= 1
            node, start, end = pending[waiting, 0], pending[waiting, 1], pending[waiting, 2]
            own, size, mean, whole = rows[start:end], end - start, 0.0, 0
            for at in range(size):
                mean += y[own[at]]
                targets[at] = np.floor(y[own[at]] * _CUTS + 0.5)
                whole += targets[at]
            tested[node], value[node], left[node], subset[node] = LEAF, mean / size, 0, NO_SUBSET
            if size < 2 * leaf_size:
                continue

            best, best_cut, best_count, first = 0.0, np.float32(0), 0, 0
            for pool in range(len(pools)):
                for draw in range(first, first + pools[pool, 1]):
                    state, drawn = random_below(state, first + pools[pool, 0] - draw)
                    column = candidates[draw + np.int64(drawn)]
                    candidates[draw + np.int64(drawn)], candidates[draw] = candidates[draw], column
                    if levels[column]:
                        state, cut = _random_subset(state, columns[column], own, keys, words), np.float32(0)
                    else:
                        state, cut = _random_cut(state, columns[column], own, keys)
                    below, total = _left_of(cut, keys, targets[:size])
                    excess = np.float64(total * size - whole * below)
                    if min(below, size - below) < leaf_size or (pools[pool, 2] and excess > 0):
                        continue
                    gain = excess * excess / (below * (size - below))
                    if gain > best:
                        best, best_cut, best_count, tested[node] = gain, cut, below, column
                        keys, best_keys = best_keys, keys
                        for word in range(most_words):
                            subsets[subsets_used + word] = words[word]
                first += pools[pool, 0]
            if best == 0:
                continue

            value[node], left[node] = best_cut, nodes
            if levels[tested[node]]:
                subset[node] = subsets_used
                subsets_used += subset_words(levels[tested[node]])
                if (goes_left(subsets, subset[node], -1) == _ONE) != (2 * best_count >= size):
                    switch_side(subsets, subset[node], -1)  # Unknown categories follow the majority.
            kept = moved = _ZERO
            for at in range(size):
                is_left = np.uint64(best_keys[at] <= best_cut)
                own[kept] = spare[moved] = own[at]
                kept += is_left
                moved += _ONE - is_left
            for at in range(size - best_count):
                own[best_count + at] = spare[at]
            middle = start + best_count
            pending[waiting, 0], pending[waiting, 1], pending[waiting, 2] = nodes + 1, middle, end
            pending[waiting + 1, 0], pending[waiting + 1, 1], pending[waiting + 1, 2] = nodes, start, middle
            waiting, nodes = waiting + 2, nodes + 2

    return (
        roots,
        tested[:nodes].copy(),
        value[:nodes].copy(),
        left[:nodes].copy(),
        subset[:nodes].copy(),
        subsets[:subsets_used].copy(),
        levels,
    )
