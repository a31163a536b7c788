#!/usr/bin/env python3
"""Kills commands at random moments, fills their disk, and runs eight at once on one database.

It ends at the first lost trial, half-written file or process that is left, and else prints a table.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import random
import re
import shutil
import sqlite3
import subprocess
import tempfile
import threading
import time
import urllib.request
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from large_import import write_clblast

FILES, RESULTS_EACH = 4, 5000
TUNE = ("tune", "--kernel", "xaxpy", "-n", "65536", "--no-early-stop")
Process = subprocess.Popen[str]


def require(condition: object, fault: str) -> None:
    if not condition:
        raise SystemExit(f"Fault: {fault}")


def sql(database: Path, query: str) -> list[Any]:
    if not database.exists():
        return []
    with contextlib.closing(sqlite3.connect(database, timeout=60)) as connection:
        has_tables = connection.execute("SELECT 1 FROM sqlite_master").fetchone()
        return connection.execute(query).fetchall() if has_tables else []


def trials(database: Path) -> set[Any]:
    return set(sql(database, "SELECT run_id, sequence, configuration, status FROM trials"))


def whole_files(database: Path) -> int:
    """How many of the made-up files it holds. It may hold no part of one."""
    require(sql(database, "PRAGMA integrity_check") in ([], [("ok",)]), f"{database} is damaged")
    sizes = sql(database, "SELECT (SELECT count(*) FROM trials WHERE run_id = id) FROM runs "
                          "WHERE command = 'import'")
    require(set(sizes) <= {(RESULTS_EACH,)}, f"{database} holds a part of a file: {sizes}")
    return len(sizes)


class Ground:
    """A folder, the commands that run in it, and the ways to end them."""

    def __init__(self, tuner: Path, folder: Path) -> None:
        self.tuner, self.folder = tuner, folder
        self.files, self.full, self.temporary = folder / "files", folder / "full.db", folder / "tmp"
        self.files.mkdir()
        self.temporary.mkdir()
        self.environment = os.environ | {"TMPDIR": str(self.temporary), "POCL_KERNEL_CACHE": "0"}
        write_clblast(self.files, FILES * RESULTS_EACH, FILES, 1)
        self.run("import", self.files, "--db", self.full)
        self.exported = self.run("export", "--format", "json", "--output", "-", "--db", self.full)

    def start(self, *words: object) -> Process:
        return subprocess.Popen([str(self.tuner), *map(str, words)], env=self.environment,
                                stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)

    def run(self, *words: object) -> str:
        process = self.start(*words)
        out, err = process.communicate()
        require(process.returncode == 0, f"{words} failed: {err}")
        return out

    def fresh(self, name: str) -> Path:
        for file in self.folder.glob(name + "*"):
            file.unlink()
        return self.folder / name

    @contextlib.contextmanager
    def server(self, database: Path) -> Iterator[tuple[Process, str]]:
        with self.start("serve", "--port", "0", "--json", "--db", database) as process:
            assert process.stdout is not None
            try:
                yield process, json.loads(process.stdout.readline())["url"]
            finally:
                process.terminate()

    def require_none_left(self) -> None:
        mark = f"TMPDIR={self.temporary}".encode()
        end = time.monotonic() + 5
        while True:
            left = []
            for file in Path("/proc").glob("[0-9]*/environ"):
                with contextlib.suppress(OSError):
                    left += [file.parent.name] if mark in file.read_bytes() else []
            if not left:
                return
            require(time.monotonic() < end, f"the processes {left} are left")
            time.sleep(0.05)

    # Each of these kills a command after `delay_s`, and tells whether it was still at work.

    def kill_tune(self, delay_s: float) -> bool:
        database = self.folder / "tune.db"
        if len(trials(database)) > 40:
            self.fresh("tune.db")
        process = self.start(*TUNE, "--evaluations", 4, "--db", database)
        has_ended = waits(process, delay_s)
        finished = trials(database)
        process.kill()
        process.communicate()
        whole_files(database)
        require(finished <= trials(database), "a finished trial is lost")
        searched = sql(database, "SELECT configuration FROM trials WHERE purpose = 'search'")
        require(len(searched) == len(set(searched)), "a trial was repeated")
        require(not has_ended or process.returncode == 0, "tune failed after a kill")
        return not has_ended

    def kill_import(self, delay_s: float) -> bool:
        database = self.fresh("import.db")
        process = self.start("import", self.files, "--db", database)
        was_at_work = kills(process, delay_s)
        whole_files(database)
        self.run("import", self.files, "--db", database)
        require(whole_files(database) == FILES, "a second import did not complete the first")
        return was_at_work

    def kill_export(self, delay_s: float) -> bool:
        file = self.fresh("export.json")
        file.write_text("earlier")
        process = self.start("export", "--format", "json", "--output", file, "--db", self.full)
        was_at_work = kills(process, delay_s)
        for each in self.folder.glob("export.json*"):
            require(each.read_text() in ("earlier", self.exported), f"{each} is half written")
        return was_at_work

    def kill_push(self, delay_s: float) -> bool:
        database = self.fresh("server.db")
        with self.server(database) as (_, url):
            was_at_work = kills(self.start("push", url, "--db", self.full), delay_s)
            whole_files(database)
            self.run("push", url, "--db", self.full)
        require(whole_files(database) == FILES, "a second push did not complete the first")
        return was_at_work

    def kill_serve(self, delay_s: float) -> bool:
        database = self.fresh("server.db")
        answered: list[Path] = []

        def upload(url: str) -> None:
            with contextlib.suppress(OSError):
                for file in self.files.iterdir():
                    urllib.request.urlopen(url + "/api/v1/upload", file.read_bytes()).close()
                    answered.append(file)

        with self.server(database) as (process, url):
            job = json.dumps({"kernel": "xaxpy", "n": 65536}).encode()
            with urllib.request.urlopen(url + "/api/v1/jobs", job) as answer:
                job_id = json.load(answer)["id"]
            uploading = threading.Thread(target=upload, args=(url,))
            uploading.start()
            uploading.join(delay_s)
            process.kill()
            uploading.join()
        self.require_none_left()
        require(whole_files(database) >= len(answered), "an upload that was answered is lost")
        with self.server(database) as (_, url):
            urllib.request.urlopen(f"{url}/api/v1/jobs/{job_id}").close()
        return len(answered) < FILES

    def fill_disk(self, disk: Path) -> int:
        """Runs each command with less and less room. Returns how many of them ran out."""
        database, ballast, file = disk / "results.db", disk / "ballast", disk / "export.json"
        refusals = 0
        for room in (0, 30_000, 100_000, 300_000, 1_000_000):
            self.run("import", next(self.files.iterdir()), "--db", database)
            for words in ((*TUNE, "--evaluations", "6"), ("import", self.files),
                          ("export", "--format", "json", "--output", file)):
                stored = trials(database)
                file.write_text("earlier")
                ballast.write_bytes(bytes(shutil.disk_usage(disk).free - room))
                process = self.start(*words, "--db", database)
                complaint = process.communicate()[1]
                ballast.unlink()
                if process.returncode != 0:
                    refusals += 1
                    require(process.returncode == 1 and re.search("full|space", complaint),
                            f"{words} with {room} bytes free said: {complaint}")
                    require(file.read_text() == "earlier", "the earlier export is lost")
                whole_files(database)
                require(stored <= trials(database), "a trial is lost on a full disk")
                require(not list(disk.glob("*.part")), "a draft is left on a full disk")
            for each in (file, *disk.glob("results.db*")):
                each.unlink()
        return refusals

    def crowd(self) -> None:
        database = self.fresh("crowd.db")
        commands = [(*TUNE, "--evaluations", "4"),
                    (*TUNE, "--evaluations", "4", "--precision", "64"),
                    *(("import", file) for file in self.files.iterdir()),
                    ("import", self.full), ("compare",)]
        for words, process in [(each, self.start(*each, "--db", database)) for each in commands]:
            complaint = process.communicate()[1]
            require(process.returncode == 0, f"{words} failed beside others: {complaint}")
        require(whole_files(database) == FILES, "a file is lost beside others")
        searched = sql(database, "SELECT count(*) FROM trials JOIN runs ON id = run_id "
                                 "WHERE purpose = 'search' AND command != 'import'")
        require(searched == [(8,)], f"{searched} of 8 trials are stored")


def waits(process: Process, seconds: float) -> bool:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.communicate(timeout=seconds)
    return process.poll() is not None


def kills(process: Process, delay_s: float) -> bool:
    has_ended = waits(process, delay_s)
    process.kill()
    process.communicate()
    return not has_ended


def kill_often(ground: Ground, attempt: Callable[[float], bool], kills_wanted: int,
               chance: random.Random) -> None:
    """The moments come from a span that follows how long the command takes."""
    span_s = 1.0
    while kills_wanted > 0:
        was_at_work = attempt(span_s * chance.random())
        ground.require_none_left()
        kills_wanted -= was_at_work
        span_s *= 1.15 if was_at_work else 0.7


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("small_disk", type=Path, help="an empty file system of about 32 MB")
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[3] / "build/bin")
    parser.add_argument("--kills", type=int, default=40, help="of each command")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if shutil.disk_usage(options.small_disk).total > 1e9 or any(options.small_disk.iterdir()):
        parser.error(f"{options.small_disk} will be filled; it must be empty, and under 1 GB")
    with tempfile.TemporaryDirectory() as folder:
        ground = Ground(options.bin / "tuner", Path(folder))
        print("| Trouble | Survived |\n|-|-|")
        for name in ("export", "import", "push", "serve", "tune"):
            kill_often(ground, getattr(ground, "kill_" + name), options.kills,
                       random.Random(options.seed))
            print(f"| {name} is killed | {options.kills} |", flush=True)
        ground.kill_push(60)  # whose temporary files clear those of the killed commands away
        require(not list(ground.temporary.glob("tuner-*/*")), "temporary files are left")
        print(f"| The disk is full | {ground.fill_disk(options.small_disk)} |", flush=True)
        for _ in range(3):
            ground.crowd()
        ground.require_none_left()
        print("| Eight commands share a new database | 3 |")


if __name__ == "__main__":
    main()
