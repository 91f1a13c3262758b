"""Numbers as people read them."""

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
