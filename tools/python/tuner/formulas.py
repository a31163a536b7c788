"""Turns a function of the parameters into an expression, which workers evaluate without Python.

The function is called once for each combination of the parameters that it reads. The results form
a decision tree, in which equal branches are merged.
"""

from collections.abc import Callable, Iterator, Mapping, MutableMapping, Sequence
from typing import Any

import numpy as np

from ._core import InputError

Value = bool | int | float | str

MOST_CALLS = 2_000_000


class Space:
    """The parameters' values, as the user gave them and as the engine has them."""

    def __init__(self, tune_params: Mapping[str, Any]) -> None:
        self.given: dict[str, list[Any]] = {}
        self.values: dict[str, list[Value]] = {}
        self.types: dict[str, str] = {}
        for name, listed in tune_params.items():
            if isinstance(listed, (str, bytes)) or not np.iterable(listed):
                raise InputError(f"tune_params[{name!r}] must be a list of values")
            given = [each.item() if isinstance(each, np.generic) else each for each in listed]
            if not given:
                raise InputError(f"tune_params[{name!r}] has no values")
            self.types[name] = _type_of(given)
            distinct = {self.convert(name, each): each for each in given}
            self.values[name] = list(distinct)
            self.given[name] = list(distinct.values())

    def convert(self, name: str, value: Any) -> Value:
        types: dict[str, Callable[[Any], Value]] = {"bool": bool, "int": int, "float": float}
        return types.get(self.types[name], str)(value)

    def mixes_numbers(self, name: str) -> bool:
        is_whole = (isinstance(value, int) for value in self.given[name])
        return self.types[name] == "float" and any(is_whole)

    def as_given(self, configuration: Mapping[str, Value]) -> dict[str, Any] | None:
        """In the user's order. None if a value is no longer listed."""
        if any(configuration.get(name) not in values for name, values in self.values.items()):
            return None
        return {
            name: self.given[name][values.index(configuration[name])]
            for name, values in self.values.items()
        }


def _type_of(values: Sequence[Any]) -> str:
    kinds: dict[str, tuple[type, ...]] = {"bool": (bool,), "int": (int,), "float": (int, float)}
    for name, types in kinds.items():
        if all(isinstance(value, types) for value in values):
            return name
    return "string"


class _Reads(MutableMapping[str, Any]):
    """The dict that the function gets. A parameter is given its first value when it is read."""

    def __init__(self, space: Space, known: Mapping[str, Any], path: list[tuple[str, int]]):
        self._space = space
        self._path = path
        self._held = {**known, **{name: space.given[name][index] for name, index in path}}

    def __getitem__(self, name: str) -> Any:
        if name not in self._held:
            self._held[name] = self._space.given[name][0]
            self._path.append((name, 0))
        return self._held[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self._held[name] = value

    def __delitem__(self, name: str) -> None:
        raise TypeError("a parameter cannot be removed; change a copy")

    def __iter__(self) -> Iterator[str]:
        return iter({**self._space.given, **self._held})

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __repr__(self) -> str:
        return repr(self.copy())

    def __or__(self, other: Mapping[str, Any]) -> dict[str, Any]:
        return {**self, **other}

    def copy(self) -> dict[str, Any]:
        return dict(self)


def literal(value: Value | None) -> str:
    """For None it is an expression that fails."""
    if value is None:
        return "1 // 0"
    if not isinstance(value, str):
        return repr(value)
    if "'" in value and '"' in value:
        raise InputError(f"a function cannot read the value {value}, which has both quotes")
    return f'"{value}"' if "'" in value else f"'{value}'"


def _choice(name: str, branches: list[tuple[str, list[Value]]]) -> str:
    """Halves the branches, so that the expression is shallow."""
    if len(branches) == 1:
        return branches[0][0]
    first, second = branches[: len(branches) // 2], branches[len(branches) // 2:]
    values = ",".join(literal(value) for _, values in first for value in values)
    return f"({_choice(name, first)}) if {name} in [{values}] else {_choice(name, second)}"


def tabulate(
    what: str,
    function: Callable[[MutableMapping[str, Any]], Value],
    space: Space,
    sizes: Mapping[str, int],
    if_it_raises: Callable[[Exception], Value | None],
) -> str:
    """A function may raise for sets that a restriction rules out, but not for all."""
    path: list[tuple[str, int]] = []
    calls = 0
    failures = 0
    first_error: Exception | None = None

    def leaf() -> str:
        nonlocal calls, failures, first_error
        calls += 1
        if calls > MOST_CALLS:
            raise InputError(
                f"{what} would have to be called for over {MOST_CALLS:,} combinations of the "
                "parameters that it reads; write it as a string, or split it"
            )
        try:
            return literal(function(_Reads(space, sizes, path)))
        except InputError:
            raise
        except Exception as error:
            failures += 1
            first_error = first_error or error
            return literal(if_it_raises(error))

    def tree(depth: int, first: str) -> str:
        """`first` is the result of the call that has extended the path."""
        if depth == len(path):
            return first
        name = path[depth][0]
        branches: dict[str, list[Value]] = {}
        for index, value in enumerate(space.values[name]):
            if index > 0:
                path[depth:] = [(name, index)]
                first = leaf()
            branches.setdefault(tree(depth + 1, first), []).append(value)
        return _choice(name, list(branches.items()))

    text = tree(0, leaf())
    if first_error and failures == calls:
        raise first_error
    return text


def number(what: str, given: Any, space: Space, sizes: Mapping[str, int]) -> str:
    """Of a number, an expression or a function. A set for which it raises fails."""
    if callable(given):
        return tabulate(what, lambda p: _plain(what, given(p)), space, sizes, lambda _: None)
    return given if isinstance(given, str) else repr(_plain(what, given))


def _plain(what: str, value: Any) -> int | float:
    if not isinstance(value, (int, float, np.integer, np.floating)):
        raise InputError(f"{what} must give a number, not {value!r}")
    return int(value) if isinstance(value, (int, np.integer)) else float(value)
