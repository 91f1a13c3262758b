"""The result of a validation in plain words. It draws nothing, so that the log can have it cheaply."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from math import floor
from statistics import mode

import numpy as np
import pandas as pd

from ..data.metrics import TRIMMED, goodness
from ..data.target import Target
from ..data.tasks import PRESENCE, QUANTITY, Task
from ..folds import scheme_title
from ..learners import AVERAGE, model_name, model_title
from ..runtime.wording import distance, number, series
from .comparison import compare_models, score_interval
from .results import SchemeResult, Validation
from .verdicts import Verdict


class _PresenceWording:
    def skill(self, result: SchemeResult, target: Target) -> str:
        return (
            f". A {target.event} gets a higher value than an absence {result.estimate():.0%} of the time; "
            "guessing gives 50%."
        )

    def flattery(self, gap: float, score: float) -> str:
        return f"by {gap:.3f}" if gap >= 0.005 else ""


class _QuantityWording:
    def skill(self, result: SchemeResult, target: Target) -> str:
        r2 = result.estimate(metric="r2")
        skill = (
            f"explain {r2:.0%} of the variation"
            if r2 >= 0.005
            else "are no better than the mean of the samples"
        )
        unit = "" if target.unit else f" in the unit of '{target.name}'"
        return f". That is the typical error{unit}. The predictions {skill} (R² {r2:.2f})."

    def flattery(self, gap: float, score: float) -> str:
        return f"by understating the error by {gap / score:.0%}" if gap >= 0.005 * score > 0 else ""


_WORDING: dict[Task, _PresenceWording | _QuantityWording] = {
    PRESENCE: _PresenceWording(),
    QUANTITY: _QuantityWording(),
}


@dataclass(frozen=True)
class Headline:
    """The score of the whole procedure under the leading scheme, and what goes with it.

    Attributes
    ----------
    inside
        The share of the map inside the area of applicability, which is all that the score describes.
    nearby
        For a presence map: the AUC against ground near the presences, and how many metres count as near.
    """

    validation: Validation
    verdict: Verdict | None = None
    inside: float = np.nan
    nearby: tuple[float, float] = (np.nan, np.nan)

    def __repr__(self) -> str:
        return f"<{self.sentence()}>"

    @property
    def task(self) -> Task:
        return self.validation.problem.samples.task

    @property
    def events(self) -> str:
        return self.validation.problem.samples.target.events

    @property
    def metric(self) -> str:
        return self.task.metric

    @property
    def model(self) -> str:
        """The model chosen for all samples or, where none was, the one that the rule of choice favours."""
        leading = self.validation.leading
        if leading.choice:
            return leading.choice.model
        if AVERAGE in leading.problem.models:
            return mode([fold.choice.model for fold in leading.folds if fold.choice] or [AVERAGE])
        return leading.ranking()[0]

    def comparison(self) -> pd.DataFrame:
        return compare_models(self.validation.leading)

    def figures(self) -> dict[str, float]:
        """`score` with its `lower` and `upper` limits, `random`, `new_area`, `optimism`, `r2`, `auc_nearby`
        and `share_outside`; NaN if unknown."""
        leading = self.validation.leading
        score, (lower, upper) = leading.estimate(), self.interval
        random, new_area = (
            each.estimate() if each else np.nan for each in map(self.validation.under, ("random", "kmeans"))
        )
        optimism = goodness(self.metric, random) - goodness(self.metric, score)
        r2 = leading.estimate(metric="r2") if self.task.skill == "r2" else np.nan
        return {
            "score": score,
            "lower": lower,
            "upper": upper,
            "random": random,
            "new_area": new_area,
            "optimism": optimism,
            "r2": r2,
            "auc_nearby": self.nearby[0],
            "share_outside": 1 - self.inside,
        }

    def score_text(self, result: SchemeResult) -> str:
        return self.validation.problem.samples.target.score_text(result.estimate())

    @cached_property
    def interval(self) -> tuple[float, float]:
        return score_interval(self.validation.leading)

    def interval_text(self, result: SchemeResult) -> str:
        lower, upper = self.interval if result is self.validation.leading else score_interval(result)
        return (
            f"95% interval {self.task.text(lower)} to {self.task.text(upper)}" if np.isfinite(lower) else ""
        )

    @property
    def withheld(self) -> bool:
        return bool(self.verdict and self.verdict.withholds)

    def scope(self, result: SchemeResult) -> str:
        """For how much of the map a scheme's score holds, to follow the score."""
        if result is not self.validation.leading or not np.isfinite(self.inside):
            return ""
        return f" inside the area of applicability, which is {floor(100 * self.inside)}% of the map"

    def verdict_text(self) -> str:
        return f"{self.verdict.title}. {self.verdict.reason}" if self.verdict else ""

    def sentence(self) -> str:
        """One line for the log and for files' metadata."""
        leading, title = self.validation.leading, model_title(self.model, self.task)
        opening = f"Verdict: {self.verdict_text()} " * bool(self.verdict)
        if self.withheld:
            return f"{opening}No accuracy is claimed for this map. Model: {title}."
        parts = [f"Model: {title}"]
        for result in sorted(self.validation.schemes, key=lambda each: each is not leading):
            detail = ", ".join(
                filter(None, [result.scheme, self.interval_text(result) if result is leading else ""])
            )
            parts.append(
                f"{result.folding.record.meaning}: {self.score_text(result)} ({detail}){self.scope(result)}"
            )
            if result is leading and np.isfinite(self.nearby[0]):
                parts.append(f"Against ground near the {self.events}: AUC {self.task.text(self.nearby[0])}")
        if flat := self.validation.problem.samples.flat:
            parts.append(f"Ground {flat.phrase} is not scored")
        return opening + ". ".join(parts) + "."

    def paragraphs(self) -> list[str]:
        if self.withheld:
            caution = "No accuracy is claimed for this map: the scores further down do not describe it."
            return list(filter(None, [self.verdict_text(), caution, self._nearby()]))
        texts = (
            self._which(),
            self._how_good(),
            self._flat(),
            self._nearby(),
            self._trimmed(),
            self._flattery(),
            self._new_area(),
        )
        return list(filter(None, [self.verdict_text(), *texts]))

    def _flat(self) -> str:
        samples = self.validation.problem.samples
        if samples.flat is None:
            return ""
        cells = samples.map_features
        share = (
            f", {cells.area(samples.is_flat(cells)) / cells.area():.0%} of the map,"
            if cells is not None
            else ""
        )
        return (
            f"Ground {samples.flat.phrase}{share} has a susceptibility of 0 and the lowest class. It is left out of "
            "the learning, the scores and the class breaks, since telling it from slopes takes no skill."
        )

    def _nearby(self) -> str:
        score, radius = self.nearby
        if not np.isfinite(score):
            return ""
        return (
            f"Against ground within {distance(radius)} of the held-out {self.events}, the AUC is "
            f"{self.task.text(score)}. "
            "That is how well the map tells one slope from the next, and it is usually the lower figure. A wide gap "
            "can mean that the map mainly tells districts apart. That is right if landslides truly cluster there. "
            "But if they were looked for only there, such as along roads, the map shows where people looked, and the "
            "lower figure is nearer the truth. The data cannot tell which; if the survey was uneven, give the surveyed "
            "area, or the roads as the survey's bias."
        )

    def _new_area(self) -> str:
        clusters = self.validation.under("kmeans")
        if clusters is None or clusters is self.validation.leading or not np.isfinite(clusters.score()):
            return ""
        return f"In a similar area that has no samples of its own, expect {self.score_text(clusters)}."

    def _which(self) -> str:
        leading, title = self.validation.leading, model_title(self.model, self.task)
        if self.model == AVERAGE:
            members = series(model_name(key, self.task) for key in leading.problem.grids)
            rule = ", since no model was clearly better alone" * (
                len(leading.problem.models) > 1 and not leading.problem.keeps_average
            )
            return f"The model is an average of {members}{rule}."
        if AVERAGE in leading.problem.models:
            return f"The model is: {title}. It was clearly better than the average of the models."
        if len(leading.problem.models) == 1:
            return f"The model is: {title}."
        table = self.comparison()
        top = table["model"].iloc[0]
        if top != self.model:
            return (
                f"The model is: {title}, which was chosen with the settings that suit all samples. With its settings "
                f"chosen in each fold, {model_name(top, self.task)} scored better."
            )
        level = [model_title(key, self.task) for key in table.loc[~table["clearly_worse"], "model"][1:]]
        text = f"{title} did best of {len(table)} models"
        if len(level) == len(table) - 1:
            return f"{text}, but there is no clear difference between them."
        if level:
            return f"{text}, with no clear difference from: {', '.join(level)}."
        return f"{text}, and was clearly better than the others."

    def _how_good(self) -> str:
        leading, target = self.validation.leading, self.validation.problem.samples.target
        score = leading.estimate()
        if not np.isfinite(score):
            return (
                f"Its accuracy cannot be estimated under '{scheme_title(leading.scheme)}': no fold has both classes "
                "in its training and its test samples. Samples of both classes from more places are needed."
            )
        opening = f"{leading.folding.record.meaning}: {self.score_text(leading)}{self.scope(leading)}"
        weighted = (
            " The tests are weighted to stand for the map, so this differs from the plain scores below."
        )
        if self.validation.problem.samples.background:
            weighted = (
                f" The {self.events} are scored against the whole background, unlike in the tables below."
            )
        return opening + _WORDING[self.task].skill(leading, target) + weighted * leading.is_estimated

    def _trimmed(self) -> str:
        problem = self.validation.problem
        if problem.procedure.outliers != "all":
            return ""
        trimmed = self.validation.leading.estimate(metric=self.metric + TRIMMED)
        return (
            f"That error includes the {problem.rows.trimmed.sum():,} outliers, which the models were not trained on "
            f"but which exist on the ground. With them left out of the test too, RMSE is {number(trimmed)}."
        )

    def _flattery(self) -> str:
        leading, random = self.validation.leading, self.validation.under("random")
        if leading.folding.record.flatters:
            return "No spatial scheme was run. If the samples are clustered, the map is worse than this figure says."
        if random is None or not np.isfinite(gap := self.figures()["optimism"]):
            return ""
        opening = f"Random cross-validation gives {self.score_text(random)}"
        size = _WORDING[self.task].flattery(gap, leading.estimate())
        if not size:
            return f"{opening}, so here it does not flatter the model."
        return f"{opening}. It flatters the model {size}, because its tests are easier than the places to be predicted."
