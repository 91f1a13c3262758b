"""The registry of fold schemes. It imports nothing heavy, so that dialogs can list them at start-up.

A scheme is a module with ``assign(sites, folding, rng, job)``, which yields an array for one repeat
after another: each sample's fold from 0, or `NEVER_TESTED`.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ..errors import InputError, listed

DEFAULT_SEED = 42
NEVER_TESTED = -1
GIVEN = "given"


class Entry(NamedTuple):
    """A scheme's name in dialogs and reports, its module, and whether it keeps one place in one fold."""

    title: str
    module: str
    spatial: bool


# The order gives the numbers of the SCHEMES parameter: only ever append.
SCHEMES = {
    "random": Entry("Random", "random_folds", spatial=False),
    "kmeans": Entry("Spatial clusters (k-means)", "kmeans", spatial=True),
    "blocks": Entry("Spatial blocks", "blocks", spatial=True),
    "knndm": Entry("Distance-matched (kNNDM)", "knndm", spatial=True),
    "group": Entry("Whole groups", "group", spatial=False),
    "split": Entry("Single split", "split", spatial=False),
}


def scheme_title(scheme: str) -> str:
    return "Given folds" if scheme == GIVEN else SCHEMES[scheme].title


@dataclass(frozen=True)
class Folding:
    """How to divide samples into folds.

    Attributes
    ----------
    scheme
        A key of `SCHEMES`, or "given" for the folds that came with the samples.
    buffer
        Metres; training samples this close to a test sample are dropped.
    block_size
        Edge of a block in metres; by default the target's autocorrelation range.
    test_share
        The share that "split" holds out.
    """

    scheme: str = "kmeans"
    folds: int = 5
    repeats: int = 3
    seed: int = DEFAULT_SEED
    buffer: float = 0.0
    block_size: float | None = None
    test_share: float = 0.25

    def __post_init__(self) -> None:
        if self.scheme not in (*SCHEMES, GIVEN):
            raise InputError(f"The scheme '{self.scheme}' is unknown; choose from {listed(SCHEMES)}.")
        if self.folds < 2 or self.repeats < 1 or self.buffer < 0 or not 0 < self.test_share < 1:
            raise InputError(
                "FOLDS must be at least 2, REPEATS at least 1, BUFFER at least 0, and TEST_SHARE between 0 and 1."
            )
