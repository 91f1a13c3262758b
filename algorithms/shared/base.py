"""The base of every algorithm."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsProcessingAlgorithm,
    QgsProcessingException,
    QgsProcessingOutputDefinition,
    QgsProcessingParameterFeatureSource,
    QgsVectorLayer,
)
from qgis.PyQt.QtGui import QIcon

from ...core.runtime.errors import Cancelled, InputError
from ..libraries.check import library_problem
from .compat import tr, with_subdatasets
from .crs import keep_on_main_thread
from .manual import manual_url
from .run import Run
from .topics import arranged

ICONS = Path(__file__).parents[2] / "icons"


def _group_titles() -> dict[str, str]:
    return {
        "map": tr("Map in one step"),
        "use": tr("Use a map"),
        "prepare": tr("Prepare data"),
        "validate": tr("Validate"),
        "study": tr("Study"),
        "predict": tr("Train and predict"),
        "setup": tr("Set up"),
    }


class Algorithm(QgsProcessingAlgorithm):
    """A subclass gives `GROUP`, `displayName`, `help`, `definitions` and `execute`.

    Its id is its module's name without underscores. `MANUAL` is its page of the manual, and `TAGS` are further
    words, parted by commas, by which the Toolbox finds it.
    """

    GROUP = ""
    MANUAL = "reference"
    TAGS = ""
    NEEDS_LIBRARIES = True

    def help(self) -> list[str]:
        """Paragraphs for the dialog's side panel."""
        raise NotImplementedError

    def definitions(self) -> Iterable[Any]:
        """Parameters and number outputs, in the dialog's order."""
        raise NotImplementedError

    def execute(self, run: Run) -> None:
        raise NotImplementedError

    def name(self) -> str:
        return type(self).__module__.rpartition(".")[2].replace("_", "")

    def groupId(self) -> str:
        return self.GROUP

    def group(self) -> str:
        return _group_titles()[self.GROUP]

    def icon(self) -> QIcon:
        return QIcon(self.svgIconPath())

    def svgIconPath(self) -> str:
        return str(ICONS / f"{self.GROUP}.svg")

    def shortDescription(self) -> str:
        return self.help()[0]

    def shortHelpString(self) -> str:
        return "\n".join(self.help())

    def helpUrl(self) -> str:
        return manual_url(self.MANUAL)

    def tags(self) -> list[str]:
        return self.TAGS.split(",")

    def createInstance(self) -> Algorithm:
        return type(self)()

    def initAlgorithm(self, config: Any = None) -> None:
        definitions = list(self.definitions())
        results = [each for each in definitions if isinstance(each, QgsProcessingOutputDefinition)]
        for parameter in arranged(each for each in definitions if each not in results):
            self.addParameter(parameter)
        for result in results:
            self.addOutput(result)

    def checkParameterValues(self, parameters: dict[str, Any], context: Any) -> tuple[bool, str]:
        # Of a file that it cannot open, QGIS says "not found". The run reads it or gives the true cause.
        for name in ("INPUT", "SITES"):
            source = parameters.get(name)
            takes_features = isinstance(self.parameterDefinition(name), QgsProcessingParameterFeatureSource)
            if takes_features and isinstance(source, str) and os.path.isfile(source):  # noqa: PTH113 - or a long URI.
                parameters = parameters | {name: QgsVectorLayer("None", "", "memory")}
        return super().checkParameterValues(with_subdatasets(parameters), context)

    def prepareAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> bool:
        keep_on_main_thread(self, parameters, context)
        return True

    def processAlgorithm(self, parameters: dict[str, Any], context: Any, feedback: Any) -> dict[str, Any]:
        if self.NEEDS_LIBRARIES and (problem := library_problem(thorough=False)):
            raise QgsProcessingException(problem)
        try:
            with Run(self, with_subdatasets(parameters), context, feedback) as run:
                self.execute(run)
            return run.outputs.results
        except InputError as error:
            problem = str(error)
        except Cancelled:
            problem = tr("Cancelled; no output was written.")
        except MemoryError:
            problem = tr("There is not enough memory; lower THREADS, or use fewer samples or covariates.")
        except Exception:
            # Importing every library up front would cost each run a second, so look only after a failure.
            if not (problem := library_problem(thorough=True)):
                raise
        # Raised out here, QGIS shows the sentence alone, without the traceback of its cause.
        raise QgsProcessingException(problem)
