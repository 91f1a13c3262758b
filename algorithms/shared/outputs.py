"""A run's outputs: checked before the work, written aside, and published together at the end."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import (
    QgsDataSourceUri,
    QgsProcessingContext,
    QgsProcessingLayerPostProcessorInterface,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
    QgsProviderRegistry,
    QgsRasterLayer,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ...core.errors import Cancelled, InputError
from ...core.files import require_distinct, staged

if TYPE_CHECKING:
    from .features import Features
    from .run import Run

Style = Callable[[Any], None]
# "memory:", "ogr:dbname=…" and the like; one letter before the colon is a Windows drive.
_PROVIDER_PREFIX = re.compile(r"\w{2,}:")
_EMBEDS_NO_STYLE = (".csv", ".xlsx", ".ods")


class _Styler(QgsProcessingLayerPostProcessorInterface):
    """Styles a layer once QGIS has loaded it."""

    # QGIS holds only the C++ half, so the Python half must be kept alive until it has run.
    waiting: set[_Styler] = set()  # noqa: RUF012

    def __init__(self, style: Style) -> None:
        super().__init__()
        self.style = style
        _Styler.waiting.add(self)

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        self.style(layer)
        layer.triggerRepaint()
        _Styler.waiting.discard(self)


def save_style(path: Path, style: Style) -> None:
    """Write the .qml file that QGIS applies whenever it opens the layer at `path`."""
    layer = (
        QgsRasterLayer(str(path)) if path.suffix.lower() in (".tif", ".tiff") else QgsVectorLayer(str(path))
    )
    style(layer)
    layer.saveNamedStyle(str(path.with_suffix(".qml")))


def _first_table(path: str) -> str | None:
    """The table that QGIS opens when a source names only its file."""
    return next((table.name() for table in QgsProviderRegistry.instance().querySublayers(path)), None)


class Outputs:
    """`results` is what the algorithm returns; number outputs are put there directly."""

    def __init__(self, run: Run) -> None:
        self.results: dict[str, Any] = {}
        self._run = run
        self._inputs: list[tuple[str, str | None]] = []
        self._staging = ExitStack()
        self._paths: dict[str, Path] = {}
        self._sinks: dict[str, Features] = {}
        self._styles: dict[str, Style] = {}

    def protect(self, path: str, table: str | None = None) -> None:
        """Note an input that no output may replace."""
        self._inputs.append((path, table))

    def wanted(self, name: str) -> bool:
        # An output left blank in batch mode arrives as a definition with no path.
        return self._run.given(name) and self._destination(name) != ""

    def path(self, name: str) -> Path | None:
        """Where to write a file or folder output; None if it is not wanted."""
        if name not in self._paths and self.wanted(name) and self._is_file(name):
            run, kind = self._run, self._kind(name)
            resolve = (
                "parameterAsOutputLayer" if kind in ("sink", "rasterDestination") else "parameterAsFileOutput"
            )
            final = self.results[name] = getattr(run.algorithm, resolve)(run.parameters, name, run.context)
            if kind == "folderDestination":
                self._paths[name] = self._staging.enter_context(staged(Path(final) / "_")).parent
            else:
                self._paths[name] = self._staging.enter_context(staged(final))
        return self._paths.get(name)

    def required_path(self, name: str) -> Path:
        path = self.path(name)
        if path is None:
            raise InputError(f"{name} is not set; choose where to save it.")
        return path

    def prepare(self) -> None:
        """Refuse outputs that cannot be written, or that would replace an input or each other."""
        names = [definition.name() for definition in self._run.algorithm.destinationParameterDefinitions()]
        files = [
            self.results[name]
            for name in names
            if self.path(name) and self._kind(name) != "folderDestination"
        ]
        require_distinct(files, [path for path, _ in self._inputs])
        for name in names:
            path = self.path(name)
            if (
                path
                and self._kind(name) == "sink"
                and not QgsVectorFileWriter.driverForExtension(path.suffix)
            ):
                raise InputError(f"'{path.name}' has no ending that QGIS can write; use .gpkg or .csv.")
            if self.wanted(name) and (text := self._destination(name)).startswith("ogr:"):
                uri = QgsDataSourceUri(text.removeprefix("ogr:"))
                same_table = [
                    path for path, table in self._inputs if (table or _first_table(path)) == uri.table()
                ]
                require_distinct([uri.database()], [*same_table, *files])

    def write(self, name: str, features: Features, style: Style | None = None) -> None:
        """Write a table or vector layer, if it is wanted."""
        if path := self.path(name):
            features.save(path, self._run)
        elif self.wanted(name):
            self._sinks[name] = features
        if style:
            self.style(name, style)

    def style(self, name: str, style: Style) -> None:
        """Give a layer its look: in a .qml file beside it, and when QGIS loads it after the run."""
        if not self.wanted(name):
            return
        self._styles[name] = style
        path = self.path(name)
        if path and path.suffix.lower() not in _EMBEDS_NO_STYLE:
            save_style(path, style)

    def load(self, name: str, style: Style | None) -> None:
        """Have QGIS open a result that is no destination parameter, above those asked for before."""
        context, path = self._run.context, self.results[name]
        if context.project():
            context.addLayerToLoadOnCompletion(
                path, QgsProcessingContext.LayerDetails(Path(path).stem, context.project(), name)
            )
            self._styles[name] = style or (lambda layer: None)

    def withdraw(self, name: str) -> None:
        """Take back an output that turned out not to apply, so that QGIS does not try to load it."""
        context, path = self._run.context, self.results.pop(name, None)
        if path and context.willLoadLayerOnCompletion(path):
            context.setLayersToLoadOnCompletion(
                {key: own for key, own in context.layersToLoadOnCompletion().items() if key != path}
            )

    def publish(self) -> None:
        """Fill the sinks that are not files, last because opening one empties it, and move the files in."""
        self._run.check()
        for name, features in self._sinks.items():
            self.results[name] = features.pour(name, self._run)
        self._staging.close()
        context = self._run.context
        for height, (name, style) in enumerate(self._styles.items(), start=1):
            if context.willLoadLayerOnCompletion(self.results[name]):
                details = context.layerToLoadOnCompletionDetails(self.results[name])
                details.setPostProcessor(_Styler(style))
                details.layerSortKey = height  # Read by QGIS 3.32 and later.

    def discard(self) -> None:
        """Delete whatever was staged and not published."""
        self._staging.__exit__(Cancelled, Cancelled(), None)

    def _kind(self, name: str) -> str:
        return self._run.algorithm.parameterDefinition(name).type()

    def _destination(self, name: str) -> str:
        value = self._run.parameters.get(name)
        if isinstance(value, QgsProcessingOutputLayerDefinition):
            value = value.sink
        if isinstance(value, QgsProperty):
            value = value.valueAsString(self._run.context.expressionContext())[0]
        return str(value)

    def _is_file(self, name: str) -> bool:
        if self._kind(name) != "sink":
            return True
        text = self._destination(name)
        return text != "TEMPORARY_OUTPUT" and not _PROVIDER_PREFIX.match(text)
