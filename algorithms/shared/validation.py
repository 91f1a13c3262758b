"""The parameters for folds and for the modelling procedure, and how they are read."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...core.folds import GIVEN, SCHEMES, Folding
from ...core.learners import LEARNERS
from ...core.validation.procedure import OUTLIER_RULES, SELECTIONS, TRANSFORMS, TUNINGS, Procedure
from . import covariates, define
from .compat import tr
from .run import Run

if TYPE_CHECKING:
    from ...core.read.vectors import Layer
    from ...core.samples.extraction import SampleSource


def _scheme_help() -> str:
    return tr(
        "Random folds test next to training points and can flatter a model. Spatial clusters test in a new area. "
        "Distance-matched folds test as far from the samples as the map lies, and need rasters or an area."
    )


def _scheme_titles() -> list[str]:
    return [tr(entry.title) for entry in SCHEMES.values()]


def scheme(default: str = "kmeans") -> Any:
    return define.choice(
        "SCHEME", tr("Fold scheme"), _scheme_help(), _scheme_titles(), list(SCHEMES).index(default)
    )


def schemes(*default: str) -> Any:
    chosen = [list(SCHEMES).index(key) for key in default]
    return define.choices("SCHEMES", tr("Fold schemes"), _scheme_help(), _scheme_titles(), chosen)


def folds() -> Any:
    help = tr("The samples are divided into this many parts; each is tested by a model trained on the rest.")
    return define.integer("FOLDS", tr("Number of folds"), help, Folding.folds, 2, 1000)


def repeats() -> Any:
    help = tr("How often to divide the samples afresh. More repeats give steadier figures.")
    return define.integer("REPEATS", tr("Repeats"), help, Folding.repeats, 1, 1000)


def group_field() -> Any:
    help = tr(
        "Points with the same value, such as one landslide or soil profile, stay in one fold. A field "
        "called cv_group is used unasked."
    )
    return define.field("GROUP_FIELD", tr("Keep together by field"), help, optional=True)


def fold_fields() -> list[Any]:
    help = tr("Use these fields as the folds instead of any scheme. Each is one repeat.")
    return define.advanced(
        define.field("FOLD_FIELDS", tr("Ready-made folds"), help, optional=True, several=True)
    )


def scheme_details() -> list[Any]:
    return define.advanced(
        define.number(
            "BUFFER", tr("Buffer (metres)"), tr("Training points this close to a test point are dropped."), 0
        ),
        define.number(
            "BLOCK_SIZE",
            tr("Block size (metres)"),
            tr("For spatial blocks. By default the distance over which the target is autocorrelated."),
            None,
        ),
        define.number(
            "TEST_SHARE",
            tr("Test share"),
            tr("The share that a single split holds out."),
            Folding.test_share,
            0.01,
            0.99,
        ),
    )


def models(help: str = "") -> Any:
    titles = [
        " / ".join(tr(title) for title in (entry.title, entry.regression_title) if title)
        for entry in LEARNERS.values()
    ]
    help = help or tr(
        "Leave empty for the usual set: LDA, logistic regression, KNN, neural network, SVM, random forest and C5.0 "
        "for presence; SVR, random forest, Cubist, BRNN and their ensemble for a quantity."
    )
    return define.choices("MODELS", tr("Models to compare"), help, titles)


def tuning() -> list[Any]:
    searches = [tr("Small grid"), tr("The paper's grid"), tr("Random search"), tr("None")]
    return define.advanced(
        define.choice(
            "TUNING", tr("Tuning"), tr("How each model's settings are searched, inside every fold."), searches
        ),
        define.integer(
            "DRAWS",
            tr("Random search draws"),
            tr("Settings to try for each model."),
            Procedure.draws,
            1,
            2000,
        ),
        define.text(
            "GRID",
            tr("Own settings"),
            tr("Values to try instead, as in rf.mtry=2,4,8; svm.cost=5. A single value fixes that setting."),
        ),
    )


def selection_titles() -> list[str]:
    return [
        tr("None"),
        tr("Drop collinear covariates (VIF)"),
        tr("VIF, then recursive elimination"),
        tr("Top of the filter ranking"),
        tr("Forward selection"),
    ]


def selection_details() -> list[Any]:
    return define.advanced(
        define.integer("TOP_N", tr("Covariates to keep"), tr("For the filter ranking."), Procedure.top_n, 1),
        define.number(
            "VIF_LIMIT",
            tr("VIF limit"),
            tr("Covariates with a larger variance inflation are dropped."),
            Procedure.vif_limit,
            1,
        ),
    )


def selection() -> list[Any]:
    help = tr("Chooses covariates inside every fold, so that the scores stay honest.")
    return [
        *define.advanced(define.choice("SELECTION", tr("Covariate selection"), help, selection_titles())),
        *selection_details(),
    ]


def quantity_options() -> list[Any]:
    return [
        define.choice(
            "TRANSFORM",
            tr("Transform"),
            tr(
                "The logarithm suits a quantity with a few very high values. Scores and maps stay in the original unit."
            ),
            [tr("None"), tr("Logarithm")],
        ),
        define.choice(
            "OUTLIERS",
            tr("Outliers"),
            tr(
                "For a quantity: values beyond 1.5 interquartile ranges. The headline error always includes them."
            ),
            [tr("Keep"), tr("Drop from training folds"), tr("Drop from all data")],
        ),
    ]


def threshold() -> list[Any]:
    help = tr(
        "The value from which a point counts as present, for accuracy and recall. By default the share of presences."
    )
    return define.advanced(define.number("THRESHOLD", tr("Threshold"), help, None, 0, 1))


def scheduler() -> list[Any]:
    help = tr(
        "Address of a Dask scheduler that you run and trust, such as tcp://host:8786. Your samples are sent to it."
    )
    return define.advanced(define.text("SCHEDULER", tr("Dask scheduler"), help))


def _set(run: Run, **readers: Any) -> dict[str, Any]:
    """The values of those parameters, named as the keys in capitals, that have one."""
    return {name: read(name.upper()) for name, read in readers.items() if run.given(name.upper())}


def read_folding(run: Run) -> Folding:
    """Its scheme is that of SCHEME, if the algorithm has one."""
    whole, real = run.integer, run.number
    values = _set(run, repeats=whole, folds=whole, seed=whole, buffer=real, block_size=real, test_share=real)
    if run.given("SCHEME"):
        values["scheme"] = GIVEN if run.fields("FOLD_FIELDS") else run.choice("SCHEME", list(SCHEMES))
    return Folding(**values)


def read_schemes(run: Run) -> Sequence[str]:
    return [GIVEN] if run.fields("FOLD_FIELDS") else run.choices("SCHEMES", list(SCHEMES))


def read_procedure(run: Run, non_negative: bool = False) -> Procedure:
    whole, real = run.integer, run.number
    return Procedure(
        models=run.choices("MODELS", list(LEARNERS)),
        tuning=run.choice("TUNING", TUNINGS),
        selection=run.choice("SELECTION", SELECTIONS),
        outliers=run.choice("OUTLIERS", OUTLIER_RULES),
        transform=run.choice("TRANSFORM", TRANSFORMS),
        non_negative=non_negative,
        **_set(run, draws=whole, grid=run.text, top_n=whole, vif_limit=real, threshold=real, seed=whole),
    )


def all_parameters(*default_schemes: str) -> list[Any]:
    """Samples, models, folds and procedure, for tools that take any task."""
    return [
        *covariates.all_samples(),
        models(),
        schemes(*default_schemes),
        folds(),
        repeats(),
        group_field(),
        covariates.area(
            tr(
                "Where predictions will be made, for distance-matched folds. By default, where the rasters have data."
            )
        ),
        *fold_fields(),
        *scheme_details(),
        *tuning(),
        *selection(),
        *define.advanced(*quantity_options()),
        *threshold(),
        covariates.seed(),
        covariates.threads(),
        *scheduler(),
    ]


def read_all(run: Run) -> tuple[SampleSource, Procedure, Sequence[str], Folding, Layer | None]:
    """The arguments that the core's `cross_validate` and `train_model` take."""
    return (
        covariates.read_samples(run),
        read_procedure(run),
        read_schemes(run),
        read_folding(run),
        run.layer("AREA"),
    )
