"""Users' names in figures: read literally, fitted to their room, kept apart, and in a font that has their letters."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from unicodedata import east_asian_width

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.text import Text

from ..runtime.names import unique_names

_LETTERS_AN_INCH, _MOST_LINES = 14, 3


def literal(text: str) -> str:
    """So that matplotlib does not read it as mathematics."""
    return text.replace("$", r"\$")


def inches_of(text: str) -> float:
    return (len(text) + sum(east_asian_width(letter) in "WF" for letter in text)) / _LETTERS_AN_INCH


def fitted(text: str, inches: float) -> str:
    """Wrapped to that width. If a few lines do not hold it, its middle goes."""
    width = max(int(len(text) * inches / (inches_of(text) or 1)), 8)
    lines = [_short(line, [], _MOST_LINES * width) for line in text.splitlines()]
    return literal("\n".join(textwrap.fill(line, width) for line in lines))


def shortened(names: Iterable[object], most: int) -> list[str]:
    """Names of about `most` letters at most, which keep the part that tells them apart."""
    whole = list(map(str, names))
    short = [_short(name, whole, most) for name in whole]
    return short if len(set(short)) == len(set(whole)) else unique_names(short)


def _short(name: str, others: list[str], most: int) -> str:
    if len(name) <= most:
        return name
    head, tail = most // 2, most - most // 2 - 1
    parting = max((_letters_shared(name, other) for other in others if other != name), default=0)
    if head <= parting < len(name) - tail:
        start = max(parting - tail // 3, head)
        return f"{name[:head]}{'…' * (start > head)}{name[start : start + tail - 1]}…"
    return f"{name[:head]}…{name[-tail:]}"


def _letters_shared(name: str, other: str) -> int:
    unlike = (at for at, (one, two) in enumerate(zip(name, other, strict=False)) if one != two)
    return next(unlike, min(len(name), len(other)))


def complete_fonts(figure: Figure) -> None:
    """Give each text the system's fonts for any letters that matplotlib's own lacks."""
    for text in figure.findobj(Text):
        families = [family for letter in sorted(set(text.get_text())) for family in _families_for(letter)]
        if families:
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), *families])))


@cache
def _families_for(letter: str) -> tuple[str, ...]:
    """The first that has the letter, if the usual one does not."""
    if letter.isascii() or FT2Font(font_manager.findfont("DejaVu Sans")).get_char_index(ord(letter)):
        return ()
    return next(((family,) for family, letters in _system_fonts() if ord(letter) in letters), ())


@cache
def _system_fonts() -> list[tuple[str, frozenset[int]]]:
    """Each family with its letters beyond the European scripts; sans-serif ones first."""
    found = {}
    for path in sorted(font_manager.findSystemFonts()):
        with suppress(OSError, RuntimeError, NotImplementedError):  # Damaged fonts, and bitmap ones.
            font = FT2Font(path)
            if font.family_name not in found and "lastresort" not in font.family_name.lower().replace(
                " ", ""
            ):
                # Its own list may be older than the font.
                font_manager.fontManager.addfont(path)
                found[font.family_name] = frozenset(code for code in font.get_charmap() if code > 0x52F)
    return sorted(found.items(), key=lambda each: "Sans" not in each[0])
