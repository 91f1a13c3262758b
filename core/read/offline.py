"""Keeps PROJ from downloading datum grids during a run.

Some installations switch those downloads on. Without a connection, every coordinate then comes back as
infinite, after a wait that cannot be cancelled. Grids that are installed are still used.
"""

from __future__ import annotations

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from osgeo import osr
from pyproj import network

_lock = threading.Lock()
# For each active run, the settings from before the first one.
_earlier: list[tuple[bool, bool]] = []


@contextmanager
def offline_proj() -> Iterator[None]:
    """Switch downloads off in pyproj and GDAL, and back once the last run has ended."""
    with _lock:
        _earlier.append(
            _earlier[0] if _earlier else (network.is_network_enabled(), osr.GetPROJEnableNetwork())
        )
        _switch(False, False)
    try:
        yield
    finally:
        with _lock:
            settings = _earlier.pop()
            if not _earlier:
                _switch(*settings)


def _switch(for_pyproj: bool, for_gdal: bool) -> None:
    network.set_network_enabled(for_pyproj)
    osr.SetPROJEnableNetwork(for_gdal)
