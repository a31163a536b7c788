#!/usr/bin/env python3
"""Gives Kernel Tuner and `tuner` the same time on an example, then times their winners in turns.

It needs kernel_tuner and pyopencl from PyPI. Run it with nothing else running. It prints Markdown.
"""

from __future__ import annotations

import argparse
import json
import os
import random
import statistics
import tempfile
import time
from pathlib import Path

from figures import COLD_CACHES, run

EXAMPLE = Path(__file__).parents[3] / "configs/examples/nearest.json"
QUERIES, POINTS = 16384, 4096

Set = dict[str, int]


def theirs(options: argparse.Namespace, strategy: str, seed: int) -> tuple[Set, int, float]:
    """Its T1 reader fails on OpenCL, so it gets the problem through its Python interface.

    It is given no answer to check, which spares it that time.
    """
    import numpy
    from kernel_tuner import tune_kernel
    random.seed(seed)
    numpy.random.seed(seed)
    space = json.loads(run(options.bin / "tuner", "space", "--kernel", EXAMPLE, "--json"))
    conditions = json.loads(EXAMPLE.read_text())["ConfigurationSpace"]["Conditions"]
    out, queries, points = (numpy.random.rand(size).astype("f")
                            for size in (QUERIES, 3 * QUERIES, 3 * POINTS))
    began = time.monotonic()
    results, _ = tune_kernel(
        "nearest", EXAMPLE.with_suffix(".cl").read_text(), QUERIES,
        [out, queries, numpy.int32(QUERIES), points, numpy.int32(POINTS)], space["parameters"],
        grid_div_x=["block_size_x", "QUERIES", "VECTOR"], lang="OpenCL", quiet=True,
        restrictions=[each["Expression"] for each in conditions], strategy=strategy,
        strategy_options={"time_limit": options.seconds, "max_fevals": 1000})
    best = min((each for each in results if isinstance(each.get("time"), float)),
               key=lambda each: float(each["time"]))
    return ({name: int(best[name]) for name in space["parameters"]}, len(results),
            time.monotonic() - began)


def ours(options: argparse.Namespace, seed: int) -> tuple[Set, int, float]:
    with tempfile.TemporaryDirectory() as folder:
        result = json.loads(run(options.bin / "tuner", "--kernel", EXAMPLE, "--budget",
                                options.seconds, "--seed", seed, "--json", "--db", f"{folder}/db"))
    return result["best"]["parameters"], result["evaluated"], result["wall_s"]


def times_ms(sets: list[Set]) -> list[float]:
    import numpy
    import pyopencl as cl
    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context, properties=cl.command_queue_properties.PROFILING_ENABLE)
    out, queries, points = (
        cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=numpy.random.rand(size).astype("f"))
        for size in (QUERIES, 3 * QUERIES, 3 * POINTS))
    source = EXAMPLE.with_suffix(".cl").read_text()
    options = [[f"-D{name}={value}" for name, value in each.items()] for each in sets]
    kernels = [cl.Program(context, source).build(each).nearest for each in options]
    samples: list[list[float]] = [[] for _ in sets]
    for _ in range(101):
        for each, kernel, times in zip(sets, kernels, samples):
            event = kernel(queue, [QUERIES // each["QUERIES"] // each["VECTOR"]],
                           [each["block_size_x"]], out, queries, numpy.int32(QUERIES), points,
                           numpy.int32(POINTS))
            event.wait()
            times.append((event.profile.end - event.profile.start) / 1e6)
    return [statistics.median(times) for times in samples]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[3] / "build/bin")
    parser.add_argument("--seconds", type=int, default=30)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--strategies", nargs="+", default=["genetic_algorithm"])
    options = parser.parse_args()
    os.environ.update(COLD_CACHES | {"PYOPENCL_NO_CACHE": "1"})
    runs = [(name, theirs(options, name, seed) if name != "tuner" else ours(options, seed))
            for seed in range(options.seeds) for name in ["tuner", *options.strategies]]
    times = times_ms([best for _, (best, _, _) in runs])
    print("| Tuner | Took, s | Trials | Winners, ms | Median, ms |\n|-|-|-|-|-|")
    for name in ["tuner", *options.strategies]:
        own = [(found, ms) for (who, found), ms in zip(runs, times) if who == name]
        print(f"| {name} | {statistics.median(found[2] for found, _ in own):.0f} |",
              f"{statistics.median(found[1] for found, _ in own):.0f} |",
              ", ".join(f"{ms:.2f}" for _, ms in own),
              f"| {statistics.median(ms for _, ms in own):.2f} |")


if __name__ == "__main__":
    main()
