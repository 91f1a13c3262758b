"""The two ways in which a run ends without a result."""

from collections.abc import Iterable


class InputError(ValueError):
    """Input that cannot be used. The message is one sentence: what, why, and the remedy."""


class Cancelled(Exception):
    """The user stopped the run."""


def listed(values: Iterable[object], most: int = 8) -> str:
    """Quote values for a message, cutting a long list short."""
    quoted = [f"'{value}'" for value in values]
    rest = f" and {len(quoted) - most} more" if len(quoted) > most else ""
    return ", ".join(quoted[:most]) + rest
