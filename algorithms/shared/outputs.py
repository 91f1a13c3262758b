"""A run's outputs: checked before the work, written aside, and published together at the end."""

from __future__ import annotations

import re
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import QgsDataSourceUri, QgsProcessingOutputLayerDefinition, QgsProperty, QgsProviderRegistry

from ...core.io.files import identity
from ...core.io.write.place import DATABASES, Place
from ...core.io.write.staging import Staging
from ...core.runtime.errors import InputError
from . import loading
from .compat import TABLE
from .parameters import Parameters
from .pile import Pile
from .style_files import Style, stage_style

if TYPE_CHECKING:
    from .output_layer import OutputLayer


# "memory:", "postgres:dbname=…" and the like; one letter before the colon is a Windows drive.
_PROVIDER_PREFIX = re.compile(r"\w{2,}:")
_FILE_PREFIX = re.compile(r"(ogr|spatialite):")


class Outputs:
    """`results` is what the algorithm returns; number outputs are put there directly."""

    def __init__(self, run: Parameters) -> None:
        self.results: dict[str, Any] = {}
        self._run = run
        self._staging = Staging()
        self._tables: dict[str, str] = {}
        self._layers: dict[str, Path] = {}
        self._features: dict[str, OutputLayer] = {}
        self._styles: dict[str, Style | None] = {}

    def wanted(self, name: str) -> bool:
        # An output left blank in batch mode arrives as a definition with no path.
        return self._run.given(name) and self._destination(name) != ""

    def path(self, name: str) -> Path | None:
        """Where to write a file or folder output, once `prepare` has run; None if it is not wanted."""
        return self._places[name].path if name in self._places else None

    def required_path(self, name: str) -> Path:
        path = self.path(name)
        if path is None:
            raise InputError(f"{name} is not set; choose where to save it.")
        return path

    def prepare(self) -> None:
        """Refuse outputs that cannot be written, or that would replace an input or each other."""
        self._staging.inputs += [path for path, _ in self._run.inputs]
        databases = [self._destination(name) for name in self._names() if name not in self._places]
        for text in databases:
            if databases.count(text) > 1 and not text.startswith(("memory:", "TEMPORARY_OUTPUT")):
                raise InputError(f"Two outputs go to the table '{_table_of(text)}'; give each its own.")
        for name, table in self._tables.items():
            if self._places[name].in_place:
                self._require_unread(self._places[name].final, table)
            self._try_format(name, table)
        self._staging.open()

    def write(self, name: str, features: OutputLayer, style: Style | None = None) -> None:
        """Write a table or vector layer, if it is wanted."""
        if self.wanted(name):
            self._features[name] = features
        if style:
            self.style(name, style)

    def style(self, name: str, style: Style) -> None:
        """Give a layer its look: in a .qml file beside it, and when QGIS loads it after the run."""
        if self.wanted(name):
            self._styles[name] = style

    def in_folder(self, name: str, path: Path, style: Style | None) -> None:
        """Make a result of a layer that was written into a folder output."""
        self.results[name], self._layers[name] = str(path.parent.parent / path.name), path
        self._styles[name] = style

    def load(self, name: str) -> None:
        """Have QGIS open a result of `in_folder`, above those asked for before."""
        loading.load(self._run.context, self.results[name], name)
        self._styles[name] = self._styles.pop(name)

    def withdraw(self, name: str) -> None:
        """Take back an output that turned out not to apply, so that QGIS does not try to load it."""
        if source := self.results.pop(name, None):
            loading.load_instead(self._run.context, source, None)

    def publish(self) -> None:
        """Write the tables and styles, and then move everything in."""
        self._save_features()
        written = self._staging.settle()
        for place in written:
            for name in (name for name, path in self._layers.items() if path == place.path):
                if name in self.results:
                    self._finish(name, place, written)
        self._run.check()
        self._staging.publish(last=self._pour_features)
        pile = Pile(self._run.samples)
        for height, (name, style) in enumerate(self._styles.items(), start=1):
            loading.style_on_load(self._run.context, self.results.get(name, ""), style, height, pile)

    def discard(self) -> None:
        """Delete whatever was staged and not published."""
        self._staging.close()

    def _save_features(self) -> None:
        for place in self._staging.places:
            if names := [name for name in self._features if self._places.get(name) is place]:
                from ...core.io.write.memory import through_memory

                place.tables = [self._tables[name] for name in names]
                with through_memory(place.path) as file:
                    for name in names:
                        self._features[name].save(file, self._tables[name], self._run)

    def _pour_features(self) -> None:
        """Fill the sinks that are not files, last because opening one empties it."""
        for name, features in self._features.items():
            if name not in self._places:
                self.results[name] = features.pour(name, self._run)

    def _finish(self, name: str, place: Place, written: list[Place]) -> None:
        """Settle the source by which a layer is opened, and its style file."""
        log, table = self._run.feedback.pushInfo, self._tables.get(name, place.final.stem)
        named, style = _table_of(self._destination(name)), self._styles.get(name)
        # A .sqlite file shows a table without geometry only when asked for it by name.
        if (
            place.in_place
            or named
            or (place.final.suffix.lower() == ".sqlite" and not self._is_spatial(name))
        ):
            self._redirect(name, f"{place.final}|layername={table}")
        if place.in_place or named:
            log(f"{name} is the layer '{table}' of '{place.final.name}', whose other contents are kept.")
        elif (reason := stage_style(self._staging, place, style, written)) and style:
            log(f"No style file is saved for '{place.final.name}', since {reason}.")

    def _redirect(self, name: str, source: str) -> None:
        loading.load_instead(self._run.context, self.results[name], source)
        self.results[name] = source

    @cached_property
    def _places(self) -> dict[str, Place]:
        """The place of each output that is a file, a folder, or a table in a file."""
        run, places = self._run, {}
        for name in self._names():
            text, kind = self._destination(name), run.algorithm.parameterDefinition(name).type()
            in_file = _FILE_PREFIX.match(text) or not (
                text == "TEMPORARY_OUTPUT" or _PROVIDER_PREFIX.match(text)
            )
            if kind == "sink" and not in_file:
                continue
            is_layer = kind in ("sink", "rasterDestination")
            resolve = (
                run.algorithm.parameterAsOutputLayer if is_layer else run.algorithm.parameterAsFileOutput
            )
            self.results[name] = resolve(run.parameters, name, run.context)
            if kind == "sink":
                places[name] = self._vector_place(name, text)
            else:
                places[name] = Place(Path(self.results[name]), is_folder=kind == "folderDestination")
            if all(places[name] is not each for each in self._staging.places):
                self._staging.places.append(places[name])
            if is_layer:
                self._layers[name] = places[name].path
        return places

    def _vector_place(self, name: str, text: str) -> Place:
        file, named = self.results[name], _table_of(text)
        if prefix := _FILE_PREFIX.match(text):
            file = QgsDataSourceUri(text[prefix.end() :]).database() or text[prefix.end() :]
        final = Path(file)
        if final.suffix.lower() in (".shp", ".dbf"):
            # GDAL writes these endings in lower case, and a shapefile without geometry is just its .dbf.
            final = final.with_suffix(final.suffix.lower() if self._is_spatial(name) else ".dbf")
        self._redirect(name, file if final.name == Path(file).name else str(final))
        table = self._tables[name] = named or final.stem
        if not (named and final.suffix.lower() in DATABASES):
            return Place(final, tables=[table])
        for place in self._staging.places:
            if place.in_place and identity(place.final) == identity(final):
                if table.lower() in map(str.lower, place.tables):
                    raise InputError(
                        f"The table '{table}' of '{final.name}' is also another output; rename one."
                    )
                place.tables.append(table)
                return place
        return Place(final, tables=[table], in_place=True)

    def _require_unread(self, database: Path, table: str) -> None:
        """Refuse a table that an input is, or that it may read through a VRT."""
        from ...core.io.write.containers import contents

        if table.lower() not in map(str.lower, contents(database)[1]):
            return
        for path, own in self._run.inputs:
            if identity(path) == identity(database):
                read = (own or _first_table(path)).lower() == table.lower()
            else:
                read = identity(database) in self._staging.read(path)
            if read:
                raise InputError(
                    f"The table '{table}' of '{database.name}' is also an input; choose another name."
                )

    def _try_format(self, name: str, table: str) -> None:
        from ...core.io.write.memory import memory_folder
        from .output_layer import OutputLayer

        with memory_folder() as folder:
            file = f"{folder}/{self._places[name].final.name}"
            OutputLayer.trial(self._is_spatial(name)).save(file, table, self._run)

    def _is_spatial(self, name: str) -> bool:
        return self._run.algorithm.parameterDefinition(name).dataType() != TABLE

    def _names(self) -> list[str]:
        names = (each.name() for each in self._run.algorithm.destinationParameterDefinitions())
        return list(filter(self.wanted, names))

    def _destination(self, name: str) -> str:
        value = self._run.parameters.get(name)
        if isinstance(value, QgsProcessingOutputLayerDefinition):
            value = value.sink
        if isinstance(value, QgsProperty):
            value = value.valueAsString(self._run.context.expressionContext())[0]
        return str(value)


def _table_of(destination: str) -> str:
    prefix = _PROVIDER_PREFIX.match(destination)
    return QgsDataSourceUri(destination[prefix.end() :]).table() if prefix else ""


def _first_table(path: str) -> str:
    """The table that QGIS opens when a source names only its file."""
    return next((table.name() for table in QgsProviderRegistry.instance().querySublayers(path)), "")
