"""The one traversal that applies all trees.

So many cells pass each step near the root that it is cheapest to apply it to all, in vector instructions.
From there eight cells walk side by side, which hides the wait for memory that a single walk spends most of its time on.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...runtime.arrays import Array
from ...runtime.kernel import inline_kernel, kernel
from .steps import HIGH, LOW, ordered, subset_words

# Cells whose keys stay in the cache while every tree is applied to them; a multiple of eight.
_BLOCK = 1024


@inline_kernel
def _step_all(steps: tuple[Array, Array], step: Any, keys: Array, at: Array) -> None:
    """Move on the cells that are `at` one step. `keys` has a row for each key."""
    mask_and_key, limit_and_left = steps[0][step], steps[1][step]
    own, here = keys[(mask_and_key & LOW) // np.uint64(8)], np.uint32(step)
    mask, limit = np.uint32(mask_and_key >> HIGH), np.uint32(limit_and_left >> HIGH)
    to_left = np.uint32(limit_and_left - step)
    for cell in range(len(at)):
        # A product, since a choice would become a masked store, which is slow on AMD's processors.
        at[cell] += np.uint32(at[cell] == here) * np.uint32(to_left + (np.uint32(own[cell] & mask) > limit))


@inline_kernel
def _step(steps: tuple[Array, Array], at: Any, keys: Array, lane: int) -> Any:
    mask_and_key, limit_and_left = steps[0][at], steps[1][at]
    is_right = keys[(mask_and_key & LOW) + np.uint64(lane)] & mask_and_key > limit_and_left
    return (limit_and_left & LOW) + np.uint64(is_right)


@inline_kernel
def _walk_eight(
    steps: tuple[Array, Array], leaves: Array, at: Array, depth: Any, keys: Array, sums: Array
) -> None:
    a, b, c, d = np.uint64(at[0]), np.uint64(at[1]), np.uint64(at[2]), np.uint64(at[3])
    e, f, g, h = np.uint64(at[4]), np.uint64(at[5]), np.uint64(at[6]), np.uint64(at[7])
    tests = steps[0]
    for _ in range(depth):
        a, b = _step(steps, a, keys, 0), _step(steps, b, keys, 1)
        c, d = _step(steps, c, keys, 2), _step(steps, d, keys, 3)
        e, f = _step(steps, e, keys, 4), _step(steps, f, keys, 5)
        g, h = _step(steps, g, keys, 6), _step(steps, h, keys, 7)
        if not tests[a] | tests[b] | tests[c] | tests[d] | tests[e] | tests[f] | tests[g] | tests[h]:
            break
    for lane, leaf in enumerate((a, b, c, d, e, f, g, h)):
        sums[lane] += leaves[leaf]


@inline_kernel
def _move_sums(source: Array, target: Array) -> None:
    for cell in range(len(target)):
        target[cell] += source[cell]
        source[cell] = 0


@inline_kernel
def _fill_keys(values: Array, levels: int, keys: Array) -> None:
    """One covariate's keys, from the first row of `keys` on."""
    if not levels:
        for cell in range(len(values)):
            keys[0, cell] = ordered(values[cell])
        return
    for word in range(subset_words(levels)):
        for cell in range(len(values)):
            bit = int(values[cell]) + 1 if 0 <= values[cell] < levels else 0
            keys[word, cell] = (bit >> 5 == word) << (bit & 31)


@kernel
def add_leaf_values(
    columns: Array,
    levels: Array,
    steps: Array,
    leaves: Array,
    crowns: Array,
    starts: Array,
    first_key: Array,
    groups: Array,
    sums: Array,
) -> None:
    """Add each tree's leaf values for float32 `columns`, shape (covariates, cells), to its group's sums."""
    count, both_words = columns.shape[1], (steps[0], steps[1])
    room = min(_BLOCK, count + 7) // 8
    keys = np.zeros((first_key[-1], 8 * room), np.uint32)
    keys_by_eight = np.empty((room, 8 * first_key[-1]), np.uint64)
    at, block_sums = np.empty((room, 8), np.uint32), np.zeros((room, 8))
    flat_at, flat_sums = at.ravel(), block_sums.ravel()
    for first in range(0, count, _BLOCK):
        size = min(_BLOCK, count - first)
        eights, begun = (size + 7) // 8, np.uint64(0)
        for column in range(len(levels)):
            _fill_keys(columns[column, first : first + size], levels[column], keys[first_key[column] :])
        for key in range(len(keys)):
            for eight in range(eights):
                for lane in range(8):
                    keys_by_eight[eight, 8 * key + lane] = np.uint64(keys[key, 8 * eight + lane]) << HIGH
        used = flat_at[: 8 * eights]
        for tree in range(len(starts)):
            start, depth, end = starts[tree, 0], starts[tree, 1], starts[tree, 2]
            for cell in range(len(used)):
                used[cell] = start
            for crown in range(begun, end):
                _step_all(both_words, crowns[crown], keys, used)
            begun = end
            for eight in range(eights):
                _walk_eight(both_words, leaves, at[eight], depth, keys_by_eight[eight], block_sums[eight])
            if tree + 1 == len(starts) or groups[tree + 1] != groups[tree]:
                _move_sums(flat_sums, sums[groups[tree], first : first + size])
