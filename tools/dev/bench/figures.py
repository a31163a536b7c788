#!/usr/bin/env python3
"""Measures the figures of docs/benchmarks.md. Run it with nothing else running.

Each subcommand prints a table and writes its numbers, as JSON, into --output.
"""

from __future__ import annotations

import argparse
import json
import os
import re
import sqlite3
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]
Curve = list[tuple[float, float]]  # seconds into a run, and the best time so far in ms

COLD_CACHES = {"POCL_KERNEL_CACHE": "0", "CUDA_CACHE_DISABLE": "1"}
CHECKPOINTS = (50, 100, 200)


def run(*command: object) -> str:
    words = [str(word) for word in command]
    done = subprocess.run(words, capture_output=True, text=True, env=os.environ | COLD_CACHES)
    if done.returncode != 0:
        raise SystemExit(f"{' '.join(words)} failed:\n{done.stderr}")
    return done.stdout


def replay(options: argparse.Namespace) -> Json:
    files = [f for f in sorted(options.data.glob("spaces/*.json.gz")) if "_T4" not in f.name]
    figures: Json = {}
    for strategy in options.strategies:
        rows = {}
        for file in files:
            curve = json.loads(
                run(options.bin / "tuner", "replay", file, "--strategy", strategy, "--json",
                    "--evaluations", CHECKPOINTS[-1], "--seeds", options.seeds)
            )["curve"]
            rows[file.name.split(".")[0]] = [curve[count - 1] for count in CHECKPOINTS]
        rows["mean"] = [statistics.mean(column) for column in zip(*rows.values())]
        for name, row in rows.items():
            print(f"{strategy:10} {name:20}", " / ".join(f"{value:.3f}" for value in row))
        figures[strategy] = rows
    return figures


def is_right(options: argparse.Namespace, files: list[Path]) -> bool:
    """In a process of its own, since a wrong set can corrupt or hang it."""
    command = [options.bin / "side-by-side", "check", str(options.device), "1024", *files]
    try:
        return subprocess.run(command, capture_output=True, timeout=60).returncode == 0
    except subprocess.TimeoutExpired:
        return False


def best_so_far(database: Path) -> Curve:
    """By the fastest call on the host's clock, as the stock tuner measures."""
    curve: Curve = []
    query = "SELECT at_s, measurements FROM trials WHERE time_ms IS NOT NULL ORDER BY sequence"
    for at_s, measurements in sqlite3.connect(database).execute(query):
        fastest = min(host for _, host in json.loads(measurements)[0]["samples"])
        if not curve or fastest < curve[-1][1]:
            curve.append((at_s, fastest))
    return curve


def tune_once(options: argparse.Namespace, folder: Path, flags: list[str]) -> Json:
    sizes = [word for name in "mnk" for word in (f"-{name}", options.size)]
    began = time.monotonic()
    result: Json = json.loads(
        run(options.bin / "tuner", "--kernel", "xgemm", "--device", options.device, *sizes, *flags,
            "--db", folder / "results.db", "--output", folder, "--unrestricted", "--json")
    )
    result["process_s"] = time.monotonic() - began
    result["curve"] = best_so_far(folder / "results.db")
    result["is_right"] = is_right(options, sorted(folder.glob("*.json")))
    return result


def device(options: argparse.Namespace) -> Json:
    """Tunes from empty databases, then times all winners and peers in turns in one process."""
    stock = sorted(options.stock.glob("clblast_xgemm_[0-9]*_32.json")) if options.stock else []
    right_stock = [str(file) for file in stock if is_right(options, [file])]
    with tempfile.TemporaryDirectory() as scratch:
        groups = {
            flags: [
                tune_once(options, Path(scratch, f"{i}-{seed}"), [f"--seed={seed}", *flags.split()])
                for seed in range(1, 1 + (1 if "--seed" in flags else options.seeds))
            ]
            for i, flags in enumerate(options.flags)
        }
        winners = [result["files"][0] for results in groups.values() for result in results]
        peers = ["default", *right_stock] + (["cublas"] if options.cublas else [])
        timer = options.bin / "side-by-side"
        times = json.loads(run(timer, "time", options.device, options.size, *winners, *peers))
    peer_ms = {name: times[name] for name in ("default", "cublas") if name in times}
    if right_stock:
        peer_ms["stock"] = min(times[file] for file in right_stock)
    print("peers, ms:", peer_ms, f"({len(stock) - len(right_stock)} stock winners are wrong)")
    for flags, results in groups.items():
        for result in results:
            result["fresh_ms"] = times[result["files"][0]]
        print_group(flags, results, peer_ms)
    return {"peers_ms": peer_ms, "runs": groups}


