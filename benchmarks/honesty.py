"""How close the headline comes to the true accuracy of the map, on simulated landscapes.

    scripts/benchmark honesty [PART ...] [--landscapes 100] [--first-seed 0]

The parts are quantities, zones, presences, traps, designs and macedonia; the last needs SPATIALCV_SHARED. Each run has
the default models, folds and repeats under the distance-matched scheme. The truth is scored on cells that were not
sampled, except in zones.
"""

import argparse
import os
from concurrent.futures import ProcessPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import sample_designs as surveys
from sample_designs import PLACES, SIZE
from tables import show

from spatialcv import core
from spatialcv.core.data.metrics import auc
from spatialcv.core.data.samples import measured_columns
from spatialcv.core.model.mean_error import Nodes, mean_reach
from spatialcv.core.prepare.inputs import load_inputs
from spatialcv.core.prepare.simulation.fields import cluster_weights, draw_cells, random_field
from spatialcv.core.studies.designs.improving import improve

TEST_CELLS, MAP_CELLS = 4000, 20_000
ZONED = ("random", "40 clusters", "12 clusters", "mostly lowland")


def quiet(threads=1):
    return core.Job(threads, on_warning=lambda message: None)


def train(table, cells, y, rng):
    """As the mapping tools do."""
    spread = np.sort(rng.choice(SIZE**2, MAP_CELLS, replace=False))
    samples = core.Samples.from_arrays(
        table.iloc[cells],
        y,
        PLACES[cells],
        map_coordinates=PLACES[spread],
        map_x=table.iloc[spread],
        job=quiet(),
    )
    return core.train_model(samples, core.Procedure(non_negative=True), "knndm", job=quiet())


def features_at(model, table, cells):
    return model.features(measured_columns(table.iloc[cells], model.covariates), PLACES[cells])


def judge(found, table, test, y):
    """Set a run's claims beside the truth at the cells `test`."""
    model, figures, verdict = found.model, found.headline.figures(), found.headline.verdict
    features = features_at(model, table, test)
    index, inside, distances = model.assess(features)
    predicted, index, distances, y = (
        each[inside == 1] for each in (model.predict_at(features), index, distances, y)
    )
    plain = found.validation.leading.score()
    row = {"% inside": 100 * inside.mean(), "verdict": verdict.key if verdict else ""}
    if model.intervals:
        truth = np.sqrt(np.mean((predicted - y) ** 2))
        lower, upper = model.intervals.limits(predicted, index, 0.9, distances)
        row |= {"plain": 100 * (plain / truth - 1), "headline": 100 * (figures["score"] / truth - 1)}
        row |= by_level((lower <= y) & (y <= upper), predicted)
    else:
        truth = auc(y, predicted)[0]
        row |= {"truth": truth, "headline": figures["score"] - truth, "nearby": figures["auc_nearby"] - truth}
    return row | {"% interval holds": 100.0 * (figures["lower"] <= truth <= figures["upper"])}


def by_level(held, predicted):
    rank = np.argsort(np.argsort(predicted)) / len(predicted)
    fifths = {f"% held {fifth + 1}": 100 * held[(5 * rank).astype(int) == fifth].mean() for fifth in range(5)}
    return fifths | {"% held top tenth": 100 * held[rank >= 0.9].mean()}


def judge_zones(model, table, y, rng):
    """Squares of 9 ha and of 225 ha, and the whole. An even sample of a large zone's cells stands for it."""
    zones = {"whole": [rng.choice(SIZE**2, 6000, replace=False)]}
    for name, side, count in (("small", 10, 8), ("medium", 50, 2)):
        square = (np.arange(side)[:, None] * SIZE + np.arange(side)).ravel()
        corners = rng.integers(SIZE - side, size=(count, 2)) @ [SIZE, 1]
        zones[name] = [rng.permutation(corner + square)[:600] for corner in corners]
    every = [cells for own in zones.values() for cells in own]
    features, ends = features_at(model, table, np.concatenate(every)), np.cumsum([0, *map(len, every)])
    means = np.add.reduceat(model.predict_at(features), ends[:-1]) / np.diff(ends)
    nodes = [Nodes(features[start:end][:400], end - start) for start, end in pairwise(ends)]
    reach = mean_reach(model, nodes, 0.9, quiet())
    held = pd.Series(100.0 * (np.abs(means - [y[cells].mean() for cells in every]) <= reach))
    kinds = [f"% of {name} zones held" for name, own in zones.items() for _ in own]
    return held.groupby(kinds).mean().to_dict() | {"span of the whole, %": 200 * reach[0] / means[0]}


def surveyed(seed, targets_of, judged, designs=None):
    rng = np.random.default_rng(seed)
    land, table = surveys.landscape(rng)
    targets, rows = targets_of(land, rng), []
    for design, cells in surveys.designs(land, rng).items():
        test = rng.choice(np.setdiff1d(np.arange(SIZE**2), cells), TEST_CELLS, replace=False)
        for name, y in targets.items() if design in (designs or [design]) else ():
            found = train(table, cells, y[cells], rng)
            rows.append({"case": f"{design}, {name}", **judged(found, table, test, y)})
    return rows


def at_cells(found, table, test, y):
    return judge(found, table, test, y[test])


def quantities(seed):
    """RMSE: the estimate's error in % of the truth, and what the 90% limits hold in each fifth of the predictions"""
    return surveyed(seed, surveys.quantities, at_cells)


