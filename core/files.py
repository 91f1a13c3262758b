"""Outputs that appear whole or not at all."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import InputError

PathLike = str | os.PathLike[str]

# Left beside a replaced file, these would describe the old one.
_STALE_ENDINGS = (".aux.xml", ".ovr", ".msk", "-wal", "-shm")
_STALE_SHAPEFILE_SUFFIXES = (".qix", ".sbn", ".sbx", ".prj", ".cpg")


@contextmanager
def staged(destination: PathLike) -> Iterator[Path]:
    """Yield a path to write to; it and its sidecar files replace `destination` only on success."""
    final = Path(destination)
    try:
        if final.is_dir():
            raise IsADirectoryError(0, "it is a folder")
        if final.exists():
            final.open("r+b").close()  # Fails now, not after the work, if it is read-only or locked.
        final.parent.mkdir(parents=True, exist_ok=True)
        folder = Path(tempfile.mkdtemp(prefix=".spatialcv-", dir=final.parent))
    except OSError as error:
        raise unwritable(final, error.strerror) from None
    try:
        yield folder / final.name
        _publish(folder, final)
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _publish(folder: Path, final: Path) -> None:
    written = sorted(folder.iterdir(), key=lambda path: path.name != final.name)
    stale = [final.with_name(final.name + ending) for ending in _STALE_ENDINGS]
    if final.suffix.lower() == ".shp":
        stale += [final.with_suffix(suffix) for suffix in _STALE_SHAPEFILE_SUFFIXES]
    try:
        for path in written:
            path.replace(final.with_name(path.name))
            if path.name == final.name:
                for sidecar in stale:
                    sidecar.unlink(missing_ok=True)
    except OSError as error:
        raise unwritable(final, error.strerror) from None


def write_bytes(destination: PathLike, content: bytes) -> None:
    """Write a whole file, or refuse and leave an earlier one as it was."""
    with staged(destination) as path:
        try:
            path.write_bytes(content)
        except OSError as error:
            raise unwritable(Path(destination), error.strerror) from None


def unwritable(path: Path, cause: object) -> InputError:
    return InputError(
        f"'{path.name}' cannot be written ({cause}); choose another place, or close what uses it."
    )


def require_space(path: PathLike, size: int) -> None:
    """Refuse if the disk that holds `path` has fewer than `size` bytes free."""
    folder = next(parent for parent in Path(path).absolute().parents if parent.exists())
    free = shutil.disk_usage(folder).free
    if size > free:
        raise InputError(
            f"'{Path(path).name}' may need {size / 1e6:,.0f} MB but its disk has {free / 1e6:,.0f} MB free; "
            "free some space, or use a larger cell size or a smaller area."
        )


def require_distinct(outputs: Iterable[PathLike], inputs: Iterable[PathLike]) -> None:
    """Refuse an output that would replace an input or another output."""
    taken = {_identity(path): "an input" for path in inputs}
    for path in outputs:
        if _identity(path) in taken:
            raise InputError(
                f"The output '{path}' is also {taken[_identity(path)]}; choose another file name."
            )
        taken[_identity(path)] = "another output"


def _identity(path: PathLike) -> str:
    return os.path.normcase(os.path.realpath(path))
