"""Gives a program the stored parameters."""

import functools
import operator
import os
from typing import Any

from . import _core, sources
from ._core import InputError
from .formulas import Value
from .jobs import PathName, database_path, make_job
from .launches import named_problem_size


def _state(path: str) -> tuple[int, int] | None:
    if not os.access(path, os.F_OK):
        return None
    status = os.stat(path)
    return (status.st_mtime_ns, status.st_size) if status.st_size else None


@functools.cache
def _device(device: int | str | None, platform: int | str | None) -> _core.Device:
    return make_job(None, device, platform).device()


@functools.lru_cache(maxsize=256)
def _sets(
    path: str,
    state: object,
    device: _core.Device,
    kernel: str,
    precision: int | str,
    objective: str | None,
    cold_cache: bool,
) -> _core.TunedSets:
    return _core.TunedSets(path, device, kernel, str(precision), objective, cold_cache)


def best(
    kernel: str,
    problem_size: Any = None,
    *,
    source: sources.Source | None = None,
    precision: int | str = 32,
    device: int | str | None = None,
    platform: int | str | None = None,
    database: PathName | None = None,
    objective: str | None = None,
    cold_cache: bool = False,
    **given: int | str,
) -> dict[str, Value] | None:
    """The fastest parameters that were verified on this device at this size, or None.

    The database is read again only when it, or its write-ahead log, has changed.
    """
    sizes: dict[str, Value] = {
        name: n if isinstance(n, str) else operator.index(n) for name, n in given.items()
    }
    if problem_size is not None:
        named = named_problem_size(problem_size)
        if not named:
            raise InputError("problem_size is one, two or three whole numbers")
        sizes.update(named)
    path = database_path(database)
    state = _state(path), _state(path + "-wal")
    label = "" if source is None else sources.label(source)
    if label == sources.GENERATED:
        raise InputError("source is a text or a file; a function cannot be recognised")
    sets = _sets(path, state, _device(device, platform), kernel, precision, objective, cold_cache)
    return sets.at(sizes, label)
