"""Writes docs/reference.md from the provider. Usage: scripts/python scripts/write_reference.py"""

from pathlib import Path

from qgis.core import QgsApplication

import spatialcv
from spatialcv.algorithms.shared.compat import ADVANCED

PAGE = Path(__file__).resolve().parents[1] / "docs" / "reference.md"
GROUPS = ("map", "use", "prepare", "validate", "study", "predict", "setup")
OPENING = """# Algorithm reference

Generated from the provider by `scripts/write_reference.py`. Names in bold must be given; † marks advanced ones.

On the command line, run `qgis_process run spatialcv:ID --NAME=VALUE`. Options are given by number, as in
`--MODELS=5,6`; several fields as `--FIELDS='a;b'`; and several rasters by repeating `--RASTERS`. An output that is not
named is skipped.
"""


def line(parameter):
    default = parameter.defaultValue()
    default = None if default is None or default == [] or str(default) == "NULL" else default
    required = default is None and not parameter.checkValueIsAcceptable(None)
    name = f"**`{parameter.name()}`**" if required else f"`{parameter.name()}`"
    text = f"{parameter.description()}{' (output)' * parameter.isDestination()}. {parameter.help()}"
    if parameter.type() == "enum":
        text += (
            " Options: "
            + "; ".join(f"{index} {option}" for index, option in enumerate(parameter.options()))
            + "."
        )
    shown = ",".join(map(str, default)) if isinstance(default, list) else "" if default is None else default
    return f"| {name}{' †' * bool(parameter.flags() & ADVANCED)} | {shown} | {text} |"


def reference(provider):
    """The page. A parameter that several tools define alike is described once, at the end."""
    algorithms = [each for each in provider.algorithms() if each.groupId() in GROUPS]
    algorithms.sort(key=lambda each: (GROUPS.index(each.groupId()), each.name()))
    lines = [line(parameter) for each in algorithms for parameter in each.parameterDefinitions()]
    shared = {}
    for own in sorted(lines, key=lambda own: -lines.count(own)):
        if lines.count(own) > 2 and "**" not in own:
            shared.setdefault(own.split("`")[1], own)
    header = ["| Name | Default | Meaning |", "|---|---|---|"]
    parts = [OPENING]
    for algorithm in algorithms:
        own = {parameter.name(): line(parameter) for parameter in algorithm.parameterDefinitions()}
        parts += [
            f"## {algorithm.displayName()} (`{algorithm.name()}`)\n",
            *(f"{text}\n" for text in algorithm.help()),
        ]
        parts += [*header, *(text for text in own.values() if text not in shared.values()), ""]
        if common := [f"`{name}`" for name, text in own.items() if text in shared.values()]:
            parts.append(f"Also the [shared parameters](#shared-parameters) {', '.join(common)}.\n")
        if results := [
            f"`{each.name()}` ({each.description()})"
            for each in algorithm.outputDefinitions()
            if each.name() not in own
        ]:
            parts.append(f"Further results: {'; '.join(results)}.\n")
    return (
        "\n".join([*parts, "## Shared parameters\n", *header, *(shared[name] for name in sorted(shared))])
        + "\n"
    )


if __name__ == "__main__":
    application = QgsApplication([], False)
    application.initQgis()
    plugin = spatialcv.classFactory(None)
    plugin.initProcessing()
    PAGE.write_text(reference(plugin.provider), encoding="utf-8")
