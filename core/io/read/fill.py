"""The one rule for undeclared no-data, in rasters and in fields; docs/inputs.md states it for users.

Fill lies beyond all other values, and too far from them to be one of them. How far that is depends on what
else speaks for fill: a number that looks made up, a heap of it, or a place around the edge of a raster.
"""

from __future__ import annotations

from collections.abc import Callable, Collection
from dataclasses import dataclass
from itertools import product

import numpy as np

from ...runtime.arrays import Array

# So many whole numbers may be class codes, between which distance means nothing.
FEW_WHOLE_NUMBERS = 12
# Products flag cloud, water and gaps with a short run of codes.
_MOST_CODES = 4
_INTEGER_LIMITS = 2.0 ** np.array([15, 16, 31, 32])
_SHORT_CODES = np.array([99, 99.9, 99.99, 254, 255])


@dataclass(frozen=True)
class Fill:
    """The `codes` that stand for no data, and the range of the other values, NaN if there are none."""

    codes: tuple[float, ...]
    low: float
    high: float

    def beyond(self, values: Array) -> Array:
        """The fill among values that were not seen at first: only what is plainly made up."""
        unseen = np.unique(values[~((values >= self.low) & (values <= self.high)) & ~np.isnan(values)])
        numbers = unseen.astype(float)
        gap = np.nan_to_num(np.maximum(self.low - numbers, numbers - self.high), nan=np.inf)
        return unseen[_is_made_up(numbers) & (gap > np.abs(numbers) / 2)]


def find_fill(values: Array, nominal: bool = False, named: Collection[float] = ()) -> Fill:
    """Judge a field, shape (rows,), or cells of a raster, shape (rows, columns).

    `nominal` values, such as classes and coordinates, may lie anywhere, so only made-up numbers count among
    them. The `named` values are never fill.
    """
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    distinct, size = distinct.astype(float), len(distinct)
    if size < 2:
        alone = tuple(value for value in distinct.tolist() if _is_made_up(value) and value not in named)
        return Fill(alone, *([np.nan] * 2 if alone or not size else [distinct[0]] * 2))
    for below, above in sorted(product(range(_MOST_CODES + 1), repeat=2), key=sum, reverse=True):
        if below + above >= size:
            continue
        others = _Others(values, distinct[below : size - above], counts[below : size - above], nominal)
        ends = [*range(below), *range(size - above, size)]
        if all(distinct[end] not in named and others.exclude(distinct[end], counts[end]) for end in ends):
            break
    return Fill(tuple(distinct[ends].tolist()), others.distinct[0], others.distinct[-1])


def without_fill(
    numbers: Array,
    owner: str,
    warn: Callable[[str], None],
    nominal: bool = False,
    named: Collection[float] = (),
) -> Array:
    """A field with NaN for its fill."""
    codes = find_fill(numbers, nominal, named).codes
    for code in codes:
        warn(fill_message(owner, code))
    return np.where(np.isin(numbers, codes), np.nan, numbers)


def fill_message(owner: str, code: float) -> str:
    return f"{owner} holds {code:.7g}, far from all its other values, so that was taken as no data."


def _is_made_up(values: Array | float) -> Array:
    """A long run of nines, or the limit of an integer type: what nature hardly ever gives."""
    size = np.maximum(np.abs(values), 1)
    nines = size / 10 ** np.ceil(np.log10(size)) > np.where(np.less(values, 0) & (size < 100), 0.9899, 0.9989)
    at_limit = (np.abs(np.subtract.outer(size, _INTEGER_LIMITS)) <= 2).any(axis=-1)
    power_of_ten = np.log10(size) % 1 == 0
    return (nines & ~power_of_ten & (size > np.where(np.less(values, 0), 98, 998))) | at_limit


@dataclass(frozen=True)
class _Others:
    """The `distinct` values, in order, that would be left of `values`, and their `counts`."""

    values: Array
    distinct: Array
    counts: Array
    nominal: bool

    def exclude(self, value: float, count: int) -> bool:
        """Whether a value beyond these, found `count` times, is too far off to be one of them."""
        nearest = self.distinct[:10] if value < self.distinct[0] else self.distinct[:-11:-1]
        gap, span = abs(value - nearest[0]), self.distinct[-1] - self.distinct[0]
        if not span:  # Two values are a mask.
            return bool(value < 0 and _is_made_up(value) and gap > -value / 2)
        if (_is_made_up(value) and gap > abs(value) / 2) or (gap > 1e6 * span and abs(value) > 1e15):
            return True
        # Zero distance lies one step from the next distance, as that does from the third.
        if count < 2 or gap <= 4 * np.abs(np.diff(nearest)).max():
            return False
        few = len(self.distinct) <= FEW_WHOLE_NUMBERS and not (self.distinct % 1).any()
        short = value >= 254 or not (few or self.nominal)
        if _is_made_up(value) or (short and np.isclose(value, _SHORT_CODES).any()):
            return bool(gap > span / 8)
        if value <= 0 and not self.nominal:
            return bool(gap > span / 200 and gap > span * self._share_for_low(value, count))
        if self.nominal or few or count < 3:
            return False
        # Peat is some 20 spans above mineral soil, and in a heavy tail each value dwarfs the one before.
        heaped = self.values.ndim == 2 and count > 2 * self.counts.max() and count >= 20
        return bool(
            gap > (10 if heaped else 50) * span and (heaped or gap > 500 * np.diff(self.distinct).max())
        )

    def _share_for_low(self, value: float, count: int) -> float:
        """How far off zero or a negative value must be, in spans of the others."""
        if self.values.ndim == 1:
            return 1 / 4 if value < 0 <= self.distinct[0] else 1 if 3 * count < self.counts.sum() else np.inf
        from scipy import ndimage

        held = self.values == value
        outside = ndimage.binary_propagation(
            np.zeros_like(held), mask=held | np.isnan(self.values), border_value=1
        )
        rest = np.bincount(ndimage.label(~held & ~np.isnan(self.values))[0].ravel())[1:]
        # Clearings in a forest, or woods among fields, are scattered. A clip is one clean cut.
        if (held & outside).sum() < 0.95 * count or rest.max() < 0.9 * rest.sum():
            return 1 / 4 if value < 0 <= self.distinct[0] else 1
        # Land falls towards the sea around an island, but not towards the fill around a clip.
        shore = self.values[ndimage.binary_dilation(held) & ~held & ~np.isnan(self.values)]
        low = self.distinct[np.searchsorted(np.cumsum(self.counts), self.counts.sum() / 4)]
        surrounds = held[[0, 0, -1, -1], [0, -1, 0, -1]].all()
        return 0 if surrounds and len(shore) and np.median(shore) > low else 1 / 8
