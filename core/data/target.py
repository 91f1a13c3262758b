"""The field to predict: which task it poses, and its values as numbers."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..io.read.fill import find_fill, without_fill
from ..io.read.labels import MISSING, label_of, labels_of
from ..io.read.values import numbers_of
from ..runtime.arrays import Array
from ..runtime.errors import InputError, listed
from ..runtime.job import Job
from ..runtime.wording import number, with_unit
from ..stored import Stored, require
from .metrics import IN_TARGET_UNITS, TITLES
from .tasks import PRESENCE, QUANTITY, Task

_PRESENT = {"1", "true", "t", "yes", "y"}
_ABSENT = {"0", "false", "f", "no", "n"}
_MOST_CODES = 8


@dataclass(frozen=True)
class Target(Stored, kind="target"):
    """`classes` holds the labels for absent and present; it is empty for regression.

    `events` is what reports call the presences. `unit` and `depth` are those of a quantity, if they are known.
    """

    name: str
    classes: tuple[str, ...] = ()
    events: str = "presences"
    unit: str = ""
    depth: str = ""

    @property
    def task(self) -> Task:
        return PRESENCE if self.classes else QUANTITY

    @property
    def label(self) -> str:
        """As in "stock (t/ha, 0–30 cm)"."""
        return with_unit(self.name, ", ".join(filter(None, [self.unit, self.depth])))

    @property
    def subject(self) -> str:
        """What a map of it shows."""
        return self.label if self.events == "presences" else "landslide susceptibility"

    def with_unit(self, text: str) -> str:
        return with_unit(text, self.unit)

    def metric_label(self, metric: str) -> str:
        """A metric's title, and the unit if it is in that."""
        return with_unit(TITLES[metric], self.unit * (metric in IN_TARGET_UNITS))

    def amount(self, value: float, digits: int = 3) -> str:
        """As in "15.3 t/ha"."""
        return f"{number(value, digits)} {self.unit}".rstrip()

    def score_text(self, score: float) -> str:
        """As in "RMSE 15.3 t/ha"."""
        return f"{TITLES[self.task.metric]} {self.task.text(score)} {self.unit}".rstrip()

    @property
    def event(self) -> str:
        return self.events[:-1]

    def balance(self, y: Array) -> str:
        """What to say after the number of samples."""
        return f" ({y.sum():,.0f} {self.events} and {len(y) - y.sum():,.0f} absences)" * bool(self.classes)

    def values(self, column: pd.Series, job: Job) -> Array:
        """A field as numbers, with 1 for present and 0 for absent; NaN for anything else."""
        if not self.classes:
            return without_fill(numbers_of(column), f"Field '{column.name}'", job.warn)
        meanings = {_class_key(label): float(index) for index, label in enumerate(self.classes)}
        return np.array(
            [meanings.get(_class_key(label), np.nan) if label else np.nan for label in labels_of(column)]
        )

    def check(self, levels: Array) -> None:
        require(isinstance(self.classes, tuple) and len(self.classes) in (0, 2), "target")
        require(
            [
                isinstance(text, str)
                for text in (self.name, self.events, self.unit, self.depth, *self.classes)
            ],
            "target",
        )


def _class_key(label: str) -> str:
    """What two spellings of one class have in common."""
    key = label.casefold()
    whole, _, decimals = key.replace(",", ".").partition(".")
    if whole.lstrip("-").isdigit() and not decimals.strip("0"):
        key = whole
    return "1" if key in _PRESENT else "0" if key in _ABSENT else key


def learn_target(
    column: pd.Series, task: str = "auto", positive: object = None, job: Job | None = None
) -> Target:
    """Decide what a field holds. `task` is "auto", "classification" or "regression".

    A tool that only maps quantities passes "quantity": its user has not vouched for the field.
    """
    name = str(column.name)
    if task not in ("auto", "classification", "regression", "quantity"):
        raise InputError(f"The task '{task}' is unknown; use 'auto', 'classification' or 'regression'.")
    # A dialog starts on a layer's first field, which is usually its key.
    if name.casefold() in ("fid", "id", "objectid", "ogc_fid") and column.is_unique:
        raise InputError(
            f"Field '{name}' only numbers the points; choose the field that holds your observations."
        )
    labels = [label for label in labels_of(column) if label and label.casefold() not in MISSING]
    classes = {_class_key(label): label for label in reversed(labels)}
    if 2 < len(classes) <= _MOST_CODES:
        numbers = numbers_of(pd.Series(labels, name=name, dtype=object))
        fill = np.isin(numbers, find_fill(numbers).codes)
        classes = {_class_key(label): label for label in np.array(labels, object)[~fill][::-1]}
    if not classes:
        raise InputError(f"Field '{name}' is empty; choose the field that holds what you want to predict.")
    if task in ("regression", "quantity") or (task == "auto" and len(classes) > 2):
        if 2 * np.isfinite(numbers_of(column)).sum() >= len(labels):
            _check_quantity(name, numbers_of(column), task, job or Job())
            return Target(name)
        if task != "auto":
            raise InputError(
                f"Field '{name}' holds text such as {listed(labels, 3)}; choose a field of numbers."
            )
    if len(classes) == 1:
        raise InputError(
            f"Field '{name}' holds only {listed(classes.values())}, but a model needs absences as well as "
            "presences; for a presence-only inventory, leave TARGET empty in 'Map landslide susceptibility', or "
            "run 'Sample absences' (sampleabsences) first."
        )
    if len(classes) > 2:
        raise InputError(
            f"Field '{name}' has {len(classes)} classes ({listed(sorted(classes.values()))}), but "
            "classification needs two; merge them into present and absent."
        )
    named = label_of(positive)
    present = _class_key(named) if named else "1" if set(classes) == {"0", "1"} else None
    if present not in classes:
        fault = f"has no class '{named}'" if named else "does not say which class means present"
        raise InputError(
            f"Field '{name}' {fault}; set POSITIVE to one of {listed(sorted(classes.values()))}."
        )
    (absent,) = set(classes) - {present}
    return Target(name, (classes[absent], classes[str(present)]))


def _check_quantity(name: str, numbers: Array, task: str, job: Job) -> None:
    """Stop at class codes: 1, 2, 3 and so on, any few whole numbers, or 0 and 1 with some slips."""
    numbers = numbers[np.isfinite(numbers) & ~np.isin(numbers, find_fill(numbers).codes)]
    distinct, counts = np.unique(numbers, return_counts=True)
    if task == "regression" or not 1 < len(distinct) <= min(_MOST_CODES, len(numbers) / 3):
        return
    whole, step = not (distinct % 1).any(), distinct[1] - distinct[0]
    counted = whole and distinct[0] in (0, step) and np.all(np.diff(distinct) == step)
    flags = counts[np.isin(distinct, (0, 1))]
    slips = len(flags) == 2 and flags.sum() >= 0.9 * len(numbers)
    fault = f"Field '{name}' holds only {listed(map(label_of, distinct))}, which look like class codes"
    if task == "auto" and (slips or counted or (whole and len(distinct) <= 4)):
        raise InputError(
            f"{fault}; merge them into present and absent or, if they are a quantity, set TASK to regression."
        )
    if slips or (counted and step == 1 and len(distinct) <= 4):
        job.doubt(fault, "choose the field of measurements")
