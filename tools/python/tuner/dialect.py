"""A kernel's language, and what only CUDA has: symbols and dynamic shared memory."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import sources
from ._core import InputError
from .arguments import Argument, Buffer, Entry, Formula

LANGUAGES = {"opencl": "OpenCL", **dict.fromkeys(("cuda", "cupy", "nvcuda", "pycuda"), "CUDA")}


def _language_of(source: sources.Source) -> str:
    """A function's text is not known yet, so that of CUDA needs lang."""
    text = "".join(piece[1] for piece in sources.read_pieces(source) if not callable(piece))
    return "cuda" if "__global__" in text and "__kernel" not in text else "opencl"


def _holds(argument: Argument, symbol: Buffer) -> bool:
    """Two arrays of one repeated value are equal by chance."""
    if not isinstance(argument, Buffer):
        return False
    ours, theirs = argument.data().ravel("K"), symbol.data().ravel("K")
    is_equal = ours.dtype == theirs.dtype and ours.tobytes() == theirs.tobytes()
    return is_equal and (argument.array is symbol.array or bool((ours != ours[:1]).any()))


class Dialect:
    def __init__(
        self,
        lang: str | None,
        source: sources.Source,
        cmem_args: Mapping[str, Any] | None,
        smem_args: Mapping[str, Any] | None,
    ) -> None:
        name = lang.lower() if lang else _language_of(source)
        if name not in LANGUAGES:
            raise InputError(f"lang is {lang!r}, and tuner tunes only OpenCL and CUDA")
        self.language = LANGUAGES[name]
        if self.language != "CUDA" and (cmem_args or smem_args):
            raise InputError("cmem_args and smem_args are for CUDA; give OpenCL's as arguments")
        if smem_args and set(smem_args) != {"size"}:
            raise InputError('smem_args has one key, "size", for a number of bytes')
        self.symbols = {
            symbol: array if isinstance(array, Buffer) else Buffer(np.atleast_1d(array))
            for symbol, array in (cmem_args or {}).items()
        }
        self._shared_bytes = smem_args["size"] if smem_args else None

    def add_to(
        self, kernel: Entry, arguments: Sequence[Argument], formula: Formula
    ) -> list[Argument]:
        """Returns all whose data the entry needs: the arguments, and then the other symbols.

        A symbol that holds the same as an argument stays the same in the checks, since a kernel's
        variants may read either.
        """
        kernel["Language"] = self.language
        if self._shared_bytes is not None:
            kernel["SharedMemory"] = formula(self._shared_bytes)
        entries, every = kernel["Arguments"], list(arguments)
        for name, symbol in self.symbols.items():
            free = (at for at in range(len(arguments)) if "Symbol" not in entries[at])
            twins = [at for at in free if _holds(arguments[at], symbol)]
            if len(twins) == 1:
                entries[twins[0]]["Symbol"] = name
                continue
            entries.append({"Name": name, **symbol.entry(formula), "MemoryType": "Symbol"})
            every.append(symbol)
        return every
