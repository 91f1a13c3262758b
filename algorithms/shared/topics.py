"""The order of a dialog's "Advanced" section. It can have no headings, so each label starts with its topic."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from .compat import ADVANCED, tr


def _topics() -> dict[str, str]:
    return {
        tr("Inventory"): "UNITS HIGHEST BIAS MIN_SLOPE",
        tr("Target"): "POSITIVE TASK TRANSFORM OUTLIERS",
        tr("Map"): "BREAKS CLASS_COUNT BREAK_VALUES LEVEL CELL_SIZE REFERENCE",
        tr("Covariates"): "GEOLOGY GEOLOGY_FIELD FAULTS BY_ORDER FIELDS CATEGORICAL_FIELDS ELEVATION_UNIT "
        "CATEGORICAL_BANDS CONTINUOUS_BANDS NAMES SELECTION TOP_N VIF_LIMIT",
        tr("Models"): "MODELS TUNING DRAWS GRID",
        tr(
            "Validation"
        ): "SCHEMES FOLDS REPEATS GROUP_FIELD FOLD_FIELDS BUFFER BLOCK_SIZE TEST_SHARE THRESHOLD",
        tr("Running"): "FORCE SEED THREADS SCHEDULER",
    }


def arranged(parameters: Iterable[Any]) -> list[Any]:
    """The first screen as it is given; then a tool's own advanced settings, the topics in turn, and the outputs."""
    topic_of = {name: topic for topic, names in _topics().items() for name in names.split()}
    ranks, parameters = {}, list(parameters)
    for each in parameters:
        name, advanced = each.name(), bool(each.flags() & ADVANCED)
        ranks[name] = 2 + len(topic_of) if each.isDestination() else int(advanced)
        if advanced and name in topic_of:
            ranks[name] = 2 + list(topic_of).index(name)
            each.setDescription(f"{topic_of[name]}: {each.description()}")
    return sorted(parameters, key=lambda each: ranks[each.name()])
