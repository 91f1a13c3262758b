"""A report's structure, and its HTML. All text is escaped by the template."""

from __future__ import annotations

import base64
import io
from dataclasses import dataclass, field
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader
from matplotlib.figure import Figure

from ..io import PathLike
from ..io.write.staging import Staging, write_bytes
from ..runtime.brief import Brief
from ..runtime.job import Job
from ..runtime.wording import number
from .lettering import complete_fonts

_PAGE_DPI, _PRINT_DPI = 130, 300
_MOST_ROWS = 500


@dataclass(frozen=True)
class Table:
    """A `folded` table starts closed."""

    frame: pd.DataFrame
    caption: str = ""
    folded: bool = False

    def cells(self) -> list[list[tuple[str, bool]]]:
        """Each cell's text, and whether it is a number."""
        return [[_cell(value) for value in row] for row in self.frame.head(_MOST_ROWS).to_numpy(object)]

    @property
    def cut(self) -> int:
        return max(0, len(self.frame) - _MOST_ROWS)


def _cell(value: Any) -> tuple[str, bool]:
    if isinstance(value, bool | np.bool_):
        return ("yes" if value else "no"), False
    if value is None or pd.isna(value):
        return "–", True
    if isinstance(value, int | np.integer):
        return f"{value:,}", True
    return (number(float(value)), True) if isinstance(value, float | np.floating) else (str(value), False)


@dataclass(frozen=True)
class Picture:
    """`name` is the stem of its files when figures are saved."""

    name: str
    figure: Figure
    caption: str = ""

    def render(self, kind: str, dpi: int) -> bytes:
        buffer = io.BytesIO()
        complete_fonts(self.figure)
        self.figure.savefig(buffer, format=kind, dpi=dpi, metadata={"Date": None} if kind == "svg" else None)
        return buffer.getvalue()


Block = str | Table | Picture


@dataclass(frozen=True)
class Section:
    """A heading over paragraphs, tables and pictures. An empty one is left out."""

    title: str
    blocks: list[Block]


@dataclass(frozen=True)
class Card:
    """A headline figure. `tone` is "leading" for the one to quote, or "good" or "bad" for a verdict."""

    label: str
    value: str
    note: str = ""
    tone: str = ""


@dataclass(frozen=True)
class Report(Brief):
    """The first screen has the `opening` picture and the `cards`. `lead` gives the result in plain words."""

    title: str
    lead: list[str]
    sections: list[Section]
    cards: list[Card] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    opening: Picture | None = None

    @property
    def pictures(self) -> list[Picture]:
        blocks = [self.opening, *(block for section in self.sections for block in section.blocks)]
        return [block for block in blocks if isinstance(block, Picture)]

    def html(self, job: Job | None = None) -> str:
        images = {}
        for done, picture in enumerate(self.pictures):
            (job or Job()).progress(done / len(self.pictures))
            images[picture.name] = base64.b64encode(picture.render("png", _PAGE_DPI)).decode()
        templates = Environment(
            loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True
        )
        return templates.get_template("page.html").render(report=self, images=images)

    def save(self, page: PathLike | None, figures: PathLike | None = None, job: Job | None = None) -> None:
        """Write the HTML `page`, and each picture as SVG and PNG into the folder `figures`; both are optional."""
        with Staging() as staging:
            file = staging.file(page) if page else None
            folder = staging.folder(figures) if figures else None
            if file:
                write_bytes(file, self.html(job).encode())
            if folder:
                for picture, kind in product(self.pictures, ("svg", "png")):
                    (job or Job()).check()
                    write_bytes(folder / f"{picture.name}.{kind}", picture.render(kind, _PRINT_DPI))
