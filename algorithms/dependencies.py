"""Reports on the libraries that the other algorithms need, and installs missing ones if asked."""

from __future__ import annotations

import sys
from importlib.util import find_spec
from typing import Any

from ..core.runtime.compiling import compiling_problem
from .libraries.check import LIBRARIES, import_failure, is_blocked, private_folder
from .shared import define
from .shared.base import Algorithm
from .shared.compat import tr
from .shared.run import Run


class Dependencies(Algorithm):
    GROUP = "setup"
    MANUAL = "installing"
    TAGS = "install,python,dependencies"
    NEEDS_LIBRARIES = False

    def displayName(self) -> str:
        return tr("Check libraries")

    def help(self) -> list[str]:
        return [
            tr("Checks the Python libraries that Spatial CV needs, and can install the missing ones."),
            tr(
                "Nothing is installed unless you tick the box. Libraries then go into your QGIS profile, and "
                "everything that came with QGIS stays as it is. It needs an internet connection."
            ),
        ]

    def definitions(self) -> list[Any]:
        return [
            define.flag(
                "INSTALL",
                tr("Install what is missing or broken"),
                tr("Downloads up to about 200 MB with pip."),
            ),
            define.flag(
                "COMPILE",
                tr("Get the default models ready"),
                tr(
                    "Compiles them now, which takes up to a minute once, so that your first map need not wait."
                ),
                True,
            ),
            define.number_output("MISSING", tr("Number of libraries that are missing or broken")),
            define.text_output("STATUS", tr("State of each library")),
        ]

    def execute(self, run: Run) -> None:
        lines, faulty = _survey()
        blocked = compiling_problem()
        if faulty and run.flag("INSTALL") and not blocked:
            from .libraries.installer import install

            run.feedback.pushInfo(tr("Installing {} into {}").format(", ".join(faulty), private_folder()))
            install(faulty, run.feedback.pushConsoleInfo, run.feedback.isCanceled)
            lines, faulty = _survey()
        for line in lines:
            run.feedback.pushInfo(line)
        if not faulty:
            if run.flag("COMPILE"):
                from ..core.workflows.rehearsal import rehearse

                run.feedback.pushInfo(tr("Getting the default models ready."))
                run.compute(rehearse)
            run.feedback.pushInfo(tr("Spatial CV has all that it needs."))
        elif blocked:
            run.feedback.reportError(blocked)
        elif run.flag("INSTALL"):
            run.feedback.pushWarning(tr("Restart QGIS, and run this tool again."))
        else:
            run.feedback.pushWarning(tr("Run this tool again with 'Install' ticked."))
        run.outputs.results.update(MISSING=len(faulty), STATUS="; ".join(lines))


def _survey() -> tuple[list[str], list[str]]:
    """A line on each library, and the names of those that cannot be used."""
    lines, faulty = [], []
    for module, name in LIBRARIES.items():
        if is_blocked(module):
            faulty.append(name)
            lines.append(f"{name}: " + tr("blocked ({})").format(compiling_problem()))
        elif failure := import_failure(module):
            faulty.append(name)
            lines.append(
                f"{name}: " + (tr("broken ({})").format(failure) if find_spec(module) else tr("missing"))
            )
        else:
            lines.append(f"{name}: {getattr(sys.modules[module], '__version__', tr('present'))}")
    return lines, faulty


ALGORITHM = Dependencies
