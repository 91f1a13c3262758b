"""The default runs through qgis_process, start-up included: against release 0.1, and as the inputs grow.

    scripts/benchmark defaults [PART ...]

It needs SPATIALCV_SHARED. Kernels are compiled before the clock starts.
"""

import os
import subprocess
from pathlib import Path

import numpy as np
import peers
from command_line import ROOT, CommandLine
from osgeo import gdal
from tables import run_parts
from workloads import NORTH, PATCH, WEST, real, surfaces, survey, terrain, write_stack

from spatialcv import core

RELEASE = "2b7c32c"
SIDE = 4360  # 19 million cells.
ONE_PARTITION = {"SCHEMES": 3, "REPEATS": 1}
TOOLS = {"presence": "mapsusceptibility", "quantity": "mapsoc"}


def companions(task):
    return {"APPLICABILITY": "applicability.tif", "CLASSES" if task == "presence" else "INTERVAL": "more.tif"}


def mapped(run, task, **parameters):
    outputs = {"OUTPUT": "map.tif", "REPORT": "report.html", **companions(task)}
    return run(TOOLS[task], **outputs, **({"TARGET": task} | parameters))


def prepared(folder):
    run = CommandLine(folder)
    run("dependencies")
    return run


def release(folder):
    """The default maps with their default outputs"""
    tree = Path(os.environ["SPATIALCV_HOME"], RELEASE)
    if not tree.exists():
        tree.mkdir()
        archive = subprocess.check_output(["git", "archive", RELEASE], cwd=ROOT)
        subprocess.run(["tar", "-x"], input=archive, cwd=tree, check=True)
    now, before, soil, hills = (
        prepared(folder),
        CommandLine(folder, tree),
        real("macedonia"),
        real("pakistan"),
    )
    classes = [soil / "rasters" / name for name in ("LCEE10.tif", "soilmap.tif")]
    rasters = [path for path in sorted(soil.glob("rasters/*.tif")) if path not in classes]
    ground = {
        "RASTERS": "terrain.tif",
        "CATEGORICAL_RASTERS": [hills / "Geology.tif", hills / "Landcover.tif"],
    }
    now("terraincovariates", DEM=hills / "AW3D30.tif", OUTPUT="terrain.tif")
    now("sampleabsences", INPUT=hills / "landslides.shp", **ground, OUTPUT="points.gpkg")
    carbon = {
        "INPUT": soil / "soc_points.gpkg",
        "TARGET": "SOC",
        "RASTERS": rasters,
        "CATEGORICAL_RASTERS": classes,
    }
    small = {
        "INPUT": "small.gpkg",
        "RASTERS": write_stack(folder / "small.tif", 64, 64, patches := surfaces(5)),
    }
    survey(folder / "small.gpkg", 64, patches, 60)
    for name, task, inputs in (
        ("Macedonia", "quantity", carbon),
        ("Pakistan", "presence", {"INPUT": "points.gpkg", **ground}),
    ):
        mapped(before, task, **small, **ONE_PARTITION)
        spread = {"SPREAD": "spread.tif"} if task == "quantity" else {}
        old, new = mapped(before, task, **inputs), mapped(now, task, **inputs, **spread)
        yield {"Map": name, "0.1 (s)": old, "Now (s)": new, "Ratio": old / new, "Peak (MiB)": now.peak}


def large_maps(folder):
    """19 million cells × 18 real terrain covariates from 3,000 samples, against scikit-learn's 500-tree forest"""
    run, patches = prepared(folder), terrain(folder)
    stack = write_stack(folder / "stack.tif", SIDE, SIDE, patches)
    table, x = survey(folder / "points.gpkg", SIDE, patches, 3000)
    for task, mtry in (("presence", 4), ("quantity", 6)):
        run("trainmodel", INPUT="points.gpkg", TARGET=task, RASTERS=stack, MODEL="model.scv", **ONE_PARTITION)
        given = {"MODEL": "model.scv", "RASTERS": stack, "OUTPUT": "map.tif"}
        alone, together = run("predictraster", **given), run("predictraster", **given, **companions(task))
        data = core.Samples.from_arrays(x, table[task].to_numpy(), table[["x", "y"]].to_numpy())
        theirs = peers.scikit_learn_map("rf", data, {"mtry": mtry, "trees": 500}, stack, folder / "peer.tif")
        yield {
            "Task": task,
            "Map (s)": alone,
            "scikit-learn (s)": theirs,
            "Ratio": theirs / alone,
            "With its companions (s)": together,
            "Peak (MiB)": run.peak,
        }


def growth(run, task, label, cases):
    before = np.nan
    for size, inputs in cases:
        elapsed = mapped(run, task, **inputs)
        yield {label: size, "Seconds": elapsed, "Times the last": elapsed / before, "Peak (MiB)": run.peak}
        before = elapsed


def with_samples(folder, task):
    patches = terrain(folder)
    stack, cases = write_stack(folder / "stack.tif", PATCH, PATCH, patches), []
    for count in (2500, 25_000, 250_000):
        survey(points := folder / f"{count}.gpkg", PATCH, patches, count)
        cases.append((count, {"INPUT": points, "RASTERS": stack}))
    return growth(prepared(folder), task, "Samples", cases)


def with_covariates(folder, task):
    cases = []
    for count in (10, 100, 1000):
        patches = surfaces(count)[:, :256, :256]
        survey(points := folder / f"{count}.gpkg", 256, patches, 2500)
        cases.append(
            (count, {"INPUT": points, "RASTERS": write_stack(folder / f"{count}.tif", 256, 256, patches)})
        )
    return growth(prepared(folder), task, "Covariates", cases)


