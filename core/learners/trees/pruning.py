"""C5.0's two passes of pruning (Quinlan 1993; Kuhn and Johnson 2013), and its leaves' confidences.

`counts` holds each node's weight of absences and presences. Pruning leaves cut-off nodes in place;
`label_leaves` copies out those that can still be reached.
"""

from __future__ import annotations

import numpy as np

from ...runtime.arrays import Array
from ...runtime.kernel import inline_kernel, kernel
from .growing import Nodes, row_goes_left
from .ranked import Ranked
from .steps import LEAF, NO_SUBSET

_CONFIDENCE = 0.25
# The normal deviate that is exceeded with that probability.
_DEVIATE = 0.6745
# A simpler tree wins unless it is worse by this many errors.
_SLACK = 0.1
# A lighter branch than this is not tried in its parent's place: it seldom wins, and trying is slow.
_RAISED_SHARE = 0.75


@kernel
def pessimistic_errors(absent: float, present: float) -> float:
    """The upper confidence limit of the number of errors in a leaf."""
    total, errors = absent + present, min(absent, present)
    if total <= 0:
        return 0.0
    raised = max(errors, 1.0) + 0.5
    spread = _DEVIATE * np.sqrt(max(raised * (1 - raised / total), 0.0) + _DEVIATE**2 / 4)
    limit = min(total, total * (raised + _DEVIATE**2 / 2 + spread) / (total + _DEVIATE**2))
    if errors >= 1:
        return limit
    # The normal approximation fails near zero, where the binomial limit has a closed form.
    flawless = total * (1 - _CONFIDENCE ** (1 / total))
    return flawless + errors * (limit - flawless)


@inline_kernel
def _heaviest_branch(nodes: Nodes, node: int, counts: Array, chained: Array) -> int:
    best = nodes.left[node]
    while True:
        left = nodes.left[node]
        for child in range(left, left + 2 - chained[left + 1]):
            if counts[child, 0] + counts[child, 1] > counts[best, 0] + counts[best, 1]:
                best = child
        if not chained[left + 1]:
            return best
        node = left + 1


@kernel
def prune_pessimistically(
    nodes: Nodes, ranked: Ranked, weights: Array, counts: Array, chained: Array
) -> None:
    """From the leaves up, replace a test by a leaf or by its heaviest branch if fewer errors are expected."""
    expected, added = np.zeros(len(counts)), np.zeros((len(counts), 2))
    visited = np.zeros(len(counts), np.int32)
    for node in range(len(counts) - 1, -1, -1):
        as_leaf = expected[node] = pessimistic_errors(counts[node, 0], counts[node, 1])
        if nodes.covariate[node] == LEAF:
            continue
        expected[node] = expected[nodes.left[node]] + expected[nodes.left[node] + 1]
        if chained[node]:
            continue
        branch = _heaviest_branch(nodes, node, counts, chained)
        as_branch, visits = np.inf, 0
        share = (counts[branch, 0] + counts[branch, 1]) / (counts[node, 0] + counts[node, 1])
        if nodes.covariate[branch] != LEAF and share >= _RAISED_SHARE:
            visits = _send_others(nodes, node, branch, ranked, weights, added, visited)
            as_branch = expected[branch]
        for at in visited[:visits]:
            if nodes.covariate[at] == LEAF:
                as_branch += pessimistic_errors(counts[at, 0] + added[at, 0], counts[at, 1] + added[at, 1])
                as_branch -= pessimistic_errors(counts[at, 0], counts[at, 1])
        if as_leaf <= min(expected[node], as_branch) + _SLACK:
            nodes.covariate[node], expected[node] = LEAF, as_leaf
        elif as_branch <= expected[node] + _SLACK:
            nodes.covariate[node], nodes.value[node] = nodes.covariate[branch], nodes.value[branch]
            nodes.left[node], nodes.subset[node] = nodes.left[branch], nodes.subset[branch]
            expected[node] = as_branch
            for at in visited[:visits]:
                counts[at, 0] += added[at, 0]
                counts[at, 1] += added[at, 1]
        for at in visited[:visits]:
            added[at, 0] = added[at, 1] = 0


