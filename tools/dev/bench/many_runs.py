#!/usr/bin/env python3
"""Times the reading commands on databases of many runs, which are edited copies of two real ones.

Run it with nothing else running. It prints a Markdown table.
"""

from __future__ import annotations

import argparse
import json
import resource
import shutil
import sqlite3
import statistics
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from large_import import measure

Json = dict[str, Any]

TABLES = ("runs", "run_ends", "launches", "trials", "finals", "thresholds", "lineups")
CALLS_PER_WORKLOAD = 8
COMMANDS = {
    "best": "best",
    "run": "run -- true",
    "compare": "compare",
    "report": "report --output -",
    "export-clblast": "export --format clblast --device 0 --output FOLDER",
    "export-json": "export --format json --output -",
}


@dataclass
class Mix:
    """The runs go through the problems first, then the devices and hosts."""

    name: str
    runs_per_problem: int | None = None  # None for one problem
    devices: int = 1  # if there are several, the runs count as imported
    runs_per_host: int | None = None
    kernel: str = "xaxpy"


MIXES = (
    Mix("one problem"),
    Mix("one problem, a new host every 10 runs", runs_per_host=10),
    Mix("10 runs a problem", runs_per_problem=10),
    Mix("100 imported devices, 1,000 runs a problem", runs_per_problem=1000, devices=100),
    Mix("30 runs a workload", runs_per_problem=30, kernel="workload"),
    Mix("1 run a problem", runs_per_problem=1),
)


def real_runs(tuner: Path, folder: Path) -> Json:
    database = folder / "real.db"
    calls = "".join(f"axpy,{4096 * (i + 1)}\n" for i in range(CALLS_PER_WORKLOAD))
    (folder / "calls.csv").write_text("routine,n\n" + calls)
    measure(tuner, "--kernel", "xaxpy", "-n", 65536, "--evaluations", 8, "--db", database)
    measure(tuner, "--workload", folder / "calls.csv", "--evaluations", 8, "--db", database)
    command = [tuner, "export", "--format", "json", "--output", "-", "--db", database]
    export: Json = json.loads(subprocess.check_output([str(word) for word in command]))
    return export


def device_row(real: Json, device: int, host: int) -> Json:
    row: Json = deepcopy(real["devices"][0])
    row["id"] = f"device-{device}-{host}"
    if device:
        row["name"] = row["description"]["name"] = f"Card {device}"
    if host:
        row["host"] = row["description"]["host"] = f"container-{host}"
    return row


def compact(value: Json) -> str:
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def copies(real: Json, original: Json, mix: Mix, count: int) -> Iterator[tuple[Any, ...]]:
    """The id, date, device, host, arguments and lineup of each."""
    problems = max(1, count // (mix.runs_per_problem or count))
    lineup = deepcopy(real["lineups"][0]["lineup"])
    for i in range(count):
        problem = i % problems
        size: Json = {"n": 1024 * (problem + 1)}
        if mix.kernel == "workload":  # each shares half its calls with the next; 400 in all
            size = {"calls": f"{problem:x}"}
            for j, call in enumerate(lineup["calls"]):
                call["shape"]["n"] = 1024 * (1 + (problem * CALLS_PER_WORKLOAD // 2 + j) % 400)
        yield (f"{i * 2654435761 % 2**32:08x}-{original['id'][9:]}",
               f"{datetime(2024, 1, 1) + timedelta(minutes=i):%FT%T}.000Z",
               i // problems % mix.devices, i // (mix.runs_per_host or count),
               compact(original["arguments"] | size),
               compact(lineup) if mix.kernel == "workload" else None)


def fill(tuner: Path, database: Path, real: Json, mix: Mix, count: int) -> None:
    """The real runs are in it too, so that there is always something for `run` to apply."""
    shutil.copy(database.with_name("real.db"), database)
    [original] = [run for run in real["runs"] if run["kernel"] == mix.kernel]
    runs = list(copies(real, original, mix, count))
    devices = [device_row(real, *place) for place in {run[2:4] for run in runs}]
    file = database.with_suffix(".json")
    file.write_text(json.dumps({"format": "tuner-results", "version": 1, "devices": devices}))
    measure(tuner, "import", file, "--db", database)
    edited = {"id": "c.id", "run_id": "c.id", "started_at": "c.date", "arguments": "c.arguments",
              "device_id": "printf('device-%d-%d', c.device, c.host)", "lineup": "c.lineup"}
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.execute("PRAGMA journal_mode = OFF")
        connection.execute("CREATE TEMP TABLE c (id, date, device, host, arguments, lineup)")
        connection.executemany("INSERT INTO c VALUES (?, ?, ?, ?, ?, ?)", runs)
        for table in TABLES:
            names = [row[1] for row in connection.execute(f"PRAGMA table_info({table})")]
            cells = ", ".join(edited.get(name, f"t.{name}") for name in names)
            connection.execute(f"INSERT INTO {table} SELECT {cells} FROM c CROSS JOIN {table} t "
                               f"WHERE t.{names[0]} = ?", (original["id"],))
        if mix.devices > 1:
            connection.execute("INSERT INTO imports SELECT id, 'a file', '2025' FROM c")
    with closing(sqlite3.connect(database)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")


def seconds(options: argparse.Namespace, *words: object) -> float:
    times = []
    for _ in range(options.repeats):
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        wall_s = measure(options.bin / "tuner", *words)[0]
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
        cpu_s = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
        times.append(cpu_s if options.cpu_time else wall_s)
    return statistics.median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[3] / "build/bin")
    parser.add_argument("--runs", type=int, nargs="+", default=[3000, 30_000])
    parser.add_argument("--commands", nargs="+", choices=COMMANDS, default=list(COMMANDS))
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--cpu-time", action="store_true", help="instead of the wall clock's")
    options = parser.parse_args()
    tuner = options.bin / "tuner"
    print("| Mix | Runs |", *(f"{name} |" for name in options.commands))
    print("|-" * (2 + len(options.commands)) + "|")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        real = real_runs(tuner, folder)
        commands = [COMMANDS[name].replace("FOLDER", f"{folder}/out").split()
                    for name in options.commands]
        for mix in MIXES:
            for count in options.runs:
                database = folder / "many.db"
                fill(tuner, database, real, mix, count)
                times = [seconds(options, name, "--db", database, *rest)
                         for name, *rest in commands]
                print(f"| {mix.name} | {count:,} |", *(f"{s:.2f} s |" for s in times), flush=True)
                database.unlink()


if __name__ == "__main__":
    main()
