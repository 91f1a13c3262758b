"""A map in a figure's axes, with its relief, coordinates and scale bar, and what may be drawn over it."""

from __future__ import annotations

from dataclasses import dataclass
from math import ceil
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

from ..runtime.arrays import Array
from ..runtime.wording import round_down
from ..spatial.ground import is_geographic, unit_name
from .style import INK, label, panels

if TYPE_CHECKING:
    from ..predict.backdrop import Backdrop
    from ..predict.written import Map

# Gentler ground than this gradient is not shaded as if it were mountains.
_LEAST_RELIEF = 0.03
_HATCH_PIXELS = 700
# Across one stripe: a dark line, a light one for dark ground, and a tint for patches too small for either.
_HATCH = [(20, 60, 110, 220)] * 2 + [(255, 255, 255, 170)] + [(20, 60, 110, 40)] * 4


@dataclass(frozen=True)
class Frames:
    mapped: Map
    backdrop: Backdrop

    def figure(self, count: int = 1) -> tuple[Figure, list[Any]]:
        height = np.clip((5.6 if count == 1 else 2.6) * self._metres[1] / self._metres[0] + 0.9, 2.6, 6.2)
        return panels(count, height=float(height), sharey=True)

    def draw(self, axes: Any, values: Array, title: str = "", **colouring: Any) -> Any:
        image, grid = self._show(axes, values, **colouring), self.mapped.grid
        if self.backdrop.heights is not None:
            self._show(axes, self._shade(self.backdrop.heights, np.isfinite(values)))
        self._scale_bar(axes)
        axes.set_xlim(self._extent[:2])
        axes.set_ylim(sorted(self._extent[2:]))
        axes.ticklabel_format(style="plain", useOffset=False)
        axes.locator_params(nbins=4 if len(axes.figure.axes) == 1 else 3)
        names = ("Longitude", "Latitude") if is_geographic(grid.crs) else ("Easting", "Northing")
        x, y = (f"{name} ({unit_name(grid.crs)})" for name in names)
        label(axes, x, y if axes.get_subplotspec().is_first_col() else "", title)
        return image

    def mark(self, axes: Any, samples: str) -> None:
        """Add the samples, and hatch the ground outside the area of applicability."""
        size = float(np.clip(2500 / max(len(self.backdrop.x), 1), 1.2, 10))
        look = {"color": "black", "edgecolors": "white", "linewidths": size / 20, "rasterized": True}
        handles = [axes.scatter(self.backdrop.x, self.backdrop.y, size, label=samples, **look)]
        if "applicability" in self.mapped.previews:
            outside = self.mapped.previews["applicability"][1] == 0
            times = ceil(_HATCH_PIXELS / max(outside.shape))
            outside = outside.repeat(times, axis=0).repeat(times, axis=1)
            stripes = np.array(_HATCH, np.uint8)[np.indices(outside.shape).sum(axis=0) % len(_HATCH)]
            self._show(axes, stripes * outside[..., None])
            name = "Outside the area of applicability"
            handles.append(Patch(facecolor="white", edgecolor="#143c6e", hatch="/////", label=name))
        place = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "ncol": 2}
        axes.legend(handles=handles, frameon=False, fontsize=8, markerscale=(12 / size) ** 0.5, **place)

    @property
    def _metres(self) -> Array:
        grid = self.mapped.grid
        return np.multiply(grid.cell_metres(), (grid.width, grid.height))

    @property
    def _extent(self) -> Array:
        grid = self.mapped.grid
        return np.concatenate(grid.coordinates(np.array([0, grid.width]), np.array([grid.height, 0])))

    def _show(self, axes: Any, values: Array, **colouring: Any) -> Any:
        (left, right, bottom, top), (width, height) = self._extent, self._metres
        aspect = abs((right - left) / (top - bottom)) * height / width
        return axes.imshow(values, extent=self._extent, aspect=aspect, interpolation="nearest", **colouring)

    def _shade(self, heights: Array, shown: Array) -> Array:
        """Translucent white and black, for light from the north-west."""
        padded, (width, height) = np.pad(heights, 1, "edge"), self._metres / heights.shape[::-1]
        east = (padded[1:-1, 2:] - padded[1:-1, :-2]) / (2 * width)
        south = (
            (padded[2:, 1:-1] - padded[:-2, 1:-1]) / (2 * height) * -np.sign(self.mapped.grid.geotransform[5])
        )
        facing = np.nan_to_num(east + south) * shown
        light = np.tanh(facing / max(2 * np.sqrt((facing**2).sum() / max(shown.sum(), 1)), _LEAST_RELIEF))
        return np.dstack([*[light > 0] * 3, np.where(light > 0, 0.25, -0.4) * light])

    def _scale_bar(self, axes: Any) -> None:
        metres = round_down(self._metres[0] / 4)
        length = metres / self._metres[0] * abs(self._extent[1] - self._extent[0])
        text = f"{metres / 1000:,g} km" if metres >= 1000 else f"{metres:g} m"
        thickness = abs(self._extent[3] - self._extent[2]) * self._metres[0] / self._metres[1] / 150
        bar = AnchoredSizeBar(
            axes.transData,
            length,
            text,
            "lower left",
            0.3,
            0.4,
            size_vertical=thickness,
            color=INK,
            fontproperties={"size": 8},
        )
        bar.patch.set(alpha=0.8, linewidth=0)
        axes.add_artist(bar)
