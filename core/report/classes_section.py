"""The section on susceptibility classes."""

from __future__ import annotations

import numpy as np

from ..studies.findings import Findings
from . import map_figures as figures
from .map_frames import Frames
from .page import Block, Picture, Section, Table

PARTED_BY = {
    "quantile": "quantile breaks, which give each an equal area",
    "natural": "natural breaks",
    "equal": "equal intervals",
    "caught": "the share of held-out landslides that each catches",
    "own": "the given breaks",
}


def classes_section(found: Findings, frames: Frames) -> Section:
    table, mapped, rates, model = found.classes, found.map, found.rates, found.model
    if table is None or not (mapped and rates and model and model.grading):
        return Section("Susceptibility classes", [])
    events, steep = model.target.events, " that is not flat" * bool(model.flat)
    blocks: list[Block] = [
        f"The {len(table)} classes are parted by {PARTED_BY[model.grading.method]}, on the ground that was "
        f"learned from{', less what is flat' * bool(model.flat)}. The model keeps them, so any "
        "other map that it makes has the same breaks."
    ]
    if "classes" in mapped.previews:
        blocks.append(Picture("classes", figures.classes(frames, list(table["class"])), "The classes."))
    headings = {
        "class": "Class",
        "from": "Above",
        "to": "Up to",
        "map_km2": "On this map (km²)",
        "area_km2": "Surveyed area (km²)" if "map_km2" in table else "Area (km²)",
        "area_share": "Share (%)",
        "landslides": events.capitalize(),
        "density": "Per km²",
        "held_out_share": f"Held-out {events} (%)",
        "held_out_density": "Held-out, per km²",
    }
    table = table.assign(
        area_share=100 * table["area_km2"] / table["area_km2"].sum(),
        held_out_share=100 * table["held_out_share"],
    )
    caption = "Flat ground is counted in the lowest class." * bool(model.flat)
    blocks.append(
        Table(table[[name for name in headings if name in table]].rename(columns=headings), caption)
    )
    if len(rates.held_out):
        caption = (
            f"The most susceptible fifth of the ground{steep} catches {np.mean(rates.held_out <= 0.2):.0%} of the "
            f"held-out {events}. The area under the curve is {1 - rates.held_out.mean():.2f} for the prediction rate "
            f"and {1 - rates.success.mean():.2f} for the success rate."
        )
        blocks += [
            f"The final model has seen every {model.target.event}, so its success rate and densities flatter it. For "
            "the prediction rate each is judged on the map of the fold that held it out.",
            Picture("prediction_rate", figures.rate_curves(rates, events), caption),
        ]
    return Section("Susceptibility classes", blocks)
