"""Numbers and lists as people read them."""

from collections.abc import Iterable

import numpy as np


def number(value: float, digits: int = 3) -> str:
    """A number for people: `digits` significant figures, never an exponent for ordinary sizes."""
    if not np.isfinite(value):
        return "n/a"
    if value == 0 or not 1e-5 <= abs(value) < 1e9:
        return f"{value:.{digits}g}"
    decimals = max(0, digits - 1 - int(np.floor(np.log10(abs(value)))))
    return f"{value:,.{decimals}f}".replace("-", "−")


def distance(metres: float) -> str:
    return f"{number(metres / 1000, 2)} km" if metres >= 1000 else f"{number(metres, 2)} m"


def series(words: Iterable[object]) -> str:
    """As in "a, b and c"."""
    *others, last = map(str, words)
    return f"{', '.join(others)} and {last}" if others else last


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def percent(share: float) -> str:
    """A small share is never rounded to nothing."""
    return "Less than 0.1%" if 0 < share < 0.001 else f"{share:.1%}"


def round_down(value: float) -> float:
    """To 1, 2 or 5 times a power of ten."""
    power = 10.0 ** np.floor(np.log10(value))
    return float(max(step * power for step in (1, 2, 5) if step == 1 or step * power <= value))


def with_unit(text: str, unit: str) -> str:
    """As in "RMSE (t/ha)"."""
    return f"{text} ({unit})" if unit else text
