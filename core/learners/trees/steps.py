"""The tests of all trees, rewritten as one branch-free step: ``go right if key & mask > limit``.

A continuous covariate's key is its value as an ordered integer. A categorical one has a key for each
32 categories, with one bit set among them all. A leaf steps to itself.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...runtime.arrays import Array
from ...runtime.kernel import float_bits, inline_kernel, kernel

LEAF = -1
NO_SUBSET = -1
_KEY, _MASK, _LIMIT, _LEFT = range(4)
_ALL_BITS = 0xFFFFFFFF
LOW, HIGH = np.uint64(_ALL_BITS), np.uint64(32)
# A test is applied to all cells if this share of its tree lies below it.
_CROWN_SHARE = 1 / 8


@inline_kernel
def subset_words(levels: int) -> int:
    """Words that one categorical test takes in `Trees.subsets`."""
    return levels // 32 + 1


@inline_kernel
def goes_left(subsets: Array, start: int, category: int) -> Any:
    """1 if a category (-1 for unknown) is in the subset that begins at `start`, else 0."""
    return np.uint64((subsets[start + ((category + 1) >> 5)] >> ((category + 1) & 31)) & 1)


@inline_kernel
def switch_side(subsets: Array, start: int, category: int) -> None:
    """Move a category (-1 for unknown) to the other side of the subset that begins at `start`."""
    subsets[start + ((category + 1) >> 5)] ^= np.uint32(1 << ((category + 1) & 31))


@inline_kernel
def ordered(value: float) -> Any:
    bits = np.int64(float_bits(value + np.float32(0)))  # Adding zero turns -0 into 0.
    return np.uint32(bits ^ ((bits >> 31) | 0x80000000))


@kernel
def compile_steps(
    roots: Array, covariate: Array, value: Array, left: Array, subset: Array, subsets: Array, levels: Array
) -> tuple[Array, Array, Array, Array, Array]:
    """Return the steps, each step's leaf value, what `_crowns` returns, and each covariate's first key."""
    first_key = np.ones(len(levels) + 1, np.int64)  # Key 0 is left out, so only a leaf's first word is 0.
    for column in range(len(levels)):
        first_key[column + 1] = first_key[column] + subset_words(levels[column])
    # A test of several words becomes a chain of steps, which go just before its children.
    place = np.zeros(len(value), np.int64)
    for node in range(len(value)):
        if covariate[node] != LEAF:
            place[left[node]] = 2 * (subset_words(levels[covariate[node]]) - 1)
    for node in range(1, len(value)):
        place[node] += place[node - 1] + 1
    steps, leaves = np.zeros((place[-1] + 1, 4), np.uint32), np.zeros(place[-1] + 1, np.float32)
    depth, size = np.zeros(len(value), np.int32), np.ones(len(value), np.int32)
    for node in range(len(value) - 1, -1, -1):
        at, column = place[node], covariate[node]
        if column == LEAF:
            steps[at, _LEFT], leaves[at] = at, value[node]
            continue
        child, size[node] = place[left[node]], size[left[node]] + size[left[node] + 1]
        depth[node] = subset_words(levels[column]) + max(depth[left[node]], depth[left[node] + 1])
        if levels[column]:
            for word in range(1, subset_words(levels[column])):
                for part in range(4):
                    steps[child - 1, part] = steps[child + 1, part]
                leaves[child - 1] = leaves[child + 1]
                steps[child - 2, _KEY], steps[child - 2, _LEFT] = first_key[column] + word, child
                steps[child - 2, _MASK] = subsets[subset[node] + word] ^ _ALL_BITS
                child -= 2
            steps[at, _MASK] = subsets[subset[node]] ^ _ALL_BITS
        else:
            steps[at, _MASK], steps[at, _LIMIT] = _ALL_BITS, ordered(value[node])
        steps[at, _KEY], steps[at, _LEFT] = first_key[column], child
    crowns, starts = _crowns(roots, covariate, left, levels, place, depth, size)
    # Two fields a word, because reads from memory are what limits a step. Keys also sit in the high half
    # of a word, so neither word has to be taken apart to be compared or masked.
    packed = np.empty((2, len(steps)), np.uint64)
    for at in range(len(steps)):
        packed[0, at] = np.uint64(steps[at, _MASK]) << HIGH | np.uint64(8 * steps[at, _KEY])
        packed[1, at] = np.uint64(steps[at, _LIMIT]) << HIGH | np.uint64(steps[at, _LEFT])
    return packed, leaves, crowns, starts, first_key


@kernel
def _crowns(
    roots: Array, covariate: Array, left: Array, levels: Array, place: Array, depth: Array, size: Array
) -> tuple[Array, Array]:
    """The steps near the roots, parents first. For each tree: its start, the most steps after those, and their end."""
    crowns, queue = np.empty(len(left), np.uint64), np.empty(len(left), np.int64)
    starts, count = np.empty((len(roots), 3), np.uint64), 0
    for tree in range(len(roots)):
        queue[0], taken, queued, rest = roots[tree], 0, 1, 0
        while taken < queued:
            node = queue[taken]
            taken += 1
            single_step = covariate[node] != LEAF and subset_words(levels[covariate[node]]) == 1
            if single_step and size[node] >= _CROWN_SHARE * size[roots[tree]]:
                crowns[count], queue[queued], queue[queued + 1] = place[node], left[node], left[node] + 1
                count, queued = count + 1, queued + 2
            else:
                rest = max(rest, depth[node])
        starts[tree, 0], starts[tree, 1], starts[tree, 2] = place[roots[tree]], rest, count
    return crowns[:count].copy(), starts