@inline_kernel
def _send_others(
    nodes: Nodes, node: int, branch: int, ranked: Ranked, weights: Array, added: Array, visited: Array
) -> int:
    """Send a node's other rows down one branch. Note the nodes `visited` and the weights `added`; count them."""
    visits = 0
    for side in range(2):
        for at in range(
            nodes.spans[branch if side else node, side], nodes.spans[node if side else branch, side]
        ):
            row, reached = nodes.rows[at], np.int64(branch)
            while nodes.covariate[reached] != LEAF:
                reached = nodes.left[reached] + 1 - np.int64(row_goes_left(nodes, reached, ranked, row))
                visited[visits] = reached
                visits += added[reached, 0] + added[reached, 1] == 0
                added[reached, 0] += weights[row, 0]
                added[reached, 1] += weights[row, 1]
    return visits


@inline_kernel
def _list_reachable(nodes: Nodes, order: Array) -> int:
    """Write the tree's nodes to `order`, level by level, and count them."""
    order[0], done, count = 0, 0, 1
    while done < count:
        node = order[done]
        if nodes.covariate[node] != LEAF:
            order[count], order[count + 1] = nodes.left[node], nodes.left[node] + 1
            count += 2
        done += 1
    return count


@kernel
def prune_globally(nodes: Nodes, counts: Array, chained: Array, most_leaves: int) -> int:
    """Cut the subtrees that save the fewest errors a leaf; return the number of leaves that remain.

    It stops before the training errors have grown by one standard error, but not above `most_leaves`.
    """
    order, below = np.zeros(len(counts), np.int32), np.zeros((len(counts), 2))  # Errors and leaves.
    allowed = -1.0
    while True:
        weakest, least, cost = -1, np.inf, 0.0
        for at in range(_list_reachable(nodes, order) - 1, -1, -1):
            node = order[at]
            own, left = min(counts[node, 0], counts[node, 1]), nodes.left[node]
            if nodes.covariate[node] == LEAF:
                below[node, 0], below[node, 1] = own, 1
                continue
            below[node, 0], below[node, 1] = (
                below[left, 0] + below[left + 1, 0],
                below[left, 1] + below[left + 1, 1],
            )
            saving = own - below[node, 0]
            if node and not chained[node] and saving < least * (below[node, 1] - 1):
                weakest, least, cost = node, saving / (below[node, 1] - 1), saving
        if allowed < 0:
            allowed = below[0, 0] + np.sqrt(below[0, 0] * (1 - below[0, 0] / (counts[0, 0] + counts[0, 1])))
        if weakest < 0 or (below[0, 0] + cost > allowed and below[0, 1] <= most_leaves):
            return int(below[0, 1])
        nodes.covariate[weakest] = LEAF


@kernel
def label_leaves(nodes: Nodes, counts: Array, chained: Array) -> tuple[Array, Array, Array, Array, Array]:
    """Return the node arrays of `Trees`, with each leaf's confidence, negative if it predicts absence.

    Leaves of one test that predict the same class count as one.
    """
    order = np.zeros(len(counts), np.int32)
    count, words = _list_reachable(nodes, order), len(nodes.subsets) // len(nodes.rows)
    covariate, value = np.zeros(count, np.int32), np.zeros(count, np.float32)
    left, subset = np.zeros(count, np.int32), np.zeros(count, np.int32)
    subsets = np.zeros(count // 2 * words, np.uint32)
    test, pooled = np.zeros(count, np.int32), np.zeros((2 * count, 2))
    placed, words_used = 1, 0
    for at in range(count):
        node = order[at]
        covariate[at], value[at], subset[at] = nodes.covariate[node], nodes.value[node], NO_SUBSET
        if covariate[at] == LEAF:
            test[at] = 2 * test[at] + (counts[node, 1] > counts[node, 0])
            pooled[test[at], 0] += counts[node, 0]
            pooled[test[at], 1] += counts[node, 1]
            continue
        test[placed] = test[placed + 1] = test[at] if chained[node] else at
        left[at], placed = placed, placed + 2
        if nodes.subset[node] != NO_SUBSET:
            value[at], subset[at] = 0, words_used
            for word in range(words):
                subsets[words_used + word] = nodes.subsets[nodes.subset[node] + word]
            words_used += words
    for at in range(count):
        if covariate[at] == LEAF:
            predicted = test[at] % 2
            prior = counts[0, predicted] / (counts[0, 0] + counts[0, 1])
            confidence = (pooled[test[at], predicted] + prior) / (
                pooled[test[at], 0] + pooled[test[at], 1] + 1
            )
            value[at] = confidence if predicted else -confidence
    return covariate, value, left, subset, subsets[:words_used]
