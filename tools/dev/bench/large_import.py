#!/usr/bin/env python3
"""Imports a million made-up results in several formats, and times `best` and `compare` on them.

Run it with nothing else running. It prints a Markdown table.
"""

from __future__ import annotations

import argparse
import itertools
import json
import os
import random
import statistics
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

NAMES = "GEMMK KREG KWG KWI MDIMA MDIMC MWG NDIMB NDIMC NWG SA SB STRM STRN VWM VWN".split()


def results(count: int, seed: int) -> Iterator[tuple[dict[str, int], float]]:
    chance = random.Random(seed)
    for values in itertools.islice(itertools.product((1, 2, 4), repeat=len(NAMES)), count):
        yield dict(zip(NAMES, values)), round(values[-1] + 9 * chance.random(), 3)


def write_clblast(folder: Path, total: int, devices: int, sizes: int) -> None:
    for device, size in itertools.product(range(devices), range(sizes)):
        head = {"kernel_family": "xgemm_1", "precision": "32", "clblast_device_type": "GPU",
                "clblast_device_name": f"Card {device}"}
        head |= {f"arg_{name}": str(64 * (size + 1)) for name in "mnk"}
        with open(folder / f"{device}-{size}.json", "w") as file:
            file.write(json.dumps(head)[:-1] + ', "results": [')
            for i, (parameters, ms) in enumerate(results(total // devices // sizes, device)):
                entry = {"kernel": "Xgemm", "time": ms, "parameters": parameters}
                file.write(",\n" * (i > 0) + json.dumps(entry))
            file.write("]}")


def write_kernel_tuner(folder: Path, total: int) -> None:
    head = {"device_name": "Card", "kernel_name": "gemm", "tune_params_keys": NAMES}
    with open(folder / "cache.json", "w") as file:
        file.write(json.dumps(head)[:-1] + ', "cache": {')
        for i, (parameters, ms) in enumerate(results(total, 0)):
            key = ",".join(map(str, parameters.values()))
            file.write(",\n" * (i > 0) + f'"{key}": ' + json.dumps(parameters | {"time": ms}))
        file.write("}}")


def measure(*command: object, status: int = 0) -> tuple[float, float]:
    """Seconds, and the peak in MB."""
    began = time.monotonic()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL,
                               stderr=subprocess.DEVNULL)
    _, ending, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ending) != status:
        raise SystemExit(f"{command} failed")
    return time.monotonic() - began, usage.ru_maxrss * 1024 / 1e6


def report(tuner: Path, name: str, source: Path, database: Path) -> None:
    seconds, peak_mb = measure(tuner, "import", source, "--db", database)
    queries = [statistics.median(measure(tuner, command, "--db", database)[0] for _ in range(5))
               for command in ("best", "compare")]
    print(f"| {name} | {seconds:.1f} s | {peak_mb:.0f} MB |",
          " | ".join(f"{query:.3f} s" for query in queries), "|", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[3] / "build/bin")
    parser.add_argument("--results", type=int, default=1_000_000)
    options = parser.parse_args()
    tuner = options.bin / "tuner"
    print("| Source | Import | Peak memory | `best` | `compare` |\n|-|-|-|-|-|")
    for name, devices, sizes in (("Kernel Tuner, 1 file", 0, 0), ("CLBlast, 1,000 files", 50, 20),
                                 ("CLBlast, 4 files", 4, 1)):
        with tempfile.TemporaryDirectory() as scratch:
            files, database = Path(scratch, "files"), Path(scratch, "first.db")
            files.mkdir()
            if devices:
                write_clblast(files, options.results, devices, sizes)
            else:
                write_kernel_tuner(files, options.results)
            report(tuner, name, files, database)
            if sizes == 1:
                own = Path(scratch, "own.json")
                measure(tuner, "export", "--format", "json", "--output", own, "--db", database)
                report(tuner, "Our JSON", own, Path(scratch, "second.db"))
                report(tuner, "Our database", database, Path(scratch, "third.db"))


if __name__ == "__main__":
    main()
