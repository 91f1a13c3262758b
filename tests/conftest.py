"""Registers the repository root as the package `spatialcv`, whatever its folder is called."""

import importlib.util
import os
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[1]

_spec = importlib.util.spec_from_file_location(
    "spatialcv", ROOT / "__init__.py", submodule_search_locations=[str(ROOT)]
)
sys.modules["spatialcv"] = importlib.util.module_from_spec(_spec)
_spec.loader.exec_module(sys.modules["spatialcv"])


@pytest.fixture(scope="session")
def shared():
    """The folder that holds the real data and R's answers."""
    if not os.environ.get("SPATIALCV_SHARED"):
        pytest.skip("SPATIALCV_SHARED is not set")
    return Path(os.environ["SPATIALCV_SHARED"]).resolve()
