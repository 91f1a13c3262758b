"""Covariates ranked once, so that any node's rows can be put in order without comparing values."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..kernel import inline_kernel, kernel, lowest_bit

# Up to this many rows, counting smaller ranks beats scanning a bit set.
_TINY_NODE = 12
_ONE, _SIX, _LOW_SIX = np.uint64(1), np.uint64(6), np.uint64(63)


class Ranked(NamedTuple):
    """Training covariates, one row a covariate.

    Attributes
    ----------
    rank : uint32 (covariates, rows)
        Each row's place in the covariate's order, ties broken by row. For a categorical covariate,
        the category's index.
    row : uint32 (covariates, rows)
        The row at each rank.
    value : float32 (covariates, rows)
        The value at each rank.
    levels : int32 (covariates,)
        Number of categories; 0 for a continuous covariate.
    """

    rank: Array
    row: Array
    value: Array
    levels: Array


def rank_covariates(x: Array, levels: Array) -> Ranked:
    """Rank the columns of `x`, shape (rows, covariates)."""
    columns = np.ascontiguousarray(x.T, dtype=np.float32)
    row = np.argsort(columns, axis=1, kind="stable")
    rank = np.empty(row.shape, np.uint32)
    np.put_along_axis(rank, row, np.arange(len(x), dtype=np.uint32), axis=1)
    rank[levels > 0] = columns[levels > 0]
    return Ranked(rank, row.astype(np.uint32), np.take_along_axis(columns, row, 1), levels.astype(np.int32))


@kernel
def rank_bits(rows: int) -> tuple[Array, Array]:
    """Scratch space for `order_ranks`: a bit a rank, and a bit for each word of those."""
    return np.zeros(rows // 64 + 1, np.uint64), np.zeros(rows // 4096 + 1, np.uint64)


@inline_kernel
def order_ranks(
    rank: Array, covariate: Any, rows: Array, start: Any, end: Any, bits: Array, words: Array, ordered: Array
) -> None:
    """Write the ranks of ``rows[start:end]`` on one covariate to `ordered`, lowest first.

    `covariate`, `start` and `end` are uint64. `bits` and `words` come from `rank_bits` and are left zeroed.
    """
    if end - start <= _TINY_NODE:
        for at in range(start, end):
            own = rank[covariate, rows[at]]
            smaller = np.uint64(0)
            for other in range(start, end):
                smaller += np.uint64(rank[covariate, rows[other]] < own)
            ordered[smaller] = own
    else:
        for at in range(start, end):
            place = np.uint64(rank[covariate, rows[at]])
            bits[place >> _SIX] |= _ONE << (place & _LOW_SIX)
            words[place >> np.uint64(12)] |= _ONE << ((place >> _SIX) & _LOW_SIX)
        filled = np.uint64(0)
        for group in range(np.uint64(len(words))):
            occupied = words[group]
            words[group] = 0
            while occupied:
                word = (group << _SIX) + lowest_bit(occupied)
                occupied &= occupied - _ONE
                remaining = bits[word]
                bits[word] = 0
                while remaining:
                    ordered[filled] = (word << _SIX) + lowest_bit(remaining)
                    remaining &= remaining - _ONE
                    filled += _ONE


@inline_kernel
def threshold_between(low: float, high: float) -> Any:
    """A float32 cut with ``low <= cut < high``."""
    middle = np.float32(0.5 * np.float64(low) + 0.5 * np.float64(high))
    return middle if middle < high else np.float32(low)
