"""Tunes and runs a user's kernel, with Kernel Tuner's arguments."""

import inspect
import json
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from . import _core, caches
from ._core import InputError
from .description import Case, Description, make_cases
from .dialect import Dialect
from .formulas import Space
from .jobs import PathName, supervise, logger, make_job
from .records import Metrics, Record, Recorder, engine_objective
from .report import print_summary
from .settings import search_settings
from .sources import Source

KERNEL_TUNERS_ATOL = 1e-6
NO_PARAMETERS = {"kernel_tuner": [1]}  # a macro that is defined anyway


def _refuse(**lacking: Any) -> None:
    if names := [name for name, value in lacking.items() if value]:
        raise InputError(f"tuner does not support {', '.join(names)}")


class _Verifier:
    """Keeps what the user's function raises, to raise it once the job has ended."""

    def __init__(self, verify: Callable[..., Any], atol: float | None) -> None:
        takes = inspect.signature(verify).parameters.values()
        has_atol = any(each.name == "atol" or each.kind == each.VAR_KEYWORD for each in takes)
        self._keywords = {"atol": KERNEL_TUNERS_ATOL if atol is None else atol} if has_atol else {}
        self._verify = verify
        self.error: BaseException | None = None

    def __call__(self, case: Case, outputs: list[Any]) -> str | None:
        try:
            verdict = self._verify(case.answer, outputs, **self._keywords)
            if np.asarray(verdict).dtype.kind not in "biu":
                raise InputError(f"verify must return True or False, not {verdict!r}")
        except BaseException as error:
            self.error = error
            return None
        return "" if np.all(verdict) else "verify has rejected the output"


def tune_kernel(
    kernel_name: str,
    kernel_source: Source,
    problem_size: Any,
    arguments: Sequence[Any] | Callable[..., Sequence[Any]],
    tune_params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    restrictions: Any = None,
    answer: Sequence[Any] | Callable[..., Sequence[Any]] | None = None,
    atol: float | None = None,
    verify: Callable[..., Any] | None = None,
    verbose: bool = False,
    lang: str | None = None,
    device: int | str | None = None,
    platform: int | str | None = None,
    smem_args: Any = None,
    cmem_args: Any = None,
    texmem_args: Any = None,
    compiler: Any = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    log: int | str | None = None,
    iterations: int | None = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    strategy: str | None = None,
    strategy_options: Mapping[str, Any] | None = None,
    cache: PathName | None = None,
    metrics: Metrics | None = None,
    simulation_mode: Any = None,
    parallel: bool | int | None = None,
    observers: Any = None,
    objective: str | None = None,
    objective_higher_is_better: bool | None = None,
    objectives: Any = None,
    seed: int | None = None,
    *,
    sizes: Sequence[Mapping[str, int]] | None = None,
    defaults: Mapping[str, Any] | None = None,
    budget: float | str | None = None,
    evaluations: int | None = None,
    jobs: int | None = None,
    database: PathName | None = None,
    cold_cache: bool = False,
) -> tuple[list[Record], Record]:
    """Searches for the fastest parameters that give the right output.

    Returns a record for each set that was tried, and a dict whose "best_config" is the winner.
    Raises InputError for a bad argument, and JobError if no set gives the right output.
    """
    _refuse(
        texmem_args=texmem_args,
        compiler=compiler,
        simulation_mode=simulation_mode,
        observers=observers,
        objectives=objectives,
    )
    if log:
        logger.setLevel(log)
    settings = search_settings(
        strategy=strategy,
        options=strategy_options,
        budget=budget,
        evaluations=evaluations,
        runs=iterations,
        seed=seed,
        jobs=jobs if isinstance(parallel, bool | None) else parallel,
        objective=engine_objective(objective, objective_higher_is_better, metrics),
        cold_cache=cold_cache,
    )
    cache_path = caches.checked_path(cache) if cache else None
    if cache:  # a failure may have been against another answer
        settings["retry_failed"] = "yes"
    verifier = _Verifier(verify, atol) if verify else None
    description = Description(
        kernel_name,
        kernel_source,
        problem_size,
        make_cases(arguments, answer, sizes, problem_size),
        Space(tune_params or NO_PARAMETERS),
        (grid_div_x, grid_div_y, grid_div_z),
        block_size_names,
        compiler_options,
        defines,
        Dialect(lang, kernel_source, cmem_args, smem_args),
        restrictions=restrictions,
        defaults=defaults or {},
        atol=atol,
        judge=verifier,
        ignores_values=bool(cache),
    )
    kernel = description.open()
    job = make_job(database, device, platform)
    try:
        found = supervise(job, lambda: job.tune(kernel, json.dumps(settings)), quiet)
    except _core.Interrupted as stop:
        raise (verifier and verifier.error) or stop from None
    if cache_path:
        caches.replace(cache_path, lambda path: job.write_cache(kernel, path))
    recorder = Recorder(description.space.as_given, metrics, shows_sizes=sizes is not None)
    records, env = recorder.results(json.loads(found))
    env |= {"iterations": iterations, "compiler_options": compiler_options}
    if not quiet:
        print_summary(records, env, verbose)
    return records, env


def run_kernel(
    kernel_name: str,
    kernel_source: Source,
    problem_size: Any,
    arguments: Sequence[Any],
    params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    lang: str | None = None,
    device: int | str | None = None,
    platform: int | str | None = None,
    smem_args: Any = None,
    cmem_args: Any = None,
    texmem_args: Any = None,
    compiler: Any = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    log: int | str | None = None,
) -> list[Any]:
    """Runs the kernel once, and returns all arguments as they are afterwards.

    The given arrays are not changed. Raises JobError if the kernel does not compile, crashes, or
    writes beyond an array.
    """
    _refuse(texmem_args=texmem_args, compiler=compiler)
    if log:
        logger.setLevel(log)
    outputs: list[Any] = []

    def keep(case: Case, after: list[Any]) -> str:
        outputs[:] = after
        return ""

    kernel = Description(
        kernel_name,
        kernel_source,
        problem_size,
        make_cases(arguments, None, None, problem_size),
        Space({name: [value] for name, value in params.items()} or NO_PARAMETERS),
        (grid_div_x, grid_div_y, grid_div_z),
        block_size_names,
        compiler_options,
        defines,
        Dialect(lang, kernel_source, cmem_args, smem_args),
        judge=keep,
    ).open()
    job = make_job(None, device, platform)
    supervise(job, lambda: job.run(kernel), quiet=True)
    return outputs
