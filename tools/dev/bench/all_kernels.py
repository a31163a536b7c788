#!/usr/bin/env python3
"""Tunes all kernels from an empty database, and races each winner against the stock tuner's.

Run it with nothing else running. It prints a Markdown table.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import statistics
import subprocess
import tempfile
from pathlib import Path

from figures import Json, is_right, run

Set = dict[str, int]

# The two routines come last, as each side runs them with its own winners.
TABLES = {
    "xgemm": "Xgemm", "xgemm_direct": "XgemmDirect", "xconvgemm": "Xconvgemm", "copy": "Copy",
    "pad": "Pad", "transpose": "Transpose", "padtranspose": "Padtranspose", "xaxpy": "Xaxpy",
    "xdot": "Xdot", "xger": "Xger", "xgemv": "Xgemv", "xgemv_fast": "XgemvFast",
    "xgemv_fast_rot": "XgemvFastRot", "gemm_routine": "GemmRoutine", "trsv_routine": "TrsvRoutine",
}


def winners(folders: list[Path], kernel: str) -> dict[str, Set]:
    """By file. The two stages of xdot make one set."""
    found: dict[str, Set] = {}
    for file in sorted(file for folder in folders for file in folder.glob("clblast_*_32.json")):
        content = json.loads(file.read_text())
        if re.sub(r"_\d+$", "", content["kernel_family"]) == kernel:
            pairs = (word.split("=") for word in content["best_parameters"].split())
            found.setdefault("both" if kernel == "xdot" else str(file), {}).update(
                {name: int(value) for name, value in pairs if name != "PRECISION"})
    return found


def race_xgemm(options: argparse.Namespace, sets: dict[str, Set]) -> Json:
    right = [file for file in sets if is_right(options, [Path(file)])]
    command = [options.bin / "side-by-side", "time", options.device, 1024, "default", *right]
    times = json.loads(run(*command))
    return {name: {"is_right": name in times, "ms": times.get(name)} for name in ["default", *sets]}


def race(options: argparse.Namespace, entries: dict[str, dict[str, Set]], kernel: str) -> Json:
    command = [options.bin / "race-kernel", str(options.device), kernel, json.dumps(entries)]
    result: Json = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    return result


def compare(options: argparse.Namespace, folder: Path) -> None:
    print("| Kernel | Default, ms | Stock, ms | Ours, ms | Stock / ours |\n|-|-|-|-|-|")
    chosen: dict[str, dict[str, Set]] = {"ours": {}, "stock": {}}
    ratios = []
    for kernel, table in TABLES.items():
        [(file, ours)] = winners([folder], kernel).items()
        stock = winners(options.stock, kernel)
        name = file if kernel == "xgemm" else "ours"
        if kernel == "xgemm":
            times = race_xgemm(options, {name: ours, **stock})
        else:
            with_others = kernel.endswith("_routine")
            others = chosen if with_others else {"ours": {}, "stock": {}}
            entries = {key: others["stock"] | {table: value} for key, value in stock.items()}
            if with_others and not stock:
                entries["no file"] = others["stock"]
            times = race(options, entries | {name: others["ours"] | {table: ours}}, kernel)
        if not times[name]["is_right"]:
            raise SystemExit(f"our winner for {kernel} is WRONG")
        rivals = [key for key in times if key not in (name, "default") and times[key]["is_right"]]
        rival = min(rivals or ["default"], key=lambda key: float(times[key]["ms"]))
        chosen["ours"][table] = ours
        if rival in stock:
            chosen["stock"][table] = stock[rival]
        ratios.append(times[rival]["ms"] / times[name]["ms"])
        stock_ms = f"{times[rival]['ms']:.4g}" + ("" if rival in stock else " (no file)")
        print(f"| {kernel} | {times['default']['ms']:.4g} | {stock_ms} | {times[name]['ms']:.4g} |",
              f"{ratios[-1]:.2f} |", flush=True)
    print(f"| Geometric mean | | | | {statistics.geometric_mean(ratios):.2f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[3] / "build/bin")
    parser.add_argument("--device", type=int, default=0)
    parser.add_argument("--stock", type=Path, nargs="+", required=True,
                        help="folders of the stock tuners' files")
    parser.add_argument("--flags", default="--budget 5m", help="of the tuning")
    parser.add_argument("--keep", type=Path, help="a new folder for the database and the files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        os.makedirs(folder, exist_ok=not options.keep)
        print(run(options.bin / "tuner", "--kernel", "all", "--precision", 32, "--device",
                  options.device, *options.flags.split(), "--db", folder / "results.db",
                  "--unrestricted", "--output", folder).split("\nWritten")[0], flush=True)
        compare(options, folder)


if __name__ == "__main__":
    main()
