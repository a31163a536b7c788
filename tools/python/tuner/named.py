"""Tunes a kernel that `tuner --kernel` knows by its name or its T1 file."""

import json
import os

from .jobs import PathName, supervise, make_job
from .records import Record, Recorder
from .report import print_summary
from .settings import search_settings


def tune(
    kernel: PathName,
    *,
    precision: int | str | None = None,
    device: int | str | None = None,
    platform: int | str | None = None,
    budget: float | str | None = None,
    evaluations: int | None = None,
    strategy: str | None = None,
    seed: int | None = None,
    jobs: int | None = None,
    database: PathName | None = None,
    objective: str | None = None,
    cold_cache: bool = False,
    quiet: bool = False,
    **sizes: int | str,
) -> tuple[list[Record], Record]:
    """As in tune("xgemm", m=512, n=512, k=512). It returns what tune_kernel does."""
    request = search_settings(
        strategy=strategy,
        budget=budget,
        evaluations=evaluations,
        runs=None,
        seed=seed,
        jobs=jobs,
        objective=objective,
        cold_cache=cold_cache,
    )
    request["kernel"] = os.fspath(kernel)
    if precision is not None:
        request["precision"] = str(precision)
    if sizes:
        request["sizes"] = ",".join(f"{name}={value}" for name, value in sizes.items())
    job = make_job(database, device, platform)
    found = supervise(job, lambda: job.tune(None, json.dumps(request)), quiet)
    records, env = Recorder().results(json.loads(found))
    if not quiet:
        print_summary(records, env, is_verbose=False)
    return records, env