def zones(seed):
    """How often the 90% limits hold a zone's true mean"""

    def in_zones(found, table, _, y):
        return {"verdict": "", **judge_zones(found.model, table, y, np.random.default_rng(seed))}

    return surveyed(seed, surveys.quantities, in_zones, ZONED)


def presences(seed):
    """AUC: the estimate minus the truth"""

    def drawn(land, rng):
        return {"presence": 1.0 * (rng.random(SIZE**2) < land.susceptibility.ravel())}

    return surveyed(seed, drawn, at_cells)


def traps(seed):
    """Inventories, and runs that need a verdict: the estimate minus the truth"""
    rng = np.random.default_rng(seed)
    land, table = surveys.landscape(rng)
    odds, roads = land.susceptibility / (1 - land.susceptibility), surveys.road_distance(rng)
    future, rows = surveys.inventory(odds, rng, count=TEST_CELLS), []
    for case, seen, own in (
        ("even inventory", 1, table),
        ("road-side inventory", roads <= 90, table.assign(roads=roads.ravel())),
    ):
        found = train(own, *surveys.inventory(odds * seen, rng), rng)
        rows.append({"case": case, **judge(found, own, *future)})

    noise = pd.DataFrame({name: random_field(SIZE, 60, rng).ravel() for name in "abcde"})
    apart = surveys.inventory(1.0 * surveys.disc(80, 80, 50), rng, surveys.disc(200, 200, 50))
    runs = {"classes in separate valleys": train(noise, *apart, rng)}
    cells = list(surveys.designs(land, rng).values())[seed % 5]
    y = surveys.quantities(land, rng)["skewed"][cells]
    runs["an IDW surface as a covariate"] = train(
        table.assign(idw=surveys.inverse_distance(cells, y)), cells, y, rng
    )
    return rows + [
        {"case": case, "verdict": found.headline.verdict.key if found.headline.verdict else ""}
        for case, found in runs.items()
    ]


def designs(seed):
    """The true RMSE after 50 more samples, in % of that from 100 in clusters; and totals from 300 random samples"""
    rng = np.random.default_rng(seed)
    land, table = surveys.landscape(rng)
    y, first = (
        surveys.quantities(land, rng)["skewed"],
        draw_cells(cluster_weights(SIZE, 10, 9, rng), 100, rng),
    )
    free = rng.permutation(np.setdiff1d(np.arange(SIZE**2), first))
    test, offered = free[:TEST_CELLS], free[TEST_CELLS:][:MAP_CELLS]

    def fitted(cells):
        model = train(table, cells, y[cells], rng).model
        return model, np.sqrt(np.mean((model.predict_at(features_at(model, table, test)) - y[test]) ** 2))

    model, before = fitted(first)
    added = {
        "designed": offered[improve(model, features_at(model, table, offered), 50, rng, quiet())],
        "random": offered[-50:],
    }
    row = {name: 100 * fitted(np.append(first, more))[1] / before for name, more in added.items()}
    row["% of landscapes where designed is better"] = 100.0 * (row["designed"] < row["random"])
    span = judge_zones(fitted(offered[:300])[0], table, y, rng)["span of the whole, %"]
    return [{"case": "skewed", "verdict": "", **row, "span of the whole, %": span}]


def macedonia():
    """Each fifth of the profiles in turn is held out of the whole run, with all others in its cell."""
    folder = Path(os.environ["SPATIALCV_SHARED"], "data", "macedonia")
    source = core.SampleSource(folder / "soc_points.gpkg", "SOC", sorted((folder / "rasters").glob("*.tif")))
    samples = load_inputs(source, quiet(0), needs_map=True).samples
    cells = np.unique(samples.sites.places, return_inverse=True)[1]
    parts, held, predicted = np.random.default_rng(0).permutation(cells.max() + 1)[cells] % 5, [], []
    for part in range(5):
        rest = samples.subset(np.flatnonzero(parts != part))
        model = core.train_model(rest, core.Procedure(non_negative=True), "knndm", job=quiet(0)).model
        features, y = samples.features[parts == part], samples.y[parts == part]
        (index, _, distances), values = model.assess(features), model.predict_at(features)
        lower, upper = model.intervals.limits(values, index, 0.9, distances)
        held.append((lower <= y) & (y <= upper))
        predicted.append(values)
    show(
        "Held-out Macedonian profiles, by the 90% limits",
        [by_level(np.concatenate(held), np.concatenate(predicted))],
    )


def summarise(rows):
    """Medians of errors, and means of what is a share already."""
    cases = rows.assign(**{"% verdict": 100.0 * (rows.pop("verdict") != "")}).groupby("case", sort=False)
    shares = [name for name in cases.obj if name.startswith("%") and name != "% inside"]
    return cases.median().assign(**cases[shares].mean()).reset_index()


def main():
    parts = {part.__name__: part for part in (quantities, zones, presences, traps, designs, macedonia)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--landscapes", type=int, default=100)
    parser.add_argument("--first-seed", type=int, default=0)
    options = parser.parse_args()
    for part in (parts[name] for name in options.parts or parts):
        if part is macedonia:
            macedonia()
            continue
        with ProcessPoolExecutor() as pool:
            found = pool.map(part, range(options.first_seed, options.first_seed + options.landscapes))
            rows = pd.DataFrame([row for own in found for row in own])
        show(f"{part.__doc__}; {options.landscapes} landscapes", summarise(rows))


if __name__ == "__main__":
    main()
