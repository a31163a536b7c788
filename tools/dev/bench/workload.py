#!/usr/bin/env python3
"""Times an unchanged program with and without `tuner run`, in turns. It prints Markdown.

Run it with nothing else running.
"""

from __future__ import annotations

import argparse
import csv
import json
import os
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from figures import COLD_CACHES, run

TURNS = 3


def call(command: list[object], cold: bool) -> tuple[list[float], float]:
    """What the program prints, and its seconds from start to end."""
    began = time.monotonic()
    done = subprocess.run([str(word) for word in command], stdout=subprocess.PIPE, check=True,
                          env=os.environ | (COLD_CACHES if cold else {}))
    return json.loads(done.stdout), time.monotonic() - began


def race(options: argparse.Namespace, database: Path, shapes: list[str]) -> None:
    program = [options.bin / "gemm-calls", options.device, options.rounds, *shapes]
    ways = [program, [options.bin / "tuner", "run", "--db", database, "--", *program]]
    cold_s = [call(way, cold=True)[1] for way in ways]
    for way in ways:
        call(way, cold=False)  # fills the driver's cache
    turns = [[call(way, cold=False) for way in ways] for _ in range(TURNS)]
    print("| Shape | Library, ms | Under `run`, ms | Speed-up |\n|-|-|-|-|")
    speedups = []
    for i, shape in enumerate(shapes):
        own, ours = (statistics.median(turn[way][0][i] for turn in turns) for way in (0, 1))
        speedups.append(own / ours)
        print(f"| {shape} | {own:.4g} | {ours:.4g} | {own / ours:.2f} |")
    print(f"| Geometric mean | | | {statistics.geometric_mean(speedups):.2f} |")
    warm_s = [statistics.median(turn[way][1] for turn in turns) for way in (0, 1)]
    for name, (own, ours) in {"with its compiles": cold_s, "from the cache": warm_s}.items():
        print(f"| The whole program {name}, s | {own:.1f} | {ours:.1f} | {own / ours:.2f} |")
    print(flush=True)


def shapes(options: argparse.Namespace, folder: Path) -> None:
    lines = options.shapes.read_text().splitlines()[:1 + options.first]
    (folder / "shapes.csv").write_text("\n".join(lines) + "\n")
    print(run(options.bin / "tuner", "tune", "--workload", folder / "shapes.csv", "--budget",
              options.budget, "--device", options.device, "--db", folder / "shapes.db"))
    race(options, folder / "shapes.db",
         ["{trans_a}{trans_b},{m},{n},{k}".format(**row) for row in csv.DictReader(lines)])


def plain(options: argparse.Namespace, folder: Path) -> None:
    tuner = options.bin / "tuner"
    database = folder / "plain.db"
    print(run(tuner, "--kernel", "xgemm", "--device", options.device, "--db", database))
    race(options, database, ["NN,1024,1024,1024", "NT,1024,1024,1024"])
    program = [options.bin / "gemm-calls", options.device, 0, "NN,1,1,1"]
    repeated_us, bare_us, new_us = call([tuner, "run", "--db", database, "--", *program], False)[0]
    print(f"A call returns in {bare_us:.2f} µs; under `run` in {new_us:.2f} µs,",
          f"or {repeated_us:.2f} µs if it is a repeat.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["shapes", "plain"])
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[3] / "build/bin")
    parser.add_argument("--device", type=int, default=0)
    parser.add_argument("--shapes", type=Path, help="a workload of column-major Gemm calls")
    parser.add_argument("--first", type=int, default=16, help="of its rows")
    parser.add_argument("--budget", default="3m")
    parser.add_argument("--rounds", type=int, default=21, help="of the program, over all shapes")
    parser.add_argument("--keep", type=Path, help="a new folder for the database")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        os.makedirs(folder, exist_ok=not options.keep)
        {"shapes": shapes, "plain": plain}[options.what](options, folder)


if __name__ == "__main__":
    main()
