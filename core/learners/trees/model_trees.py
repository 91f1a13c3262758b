"""Grows the tree under a Cubist model, by the reduction in standard deviation (Quinlan 1992).

What is reduced is the residual of a linear model in the covariates tested above the node. Each side of
a continuous test may also fit its own line in the tested covariate, so cuts fall where a slope changes.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ...runtime.arrays import Array
from ...runtime.kernel import inline_kernel, kernel, vector_kernel
from .growing import Nodes, clear_subset, divide, order_by_ratio, plant_root
from .node_models import fit_residuals
from .ranked import Ranked, order_ranks, ordering_space, threshold_between
from .steps import switch_side

_ONE = np.uint64(1)
# Rows of `below`: running sums of 1, y, y², x, x² and xy, and then each cut's result.
_COUNT, _Y, _YY, _X, _XX, _XY, _SPREAD = range(7)


@inline_kernel
def _list_cuts(ranked: Ranked, column: Any, ordered: Array, count: Any, y: Array, below: Array) -> Any:
    """Note the sums `below` each distinct value along ordered ranks, that value included. Count them."""
    sum_y = sum_yy = sum_x = sum_xx = sum_xy = 0.0
    found, origin, before = np.uint64(0), np.float64(ranked.value[column, ordered[count >> _ONE]]), -np.inf
    for at in range(count):
        x, own = ranked.value[column, ordered[at]] - origin, y[ranked.row[column, ordered[at]]]
        sum_y, sum_yy = sum_y + own, sum_yy + own * own
        sum_x, sum_xx, sum_xy = sum_x + x, sum_xx + x * x, sum_xy + x * own
        found, before = found + np.uint64(x > before), x
        last = found - _ONE
        below[_COUNT, last], below[_Y, last], below[_YY, last] = np.int64(at) + 1, sum_y, sum_yy
        below[_X, last], below[_XX, last], below[_XY, last] = sum_x, sum_xx, sum_xy
    return found


@inline_kernel
def _list_subsets(
    ranked: Ranked, column: Any, rows: Array, y: Array, sums: Array, met: Array, below: Array
) -> int:
    """Order the categories of `rows` by mean in `met`, and note the sums `below` each. Count them."""
    count = 0
    for row in rows:
        category = ranked.rank[column, row]
        met[count] = category
        count += sums[category, 0] == 0
        sums[category, 0] += 1
        sums[category, 1] += y[row]
        sums[category, 2] += y[row] * y[row]
    order_by_ratio(met[:count], sums)
    for at in range(count):
        for part in range(3):
            below[part, at] = sums[met[at], part] + (below[part, at - 1] if at else 0.0)
            sums[met[at], part] = below[_X + part, at] = 0
    return count


@inline_kernel
def _spread(count: float, y: float, yy: float, x: float, xx: float, xy: float) -> float:
    """Count times the standard deviation around the least-squares line, from sums."""
    variance, covariance = count * xx - x * x, count * xy - x * y
    explained = covariance * covariance / variance if variance > 1e-9 * count * xx else 0.0
    return np.sqrt(abs(count * yy - y * y - explained))


@vector_kernel
def _least_spread(below: Array, groups: int, least: int) -> tuple[float, int]:
    """The smallest summed spread of two sides with `least` rows each, and the last group on its left."""
    count, y, yy, x, xx, xy = below[_COUNT], below[_Y], below[_YY], below[_X], below[_XX], below[_XY]
    spreads, cuts = below[_SPREAD], groups - 1
    size, all_y, all_yy, all_x, all_xx, all_xy = count[cuts], y[cuts], yy[cuts], x[cuts], xx[cuts], xy[cuts]
    for at in range(cuts):
        rest = size - count[at]
        left = _spread(count[at], y[at], yy[at], x[at], xx[at], xy[at])
        right = _spread(rest, all_y - y[at], all_yy - yy[at], all_x - x[at], all_xx - xx[at], all_xy - xy[at])
        spreads[at] = left + right if (count[at] >= least) & (rest >= least) else np.inf
    lowest, best = np.inf, 0
    for at in range(cuts):
        if spreads[at] < lowest:
            lowest, best = spreads[at], at
    return lowest, best


@kernel
def grow_model_tree(
    nodes: Nodes, ranked: Ranked, table: Array, term_of: Array, least: int
) -> tuple[int, Array]:
    """Grow a tree with at least `least` rows a leaf, on a `table` in the training rows' order.

    `term_of` gives each covariate's row of the table, or 0. Returns the number of nodes, and for each
    the terms that are tested above it.
    """
    (covariates, count), rows, most_levels = ranked.rank.shape, nodes.rows, ranked.levels.max()
    ordered, scratch = ordering_space(count)
    met = np.zeros((covariates, most_levels + 1), np.uint32)
    below, sums = np.zeros((_SPREAD + 1, count)), np.zeros((most_levels, 3))
    y, above = np.zeros(count), np.zeros((2 * count // least + 1, len(table)), np.bool_)
    node, used = -1, plant_root(nodes)
    while node + 1 < used:
        node += 1
        start, end = nodes.spans[node, 0], nodes.spans[node, 1]
        size = np.int64(end - start)
        if size < 2 * least:
            continue
        lowest = np.sqrt(size * fit_residuals(table, rows[start:end], above[node], y)) - 1e-5 * size
        chosen, left_categories, left_rows, categories = -1, 0, 0, 0
        for index in range(covariates):
            column = np.uint64(index)
            if ranked.levels[column]:
                cuts = _list_subsets(ranked, column, rows[start:end], y, sums, met[column], below)
            else:
                order_ranks(ranked.rank, column, rows, start, end, scratch, ordered)
                cuts = np.int64(_list_cuts(ranked, column, ordered, end - start, y, below))
            spread, cut = _least_spread(below, cuts, least)
            if spread < lowest:
                lowest, chosen, nodes.value[node] = spread, index, 0
                left_categories, left_rows, categories = cut + 1, int(below[0, cut]), cuts
                if not ranked.levels[column]:
                    low, high = ordered[left_rows - 1], ordered[left_rows]
                    nodes.value[node] = threshold_between(
                        ranked.value[column, low], ranked.value[column, high]
                    )
        if chosen < 0:
            continue
        nodes.covariate[node] = chosen
        if ranked.levels[chosen]:
            # The larger side goes right, where the categories that the node never saw end up.
            clear_subset(nodes, node, used)
            for place in range(categories):
                if (place < left_categories) == (2 * left_rows <= size):
                    switch_side(nodes.subsets, nodes.subset[node], np.int64(met[chosen, place]))
        divide(nodes, node, used, ranked, ordered)
        for term in range(len(table)):
            above[used, term] = above[used + 1, term] = above[node, term] or term == term_of[chosen]
        used += 2
    return used, above[:used]