def print_group(flags: str, results: list[Json], peer_ms: dict[str, float]) -> None:
    print(f"{results[0]['device']}: tuner --kernel xgemm {flags}")
    for result in results:
        error = result["best"]["time_ms"] / result["fresh_ms"] - 1
        print(
            f"  {result['process_s']:5.1f} s,",
            f"{result['evaluated']:4} trials ({result['stopped']}),",
            f"{result['fresh_ms']:.4g} ms, reported {error:+.1%},",
            "right" if result["is_right"] else "WRONG",
        )
    median_ms = statistics.median(result["fresh_ms"] for result in results)
    ratios = ", ".join(f"{ms / median_ms:.3f}x {name}" for name, ms in peer_ms.items())
    print(f"  median {median_ms:.4g} ms: {ratios}", flush=True)


def stock_tuner(options: argparse.Namespace) -> Json:
    """Follows the table that CLBlast's tuner prints, until it ends or its time is up."""
    curve: Curve = []
    tried = 0
    with tempfile.TemporaryDirectory() as scratch, subprocess.Popen(
        ["stdbuf", "-oL", *options.command], stdout=subprocess.PIPE, text=True, cwd=scratch,
        env=os.environ | COLD_CACHES,
    ) as process:
        began = time.monotonic()
        alarm = threading.Timer(options.seconds, process.kill)
        alarm.start()
        for line in process.stdout or ():
            tried += bool(re.match(r"\|\s+\d+ \|", line))
            row = re.search(r"ms \|\s+[\d.]+ ms \|\s+([\d.]+) \|.*results match", line)
            if row and float(row[1]) > 0:
                ms = 2 * 1024**3 / float(row[1]) / 1e6  # its GFLOPS have more digits than its ms
                if not curve or ms < curve[-1][1]:
                    curve.append((time.monotonic() - began, ms))
        alarm.cancel()
        seconds = time.monotonic() - began
    print(f"{tried} candidates in {seconds:.0f} s; the best so far:", curve[-1:])
    return {"tried": tried, "seconds": seconds, "curve": curve}


def peak_mb(command: list[str]) -> float:
    """Of the process alone: the kernel's account would include its workers."""
    peak_kb = 0
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        while process.poll() is None:
            found = re.search(r"VmHWM:\s+(\d+)", Path(f"/proc/{process.pid}/status").read_text())
            peak_kb = int(found[1]) if found else peak_kb
            time.sleep(0.05)
    if process.returncode != 0:
        raise SystemExit(f"{' '.join(command)} failed")
    return peak_kb * 1024 / 1e6


def memory(options: argparse.Namespace) -> Json:
    tuner = str(options.bin / "tuner")
    with tempfile.TemporaryDirectory() as scratch:
        database = f"{scratch}/results.db"
        program = options.bin / "many-trials"
        figures: Json = json.loads(run(program, tuner, database, options.trials))
        resume = [tuner, "--kernel", "xgemm", "--evaluations", "10", "--db", database]
        figures["resumed_peak_mb"] = peak_mb(resume)
    print(figures)
    return figures


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[3] / "build/bin")
    parser.add_argument("--output", type=Path, help="a JSON file")
    commands = parser.add_subparsers(required=True)

    command = commands.add_parser("replay", help="the strategies on measured spaces")
    command.add_argument("--data", type=Path, default=os.environ.get("TUNER_TEST_DATA"))
    command.add_argument("--seeds", type=int, default=40)
    command.add_argument("--strategies", nargs="+",
                         default=["guided", "annealing", "genetic", "random"])
    command.set_defaults(measure=replay)

    command = commands.add_parser("device", help="our winners against their peers")
    command.add_argument("--flags", action="append", required=True,
                         help="of one group of runs; with a --seed, of a single run")
    command.add_argument("--device", type=int, default=0)
    command.add_argument("--size", type=int, default=1024)
    command.add_argument("--seeds", type=int, default=3)
    command.add_argument("--stock", type=Path, help="a folder of the stock tuner's files")
    command.add_argument("--cublas", action="store_true")
    command.set_defaults(measure=device)

    command = commands.add_parser("stock", help="the stock tuner's progress over time")
    command.add_argument("--seconds", type=float, required=True)
    command.add_argument("command", nargs=argparse.REMAINDER)
    command.set_defaults(measure=stock_tuner)

    command = commands.add_parser("memory", help="the parent's peak in a very long search")
    command.add_argument("--trials", type=int, default=10_000)
    command.set_defaults(measure=memory)
    return parser.parse_args()


def main() -> None:
    options = arguments()
    if options.measure is replay and options.data is None:
        print("skipped: TUNER_TEST_DATA is not set")
        return
    figures = options.measure(options)
    if options.output:
        options.output.write_text(json.dumps(figures))


if __name__ == "__main__":
    main()
