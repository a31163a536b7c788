"""Writes the file that `cache=` names, without losing what it held."""

import itertools
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ._core import InputError
from .jobs import PathName, logger


def checked_path(cache: PathName) -> Path:
    path = Path(cache if os.fspath(cache).endswith(".json") else f"{os.fspath(cache)}.json")
    if path.exists() and b'\n"tuner": ' not in path.read_bytes():
        raise InputError(
            f"cache would replace {path}, which tuner has not written; name another file. "
            "'tuner import' reads Kernel Tuner's caches"
        )
    return path


def _covers(new: dict[str, Any], old: dict[str, Any]) -> bool:
    same = all(new.get(key) == old.get(key) for key in ("device_name", "kernel_name", "tuner"))
    return same and set(old["cache"]) <= set(new["cache"])


def replace(path: Path, write: Callable[[str], None]) -> None:
    before = path.read_bytes() if path.exists() else None
    write(str(path))
    if before is None or _covers(json.loads(path.read_bytes()), json.loads(before)):
        return
    names = (path.with_suffix(f".{number}.json") for number in itertools.count(1))
    kept = next(name for name in names if not name.exists())
    kept.write_bytes(before)
    logger.warning("%s had other trials, which are now in %s.", path, kept)
