"""The result of a validation in plain words. It draws nothing, so that the log can have it cheaply."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..folds import GIVEN, scheme_title
from ..learners import model_title
from ..validation.comparison import compare_models, score_interval
from ..validation.metrics import TITLES, TRIMMED, goodness, leading_metric
from ..validation.results import SchemeResult, Validation
from .numbers import number

MEANINGS = {
    "knndm": "Expected on this map",
    "kmeans": "Expected in a new area",
    "blocks": "Expected in unsampled blocks",
    "group": "Expected for a new group",
    "random": "Random cross-validation",
    "split": "Random split",
    GIVEN: "On the given folds",
}
# The landslide paper's scale.
_AUC_WORDS = (
    (0.9, "outstanding"),
    (0.8, "excellent"),
    (0.7, "acceptable"),
    (0.6, "weak"),
    (0, "little better than guessing"),
)


@dataclass(frozen=True)
class Headline:
    """The score of the whole procedure under the leading scheme, and what goes with it."""

    validation: Validation

    @property
    def classify(self) -> bool:
        return self.validation.problem.samples.classify

    @property
    def metric(self) -> str:
        return leading_metric(self.classify)[0]

    @property
    def model(self) -> str:
        """The model chosen for all samples or, where none was, the one that scored best."""
        leading = self.validation.leading
        return leading.choice.model if leading.choice else leading.ranking()[0]

    def figures(self) -> dict[str, float]:
        """`score` with its `lower` and `upper` limits, `random`, `new_area`, `optimism` and `r2`; NaN if unknown."""
        leading = self.validation.leading
        score, (lower, upper) = leading.score(), score_interval(leading)
        random, new_area = (
            each.score() if each else np.nan for each in map(self.validation.under, ("random", "kmeans"))
        )
        optimism = goodness(self.metric, random) - goodness(self.metric, score)
        r2 = np.nan if self.classify else leading.score(metric="r2")
        return {
            "score": score,
            "lower": lower,
            "upper": upper,
            "random": random,
            "new_area": new_area,
            "optimism": optimism,
            "r2": r2,
        }

    def text(self, value: float) -> str:
        return f"{value:.3f}" if self.classify and np.isfinite(value) else number(value)

    def score_text(self, result: SchemeResult) -> str:
        return f"{TITLES[self.metric]} {self.text(result.score())}"

    def interval_text(self, result: SchemeResult) -> str:
        lower, upper = score_interval(result)
        return f"95% interval {self.text(lower)} to {self.text(upper)}" if np.isfinite(lower) else ""

    def sentence(self) -> str:
        """One line for the log and for files' metadata."""
        leading = self.validation.leading
        parts = [f"Best model: {model_title(self.model, self.classify)}"]
        for result in sorted(self.validation.schemes, key=lambda each: each is not leading):
            detail = ", ".join(
                filter(None, [result.scheme, self.interval_text(result) if result is leading else ""])
            )
            parts.append(f"{MEANINGS[result.scheme]}: {self.score_text(result)} ({detail})")
        return ". ".join(parts) + "."

    def paragraphs(self) -> list[str]:
        texts = self._which(), self._how_good(), self._trimmed(), self._flattery(), self._new_area()
        return [text for text in texts if text]

    def _new_area(self) -> str:
        clusters = self.validation.under("kmeans")
        if clusters is None or clusters is self.validation.leading or not np.isfinite(clusters.score()):
            return ""
        return f"In a similar area that has no samples of its own, expect {self.score_text(clusters)}."

    def _which(self) -> str:
        leading, title = self.validation.leading, model_title(self.model, self.classify)
        if len(leading.problem.models) == 1:
            return f"The model is: {title}."
        table = compare_models(leading)
        level = [key for key in table.loc[~table["clearly_worse"], "model"] if key != self.model]
        text = f"{title} did best of {len(table)} models"
        if len(level) == len(table) - 1:
            return f"{text}, but there is no clear difference between them."
        if level:
            return (
                f"{text}, with no clear difference from: "
                f"{', '.join(model_title(key, self.classify) for key in level)}."
            )
        return f"{text}, and was clearly better than the others."

    def _how_good(self) -> str:
        leading, name = self.validation.leading, self.validation.problem.samples.target.name
        score = leading.score()
        if not np.isfinite(score):
            return (
                f"Its accuracy cannot be estimated under '{scheme_title(leading.scheme)}': no fold has both classes "
                "in its training and its test samples. Samples of both classes from more places are needed."
            )
        opening = f"{MEANINGS[leading.scheme]}: {self.score_text(leading)}"
        if self.classify:
            word = next(word for least, word in _AUC_WORDS if score >= least)
            return (
                f"{opening}, which is {word}. A presence gets a higher value than an absence {score:.0%} of "
                "the time; guessing gives 50%."
            )
        r2 = leading.score(metric="r2")
        skill = (
            f"explain {r2:.0%} of the variation"
            if r2 >= 0.005
            else "are no better than the mean of the samples"
        )
        return f"{opening}. That is the typical error in the unit of '{name}'. The predictions {skill} (R² {r2:.2f})."

    def _trimmed(self) -> str:
        problem = self.validation.problem
        if problem.procedure.outliers != "all":
            return ""
        trimmed = self.validation.leading.score(metric=self.metric + TRIMMED)
        return (
            f"That error includes the {problem.trimmed.sum():,} outliers, which the models were not trained on but "
            f"which exist on the ground. With them left out of the test too, RMSE is {number(trimmed)}."
        )

    def _flattery(self) -> str:
        leading, random = self.validation.leading, self.validation.under("random")
        if leading.scheme in ("random", "split"):
            return "No spatial scheme was run. If the samples are clustered, the map is worse than this figure says."
        if random is None or not np.isfinite(gap := self.figures()["optimism"]):
            return ""
        opening = f"Random cross-validation gives {self.score_text(random)}"
        if gap < 0.005 * (1 if self.classify else leading.score()):
            return f"{opening}, so here it does not flatter the model."
        size = (
            f"by {gap:.3f}" if self.classify else f"by understating the error by {gap / leading.score():.0%}"
        )
        return f"{opening}. It flatters the model {size}, because its test samples have close neighbours in training."
