"""The bindings of tools/app. Requests and results travel as JSON."""

from collections.abc import Callable

from .formulas import Value

__version__: str


class InputError(ValueError):
    ...


class JobError(RuntimeError):
    ...


class Interrupted(Exception):
    ...


class Device:
    ...


class Kernel:
    def __init__(
        self,
        label: str,
        at_sizes: list[tuple[str, str, list[list[tuple[str, str]]]]],
        identity: str,
        data: Callable[[int, int, bool, str], bytes],
        judge: Callable[[int, list[bytes]], str | None] | None,
    ) -> None:
        ...


class Job:
    def __init__(
        self, program: str, database: str, device: str | None, platform: str | None
    ) -> None:
        ...

    def stop(self) -> None:
        ...

    def progress(self) -> str:
        ...

    def device(self) -> Device:
        ...

    def tune(self, kernel: Kernel | None, request: str) -> str:
        ...

    def run(self, kernel: Kernel) -> None:
        ...

    def write_cache(self, kernel: Kernel, path: str) -> None:
        ...


class TunedSets:
    def __init__(
        self,
        database: str,
        device: Device,
        kernel: str,
        precision: str,
        objective: str | None,
        cold_cache: bool,
    ) -> None:
        ...

    def at(self, sizes: dict[str, Value], label: str) -> dict[str, Value] | None:
        ...


def default_database() -> str:
    ...


def send_log_to(callback: Callable[[int, bytes], None]) -> None:
    ...
