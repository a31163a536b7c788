#!/usr/bin/env python3
"""Measures each kind of input at a usual size, at ten times that, and past its limit.

Run it with nothing else running. It prints a Markdown table.
"""

from __future__ import annotations

import argparse
import gzip
import json
import tempfile
from collections.abc import Callable
from pathlib import Path

from large_import import measure, write_kernel_tuner

EXAMPLES = Path(__file__).parents[3] / "configs/examples"
Words = tuple[object, ...]


def t1_file(folder: Path, parameters: int) -> Words:
    problem = json.loads((EXAMPLES / "blur.json").read_text())
    problem["KernelSpecification"]["KernelFile"] = str(EXAMPLES / "blur.cl")
    space = problem["ConfigurationSpace"]
    for i in range(parameters - len(space["TuningParameters"])):
        space["TuningParameters"].append({"Name": f"P{i}", "Type": "int", "Values": "[1, 2, 4, 8]"})
        if i % 2:
            space["Conditions"].append({"Expression": f"P{i} * P{i - 1} <= 16"})
    (folder / "t1.json").write_text(json.dumps(problem))
    return "space", "--kernel", folder / "t1.json"


def space_file(folder: Path, values: int) -> Words:
    sides = [8 * (i + 1) for i in range(values)]
    space = {"parameters": {"MWG": sides, "NWG": sides}, "constraints": ["MWG * NWG <= 65536"]}
    (folder / "space.json").write_text(json.dumps(space))
    return "space", "--kernel", "xgemm", "--space", folder / "space.json"


def workload(folder: Path, calls: int) -> Words:
    """Its last row is wrong, so that the command ends when it has read all."""
    with open(folder / "calls.csv", "w") as file:
        file.write("routine,m,n,k,count\n")
        file.writelines(f"gemm,{i % 1000 + 1},{i // 1000 + 1},64,3\n" for i in range(calls))
        file.write("gemm,none,1,1,1\n")
    return "tune", "--workload", folder / "calls.csv"


def results(folder: Path, count: int) -> Words:
    write_kernel_tuner(folder, count)
    return "import", folder / "cache.json", "--db", folder / f"{count}.db"


def recording(folder: Path, count: int) -> Words:
    write_kernel_tuner(folder, count)
    return "replay", folder / "cache.json", "--evaluations", 50, "--seeds", 1


def endless_text(folder: Path, start: bytes, piece: bytes) -> Words:
    (folder / "bomb.gz").write_bytes(gzip.compress(start) + gzip.compress(piece * 10**7) * 1000)
    return "import", folder / "bomb.gz", "--db", folder / "bomb.db"


def nested(folder: Path) -> Words:
    (folder / "deep.json").write_text("[" * 10**7)
    return "space", "--kernel", folder / "deep.json"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[3] / "build/bin")
    tuner = parser.parse_args().bin / "tuner"

    def cost(words: Words, status: int) -> str:
        return "{:.2f} s, {:.0f} MB".format(*measure(tuner, *words, status=status))

    sizes: list[tuple[str, int, Callable[[Path, int], Words], int]] = [
        ("A T1 file of {:,} parameters", 20, t1_file, 0),
        ("A space of 2 × {:,} values", 30, space_file, 0),
        ("A workload of {:,} calls", 1000, workload, 2),
        ("An import of {:,} results", 10_000, results, 0),
        ("A replay of {:,} results", 10_000, recording, 0)]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        print("| Input | At that size | At ten times that |\n|-|-|-|")
        for title, size, write, status in sizes:
            costs = [cost(write(folder, each), status) for each in (size, 10 * size)]
            print(f"| {title.format(size)} | {' | '.join(costs)} |", flush=True)

        excesses: dict[str, Callable[[], Words]] = {
            "An endless space file": lambda: ("space", "--kernel=xgemm", "--space=/dev/zero"),
            "A T1 file nested ten million deep": lambda: nested(folder),
            "A T1 file of 5,000 parameters": lambda: t1_file(folder, 5000),
            "An endless workload": lambda: ("tune", "--workload", "/dev/zero"),
            "A workload of a million calls": lambda: workload(folder, 10**6),
            "Results with a text of 10 GB": lambda: endless_text(folder, b'{"a":"', b"x"),
            "Results with an entry of 10¹⁰ values": lambda: endless_text(folder, b'{"a":[[', b"0,")}
        print("\n| Input | Refused after |\n|-|-|")
        for title, prepare in excesses.items():
            print(f"| {title} | {cost(prepare(), 2)} |", flush=True)


if __name__ == "__main__":
    main()
