"""Describes a kernel to the engine: a T1 document for each set of sizes, and the arrays."""

import hashlib
import json
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core, launches, sources
from ._core import InputError
from .arguments import (
    Argument,
    Buffer,
    Scalar,
    as_argument,
    expected_array,
    from_bytes,
    plain,
    to_bytes,
)
from .dialect import Dialect
from .formulas import Space, number


@dataclass
class Case:
    """The arguments at one set of sizes."""

    sizes: dict[str, int]
    given: list[Any]
    answer: list[Any] | None = None
    named_sizes: dict[str, int] = field(default_factory=dict)  # those that the user has named
    arguments: list[Argument] = field(init=False)
    with_symbols: list[Argument] = field(init=False)

    def __post_init__(self) -> None:
        self.arguments = []
        for index, each in enumerate(self.given):
            with _naming(index):
                self.arguments.append(as_argument(each))

    def outputs(self, contents: list[bytes]) -> list[Any]:
        """All arguments after a run. One that was not read back is as it was given."""
        return [
            from_bytes(each, content) if isinstance(each, Buffer) and content else plain(given)
            for each, content, given in zip(self.arguments, contents, self.given)
        ]


# Gets a run's arguments. It gives the fault, "" if there is none, or None to end the job.
Judge = Callable[[Case, list[Any]], str | None]


@contextmanager
def _naming(index: int) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"argument {index}: {error}") from None


def make_cases(
    arguments: Any, answer: Any, sizes: Sequence[Mapping[str, int]] | None, problem_size: Any
) -> list[Case]:
    if sizes is not None and not callable(arguments):
        raise InputError("with sizes, arguments is a function that takes them by name")
    if sizes is not None and (isinstance(sizes, Mapping) or not sizes):
        raise InputError('sizes is a list of sets of sizes, as in [{"n": 1024}, {"n": 4096}]')
    cases: list[Case] = []
    for each in sizes or [{}]:
        named = {name: np.asarray(n).item() for name, n in each.items()}
        if any(case.sizes == named for case in cases):
            continue
        given = arguments(**named) if callable(arguments) else arguments
        if not isinstance(given, (list, tuple)):
            raise InputError("arguments must be a list, with an item for each of the kernel's")
        expected = answer
        if callable(answer):  # on copies, so that it may compute in place
            plains = map(plain, given)
            expected = answer(*(a.copy("K") if isinstance(a, np.ndarray) else a for a in plains))
            if expected is None:
                raise InputError("answer must return a list, with an item for each argument")
        stored = named or launches.named_problem_size(problem_size)
        cases.append(Case(stored, [*given], expected, named))
    return cases


@dataclass
class Description:
    name: str
    source: sources.Source
    problem_size: Any
    cases: list[Case]
    space: Space
    divisors: Sequence[Any]
    block_size_names: Sequence[str] | None
    compiler_options: Sequence[str] | None
    defines: Mapping[str, Any] | None
    dialect: Dialect
    restrictions: Any = None
    defaults: Mapping[str, Any] = field(default_factory=dict)
    atol: float | None = None
    judge: Judge | None = None
    ignores_values: bool = False  # of the arrays, in telling whether stored trials apply

    def open(self) -> _core.Kernel:
        if unknown := set(self.defaults) - set(self.space.given):
            raise InputError(f"defaults has {', '.join(sorted(unknown))}, which tune_params lacks")
        expected = [self._expected(case) for case in self.cases]
        documents = [self._document(*each) for each in zip(self.cases, expected)]
        texts = [
            sources.variants(self.source, self.defines, self.space, case.named_sizes)
            for case in self.cases
        ]

        def data(at: int, index: int, is_expected: bool, number_type: str) -> bytes:
            argument = self.cases[at].with_symbols[index]
            assert isinstance(argument, (Buffer, Scalar))
            array = expected[at][index] if is_expected else argument.data()
            return to_bytes(argument, array, number_type)

        def judge(at: int, contents: list[bytes]) -> str | None:
            assert self.judge
            return self.judge(self.cases[at], self.cases[at].outputs(contents))

        return _core.Kernel(
            sources.label(self.source),
            [(json.dumps(document), *text) for document, text in zip(documents, texts)],
            self._identity(documents, expected),
            data,
            judge if self.judge else None,
        )

    def _expected(self, case: Case) -> dict[int, NDArray[Any]]:
        if case.answer is None or self.judge:
            return {}
        if not isinstance(case.answer, (list, tuple)) or len(case.answer) != len(case.arguments):
            raise InputError(
                f"answer must be a list of {len(case.arguments)}, with None for each argument "
                "that is not compared"
            )
        expected = {}
        for index, (argument, answer) in enumerate(zip(case.arguments, case.answer)):
            if answer is not None:
                with _naming(index):
                    expected[index] = expected_array(argument, answer)
        return expected

    def _document(self, case: Case, expected: Mapping[int, Any]) -> dict[str, Any]:
        space, sizes = self.space, case.named_sizes
        blocks = launches.block_names(self.block_size_names)
        first = next(iter(space.given))

        def formula(given: Any) -> str:
            """It names a parameter in any case, so that it is evaluated for each set."""
            return f"({number('its value', given, space, sizes)}) if {first} == {first} else 0"

        entries = []
        for index, argument in enumerate(case.arguments):
            with _naming(index):
                entry = argument.entry(formula)
            if self.judge:
                entry.pop("Compare", None)  # it gets all outputs
            entries.append({"Name": f"argument {index}", **entry})
        options = self.compiler_options or []
        kernel: dict[str, Any] = {
            "KernelName": self.name,
            "CompilerOptions": [options] if isinstance(options, str) else list(options),
            "Sizes": [case.sizes] if case.sizes else None,
            "Arguments": entries,
            "ReferenceArguments": [{"TargetName": f"argument {index}"} for index in expected],
            **launches.launch_entries(self.problem_size, self.divisors, blocks, space, sizes),
        }
        case.with_symbols = self.dialect.add_to(kernel, case.arguments, formula)
        if self.atol is not None:
            kernel |= {"ValidationMethod": "AllClose", "ValidationThreshold": float(self.atol)}
        parameters = [
            {"Name": name, "Type": space.types[name], "Values": values}
            | {"Default": [space.convert(name, self.defaults.get(name, values[0]))]}
            for name, values in space.values.items()
        ]
        return {
            "ConfigurationSpace": {
                "TuningParameters": parameters,
                "Conditions": launches.conditions(self.restrictions, blocks, space, sizes),
            },
            "KernelSpecification": kernel,
        }

    def _identity(
        self, documents: list[dict[str, Any]], expected: list[dict[int, NDArray[Any]]]
    ) -> str:
        """A verify function cannot be hashed, so its trials are reused only with cache=."""
        if self.judge and not self.ignores_values:
            return uuid.uuid4().hex
        digest = hashlib.sha256(b"judged" if self.judge else b"")
        for document, case, answers in zip(documents, self.cases, expected):
            digest.update(json.dumps(document["KernelSpecification"]).encode())
            for each in case.arguments:
                if isinstance(each, Scalar) and not each.follows_parameters():
                    digest.update(each.data().tobytes())
            buffers = [each.data() for each in case.with_symbols if isinstance(each, Buffer)]
            for array in (*buffers, *answers.values()):
                digest.update(f"{array.shape} {np.isfortran(array)}".encode())
                if not self.ignores_values:
                    digest.update(array.ravel("A").view(np.uint8).data)
        return digest.hexdigest()
