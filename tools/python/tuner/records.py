"""A job's result in Kernel Tuner's shapes: a record for each trial, and a dict for the whole."""

import math
import statistics
from collections.abc import Callable, Mapping
from datetime import datetime, timezone
from typing import Any

from ._core import InputError

Record = dict[str, Any]
Metrics = Mapping[str, Callable[[Record], Any] | str]

COSTS = ("compile", "verification", "benchmark", "strategy", "framework")
_NO_COSTS = {f"{cost}_time": 0.0 for cost in COSTS}


def with_metrics(record: Record, metrics: Metrics | None) -> Record:
    """A metric may use those before it."""
    for name, metric in (metrics or {}).items():
        record[name] = metric(record) if callable(metric) else eval(metric, {}, record)
    return record


class _TimeAlone(dict[str, Any]):
    """Shows a metric that reads anything else, even with a default."""

    def get(self, key: str, default: Any = None) -> Any:
        return self[key]


def engine_objective(
    objective: str | None, is_higher_better: bool | None, metrics: Metrics | None
) -> str:
    """A metric such as GFLOP/s ranks as time does if it needs nothing else."""
    name = objective or "time"
    if name not in (metrics or {}):
        if is_higher_better:
            raise InputError(f"tuner minimises the objective {name!r}; give 1 / ({name}) instead")
        return name.replace("nvml_energy", "energy")  # Kernel Tuner's name
    known: list[Record] = [_TimeAlone(time=1.0), _TimeAlone(time=2.0)]
    for each, metric in (metrics or {}).items():
        try:
            known = [with_metrics(record, {each: metric}) for record in known]
        except (KeyError, NameError):
            continue
    if name in known[0] and is_higher_better in (None, known[0][name] > known[1][name]):
        return "time"
    raise InputError(
        f"the objective {name!r} is a metric that does not rank as time does; give an expression "
        "of what tuner measures, such as 'energy * time'"
    )


class Recorder:
    def __init__(
        self,
        as_given: Callable[[Mapping[str, Any]], Record | None] = dict,
        metrics: Metrics | None = None,
        shows_sizes: bool = True,
    ) -> None:
        self._as_given = as_given
        self._metrics = metrics
        self._shows_sizes = shows_sizes

    def _timed(self, parameters: Record, timing: Record, rest: Record) -> Record:
        shown, times = timing["sizes"] if self._shows_sizes else {}, timing["times"]
        record = {**shown, **parameters, "time": statistics.median(times), "times": times, **rest}
        for name, value in timing.get("metrics", {}).items():
            if name != "scratch_bytes":
                record.setdefault(name, value)
        return with_metrics(record, self._metrics)

    def _of_trial(self, trial: Record) -> list[Record]:
        """What a trial cost is counted with the first of its sizes."""
        parameters = self._as_given(trial["parameters"])
        if parameters is None:
            return []
        free = _NO_COSTS
        stamp = {"timestamp": str(datetime.now(timezone.utc))}
        costs = free | {
            "compile_time": 1000 * trial["build_s"],
            "verification_time": 1000 * trial["check_s"],
            "benchmark_time": 1000 * max(0.0, trial["device_s"] - trial["check_s"]),
        }
        if trial["has_failed"]:
            stage = "Compilation" if trial["status"] == "build failed" else "Runtime"
            cause = f"{trial['status']}: {trial['cause']}"
            failure = {"__error__": f"{stage}FailedConfig", "__cause__": cause}
            return [{**parameters, "time": math.inf, **costs, **stamp, **failure}]
        return [
            self._timed(parameters, each, (free if at else costs) | stamp)
            for at, each in enumerate(trial["measurements"])
        ]

    def _of_choice(self, choice: Record, records: list[Record]) -> Record:
        parameters = self._as_given(choice["parameters"]) or choice["parameters"]
        trial = next((r for r in records if parameters.items() <= r.items()), _NO_COSTS)
        costs = {key: trial[key] for key in _NO_COSTS}
        return self._timed(parameters, choice, costs)

    def results(self, found: Record) -> tuple[list[Record], Record]:
        records = [record for trial in found.pop("trials") for record in self._of_trial(trial)]
        totals = {
            f"total_{cost}_time": sum(record[f"{cost}_time"] for record in records)
            for cost in COSTS
        }
        chosen = {
            "best_config": self._of_choice(found["best_config"], records),
            "best_by_size": [self._of_choice(each, records) for each in found["best_by_size"]],
        }
        return records, found | totals | chosen
