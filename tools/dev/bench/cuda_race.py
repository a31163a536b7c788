#!/usr/bin/env python3
"""Holds `tuner` against Kernel Tuner on CUDA problems, and against a long reading of the meter.

    cuda_race.py race FILE.json...     both tune each file, and the winners are timed in turns
    cuda_race.py energy FILE.json      the reported energy of a winner, beside 5 s of its launches

It needs kernel_tuner, cupy and nvidia-ml-py from PyPI, and prints Markdown.
"""

from __future__ import annotations

import argparse
import json
import math
import multiprocessing
import os
import random
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any
from unittest import mock

from figures import COLD_CACHES, run

Set = dict[str, int]
Found = tuple[Set, int, float]  # the winner, the trials and the seconds


class Problem:
    """As much of a T1 file as the public ones use. Kernel Tuner's reader ignores GlobalSize."""

    def __init__(self, path: Path) -> None:
        file = json.loads(path.read_text())
        space, self.kernel = file["ConfigurationSpace"], file["KernelSpecification"]
        self.source = (path.parent / self.kernel["KernelFile"]).read_text()
        self.values = {each["Name"]: eval(each["Values"]) for each in space["TuningParameters"]}
        self.conditions = [each["Expression"] for each in space.get("Conditions", [])]
        self.options = [each for each in self.kernel.get("CompilerOptions", []) if each]
        self.shared_bytes = self.kernel.get("SharedMemory") or 0

    def block(self, chosen: Set) -> tuple[int, ...]:
        return tuple(eval(str(self.kernel["LocalSize"].get(axis, 1)), {}, chosen) for axis in "XYZ")

    def grid(self, chosen: Set) -> tuple[int, ...]:
        if "ProblemSize" in self.kernel:
            divisors = (math.prod(chosen[name] for name in self.kernel[f"GridDiv{axis}"])
                        for axis in "XY")
            return tuple(-(-n // by) for n, by in zip(self.kernel["ProblemSize"], divisors))
        extents = [eval(str(self.kernel["GlobalSize"].get(axis, 1)), {}, chosen) for axis in "XYZ"]
        counts_threads = self.kernel.get("GlobalSizeType") == "OpenCL"
        return tuple(n // by if counts_threads else n for n, by in zip(extents, self.block(chosen)))

    def arguments(self) -> list[Any]:
        import numpy
        known = {**self.values, "ProblemSize": self.kernel.get("ProblemSize")}

        def made(entry: dict[str, Any]) -> Any:
            dtype = numpy.dtype({"float": "float32"}.get(entry["Type"], entry["Type"]))
            if entry["MemoryType"] == "Scalar":
                return dtype.type(entry["FillValue"])
            size = eval(str(entry["Size"]), {}, known)
            ones = numpy.random.rand(size) if entry["FillType"] == "Random" else numpy.ones(size)
            return (entry["FillValue"] * ones).astype(dtype)

        return [made(entry) for entry in self.kernel["Arguments"]]

    def symbols(self, arguments: list[Any]) -> dict[str, Any]:
        pairs = zip(self.kernel["Arguments"], arguments)
        return {entry["Name"]: data for entry, data in pairs if entry.get("MemType") == "Constant"}

    def launcher(self, chosen: Set, arguments: list[Any]) -> Callable[[], object]:
        """The arrays are CuPy's."""
        import cupy
        name = self.kernel["KernelName"]
        head = "".join(f"#define {key} {value}\n" for key, value in chosen.items())
        module = cupy.RawModule(code=head + self.source, options=tuple(self.options),
                                name_expressions=[name])
        for symbol, data in self.symbols(arguments).items():
            cupy.ndarray(data.shape, data.dtype, module.get_global(symbol))[...] = data
        function, grid, block = module.get_function(name), self.grid(chosen), self.block(chosen)
        function.max_dynamic_shared_size_bytes = self.shared_bytes
        return lambda: function(grid, block, tuple(arguments), shared_mem=self.shared_bytes)

    def on_device(self) -> list[Any]:
        import cupy
        return [cupy.asarray(each) if each.ndim else each for each in self.arguments()]


class TimeIsUp(BaseException):
    pass


def theirs(path: Path, seed: int, seconds: float, lock: Any) -> Found:
    """Its searches run side by side and take turns on the GPU, and a wait is not counted.

    It is given no answer to check, which spares it that time.
    """
    import numpy
    from kernel_tuner import core, tune_kernel
    random.seed(seed)
    numpy.random.seed(seed)
    problem, plain = Problem(path), core.DeviceInterface.benchmark
    arguments = problem.arguments()
    times: dict[str, float] = {}
    began = time.monotonic()

    def benchmark(device: Any, function: Any, data: Any, instance: Any, *rest: Any,
                  **named: Any) -> Any:
        nonlocal began
        asked = time.monotonic()
        function.max_dynamic_shared_size_bytes = problem.shared_bytes
        device.dev.smem_size = problem.shared_bytes
        with lock:
            began += time.monotonic() - asked
            result = plain(device, function, data, instance, *rest, **named)
        chosen = {name: int(instance.params[name]) for name in problem.values}
        measured = result.get("time")
        times[json.dumps(chosen)] = measured if isinstance(measured, float) else math.inf
        if time.monotonic() - began > seconds:
            raise TimeIsUp
        return result

    compiler = core.DeviceInterface.compile_kernel = mock.create_autospec(
        core.DeviceInterface.compile_kernel, side_effect=core.DeviceInterface.compile_kernel)
    core.DeviceInterface.benchmark = benchmark
    names = [name for name in problem.kernel["LocalSize"].values() if name in problem.values]
    try:
        tune_kernel(
            problem.kernel["KernelName"], problem.source, problem.grid, arguments, problem.values,
            grid_div_x=[], grid_div_y=[], grid_div_z=[], block_size_names=names, lang="cupy",
            restrictions=problem.conditions, cmem_args=problem.symbols(arguments) or None,
            compiler_options=problem.options, quiet=True, strategy="genetic_algorithm",
            strategy_options={"max_fevals": 10**6})
    except TimeIsUp:
        pass
    except RuntimeError as error:  # its best so far still counts
        print(f"Kernel Tuner stopped on {path.name}: {error}", flush=True)
    winner = json.loads(min(times, key=times.__getitem__))
    return winner, compiler.call_count, time.monotonic() - began


def tune(program: Path, path: Path, *flags: object) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        return json.loads(run(program, "--kernel", path, *flags, "--json", "--db", f"{folder}/db"))


def times_ms(problem: Problem, sets: list[Set]) -> list[float]:
    from cupyx.profiler import benchmark
    arguments = problem.on_device()
    launchers = [problem.launcher(each, arguments) for each in sets]
    turns = [[statistics.median(benchmark(each, n_repeat=5, n_warmup=2).gpu_times[0])
              for each in launchers] for _ in range(5)]
    return [1000 * statistics.median(own) for own in zip(*turns)]


def race(options: argparse.Namespace) -> None:
    entries = [(path, seed) for path in options.files for seed in range(options.seeds)]
    found: dict[str, list[Found]] = {"tuner": []}
    for path, seed in entries:
        result = tune(options.program, path, "--budget", options.seconds, "--seed", seed)
        found["tuner"].append((result["best"]["parameters"], result["evaluated"], result["wall_s"]))
    print(json.dumps(found), flush=True)
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, context.Pool(len(entries)) as pool:
        lock = manager.Lock()
        found["Kernel Tuner"] = pool.starmap(
            theirs, [(*entry, options.their_seconds, lock) for entry in entries], chunksize=1)
    print(json.dumps(found["Kernel Tuner"]), flush=True)
    print("| File | Tuner | Took, s | Trials | Winners, ms | Median, ms |\n|-|-|-|-|-|-|")
    for path in options.files:
        runs = [(name, each) for name, own in found.items()
                for entry, each in zip(entries, own) if entry[0] == path]
        times = times_ms(Problem(path), [each[0] for _, each in runs])
        for name in found:
            rows = [(each, ms) for (who, each), ms in zip(runs, times) if who == name]
            print(f"| {path.name} | {name} | {statistics.median(e[2] for e, _ in rows):.0f} |",
                  f"{statistics.median(each[1] for each, _ in rows):.0f} |",
                  ", ".join(f"{ms:.4g}" for _, ms in rows),
                  f"| {statistics.median(ms for _, ms in rows):.4g} |", flush=True)


def energy(options: argparse.Namespace) -> None:
    import cupy
    import pynvml
    path = options.files[0]
    result = tune(options.program, path, "--objective", "energy", "--budget", options.seconds)
    print(json.dumps(result["objective"]))
    problem = Problem(path)
    launch = problem.launcher(result["best"]["parameters"], problem.on_device())
    pynvml.nvmlInit()
    card = pynvml.nvmlDeviceGetHandleByIndex(0)
    batch = math.ceil(100 / result["best"]["time_ms"])
    for seconds in (0.5, 5):
        began, before = time.monotonic(), pynvml.nvmlDeviceGetTotalEnergyConsumption(card)
        runs = 0
        while time.monotonic() - began < seconds:
            for _ in range(batch):
                launch()
            cupy.cuda.runtime.deviceSynchronize()
            runs += batch
        measured = (pynvml.nvmlDeviceGetTotalEnergyConsumption(card) - before) / runs
    metrics = result["best"]["metrics"]
    print(f"Reported: {1000 * metrics['energy']:.4g} ± {1000 * metrics['energy_error']:.2g} mJ. "
          f"Measured: {measured:.4g} mJ.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["race", "energy"])
    parser.add_argument("files", type=Path, nargs="+")
    parser.add_argument("--program", type=Path,
                        default=Path(__file__).parents[3] / "build/bin/tuner")
    parser.add_argument("--seconds", type=int, default=20)
    parser.add_argument("--their-seconds", type=int, default=100)
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    os.environ.update(COLD_CACHES | {"CUPY_CACHE_IN_MEMORY": "1"})
    (race if options.what == "race" else energy)(options)


if __name__ == "__main__":
    main()
