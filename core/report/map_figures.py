"""Figures of the map and its companions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.colors import LinearSegmentedColormap, ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from ..data.target import Target
from ..validation.rates import Rates
from .lettering import fitted
from .map_frames import Frames
from .palette import AMOUNT, DISSIMILARITY, DISTINCT, SUSCEPTIBILITY, shades
from .style import FAINT, INK, label, legend, panels
from .tasks.view import TaskView


def _ramp(colours: Sequence[str], low: float, high: float) -> dict[str, Any]:
    return {"cmap": LinearSegmentedColormap.from_list("ramp", colours), "vmin": low, "vmax": high}


def _colour_bar(figure: Figure, image: Any, axes: Any, name: str, extend: str = "neither") -> None:
    bar = figure.colorbar(image, ax=axes, shrink=0.7, extend=extend)
    bar.set_label(fitted(name, 0.8 * figure.get_figheight()), fontsize=9)
    bar.ax.tick_params(labelsize=8)
    bar.outline.set_visible(False)


def main_map(frames: Frames, view: TaskView, target: Target) -> Figure:
    (figure, (axes,)), mapped = frames.figure(), frames.mapped
    image = frames.draw(
        axes, mapped.previews["output"][0], **_ramp(view.colours, *view.span or mapped.stretch())
    )
    frames.mark(axes, target.events.capitalize() if target.classes else "Samples")
    _colour_bar(figure, image, axes, view.map_label.format(target.label), "neither" if view.span else "both")
    return figure


def classes(frames: Frames, names: Sequence[str]) -> Figure:
    figure, (axes,) = frames.figure()
    colours = shades(SUSCEPTIBILITY, len(names))
    values = frames.mapped.previews["classes"][0]
    frames.draw(axes, values, cmap=ListedColormap(colours), vmin=0.5, vmax=len(names) + 0.5)
    patches = [Patch(color=colour, label=name) for colour, name in zip(colours, names, strict=True)]
    axes.legend(handles=patches[::-1], frameon=False, fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
    return figure


def applicability(frames: Frames, threshold: float) -> Figure:
    figure, (left, right) = frames.figure(2)
    index, inside = frames.mapped.previews["applicability"]
    image = frames.draw(
        left, index, "Unlikeness to the samples", **_ramp(DISSIMILARITY, 0, 1.5 * threshold or 1)
    )
    _colour_bar(figure, image, left, "Dissimilarity index", "max")
    colours = ListedColormap([DISTINCT[5], "#dfe5e9"])
    frames.draw(right, inside, "Outside the area of applicability (red)", cmap=colours, vmin=0, vmax=1)
    return figure


def limits(frames: Frames, name: str) -> Figure:
    (figure, axes), mapped = frames.figure(2), frames.mapped
    for own, values, title in zip(
        axes, mapped.previews["interval"], ("Lower limit", "Upper limit"), strict=True
    ):
        image = frames.draw(own, values, title, **_ramp(AMOUNT, *mapped.stretch("interval")))
    _colour_bar(figure, image, axes, name, "both")
    return figure


def spread(frames: Frames, name: str) -> Figure:
    (figure, (axes,)), mapped = frames.figure(), frames.mapped
    colouring = _ramp(DISSIMILARITY, 0, mapped.stretch("spread")[1] or 1)
    _colour_bar(figure, frames.draw(axes, mapped.previews["spread"][0], **colouring), axes, name, "max")
    return figure


def rate_curves(rates: Rates, events: str) -> Figure:
    figure, (axes,) = panels()
    for ranks, name, colour in (
        (rates.success, "Success rate: the final map", DISTINCT[1]),
        (rates.held_out, "Prediction rate: held out", INK),
    ):
        caught = np.append(np.arange(len(ranks) + 1) / len(ranks), 1)
        axes.step(
            100 * np.array([0, *np.sort(ranks), 1]), 100 * caught, where="post", color=colour, label=name
        )
    axes.plot([0, 100], [0, 100], ":", color=FAINT, label="Guessing")
    label(axes, "Share of the area, from most to least susceptible (%)", f"{events.capitalize()} caught (%)")
    legend(axes)
    return figure
