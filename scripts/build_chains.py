"""Writes the modeler chains in models/.

Run it under the oldest supported QGIS, whose files every later one opens:

    SPATIALCV_QGIS=system scripts/python scripts/build_chains.py
"""

from pathlib import Path

from qgis.analysis import QgsNativeAlgorithms
from qgis.core import (
    QgsApplication,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildDependency,
    QgsProcessingModelOutput,
    QgsProcessingModelParameter,
)
from qgis.core import QgsProcessingModelChildParameterSource as Source
from qgis.PyQt.QtCore import QPointF

import spatialcv

FOLDER = Path(__file__).resolve().parents[1] / "models"


def borrowed(algorithm, name, label=None):
    """One of our algorithms' parameters, with its label and help, as an input of a chain."""
    parameter = (
        QgsApplication.processingRegistry()
        .algorithmById(f"spatialcv:{algorithm}")
        .parameterDefinition(name)
        .clone()
    )
    if label:
        parameter.setDescription(label)
    return parameter


def write_chain(file, title, help, inputs, steps, outputs, conditions=None):
    """`steps` maps an id to its algorithm and sources: input names, (step, output) pairs, {"value": …} or
    {"expression": …}. A step that is in `conditions` runs only if its expression there is true."""
    chain = QgsProcessingModelAlgorithm(title, "Modeler chains")
    chain.setHelpContent({"ALG_DESC": help, "SHORT_DESCRIPTION": help})
    for index, parameter in enumerate(inputs):
        component = QgsProcessingModelParameter(parameter.name())
        component.setPosition(QPointF(130, 50 + 60 * index))
        chain.addModelParameter(parameter, component)
    chain.setParameterOrder([parameter.name() for parameter in inputs])
    for index, (step, (algorithm, sources)) in enumerate(steps.items()):
        child = QgsProcessingModelChildAlgorithm(f"spatialcv:{algorithm}")
        child.setChildId(step)
        child.setDescription(child.algorithm().displayName())
        child.setPosition(QPointF(480 + 130 * index, 80 + 170 * index))
        # The modeler wants a source for every required parameter, even one that keeps its default.
        definitions = [each for each in child.algorithm().parameterDefinitions() if not each.isDestination()]
        defaults = {
            each.name(): {"value": each.defaultValue()}
            for each in definitions
            if each.defaultValue() is not None
        }
        for name, own in (defaults | sources).items():
            child.addParameterSources(
                name, [source(each) for each in (own if isinstance(own, list) else [own])]
            )
        if step in (conditions or {}):
            child.setDependencies([branch(chain, conditions[step], child.position() - QPointF(300, 0))])
        chain.addChildAlgorithm(child)
    for step, names in outputs.items():
        child, made = chain.childAlgorithm(step), {}
        for index, (name, label) in enumerate(names.items()):
            made[label] = QgsProcessingModelOutput(label, label)
            made[label].setChildId(step)
            made[label].setChildOutputName(name)
            made[label].setPosition(child.position() + QPointF(300, 50 * index - 40))
        child.setModelOutputs(made)
    chain.updateDestinationParameters()
    valid, problems = chain.validate()
    if not valid or not chain.toFile(str(FOLDER / file)):
        raise SystemExit(f"{file}: {problems}")


def branch(chain, expression, position):
    condition = QgsProcessingModelChildAlgorithm("native:condition")
    condition.setChildId("wanted")
    condition.setDescription("If it is wanted")
    condition.setConfiguration({"conditions": [{"name": "yes", "expression": expression}]})
    condition.setPosition(position)
    chain.addChildAlgorithm(condition)
    return QgsProcessingModelChildDependency("wanted", "yes")


def source(given):
    if isinstance(given, dict):
        return (
            Source.fromStaticValue(given["value"])
            if "value" in given
            else Source.fromExpression(given["expression"])
        )
    return Source.fromChildOutput(*given) if isinstance(given, tuple) else Source.fromModelParameter(given)


def passed_on(*names):
    return {name: name for name in names}


