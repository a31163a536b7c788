"""Kernel Tuner's way to give the launch sizes and the restrictions, as entries of a T1 file."""

import inspect
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ._core import InputError
from .formulas import Space, number, tabulate

AXES = "xyz"
USUAL_BLOCK = (256, 1, 1)  # where no parameter gives it


def _listed(given: Any) -> list[Any]:
    return list(given) if np.iterable(given) and not isinstance(given, str) else [given]


def named_problem_size(problem_size: Any) -> dict[str, int]:
    """Empty unless it is plain numbers."""
    extents = _listed(problem_size)
    if len(extents) > len(AXES) or not all(isinstance(n, (int, np.integer)) for n in extents):
        return {}
    return {f"problem_size_{axis}": int(n) for axis, n in zip(AXES, extents)}


def block_names(given: Sequence[str] | None) -> list[str]:
    names = list(given or [])
    if len(names) > len(AXES):
        raise InputError("block_size_names has more than three names")
    return names + [f"block_size_{axis}" for axis in AXES[len(names):]]


def _extents(problem_size: Any, space: Space, sizes: Mapping[str, int]) -> list[str]:
    extents = _listed(problem_size)
    if callable(problem_size):
        count = 1

        def extent(axis: int) -> Callable[[Any], Any]:
            def of(p: Any) -> Any:
                nonlocal count
                given = _listed(problem_size(p))
                count = max(count, len(given))
                return given[axis] if axis < len(given) else 1

            return of

        texts = [number("problem_size", extent(axis), space, sizes) for axis in range(len(AXES))]
        extents = (texts + [""] * count)[:count]
    if not 1 <= len(extents) <= len(AXES):
        raise InputError("problem_size has one, two or three sizes")
    return [number("problem_size", each, space, sizes) for each in extents]


def launch_entries(
    problem_size: Any,
    divisors: Sequence[Any],
    blocks: Sequence[str],
    space: Space,
    sizes: Mapping[str, int],
) -> dict[str, Any]:
    entries: dict[str, Any] = {
        "ProblemSize": _extents(problem_size, space, sizes),
        "LocalSize": {
            axis.upper(): name if name in space.given else usual
            for axis, name, usual in zip(AXES, blocks, USUAL_BLOCK)
        },
    }
    for axis, name, given in zip(AXES, blocks, divisors):
        factors = _listed(given) if given is not None else [name] * (name in space.given)
        texts = [number(f"grid_div_{axis}", each, space, sizes) for each in factors]
        entries[f"GridDiv{axis.upper()}"] = texts or ["1"]
    return entries


def _of_one_dict(
    function: Callable[..., Any], space: Space, sizes: Mapping[str, int]
) -> Callable[[Any], bool]:
    """A restriction may also take parameters and sizes by name, or all parameters in order."""
    takes = inspect.signature(function).parameters.values()
    needed = [
        each.name
        for each in takes
        if each.default is each.empty and each.kind not in (each.VAR_POSITIONAL, each.VAR_KEYWORD)
    ]
    known = {*space.given, *sizes}
    if needed and set(needed) <= known:
        return lambda p: bool(function(**{name: p[name] for name in needed}))
    if len(needed) == 1:
        return lambda p: bool(function(p))
    if set(needed) & known:
        raise InputError(f"a restriction takes {', '.join(set(needed) - known)}, which is unknown")
    return lambda p: bool(function(*(p[name] for name in space.given)))


def _fails(error: Exception) -> bool:
    if not isinstance(error, ArithmeticError):
        raise error
    return False


def _false(error: Exception) -> bool:
    return False


def conditions(
    restrictions: Any, blocks: Sequence[str], space: Space, sizes: Mapping[str, int]
) -> list[dict[str, str]]:
    texts: list[str] = []
    for each in [] if restrictions is None else _listed(restrictions):
        if callable(each):
            # A later one may raise for the sets that an earlier one rules out.
            function = _of_one_dict(each, space, sizes)
            each = tabulate("a restriction", function, space, sizes, _false if texts else _fails)
        if not isinstance(each, str):
            raise InputError(f"a restriction is a string or a function, not {each!r}")
        texts.append(each)
    if 0 in space.values.get(blocks[0], ()):  # the driver then chooses along all axes
        others = [name for name in blocks[1:] if name in space.given]
        texts += [f"{name} <= 1 if {blocks[0]} == 0 else {name} > 0" for name in others]
    return [{"Expression": text} for text in texts]
