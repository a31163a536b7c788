"""Runs the engine in a thread, while the caller's shows progress and hears Ctrl-C."""

import json
import logging
import os
import sys
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, TypeVar

from . import _core

Result = TypeVar("Result")
PathName = str | os.PathLike[str]

PROGRAM = str(Path(__file__).with_name("tuner"))  # serves as the workers
REFRESH_S = 0.2
THREAD_NAME = "tuner job"

logger = logging.getLogger("tuner")


def _log(level: int, line: bytes) -> None:
    logger.log(logging.DEBUG + 10 * level, "%s", line.decode(errors="replace"))


_core.send_log_to(_log)


def database_path(database: PathName | None) -> str:
    return _core.default_database() if database is None else os.fspath(database)


def make_job(
    database: PathName | None, device: int | str | None, platform: int | str | None
) -> _core.Job:
    names = (None if each is None else str(each) for each in (device, platform))
    return _core.Job(PROGRAM, database_path(database), *names)


def _progress_text(now: dict[str, Any]) -> str:
    if now["stage"]:
        return f"{now['stage']} ..."
    text = f"{now['trials']} trials, {now['failed']} failed"
    if now["left_s"] is not None:
        text += f", {now['left_s']:.0f} s left"
    return text if now["best_ms"] is None else f"{text}, best {now['best_ms']:.4g} ms"


def supervise(job: _core.Job, work: Callable[[], Result], quiet: bool) -> Result:
    """A notebook's output, like a terminal, lets a carriage return rewrite the line."""
    if threading.current_thread().name.startswith(THREAD_NAME):
        raise _core.InputError("verify cannot run a kernel, since its caller holds the device")
    in_notebook = "ipykernel" in sys.modules
    out = sys.stdout if in_notebook else sys.stderr
    shows_progress = not quiet and (in_notebook or out.isatty())
    shown = ""

    def show(line: str) -> None:
        nonlocal shown
        if shows_progress and line != shown:
            print("\r" + line.ljust(len(shown)), end="" if line else "\r", file=out, flush=True)
            shown = line

    with ThreadPoolExecutor(1, THREAD_NAME) as thread:
        try:
            future = thread.submit(work)
            while not wait([future], REFRESH_S).done:
                show(_progress_text(json.loads(job.progress())))
        except BaseException:
            job.stop()
            raise
        finally:
            show("")
    return future.result()
