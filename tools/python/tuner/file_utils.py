"""Writes records in the T4 format, as Kernel Tuner's module of this name does."""

import json
import platform
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ._core import __version__
from .jobs import PathName
from .records import Record

_TIMES = {
    "compilation_time": "compile_time",
    "framework": "framework_time",
    "search_algorithm": "strategy_time",
    "validation": "verification_time",
}


def _write(name: PathName, content: dict[str, Any]) -> None:
    path = Path(name if str(name).endswith(".json") else f"{name}.json")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"schema_version": "1.0.0", **content}, indent=2), encoding="utf-8")


def _result(record: Record, names: list[str], objective: str) -> dict[str, Any]:
    failure = record.get("__cause__", "").partition(":")[0]
    words = {"": "correct", "wrong result": "correctness", "build failed": "compile"}
    measured = [] if failure else [*dict.fromkeys(("time", objective))]
    return {
        "timestamp": record["timestamp"],
        "configuration": {name: record[name] for name in names},
        "times": {key: record[ours] for key, ours in _TIMES.items()}
        | {"runtimes": record.get("times", [])},
        "invalidity": words.get(failure, "runtime"),
        "correctness": int(not failure),
        "measurements": [
            {"name": name, "value": record[name], "unit": "ms" if name == "time" else ""}
            for name in measured
        ],
        "objectives": [objective],
    }


def store_output_file(
    output_filename: PathName,
    results: list[Record],
    tune_params: Iterable[str],
    objective: str = "time",
) -> None:
    names = list(tune_params)
    _write(output_filename, {"results": [_result(each, names, objective) for each in results]})


def store_metadata_file(metadata_filename: PathName) -> None:
    hardware = {"machine": platform.machine()}
    environment = {"system": platform.platform(), "requirements": [f"tuner=={__version__}"]}
    _write(metadata_filename, {"metadata": {"hardware": hardware, "environment": environment}})
