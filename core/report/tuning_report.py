"""The report of the tuning study."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, NullLocator

from ..data.metrics import TITLES
from ..folds import scheme_title
from ..studies.tuning import TuningStudy
from .closing import closing_sections
from .layout import figure_legend, multiples, tick_at
from .page import Block, Picture, Report, Section, Table
from .study_figures import scheme_lines, scheme_look
from .style import FAINT, INK, label, scheme_colour
from .titles import full_title, panel_title

_STAR: dict[str, Any] = {
    "marker": "*",
    "markersize": 10,
    "markeredgecolor": INK,
    "markeredgewidth": 0.5,
    "linestyle": "",
}


def tuning_report(found: TuningStudy) -> Report:
    study = found.study
    metric = study.score_label
    caption = (
        f"{metric} against each hyperparameter. Lines are means over the other hyperparameters, and faint dots are "
        "single settings."
    )
    effects: list[Block] = [
        f"A hyperparameter's effect is the range of the mean {metric} over its values. An optimum on the edge of "
        "the grid may not be the true one, unless no value is possible beyond it.",
        Table(_effects(found)),
    ]
    if study.problem.procedure.tuning == "random":
        effects.append(
            "A random search varies all hyperparameters at once, so each effect includes the others'."
        )
    sections = [
        Section("The best settings", [Table(_best(found)), Picture("tuning", _curves(found), caption)]),
        Section("How much each hyperparameter matters", effects),
        Section("Every setting", _every_setting(found)),
        *closing_sections(study, "", nested=False),
    ]
    caution = (
        "The best setting's score was picked for being good, so it flatters a little. For accuracy, quote "
        "'Cross-validate models', which tunes inside each fold."
    )
    lead = [*_cost_of_random_tuning(found), caution]
    return Report(f"Model settings for {study.samples.target.name}", lead, sections, [], list(study.warnings))


def _cost_of_random_tuning(found: TuningStudy) -> list[str]:
    study, scores = found.study, found.scores[found.scores["model"].isin(found.optima["model"])]
    if "random" not in study.schemes or study.leading == "random":
        return [found.sentence()]
    random, spatial = (
        scores[scores["scheme"] == each].set_index("model") for each in ("random", study.leading)
    )
    theirs, own = (spatial[table["best"].to_numpy()] for table in (random, spatial))
    differing, losses = (theirs["settings"] != own["settings"]).sum(), (theirs["score"] - own["score"]).abs()
    text = (
        f"Random folds and '{scheme_title(study.leading)}' choose different settings for {differing} of "
        f"{len(own)} tuned models."
    )
    if losses.max() > 0:
        text += (
            f" Taking the choice of random folds costs at most {study.samples.target.amount(losses.max(), 2)} of "
            f"{TITLES[study.task.metric]} under the other scheme ({full_title(losses.idxmax(), study.task)})."
        )
    return [text]


def _best(found: TuningStudy) -> pd.DataFrame:
    study, best = found.study, found.scores[found.scores["best"]]
    table = pd.DataFrame({"Model": [full_title(key, study.task) for key in best["model"].unique()]})
    for scheme, own in best.groupby("scheme", sort=False):
        table[scheme_title(scheme)] = [settings or "nothing to tune" for settings in own["settings"]]
        table[f"{study.score_label}, {scheme}"] = own["score"].to_numpy()
    return table


def _effects(found: TuningStudy) -> pd.DataFrame:
    rows = []
    for (model, name), own in found.optima.groupby(["model", "hyperparameter"], sort=False):
        tried = f"{own['lowest'].iloc[0]:.4g} to {own['highest'].iloc[0]:.4g}"
        row = {"Model": panel_title(model), "Hyperparameter": name, "Tried": tried}
        for each in own.itertuples():
            edge = f" ({each.edge} {'tried' if each.can_extend else 'possible'})" if each.edge else ""
            row |= {
                f"Optimum ({each.scheme})": f"{each.optimum:.4g}{edge}",
                f"Effect ({each.scheme})": each.effect,
            }
        rows.append(row)
    return pd.DataFrame(rows)


def _every_setting(found: TuningStudy) -> list[Block]:
    tables: list[Block] = []
    for model in found.optima["model"].unique():
        schemes = dict(list(found.scores[found.scores["model"] == model].groupby("scheme", sort=False)))
        columns = {scheme_title(scheme): own["score"].to_numpy() for scheme, own in schemes.items()}
        table = pd.DataFrame({"Settings": schemes[found.study.leading]["settings"].to_numpy(), **columns})
        tables.append(Table(table, full_title(model, found.study.task), folded=True))
    return tables


def _curves(found: TuningStudy) -> Figure:
    study = found.study
    varied = found.optima[["model", "hyperparameter"]].drop_duplicates().to_numpy()
    figure, axes, columns = multiples(len(varied), sharey=True)
    for index, (own, (model, name)) in enumerate(zip(axes, varied, strict=True)):
        settings = found.scores[found.scores["model"] == model]
        for scheme, rows in settings.groupby("scheme", sort=False):
            means, colour, best = (
                rows.groupby(name)["score"].mean(),
                scheme_colour(scheme),
                rows[rows["best"]],
            )
            if len(rows) > len(means):
                own.scatter(rows[name], rows["score"], s=6, color=colour, alpha=0.3, linewidths=0)
            look = scheme_look(scheme, study.schemes) | ({"marker": ""} if len(means) > 12 else {})
            own.plot(means.index.to_numpy(), means.to_numpy(), **look)
            own.plot(best[name].to_numpy(), best["score"].to_numpy(), color=colour, zorder=3, **_STAR)
        _scale_for(own, np.unique(settings[name]))
        own.margins(0.08)
        label(own, name, "" if index % columns else study.score_label, panel_title(model))
    star = Line2D([], [], color=FAINT, label="Best setting", **_STAR)
    figure_legend(figure, [*scheme_lines(study.schemes), star])
    return figure


def _scale_for(axes: Any, values: Any) -> None:
    """A logarithmic axis for values that span a wide ratio."""
    if values[0] > 0 and values[-1] > (3 if (values % 1).any() else 20) * values[0]:
        axes.set_xscale("log")
        middle = values[np.abs(np.log(values**2 / (values[0] * values[-1]))).argmin()]
        axes.set_xticks(np.unique([values[0], middle, values[-1]]))
        axes.xaxis.set_minor_locator(NullLocator())
    else:
        tick_at(axes, values if len(values) <= 5 else values[:: -(-len(values) // 5)])
    axes.xaxis.set_major_formatter(
        FuncFormatter(lambda value, _: f"{float(f'{value:.{2 if value < 1 else 6}g}'):g}")
    )
