"""The report of the entrogram."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ..runtime.wording import counted, distance
from ..studies.entrogram import Entrogram
from .layout import figure_legend, multiples
from .lettering import shortened
from .methods import methods_paragraph
from .page import Block, Picture, Report, Section, Table
from .palette import DISTINCT
from .style import FAINT, distance_unit, label

_PANELS = 24
_KINDS = {False: ("Continuous", DISTINCT[0], "o"), True: ("Categorical", DISTINCT[5], "s")}


def entrogram_report(found: Entrogram) -> Report:
    described, radii = found.covariates, found.curves["radius"].unique()
    caption = (
        "Mean ELSA within each radius. The further a curve lies below its dashed line, the stronger the "
        "autocorrelation. Compare each with its own line: the axes differ."
    )
    pictures: list[Block] = [
        Picture(
            f"entrogram{f'_{page + 1}' if page else ''}",
            _curves(found, described[first : first + _PANELS]),
            caption,
        )
        for page, first in enumerate(range(0, len(described), _PANELS))
    ]
    table = pd.DataFrame(
        {
            "Covariate": described["covariate"],
            "Kind": [_KINDS[each][0] for each in described["categorical"]],
            "Classes or bins": described["classes"],
            "Level if random": described["level"],
            "At 90% of that within": [
                ""
                if np.isnan(level)
                else distance(reach)
                if reach > 0
                else f"more than {distance(radii[-1])}"
                for level, reach in zip(described["level"], described["reach"], strict=True)
            ],
            "Sampled": ~described["exact"],
        }
    )
    sampled = "" if described["exact"].all() else " Large layers and wide neighbourhoods were evenly sampled."
    methods = (
        f"The spatial autocorrelation of {counted(len(described), 'covariate')} was measured by the entrogram: the "
        "mean of the entropy-based local indicator of spatial association (ELSA) in circular neighbourhoods with "
        f"radii from {radii[0]:,.6g} m to {radii[-1]:,.6g} m, in steps of {radii[0]:,.6g} m. Any continuous values "
        f"were cut into bins of equal width.{sampled}"
    )
    sections = [
        Section("The curves", pictures),
        Section("Each covariate", [Table(table)]),
        methods_paragraph(methods),
    ]
    advice = (
        "Test samples that lie closer to the training samples than autocorrelation reaches make a model look better "
        "than it will be in a new area."
    )
    return Report("Entrogram", [found.sentence(), advice], sections, [], list(found.warnings))


def _curves(found: Entrogram, described: pd.DataFrame) -> Figure:
    names = shortened(described["covariate"], 40)
    furthest = found.curves["radius"].max()
    metres, unit = distance_unit(furthest)
    figure, axes, columns = multiples(len(described), 1.9)
    for index, (own, row) in enumerate(zip(axes, described.itertuples(), strict=True)):
        curve, (_, colour, marker) = (
            found.curves[found.curves["covariate"] == row.covariate],
            _KINDS[row.categorical],
        )
        look = {
            "color": colour,
            "marker": marker if len(curve) <= 30 else "",
            "markersize": 2.5,
            "linewidth": 1.2,
        }
        own.plot(curve["radius"].to_numpy() / metres, curve["elsa"].to_numpy(), **look)
        own.plot([0, furthest / metres], [row.level] * 2, "--", color=FAINT, linewidth=1)
        own.set_xlim(0, 1.04 * furthest / metres)
        own.set_ylim(0, 1.1 * own.get_ylim()[1])
        own.locator_params(nbins=4)
        label(own, f"Radius ({unit})", "" if index % columns else "Mean ELSA", names[index])

    kinds = [_KINDS[each] for each in described["categorical"].unique()]
    lines = [
        Line2D([], [], color=colour, marker=marker, markersize=3, label=name)
        for name, colour, marker in kinds
    ]
    figure_legend(
        figure, [*lines, Line2D([], [], linestyle="--", color=FAINT, label="With no autocorrelation")]
    )
    return figure
