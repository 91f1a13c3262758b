"""The scores of maps, with their intervals, and which of the maps are clearly worse."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from ...data.metrics import auc, goodness
from ...data.resampling import Bootstrap
from ...data.target import Target
from ...data.tasks import PRESENCE, Task
from ...runtime.arrays import Array
from ...runtime.brief import Brief
from .by_area import Hits, Ranking

_CURVE_STEPS = np.linspace(0, 1, 101)


@dataclass(frozen=True)
class Scores(Brief):
    """Maps against the layer `evidence`.

    Attributes
    ----------
    metrics
        A row a map, in the order given.
    rankings
        For landslides, one for each map.
    target, observed, mapped
        For points with a field: its values, and each map's, shape (maps, points).
    weighted, strata
        Whether the points had the weights of a probability sample, and the strata that its intervals come from.
    """

    evidence: str
    metrics: pd.DataFrame
    rankings: list[Ranking]
    target: Target | None = None
    observed: Array = field(default_factory=lambda: np.empty(0))
    mapped: Array = field(default_factory=lambda: np.empty((0, 0)))
    warnings: list[str] = field(default_factory=list)
    weighted: bool = False
    strata: int = 0

    @property
    def task(self) -> Task:
        return self.target.task if self.target else PRESENCE

    def score_text(self, score: float) -> str:
        return self.target.score_text(score) if self.target else f"AUC {PRESENCE.text(score)}"

    @property
    def classes(self) -> pd.DataFrame:
        return self._joined([ranking.classes for ranking in self.rankings])

    @property
    def curves(self) -> pd.DataFrame:
        shares = [np.interp(_CURVE_STEPS, *ranking.curve) for ranking in self.rankings]
        return self._joined(
            [pd.DataFrame({"area_share": _CURVE_STEPS, "landslide_share": own}) for own in shares]
        )

    def _joined(self, tables: list[pd.DataFrame]) -> pd.DataFrame:
        if not tables:
            return pd.DataFrame()
        return (
            pd.concat(tables, keys=self.metrics["map"], names=["map"]).reset_index(0).reset_index(drop=True)
        )

    def sentences(self) -> list[str]:
        """One for each map."""
        text, metric, sentences = self.task.text, self.task.metric, []
        for row in self.metrics.to_dict("records"):
            interval = f" (95% interval {text(row['lower'])} to {text(row['upper'])})" * bool(
                np.isfinite(row["lower"])
            )
            sentence = f"'{row['map']}': {self.score_text(row[metric])}{interval}"
            if self.target and self.task != PRESENCE:
                sentence += f", R² {row['r2']:.2f} and bias {self.target.amount(row['bias'])}"
            elif row["upper"] < 0.5:
                sentence += ", which is worse than guessing; are its values upside down"
            elif not row["lower"] > 0.5:
                sentence += ", which these data cannot tell from guessing"
            sentences.append(sentence + ("?" if sentence.endswith("upside down") else "."))
        return sentences


def area_scores(names: Sequence[str], hits: Hits, rankings: Sequence[Ranking], ground: Array) -> pd.DataFrame:
    """The area under each curve. `ground` is that of the hits."""
    bootstrap, count = Bootstrap.over(ground, hits.features), len(np.unique(hits.features))
    rows, replicates = [], []
    for name, ranking in zip(names, rankings, strict=True):
        score = 1 - np.average(ranking.ranks, weights=hits.weights)
        replicates.append(1 - bootstrap.mean(ranking.ranks, hits.weights))
        lower, upper = PRESENCE.limits(score, bootstrap.reach(replicates[-1]), count)
        caught = np.interp(0.2, *ranking.curve)
        rows.append(
            {"map": name, "n_test": count, "auc": score, "lower": lower, "upper": upper, "top_fifth": caught}
        )
    return _compared(pd.DataFrame(rows), "auc", replicates, bootstrap)


def point_scores(
    names: Sequence[str], task: Task, y: Array, mapped: Array, weights: Array, bootstrap: Bootstrap
) -> pd.DataFrame:
    rows, replicates, mean = [], [], float(np.average(y, weights=weights))
    for name, values in zip(names, mapped, strict=True):
        # Another tool's susceptibility need not be a probability, so only its order is scored.
        scores = (
            {"auc": auc(y, values, weights)[0]}
            if task == PRESENCE
            else task.scores(y, values, np.nan, mean, weights)
        )
        replicates.append(task.replicates(bootstrap, y, [(np.arange(len(y)), values, weights)]))
        reach = bootstrap.reach(replicates[-1])
        scores["lower"], scores["upper"] = task.limits(scores[task.metric], reach, task.evidence(y))
        if task != PRESENCE:
            below, above = bootstrap.reach(bootstrap.mean(values - y, weights))
            scores |= {"bias_lower": scores["bias"] - below, "bias_upper": scores["bias"] + above}
        rows.append({"map": name, "n_test": len(y), **scores})
    return _compared(pd.DataFrame(rows), task.metric, replicates, bootstrap)


def _compared(
    table: pd.DataFrame, metric: str, replicates: Sequence[Array], bootstrap: Bootstrap
) -> pd.DataFrame:
    """Each against the best, on the same blocks, with Bonferroni's allowance for several."""
    top = int(goodness(metric, table[metric].to_numpy()).argmax())
    level, worse = 1 - 0.05 / max(len(table) - 1, 1), []
    for own in replicates:
        gaps = (replicates[top] - own) * goodness(metric, 1.0)
        worse.append(bool(np.median(gaps) > bootstrap.reach(gaps, level)[0]))
    return table.assign(clearly_worse=worse)