def soil_samples(folder):
    """The default map of a quantity: 262,144 cells × 18 real terrain covariates"""
    return with_samples(folder, "quantity")


def landslide_samples(folder):
    """The default map of presence: 262,144 cells × 18 real terrain covariates"""
    return with_samples(folder, "presence")


def soil_covariates(folder):
    """The default map of a quantity: 65,536 cells from 2,500 samples"""
    return with_covariates(folder, "quantity")


def landslide_covariates(folder):
    """The default map of presence: 65,536 cells from 2,500 samples"""
    return with_covariates(folder, "presence")


def linear_model(run, patches):
    survey(run.folder / "points.gpkg", PATCH, patches, 1000)
    small = write_stack(run.folder / "small.tif", PATCH, PATCH, patches)
    run("trainmodel", INPUT="points.gpkg", TARGET="quantity", RASTERS=small, MODELS=1, MODEL="model.scv")
    return {"MODEL": "model.scv", "BY_ORDER": "true", "OUTPUT": "map.tif"}


def stripes(folder):
    """Linear regression on 100 compressed files of 12,000 × 256 cells, where reading is nearly all of the work"""
    run, patches = CommandLine(folder), surfaces(100)
    given, times = linear_model(run, patches), {}
    # Rows that repeat themselves would compress, and decode, far better in strips than real ones do.
    noise = np.random.default_rng(0).normal(0, 0.05, (256, 24 * PATCH))
    for layout, tiled in (("Tiled (s)", "YES"), ("Striped (s)", "NO")):
        options = [f"TILED={tiled}", "COMPRESS=DEFLATE", "ZLEVEL=1"]
        files = [
            write_stack(folder / f"{tiled}{at}.tif", 12_000, 256, [np.tile(own[:256], 24) + noise], options)
            for at, own in enumerate(patches)
        ]
        times[layout] = run("predictraster", RASTERS=files, **given)
    yield times | {"Ratio": times["Striped (s)"] / times["Tiled (s)"]}


def memory(folder):
    """Linear regression on 5 bands: one file, and a VRT of ten"""
    run, patches, tiles = CommandLine(folder), surfaces(5), []
    given, stack = linear_model(run, patches), write_stack(folder / "stack.tif", SIDE, SIDE, patches)
    for index in range(10):
        left, top = WEST + 30 * SIDE * (index % 5), NORTH - 30 * SIDE * (index // 5)
        tiles.append(str(folder / f"{index}.vrt"))
        gdal.Translate(
            tiles[-1], str(stack), outputBounds=[left, top, left + 30 * SIDE, top - 30 * SIDE]
        ).FlushCache()
    gdal.BuildVRT(str(folder / "all.vrt"), tiles).FlushCache()
    for cells, raster in (("19 million", stack), ("190 million", "all.vrt")):
        yield {
            "Cells": cells,
            "Seconds": run("predictraster", RASTERS=raster, **given),
            "Peak (MiB)": run.peak,
        }


def tools(folder):
    """Other tools on 0.26 million cells, and on 4.2 million; Pakistan's DEM mirrored, and a landslide in 1,000 cells"""
    run, patches, rows = prepared(folder), terrain(folder), {}
    for side in (PATCH, 4 * PATCH):
        stack = {"RASTERS": write_stack(folder / "stack.tif", side, side, patches[:8])}
        dem = write_stack(folder / "dem.tif", side, side, [2000 + 500 * patches[0]])
        survey(points := folder / f"{side}.gpkg", side, patches[:8], side**2 // 500)
        run("trainmodel", INPUT=points, TARGET="quantity", **stack, MODEL="model.scv", **ONE_PARTITION)
        slides, saved = {"INPUT": points, "TARGET": "presence"}, {"MODEL": "model.scv", **stack}
        for name, parameters in {
            "slopeunits": {"DEM": dem, "OUTPUT": f"units{side}.gpkg"},
            "factorweights": {**slides, **stack, "OUTPUT": "weights.csv", "REPORT": "report.html"},
            "assessmap": {"MAP": dem, "INPUT": f"{points}|subset=presence=1", "REPORT": "report.html"},
            "summarisezones, of the slope units": {
                **saved,
                "ZONES": f"units{side}.gpkg",
                "OUTPUT": "zones.gpkg",
            },
            "designsamples, 200 by coverage": {**stack, "COUNT": 200, "OUTPUT": "sites.gpkg"},
            "designsamples, by Latin hypercube": {**stack, "COUNT": 200, "METHOD": 2, "OUTPUT": "sites.gpkg"},
            "designsamples, for a model": {**saved, "COUNT": 200, "OUTPUT": "sites.gpkg"},
            "predictraster": {**saved, "OUTPUT": "map.tif", "APPLICABILITY": "applicability.tif"},
            "printmap": {"MAP": "map.tif", "DEM": dem, "INPUT": points, "OUTPUT": "sheet.pdf"},
            "predictpoints, explaining 100 points": {
                **saved,
                "INPUT": f"{points}|subset=fid<=100",
                "EXPLAIN": "true",
                "OUTPUT": "explained.gpkg",
                "REPORT": "report.html",
            },
        }.items():
            elapsed = run(name.partition(",")[0], **parameters, FORCE="true")
            rows.setdefault(name, {"Tool": name}).update({f"{side**2:,} cells (s)": elapsed})
            rows[name][f"Peak at {side} (MiB)"] = run.peak
    return rows.values()


if __name__ == "__main__":
    growing = soil_samples, landslide_samples, soil_covariates, landslide_covariates
    run_parts(__doc__, release, large_maps, *growing, stripes, memory, tools)
