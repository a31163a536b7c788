#!/usr/bin/env python3
"""Counts how often `bench --against` passes an unchanged run, and catches one made 20% slower.

Run it with nothing else running. It prints a line for each.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SOURCE = """__kernel void spin(__global float* out) {
  float x = get_global_id(0) % 7;
  for (int i = 0; i < STEPS; ++i) x = x * 0.999f + 0.5f;
  out[get_global_id(0)] = x;
}
"""


def write_problem(folder: Path, steps: int) -> Path:
    (folder / "spin.cl").write_text(SOURCE.replace("STEPS", str(steps)))
    out = {"Type": "float", "MemoryType": "Vector", "Size": "2**20"}
    (folder / "spin.json").write_text(json.dumps({
        "ConfigurationSpace": {
            "TuningParameters": [{"Name": "GROUP", "Type": "int", "Values": "[128]"}]},
        "KernelSpecification": {
            "Language": "OpenCL", "KernelName": "spin", "KernelFile": "spin.cl", "Arguments": [out],
            "GlobalSize": {"X": "2**20"}, "LocalSize": {"X": "GROUP"}}}))
    return folder / "spin.json"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["kernel", "blas"])
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[3] / "build/bin")
    parser.add_argument("--device", default="0")
    parser.add_argument("--at-once", type=int, default=1, help="commands, which take turns")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(options.at_once) as pool:
        folder = Path(scratch)
        suite = ([str(write_problem(folder, 5000))] if options.what == "kernel"
                 else ["blas", "--size", "1024"])
        command = [options.bin / "tuner", "bench", *suite, "--device", options.device, "--json",
                   "--db", folder / "db"]
        first = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["run"]

        def repeat(name: str, times: int) -> None:
            runs = list(pool.map(
                lambda _: subprocess.run([*command, "--against", first], capture_output=True),
                range(times)))
            ratios = [each["time_ms"] / each["before_ms"]
                      for run in runs for each in json.loads(run.stdout)["against"]]
            print(f"{options.what}, {name}: {sum(run.returncode == 0 for run in runs)} of {times}",
                  f"pass, at {min(ratios):.3f} to {max(ratios):.3f} times the first", flush=True)

        repeat("unchanged", 20)
        if options.what == "kernel":
            write_problem(folder, 6000)
            repeat("20% more work", 5)


if __name__ == "__main__":
    main()
