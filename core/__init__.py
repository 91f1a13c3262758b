"""The numerical core, and the Python API that docs/python.md describes. It imports neither QGIS nor Qt.

Names are loaded on first use, so that importing the package is instant and arrays need no GDAL.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "runtime.errors": ("InputError", "Cancelled"),
    "runtime.job": ("Job",),
    "io.read.band": ("Raster",),
    "io.read.stack": ("Rasters",),
    "io.read.vectors": ("read_layer",),
    "io.read.tables": ("read_table",),
    "data.samples": ("Samples",),
    "prepare.covariates.terrain.derive": ("terrain_covariates", "TerrainSettings"),
    "prepare.covariates.spectral": ("spectral_indices",),
    "prepare.covariates.from_vectors": ("vector_covariate",),
    "prepare.covariates.stacking": ("stack_covariates",),
    "prepare.covariates.screening": ("BareSoil",),
    "prepare.factors": ("Factors",),
    "prepare.landslides": ("Inventory",),
    "prepare.slope_units": ("slope_units",),
    "prepare.absences": ("sample_absences",),
    "prepare.preparation": ("prepare_samples",),
    "prepare.profiles.horizons": ("Horizons", "Stock"),
    "prepare.extraction": ("SampleSource",),
    "prepare.simulation.example": ("example_data",),
    "folds": ("Folding",),
    "model.file": ("load_model", "save_model"),
    "validation.procedure": ("Procedure",),
    "predict.map_files": ("MapFiles",),
    "studies.entrogram": ("EntrogramOptions",),
    "workflows.fold_layer": ("create_folds",),
    "workflows.modelling": ("cross_validate", "train_model", "make_map"),
    "workflows.applying": ("predict_raster",),
    "workflows.points": ("predict_points",),
    "workflows.assessing": ("assess_map",),
    "workflows.studies": (
        "tune_models",
        "fold_sensitivity",
        "learning_curves",
        "study_selection",
        "covariate_importance",
    ),
    "workflows.factor_weights": ("factor_weights",),
    "workflows.zones": ("summarise_zones",),
    "workflows.designing": ("design_samples",),
    "workflows.autocorrelation": ("entrogram",),
    "workflows.splitter": ("SpatialFolds",),
    "workflows.estimators": ("Classifier", "Regressor"),
}
__all__ = [name for names in _MODULES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
