#!/usr/bin/env python3
"""Times a server's best-set lookups, with a million trials stored and uploads going on.

Requests are due at a fixed rate, and a request's time counts from when it was due, so a stall shows
in all that it holds up. Run it with nothing else running. It prints a Markdown table.
"""

from __future__ import annotations

import argparse
import asyncio
import json
import random
import statistics
import subprocess
import tempfile
import threading
import time
import urllib.request
from pathlib import Path

from large_import import write_clblast

DEVICES, SIZES, CONNECTIONS = 50, 20, 8


def keep_uploading(url: str, file: Path, uploads: list[str], stop: threading.Event) -> None:
    template = file.read_bytes()
    while not stop.is_set():  # each for a new device, so that it is stored and changes the winners
        name = f"Newcomer {time.time_ns()}"
        body = template.replace(b"Card 0", name.encode(), 1)
        with urllib.request.urlopen(url + "/api/v1/upload", body) as answer:
            assert json.load(answer)["new_results"] > 0
        uploads.append(name)


async def ask(port: int, began: float, end: float, interval: float, seed: int) -> list[float]:
    chance = random.Random(seed)
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    times = []
    due = began + interval * chance.random()
    while due < end:
        if (early := due - time.monotonic()) > 0:
            await asyncio.sleep(early)
        elif interval == 0:
            due = time.monotonic()
        wanted = chance.randrange(DEVICES), chance.randrange(1, 2000)
        writer.write(b"GET /api/v1/best?kernel=xgemm&device=Card+%d&m=%d&n=512&k=512 HTTP/1.1\r\n"
                     b"Host: localhost\r\n\r\n" % wanted)
        assert (await reader.readuntil(b"\r\n\r\n")).startswith(b"HTTP/1.1 200")
        assert b'"match"' in await reader.readline()
        times.append(time.monotonic() - due)
        due += interval
    writer.close()
    return times


async def measure(port: int, rate: float | None, seconds: float) -> list[float]:
    began = time.monotonic() + 0.1
    interval = CONNECTIONS / rate if rate else 0
    each = await asyncio.gather(*(ask(port, began, began + seconds, interval, i)
                                  for i in range(CONNECTIONS)))
    return [time for times in each for time in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--bin", type=Path, default=Path(__file__).parents[3] / "build/bin")
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--db", type=Path, help="a copy of the database that this would make")
    options = parser.parse_args()
    tuner = options.bin / "tuner"
    with tempfile.TemporaryDirectory() as scratch:
        files, database = Path(scratch), options.db or Path(scratch, "results.db")
        if not options.db:
            write_clblast(files, 1_000_000, DEVICES, SIZES)
            subprocess.run([tuner, "import", *files.glob("*.json"), "--db", database], check=True,
                           capture_output=True)
        write_clblast(files, 100_000, 1, 1)
        with subprocess.Popen([tuner, "serve", "--port", "0", "--json", "--db", database],
                              stdout=subprocess.PIPE) as server:
            assert server.stdout
            where = json.loads(server.stdout.readline())
            uploads: list[str] = []
            stop = threading.Event()
            uploader = threading.Thread(target=keep_uploading,
                                        args=(where["url"], files / "0-0.json", uploads, stop))
            uploader.start()
            try:
                print("| Asked | Lookups a second | Median | p99 | Uploads |\n|-|-|-|-|-|")
                for rate in (2000, None):
                    before = len(uploads)
                    times = asyncio.run(measure(where["port"], rate, options.seconds))
                    cuts = statistics.quantiles(times, n=100)
                    assert uploader.is_alive()
                    print(f"| {rate or 'without a pause'} | {len(times) / options.seconds:.0f} |",
                          f"{1000 * cuts[49]:.1f} ms | {1000 * cuts[98]:.1f} ms |",
                          f"{len(uploads) - before} |", flush=True)
            finally:
                stop.set()
                uploader.join()
                server.terminate()


if __name__ == "__main__":
    main()
