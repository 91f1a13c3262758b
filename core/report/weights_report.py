"""The report of frequency ratios and weights of evidence."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from .methods import methods_paragraph
from .page import Block, Picture, Report, Section, Table
from .palette import DISTINCT
from .run_sections import inflation_section
from .style import FAINT, INK, label, names_of, panels

_MOST_DRAWN, _MOST_CLASSES_DRAWN = 30, 40
_HEADINGS = {
    "class": "Class",
    "area_km2": "Area (km²)",
    "landslides": "Landslide cells",
    "frequency_ratio": "Frequency ratio",
    "w_plus": "W+",
    "w_minus": "W−",
    "contrast": "Contrast",
    "contrast_se": "Its standard error",
    "studentised": "Studentised",
}


def weights_report(
    table: pd.DataFrame, inflation: pd.Series, inventory: str, whole_outlines: bool, warnings: list[str]
) -> Report:
    factors = list(table.groupby("factor", sort=False))
    first, top = factors[0][1], table.loc[table["studentised"].idxmax()]
    lead = [
        f"{first['landslides'].sum():,} of {first['cells'].sum():,} cells hold a landslide of '{inventory}'. They "
        f"most clearly favour the class '{top['class']}' of '{top['factor']}', with {top['frequency_ratio']:.2g} "
        "times the mean density.",
        "A frequency ratio above 1, or a contrast above 0, means more landslides than elsewhere. Each factor is "
        "taken alone, so factors that go together show the same evidence twice. The standard errors take "
        "landslides to be independent, and are too small where they cluster"
        + (" and, as here, where each covers many cells." if whole_outlines else "."),
    ]
    sections = []
    for number, (name, own) in enumerate(factors, start=1):
        blocks: list[Block] = [Table(own[list(_HEADINGS)].rename(columns=_HEADINGS))]
        if number <= _MOST_DRAWN and len(own) <= _MOST_CLASSES_DRAWN:
            blocks.insert(
                0, Picture(f"factor_{number}", _contrasts(own), "Contrasts, with their 95% intervals.")
            )
        sections.append(Section(str(name), blocks))
    counted = "every cell that it covers" if whole_outlines else "the cell at a point inside it"
    methods = (
        f"Each landslide of '{inventory}' was represented by {counted}. For each class of each factor we computed "
        "the frequency ratio, and the weights of evidence with their contrast and its standard error (Bonham-Carter "
        "1994). Continuous factors were cut into bins of about equal area. Where a count was zero, half a landslide "
        "cell, and other cells in proportion, were added inside and outside the class."
    )
    sections += [inflation_section(inflation), methods_paragraph(methods)]
    return Report("Frequency ratios and weights of evidence", lead, sections, warnings=list(warnings))


def _contrasts(own: pd.DataFrame) -> Figure:
    figure, (axes,) = panels(height=0.7 + 0.22 * len(own))
    contrasts, rows = own["contrast"].to_numpy(), np.arange(len(own))
    colours = [DISTINCT[5 if each > 0 else 0] for each in contrasts]
    axes.barh(
        rows,
        contrasts,
        xerr=1.96 * own["contrast_se"].to_numpy(),
        color=colours,
        ecolor=INK,
        error_kw={"lw": 1},
    )
    axes.set_yticks(rows, names_of(own["class"], 45))
    axes.invert_yaxis()
    axes.axvline(0, color=FAINT, linewidth=1)
    label(axes, "Contrast (W+ less W−)")
    return figure
