"""What the growers of single trees share: node arrays that can be edited, and sending rows down them."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ...runtime.arrays import Array
from ...runtime.kernel import inline_kernel, kernel
from .ranked import Ranked
from .steps import LEAF, NO_SUBSET, goes_left, subset_words


class Nodes(NamedTuple):
    """Room for one tree whose root is node 0. The first five fields are those of `Trees`.

    Attributes
    ----------
    rows : uint32 (rows,)
        The training rows, in an order that keeps each node's together.
    spans : uint64 (nodes, 2)
        Where a node's rows start and end in `rows`.
    """

    covariate: Array
    value: Array
    left: Array
    subset: Array
    subsets: Array
    rows: Array
    spans: Array


def empty_nodes(ranked: Ranked) -> Nodes:
    """Room for any tree on these rows that has no empty leaf; it can be grown into again and again."""
    count = ranked.rank.shape[1]
    return Nodes(
        np.empty(2 * count, np.int32),
        np.zeros(2 * count, np.float32),
        np.empty(2 * count, np.int32),
        np.empty(2 * count, np.int32),
        np.empty(count * subset_words.py_func(int(ranked.levels.max())), np.uint32),
        np.empty(count, np.uint32),
        np.empty((2 * count, 2), np.uint64),
    )


@inline_kernel
def add_leaf(nodes: Nodes, node: int, start: Any, end: Any) -> None:
    nodes.covariate[node], nodes.left[node], nodes.subset[node] = LEAF, 0, NO_SUBSET
    nodes.spans[node, 0], nodes.spans[node, 1] = start, end


@inline_kernel
def plant_root(nodes: Nodes) -> Any:
    """Start a tree as one leaf that holds every row; return the number of nodes."""
    for row in range(len(nodes.rows)):
        nodes.rows[row] = row
    add_leaf(nodes, 0, 0, len(nodes.rows))
    return np.int64(1)


@inline_kernel
def clear_subset(nodes: Nodes, node: int, first_child: int) -> None:
    """Give a node's categorical test its own words, with every category going right."""
    words = len(nodes.subsets) // len(nodes.rows)
    nodes.subset[node] = first_child // 2 * words
    for word in range(words):
        nodes.subsets[nodes.subset[node] + word] = 0


@inline_kernel
def row_goes_left(nodes: Nodes, node: int, ranked: Ranked, row: Any) -> Any:
    """1 if a node's test sends a training row to the left, else 0."""
    column = np.uint64(nodes.covariate[node])
    key = ranked.rank[column, row]
    if nodes.subset[node] == NO_SUBSET:
        return np.uint64(ranked.value[column, key] <= nodes.value[node])
    return goes_left(nodes.subsets, nodes.subset[node], np.int64(key))


@kernel
def divide(nodes: Nodes, node: int, first_child: int, ranked: Ranked, spare: Array) -> None:
    """Share a node's rows between two new leaves by its test; `spare` is as long as the rows."""
    rows, start, end = nodes.rows, nodes.spans[node, 0], nodes.spans[node, 1]
    middle, moved = start, np.uint64(0)
    for at in range(start, end):
        row = rows[at]
        is_left = row_goes_left(nodes, node, ranked, row)
        rows[middle] = spare[moved] = row
        middle += is_left
        moved += np.uint64(1) - is_left
    for at in range(moved):
        rows[middle + at] = spare[at]
    nodes.left[node] = first_child
    add_leaf(nodes, first_child, start, middle)
    add_leaf(nodes, first_child + 1, middle, end)


@inline_kernel
def order_by_ratio(categories: Array, sums: Array) -> None:
    """Sort `categories` by the second column of their `sums` over the first, which is never negative."""
    for at in range(len(categories)):
        own = categories[at]
        while at and sums[categories[at - 1], 1] * sums[own, 0] > sums[own, 1] * sums[categories[at - 1], 0]:
            categories[at] = categories[at - 1]
            at -= 1
        categories[at] = own
