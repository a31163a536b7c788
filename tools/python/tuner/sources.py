"""A kernel's source, as text, files or a function of the parameters."""

import hashlib
import os
import re
from collections.abc import Callable, Iterable, Mapping, MutableMapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ._core import InputError
from .formulas import Space, tabulate

Piece = str | os.PathLike[str] | Callable[[Any], str]
Source = Piece | Sequence[Piece]
Text = tuple[str, str]  # a path, beside which its includes are looked for, and the content

MOST_BYTES = 256_000_000
GENERATED = "generated"


def _read(piece: Piece) -> Text | Callable[[Any], str]:
    if callable(piece):
        return piece
    if isinstance(piece, str) and re.search(r"[\n{;#]", piece):
        return "source", piece
    if not isinstance(piece, (str, os.PathLike)):
        raise InputError(f"a source is a text, a path or a function, not a {type(piece).__name__}")
    return os.fspath(piece), Path(piece).read_text(encoding="utf-8", errors="replace")


def _included(text: str) -> list[str]:
    return re.findall(r'#\s*include\s*["<](.+?)[">]', text)


def read_pieces(source: Source) -> list[Text | Callable[[Any], str]]:
    """Without the files that an earlier piece includes."""
    pieces: list[Text | Callable[[Any], str]] = []
    for piece in map(_read, source if isinstance(source, (list, tuple)) else [source]):
        texts = "\n".join(each[1] for each in pieces if not callable(each))
        included = {Path(name).name for name in _included(texts)}
        if callable(piece) or Path(piece[0]).name not in included:
            pieces.append(piece)
    if not pieces:
        raise InputError("the list of sources is empty")
    return pieces


def label(source: Source) -> str:
    """By which the results for this text can be found."""
    pieces = read_pieces(source)
    texts = [piece for piece in pieces if not callable(piece)]
    if len(texts) < len(pieces):
        return GENERATED
    seen: set[Path] = set()
    for path, text in texts:  # which grows by the headers that lie beside their includers
        for header in ((Path(path).parent / name).resolve() for name in _included(text)):
            if header.is_file() and header not in seen:
                seen.add(header)
                texts.append((str(header), header.read_text(encoding="utf-8", errors="replace")))
    return hashlib.sha256("".join(text for _, text in texts).encode()).hexdigest()[:16]


def _definitions(defines: Mapping[str, Any], hidden: Iterable[str], p: Mapping[str, Any]) -> str:
    lines = [f"#undef {name}" for name in (*hidden, *defines)]
    for name, value in defines.items():
        if not name.isidentifier():
            raise InputError(f"defines has {name!r}, which is no name of a macro")
        text = _token(value(p)) if callable(value) else _substituted(_token(value), p)
        lines.append(f"#define {name} " + text.replace("\n", "\\\n"))
    return "\n".join(lines)


def _token(value: Any) -> str:
    return str(int(value) if isinstance(value, (bool, np.bool_)) else value)


def _substituted(text: str, p: Mapping[str, Any]) -> str:
    return re.sub(r"\w+", lambda word: _token(p.get(word[0], word[0])), text)


def variants(
    source: Source, defines: Mapping[str, Any] | None, space: Space, sizes: Mapping[str, int]
) -> tuple[str, list[list[Text]]]:
    """An expression for the index of a set's source, and all that there are."""
    pieces = read_pieces(source)
    found: dict[tuple[Text, ...], int] = {}
    total = 0
    # The engine would write the 2 of [2, 2.5] as 2.0. Given macros take the place of all others.
    mixed = {name: name for name in space.given if space.mixes_numbers(name)}
    macros, hidden = (mixed, []) if defines is None else (defines, list(space.given))

    def index_of(*texts: Text) -> int:
        nonlocal total
        if texts not in found:
            total += sum(len(text) for _, text in texts)
        if total > MOST_BYTES:
            raise InputError(
                f"the sources that kernel_source generates take over {MOST_BYTES // 10**6} MB; "
                "leave to the preprocessor what it can do"
            )
        return found.setdefault(texts, len(found))

    def generated(piece: Callable[[Any], str], p: MutableMapping[str, Any]) -> Text:
        text = piece(p)
        if not isinstance(text, str):
            raise InputError(f"kernel_source must return a str, not a {type(text).__name__}")
        return "source", text

    def generate(p: MutableMapping[str, Any]) -> int:
        head = [("defines", _definitions(macros, hidden, p))] if macros or hidden else []
        return index_of(*head, *(generated(each, p) if callable(each) else each for each in pieces))

    def failing(error: Exception) -> int:
        cause = re.sub(r"[^\w .,:=-]", " ", f"{type(error).__name__}: {error}")
        return index_of(("source", f"#error Generating this source raised {cause}"))

    index = tabulate("kernel_source", generate, space, sizes, failing)
    return index, [list(texts) for texts in found]
