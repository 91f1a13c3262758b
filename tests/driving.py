"""The ways in which users run algorithms, and helpers to make their inputs and read their outputs."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
from osgeo import gdal, ogr, osr


class Result(dict):
    log = ""


def _plain(value):
    if isinstance(value, list | tuple):
        return [_plain(each) for each in value]
    return str(value) if isinstance(value, Path) else value


def run_algorithm(name, feedback=None, context=None, **parameters):
    import processing
    from qgis.core import QgsProcessingFeedback

    feedback = feedback or QgsProcessingFeedback()
    parameters = {key: _plain(value) for key, value in parameters.items()}
    name = name if ":" in name else f"spatialcv:{name}"
    result = Result(processing.run(name, parameters, feedback=feedback, context=context))
    result.log = feedback.textLog()
    return result


def refusal(run, name, **parameters):
    """The message with which an algorithm refuses; it must be free of any traceback."""
    import pytest
    from qgis.core import QgsProcessingException

    with pytest.raises(QgsProcessingException) as caught:
        run(name, **parameters)
    assert "Traceback" not in str(caught.value)
    return str(caught.value)


class CommandLine:
    """`qgis_process` with a profile that holds the plugin under the folder name `folder`."""

    def __init__(self, home, plugin, folder="spatialcv"):
        # Debian's wrapper passes the program a flag that it rejects.
        found = Path(shutil.which("qgis_process"))
        self.program = shutil.which(found.with_suffix(".bin")) or found
        self.environment = os.environ | {"QGIS_CUSTOM_CONFIG_PATH": str(home), "QT_QPA_PLATFORM": "offscreen"}
        plugins = home / "profiles" / "default" / "python" / "plugins"
        plugins.mkdir(parents=True)
        (plugins / folder).symlink_to(plugin)
        subprocess.run([self.program, "plugins", "enable", folder], env=self.environment, capture_output=True)

    def command(self, name, **parameters):
        options = [
            f"--{key}={each}"
            for key, value in parameters.items()
            for each in (value if isinstance(value, list) else [value])
        ]
        return [self.program, "--json", "run", name if ":" in name else f"spatialcv:{name}", *options]

    def attempt(self, name, **parameters):
        return subprocess.run(
            self.command(name, **parameters), env=self.environment, capture_output=True, text=True
        )

    def __call__(self, name, **parameters):
        finished = self.attempt(name, **parameters)
        assert finished.returncode == 0, finished.stderr + finished.stdout
        answer = json.loads(finished.stdout[finished.stdout.index("{") :])
        result = Result(answer["results"])
        result.log = "\n".join(line for lines in answer.get("log", {}).values() for line in lines)
        return result


def _reference(crs):
    reference = osr.SpatialReference()
    reference.SetFromUserInput(crs)
    reference.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return reference


def write_raster(
    path, values, origin=(500_000, 4_000_000), cell=10, crs="EPSG:32633", no_data=None, names=()
):
    """Write shape (rows, columns) or (bands, rows, columns); `origin` is the top left corner."""
    from osgeo import gdal_array

    values = np.asarray(values).reshape(-1, *np.shape(values)[-2:])
    kind = gdal_array.NumericTypeCodeToGDALTypeCode(values.dtype)
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), *values.shape[::-1], kind)
    dataset.SetGeoTransform((origin[0], cell, 0, origin[1], 0, -cell))
    if crs:
        dataset.SetSpatialRef(_reference(crs))
    for index, layer in enumerate(values):
        band = dataset.GetRasterBand(index + 1)
        band.WriteArray(layer)
        if no_data is not None:
            band.SetNoDataValue(no_data)
        if names:
            band.SetDescription(names[index])
    return path


def read_raster(path):
    """Shape (bands, rows, columns)."""
    values = gdal.Open(str(path)).ReadAsArray()
    return values.reshape(-1, *values.shape[-2:])


def write_layer(path, wkts, crs="EPSG:32633", **columns):
    """Write a GeoPackage or shapefile; a column's type is that of its first value."""
    driver = ogr.GetDriverByName("GPKG" if Path(path).suffix == ".gpkg" else "ESRI Shapefile")
    dataset = driver.CreateDataSource(str(path))
    first = ogr.CreateGeometryFromWkt(next(wkt for wkt in wkts if wkt))
    layer = dataset.CreateLayer(Path(path).stem, _reference(crs) if crs else None, first.GetGeometryType())
    columns = {
        name: np.asarray(values, object if isinstance(values, list) else None).tolist()
        for name, values in columns.items()
    }
    for name, values in columns.items():
        kind = {int: ogr.OFTInteger64, float: ogr.OFTReal}.get(type(values[0]), ogr.OFTString)
        layer.CreateField(ogr.FieldDefn(name, kind))
    layer.StartTransaction()
    for index, wkt in enumerate(wkts):
        feature = ogr.Feature(layer.GetLayerDefn())
        if wkt:
            feature.SetGeometry(ogr.CreateGeometryFromWkt(wkt))
        for position, values in enumerate(columns.values()):
            if values[index] is not None:
                feature.SetField(position, values[index])
        layer.CreateFeature(feature)
    layer.CommitTransaction()
    return path


def write_points(path, xs, ys, crs="EPSG:32633", **columns):
    return write_layer(
        path, [f"POINT ({x:.17g} {y:.17g})" for x, y in zip(xs, ys, strict=True)], crs, **columns
    )


def read_table(source):
    """The attributes of a file or of a QGIS layer."""
    if hasattr(source, "getFeatures"):
        rows = [[None if value == None else value for value in f.attributes()] for f in source.getFeatures()]  # noqa: E711
        return pd.DataFrame(rows, columns=source.fields().names())
    if str(source).endswith(".csv"):
        return pd.read_csv(source)
    dataset = ogr.Open(str(source))
    return pd.DataFrame([feature.items() for feature in dataset.GetLayer(0)])


def read_bands(path):
    """A raster's bands by their descriptions."""
    dataset = gdal.Open(str(path))
    bands = [dataset.GetRasterBand(number + 1) for number in range(dataset.RasterCount)]
    return {band.GetDescription(): band.ReadAsArray() for band in bands}


def read_points(path):
    """A point file's attributes, with the coordinates in the columns `_x` and `_y`."""
    dataset = ogr.Open(str(path))
    centres = [feature.GetGeometryRef().Centroid().GetPoint_2D() for feature in dataset.GetLayer(0)]
    return read_table(path).join(pd.DataFrame(centres, columns=["_x", "_y"]))


def cell_centres(shape, origin=(500_000, 4_000_000), cell=10):
    """x and y of the cells that `write_raster` writes."""
    rows, columns = np.indices(shape) + 0.5
    return origin[0] + cell * columns, origin[1] - cell * rows


def box(west, south, east, north):
    return f"POLYGON(({west} {south},{east} {south},{east} {north},{west} {north},{west} {south}))"
