"""Clean samples from a spreadsheet or a point layer."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..core.prepare.profiles.units import CARBON_UNITS, PEDOTRANSFER
from .shared import covariates, define, running
from .shared.base import Algorithm
from .shared.compat import POINTS, TABLE, tr
from .shared.run import Run

if TYPE_CHECKING:
    from ..core.prepare.profiles.horizons import Horizons


def _horizon_parameters() -> list[Any]:
    unit = tr("In the unit of the depth fields. For splines and stocks that must be centimetres.")
    together = tr("Set the profile, top and bottom fields to average each profile's horizons over a depth.")
    return [
        define.field("PROFILE_FIELD", tr("Soil profile field"), together, optional=True),
        define.field("TOP_FIELD", tr("Field with the horizon's top"), together, optional=True),
        define.field("BOTTOM_FIELD", tr("Field with the horizon's bottom"), together, optional=True),
        define.number("DEPTH_FROM", tr("From depth"), unit, 0, lowest=None),
        define.number("DEPTH_TO", tr("To depth"), unit, 20, lowest=None),
        define.text(
            "DEPTHS",
            tr("Or several depths"),
            tr("As in 0-30; 30-100, or GlobalSoilMap for its six. Each gives fields such as soc_0_30."),
        ),
        define.flag(
            "SPLINE",
            tr("Use equal-area splines"),
            tr(
                "A smooth curve through each profile is averaged. It suits ranges that are thinner than the horizons."
            ),
        ),
        define.flag(
            "BEDROCK",
            tr("Profiles end on bedrock"),
            tr("A shallow profile is then kept, and its stock ends where it does."),
        ),
    ]


def _stock_parameters() -> list[Any]:
    return [
        define.flag(
            "STOCK", tr("Calculate the carbon stock (t/ha)"), tr("From the field to predict, as 'stock'.")
        ),
        define.choice(
            "CARBON_UNIT",
            tr("Unit of the carbon field"),
            tr("A stock needs it. It is never guessed: a wrong one is out by a factor of ten."),
            [tr("Not stated"), *CARBON_UNITS],
        ),
        define.field(
            "DENSITY_FIELD",
            tr("Bulk density field"),
            tr(
                "Of the fine earth, in g/cm³ or kg/m³. Where it is missing or impossible, it is estimated from carbon."
            ),
            optional=True,
        ),
        define.field(
            "COARSE_FIELD",
            tr("Coarse fragments field"),
            tr("In per cent by volume; none where it is missing."),
            optional=True,
        ),
    ]


def _profile_details() -> list[Any]:
    return define.advanced(
        define.choice(
            "PEDOTRANSFER",
            tr("Estimate missing densities by"),
            tr("The log says how well it fits the densities that were measured."),
            [name or tr("Nothing: reject those horizons") for name in PEDOTRANSFER.values()],
        ),
        define.field(
            "BEDROCK_FIELD",
            tr("Field with the depth to bedrock"),
            tr("If only some profiles end on rock. It is empty for the others."),
            optional=True,
        ),
        define.number(
            "COVERAGE",
            tr("Least share of the depth with data"),
            tr("A profile whose horizons fill less of it is rejected."),
            0.5,
            highest=1,
        ),
        define.field(
            "AVERAGE_FIELDS",
            tr("Other fields to average"),
            tr("Such as clay or pH. Any other field that changes with depth is left out."),
            optional=True,
            several=True,
        ),
        define.field(
            "SITE_FIELD",
            tr("Profile field of the sites"),
            tr("If it has another name than in the horizons."),
            optional=True,
            of="SITES",
        ),
    )


def _read_horizons(run: Run) -> Horizons | None:
    from ..core.prepare.profiles.horizons import Horizons, Stock, intervals_of

    profile, top, bottom = (run.text(name) for name in ("PROFILE_FIELD", "TOP_FIELD", "BOTTOM_FIELD"))
    density, coarse, unit = (
        run.text("DENSITY_FIELD"),
        run.text("COARSE_FIELD"),
        run.choice("CARBON_UNIT", ("", *CARBON_UNITS)),
    )
    stock = (
        Stock(density, coarse, run.choice("PEDOTRANSFER", list(PEDOTRANSFER)))
        if run.flag("STOCK") or density or coarse
        else None
    )
    intervals, spline, bedrock = (
        intervals_of(run.names("DEPTHS")),
        run.flag("SPLINE"),
        run.text("BEDROCK_FIELD") or run.flag("BEDROCK"),
    )
    if not any([profile, top, bottom, stock, intervals, spline, bedrock, unit]):
        return None
    upper, lower, coverage = (run.number(name) for name in ("DEPTH_FROM", "DEPTH_TO", "COVERAGE"))
    averaged = tuple(run.fields("AVERAGE_FIELDS"))
    return Horizons(
        profile, top, bottom, upper, lower, coverage, averaged, intervals, spline, bedrock, unit, stock
    )


class PrepareSamples(Algorithm):
    GROUP = "prepare"
    MANUAL = "tables"
    TAGS = "soil,carbon,stock,profile,horizon,spline,excel,csv"

    def displayName(self) -> str:
        return tr("Prepare samples")

    def help(self) -> list[str]:
        return [
            tr("Turns a spreadsheet, CSV file or point layer into clean sample points."),
            tr(
                "It reads decimal commas, skips titles and blank rows, and adds the rasters' values. "
                "Every row that cannot be used is listed with its reason. Outliers are flagged, not dropped."
            ),
            tr(
                "Soil profiles with a row for each horizon are averaged over a depth, and can give their carbon "
                "stock. If their coordinates are in a second table, give that as the sites."
            ),
        ]

    def definitions(self) -> list[Any]:
        found = tr("For a table. Not needed if the fields have names such as X and Y, or lon and lat.")
        return [
            define.features("INPUT", tr("Table or points"), tr("A row for each sample or horizon."), [TABLE]),
            define.features(
                "SITES",
                tr("Sites, if they are a table of their own"),
                tr("A row for each soil profile, with its name and its place."),
                [TABLE],
                optional=True,
            ),
            define.field("X_FIELD", tr("X field (easting or longitude)"), found, optional=True),
            define.field("Y_FIELD", tr("Y field (northing or latitude)"), found, optional=True),
            define.crs("CRS", tr("CRS of the coordinates"), tr("For a table. GPS degrees are EPSG:4326.")),
            covariates.target(help=tr("Rows without a usable value here are rejected."), optional=True),
            *_horizon_parameters(),
            *_stock_parameters(),
            *covariates.rasters(tr("Rasters whose values to add")),
            *_profile_details(),
            *define.advanced(
                define.text(
                    "ENCODING",
                    tr("Encoding of a CSV file"),
                    tr(
                        "Excel's plain CSV is windows-1252 in western Europe and the Americas, and its "
                        "'Unicode Text' is utf-16."
                    ),
                    "utf-8",
                ),
                covariates.positive(),
                covariates.task(),
            ),
            *covariates.band_names(),
            *covariates.grid(),
            running.force(),
            running.threads(),
            define.layer_output(
                "OUTPUT",
                tr("Samples"),
                tr("With the covariates and the flag 'outlier'."),
                POINTS,
                optional=False,
            ),
            define.layer_output(
                "REJECTED", tr("Rejected rows"), tr("Each with its row number and the reason.")
            ),
            define.number_output("SAMPLE_COUNT", tr("Samples")),
            define.number_output("REJECTED_COUNT", tr("Rejected rows")),
            define.text_output("FIELD", tr("Field to map")),
        ]

    def execute(self, run: Run) -> None:
        from ..core.prepare.preparation import prepare_samples, wanted_fields
        from .shared.layers import read_table_source
        from .shared.output_layer import OutputLayer

        target, x_field, y_field = (run.text(name) for name in ("TARGET", "X_FIELD", "Y_FIELD"))
        horizons = _read_horizons(run)
        site_field, encoding = run.text("SITE_FIELD"), run.text("ENCODING") or "utf-8"
        wanted, wanted_of_sites = wanted_fields(
            target, x_field, y_field, horizons, run.given("SITES"), site_field
        )
        layer = read_table_source(run, "INPUT", encoding, wanted)
        rasters = covariates.read_rasters(run)
        options: dict[str, Any] = {
            "x_field": x_field,
            "y_field": y_field,
            "crs": run.crs("CRS"),
            "horizons": horizons,
            "sites": read_table_source(run, "SITES", encoding, wanted_of_sites)
            if run.given("SITES")
            else None,
            "site_field": site_field,
            "task": run.choice("TASK", covariates.TASKS),
            "positive": run.text("POSITIVE") or None,
        }
        prepared = run.compute(lambda job: prepare_samples(layer, target, rasters, job=job, **options))
        run.outputs.write("OUTPUT", OutputLayer.prepared(prepared))
        run.outputs.write("REJECTED", OutputLayer(prepared.rejected))
        run.outputs.results.update(
            SAMPLE_COUNT=len(prepared.table), REJECTED_COUNT=len(prepared.rejected), FIELD=prepared.field
        )


ALGORITHM = PrepareSamples
