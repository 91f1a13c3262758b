"""Spectral indices from a satellite scene."""

from __future__ import annotations

from typing import Any

from .shared import define, running, sensors
from .shared.base import Algorithm
from .shared.compat import tr
from .shared.run import Run


def _indices() -> dict[str, str]:
    return {
        "ndvi": tr("NDVI (vegetation)"),
        "gndvi": tr("GNDVI (green vegetation)"),
        "evi": tr("EVI (dense vegetation)"),
        "savi": tr("SAVI (sparse vegetation)"),
        "ndmi": tr("NDMI (moisture)"),
        "msi": tr("MSI (moisture stress)"),
        "gci": tr("GCI (chlorophyll)"),
        "bsi": tr("BSI (bare soil)"),
        "ndwi": tr("NDWI (open water)"),
    }


def _colours() -> dict[str, str]:
    return {
        "blue": tr("Blue band"),
        "green": tr("Green band"),
        "red": tr("Red band"),
        "nir": tr("Near-infrared band"),
        "swir1": tr("Short-wave infrared band (1.6 µm)"),
    }


class SpectralIndices(Algorithm):
    GROUP = "prepare"
    MANUAL = "preparing-data"
    TAGS = "soil,ndvi,sentinel,landsat"

    def displayName(self) -> str:
        return tr("Spectral indices")

    def help(self) -> list[str]:
        return [
            tr(
                "Calculates NDVI and other vegetation, moisture and bare-soil indices from a satellite scene."
            ),
            tr(
                "The scene must be one raster with several bands. If each band is a file of its own, "
                "join them with 'Stack covariates' first."
            ),
            tr(
                "Clouds are not removed here; 'Stack covariates' takes the median of several dates without them."
            ),
        ]

    def definitions(self) -> list[Any]:
        by_hand = tr("Needed only where the sensor and the band names do not tell.")
        conversion = tr(
            "Reflectance = value × scale + offset. By default the sensor's, if the values need it. "
            "An offset of 0 confirms that a bright scene has none."
        )
        return [
            define.raster("INPUT", tr("Satellite scene"), tr("Surface reflectance, in several bands.")),
            sensors.sensor(),
            define.choices(
                "INDICES",
                tr("Indices"),
                tr("With none ticked, all for which the scene has the bands."),
                list(_indices().values()),
            ),
            *(define.band(colour.upper(), label, by_hand) for colour, label in _colours().items()),
            *define.advanced(
                define.number("SCALE", tr("Scale"), conversion, None),
                define.number("OFFSET", tr("Offset"), conversion, None, lowest=None),
            ),
            running.threads(),
            define.raster_output("OUTPUT", tr("Spectral indices"), tr("A band for each index.")),
        ]

    def execute(self, run: Run) -> None:
        from ..core.prepare.covariates.spectral import spectral_indices
        from .shared.styles import first_band

        scene, output = run.required_raster("INPUT"), run.outputs.required_path("OUTPUT")
        indices, sensor = run.choices("INDICES", list(_indices())), sensors.read_sensor(run)
        # The dialog sends -1 for "not set".
        numbers = {
            colour: number for colour in _colours() if (number := run.integer(colour.upper()) or 0) > 0
        }
        scale, offset = run.number("SCALE"), run.number("OFFSET")
        bands = run.compute(
            lambda job: spectral_indices(scene, output, indices, sensor, numbers, scale, offset, job)
        )
        run.outputs.style("OUTPUT", first_band(bands[0]))


ALGORITHM = SpectralIndices
