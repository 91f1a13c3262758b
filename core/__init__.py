"""The numerical core, and the Python API that docs/python.md describes. It imports neither QGIS nor Qt.

Names are loaded on first use, so that importing the package is instant and arrays need no GDAL.
"""

from importlib import import_module
from typing import Any

_MODULES = {
    "errors": ("InputError", "Cancelled"),
    "job": ("Job",),
    "read.rasters": ("Raster",),
    "read.stack": ("Rasters",),
    "read.vectors": ("read_layer",),
    "read.tables": ("read_table",),
    "covariates.terrain.derive": ("terrain_covariates", "TerrainSettings"),
    "covariates.spectral": ("spectral_indices",),
    "covariates.from_vectors": ("vector_covariate",),
    "covariates.stacking": ("stack_covariates",),
    "samples.absences": ("sample_absences",),
    "samples.preparation": ("prepare_samples",),
    "samples.horizons": ("Horizons",),
    "samples.extraction": ("SampleSource",),
    "samples.samples": ("Samples",),
    "folds": ("Folding",),
    "folds.splitter": ("SpatialFolds",),
    "learners.estimators": ("Classifier", "Regressor"),
    "validation.procedure": ("Procedure",),
    "studies.tuning": ("tune_models",),
    "studies.fold_counts": ("fold_sensitivity",),
    "studies.learning_curves": ("learning_curves",),
    "studies.selecting": ("study_selection",),
    "studies.importance": ("covariate_importance",),
    "studies.entrogram": ("entrogram", "EntrogramOptions"),
    "model.file": ("load_model", "save_model"),
    "map.prediction": ("MapFiles",),
    "workflows.fold_layer": ("create_folds",),
    "workflows.modelling": ("cross_validate", "train_model", "make_map"),
    "workflows.applying": ("predict_raster", "predict_points"),
    "simulation.example": ("example_data",),
}
__all__ = [name for names in _MODULES.values() for name in names]


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
