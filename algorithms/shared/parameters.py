"""A run's parameters as plain values."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any, TypeVar

from qgis.core import QgsProperty

from ...core.runtime.errors import Cancelled, InputError
from .compat import plain
from .crs import wkt_of

Key = TypeVar("Key")


class Parameters:
    """Gives None for what was left out or the algorithm does not have.

    `inputs` lists the file, and the table in it, of whatever has been read: no output may replace those.
    `samples` holds the id of the layer INPUT, which no output should hide.
    """

    def __init__(self, algorithm: Any, parameters: dict[str, Any], context: Any, feedback: Any) -> None:
        self.algorithm, self.parameters = algorithm, parameters
        self.context, self.feedback = context, feedback
        self.inputs: list[tuple[str, str | None]] = []
        self.samples: set[str] = set()

    def protect(self, path: str, table: str | None = None) -> None:
        self.inputs.append((path, table))

    def given(self, name: str) -> bool:
        """Whether a parameter has a value. QGIS would read a missing number as 0 and a missing enum as [0]."""
        definition = self.algorithm.parameterDefinition(name)
        if definition is None:
            return False
        value = plain(self.parameters.get(name))
        value = plain(definition.defaultValue()) if value is None else value
        return isinstance(value, QgsProperty) or not (value is None or value == "" or value == [])

    def _read(self, method: str, name: str) -> Any:
        if not self.given(name):
            return None
        return getattr(self.algorithm, f"parameterAs{method}")(self.parameters, name, self.context)

    def integer(self, name: str) -> Any:
        return self._read("Int", name)

    def number(self, name: str) -> Any:
        return self._read("Double", name)

    def flag(self, name: str) -> bool:
        return bool(self._read("Boolean", name))

    def text(self, name: str) -> str:
        """Text; the parts of an option that was repeated on the command line are joined by semicolons."""
        value = self.parameters.get(name)
        return (
            "; ".join(map(str, value))
            if isinstance(value, list)
            else (self._read("String", name) or "").strip()
        )

    def names(self, name: str) -> list[str]:
        """A typed list, split at semicolons or, if there are none, at commas."""
        text = self.text(name)
        return [part.strip() for part in re.split(";" if ";" in text else ",", text) if part.strip()]

    def numbers(self, name: str) -> list[float]:
        """A typed list of numbers. With decimal commas, semicolons part them."""
        try:
            return [float(part.replace(",", ".")) for part in self.names(name)]
        except ValueError:
            raise InputError(
                f"{name} is '{self.text(name)}', which is no list of numbers; part them with semicolons."
            ) from None

    def fields(self, name: str) -> list[str]:
        return (
            self._read("Strings" if hasattr(self.algorithm, "parameterAsStrings") else "Fields", name) or []
        )

    def choice(self, name: str, keys: Sequence[Key]) -> Key:
        """The key of the chosen option, or the first."""
        return keys[self._read("Enum", name) or 0]

    def choices(self, name: str, keys: Sequence[Key]) -> list[Key]:
        return [keys[index] for index in dict.fromkeys(self._read("Enums", name) or [])]

    def settings(self, **readers: Any) -> dict[str, Any]:
        """The values of those parameters, named as the keys in capitals, that have one."""
        return {name: read(name.upper()) for name, read in readers.items() if self.given(name.upper())}

    def crs(self, name: str) -> str:
        """WKT, or "" if none is set."""
        return wkt_of(self._read("Crs", name))

    def file(self, name: str) -> str:
        path = self._read("File", name)
        self.protect(path)
        return path

    def check(self) -> None:
        if self.feedback.isCanceled():
            raise Cancelled