def main():
    application = QgsApplication([], False)
    application.initQgis()
    QgsApplication.processingRegistry().addProvider(QgsNativeAlgorithms())
    plugin = spatialcv.classFactory(None)
    plugin.initProcessing()
    effort = ("CONTINUOUS_BANDS", "MODELS", "REPEATS", "FORCE", "SEED")
    write_chain(
        "susceptibility.model3",
        "Inventory and DEM to susceptibility map",
        "Makes a validated landslide susceptibility map from an inventory and a DEM, as a start for chains of your "
        "own. Give the surveyed area if landslides were not mapped everywhere.",
        [
            borrowed("sampleabsences", "INPUT", "Landslide inventory"),
            borrowed("terraincovariates", "DEM"),
            borrowed("terraincovariates", "ELEVATION_UNIT"),
            borrowed("mapsusceptibility", "RASTERS"),
            borrowed("mapsusceptibility", "CATEGORICAL_RASTERS"),
            borrowed("sampleabsences", "AREA"),
            *(borrowed("mapsusceptibility", name) for name in effort),
        ],
        {
            "map": (
                "mapsusceptibility",
                {
                    "SURVEYED": "AREA",
                    **passed_on("INPUT", "DEM", "ELEVATION_UNIT", "RASTERS", "CATEGORICAL_RASTERS", *effort),
                },
            ),
        },
        {
            "map": {
                "OUTPUT": "Susceptibility",
                "CLASSES": "Classes",
                "APPLICABILITY": "Applicability",
                "REPORT": "Report",
            }
        },
    )
    table, rasters = ("INPUT", "SITES", "X_FIELD", "Y_FIELD", "CRS"), ("RASTERS", "CATEGORICAL_RASTERS")
    reading = ("PROFILE_FIELD", "TOP_FIELD", "BOTTOM_FIELD", "DEPTH_FROM", "DEPTH_TO", "SPLINE", "BEDROCK")
    reading += (
        "STOCK",
        "CARBON_UNIT",
        "DENSITY_FIELD",
        "COARSE_FIELD",
        "PEDOTRANSFER",
        "COVERAGE",
        "ENCODING",
    )
    write_chain(
        "soc.model3",
        "Soil table and rasters to SOC map",
        "Turns a table of soil samples into points, lists the rows that cannot be used, and makes a validated map "
        "of soil organic carbon with prediction limits. With no rasters, the samples are interpolated by kriging. "
        "For a table with a row for each horizon, set the "
        "profile, top and bottom fields. For a stock in t/ha, state the carbon unit too; the chain then also gives "
        "the total of each zone, or of the whole.",
        [
            *(borrowed("preparesamples", name) for name in table),
            *(borrowed("mapsoc", name) for name in ("TARGET", *rasters, "AREA")),
            *(borrowed("preparesamples", name) for name in reading),
            borrowed("summarisezones", "ZONES"),
            *(borrowed("mapsoc", name) for name in ("TRANSFORM", *effort)),
        ],
        {
            "samples": ("preparesamples", passed_on(*table, "TARGET", *reading, "FORCE")),
            "map": (
                "mapsoc",
                {
                    "INPUT": ("samples", "OUTPUT"),
                    "TARGET": ("samples", "FIELD"),
                    **passed_on(*rasters, "AREA", "TRANSFORM", *effort),
                },
            ),
            "totals": (
                "summarisezones",
                {
                    "MODEL": ("map", "MODEL"),
                    "ZONES": {"expression": "coalesce(@ZONES, @AREA)"},
                    **passed_on(*rasters, "FORCE"),
                },
            ),
        },
        {
            "samples": {"REJECTED": "Rejected"},
            "map": {
                "OUTPUT": "Carbon",
                "INTERVAL": "Limits",
                "SPREAD": "Spread",
                "APPLICABILITY": "Applicability",
                "REPORT": "Report",
            },
            "totals": {"OUTPUT": "Totals"},
        },
        {"totals": "@ZONES IS NOT NULL OR @STOCK OR coalesce(@DENSITY_FIELD, '') <> ''"},
    )


if __name__ == "__main__":
    main()
