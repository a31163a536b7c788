"""A kernel's arguments. Each kind gives its entry of a T1 file, and its data."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

from ._core import InputError

Entry = dict[str, Any]
Formula = Callable[[Any], str]  # makes an expression of a number, a string or a function
Access = Literal["read", "write", "read_write"]
Comparison = Literal["elements", "sum", "unordered", "none"]

_ACCESS = {"read": "ReadOnly", "write": "WriteOnly", "read_write": "ReadWrite"}
_NUMBERS = {
    **{f"i{2**i}": name for i, name in enumerate(("char", "short", "int", "long"))},
    **{f"u{2**i}": name for i, name in enumerate(("uchar", "ushort", "uint", "ulong"))},
    **{"b1": "bool", "f2": "half", "f4": "float", "f8": "double"},
    **{"c8": "float2", "c16": "double2"},
}
_FROM_ARRAY = {"FillType": "BinaryRaw", "DataSource": "array"}


def _number_type(dtype: np.dtype[Any], width: int = 1) -> str:
    name = _NUMBERS.get(f"{dtype.kind}{dtype.itemsize}")
    if name is None:
        raise InputError(f"OpenCL has no type like {dtype}")
    if name.lstrip("u") == "int" and width in (8, 16):  # in T1 these name single numbers
        raise InputError(f"vectors of {width} {name} cannot be passed by value")
    return name + (str(width) if width > 1 else "")


def _members(dtype: np.dtype[Any], start: int = 0) -> list[tuple[np.dtype[Any], int]]:
    """Each number of a struct, with its offset."""
    if dtype.subdtype:
        base, shape = dtype.subdtype
        steps = range(0, int(np.prod(shape)) * base.itemsize, base.itemsize)
        return [member for step in steps for member in _members(base, start + step)]
    if not dtype.names or not dtype.fields:
        return [(dtype, start)]
    fields = [dtype.fields[name] for name in dtype.names]
    return [member for field in fields for member in _members(field[0], start + field[1])]


def _is_vector(dtype: np.dtype[Any]) -> bool:
    """As PyOpenCL's cltypes.float4 and its kin are made."""
    return {"s0", "s1"} <= set(dtype.fields or ()) and len(dict(_members(dtype))) == 1


def _type_entry(dtype: np.dtype[Any]) -> Entry:
    """A struct that is not laid out as OpenCL C would do it is only known as bytes."""
    if not dtype.names:
        return {"Type": _number_type(dtype)}
    members = _members(dtype)
    if _is_vector(dtype):
        width = sum(not name.startswith("padding") for name in dtype.names)
        return {"Type": _number_type(members[0][0], width)}
    entry: Entry = {"Type": "custom", "TypeSize": dtype.itemsize}
    flat = np.dtype([("", f"{each.kind}{each.itemsize}") for each, _ in members], align=True)
    offsets = [offset for _, offset in members]
    if flat.itemsize == dtype.itemsize and offsets == [offset for _, offset in _members(flat)]:
        entry["Fields"] = [_number_type(each) for each, _ in members]
    return entry


def _native(array: ArrayLike) -> NDArray[Any]:
    given = np.asarray(array)
    return given.astype(given.dtype.newbyteorder("="), copy=False)


@dataclass(frozen=True, eq=False)
class Buffer:
    """An array, with what a plain one cannot say. `type` names a parameter that gives its type."""

    array: ArrayLike
    _: KW_ONLY
    access: Access | None = None
    compare: Comparison = "elements"
    vary: bool = True
    type: str | None = None

    def data(self) -> NDArray[Any]:
        return _native(self.array)

    def order(self) -> Literal["C", "F"]:
        """The kernel sees an array as it lies in memory."""
        return "F" if np.isfortran(np.asarray(self.array)) else "C"

    def entry(self, formula: Formula) -> Entry:
        array = self.data()
        if array.size == 0:
            raise InputError("the array is empty")
        if self.access not in (None, *_ACCESS):
            raise InputError(f"access is one of {', '.join(_ACCESS)}, not {self.access!r}")
        entry = {"MemoryType": "Vector", "Compare": self.compare, "Vary": self.vary, **_FROM_ARRAY}
        if self.access:
            entry["AccessType"] = _ACCESS[self.access]
        return entry | ({"Type": self.type} if self.type else _type_entry(array.dtype))


@dataclass(frozen=True, eq=False, kw_only=True)
class Image(Buffer):
    """An array of shape (height, width) or (height, width, channels), or as `kind` needs it."""

    kind: str = "image2d_t"
    normalized: bool = False
    channel_order: str | None = None

    def order(self) -> Literal["C", "F"]:
        return "C"

    def entry(self, formula: Formula) -> Entry:
        array = self.data()
        axes = 1 + ("2d" in self.kind) + 2 * ("3d" in self.kind) + ("array" in self.kind)
        if array.ndim not in (axes, axes + 1):
            raise InputError(
                f"the array of an {self.kind} has {axes} axes, and may have one more for the "
                f"channels; this one has the shape {array.shape}"
            )
        channels = array.shape[-1] if array.ndim > axes else 1
        if channels not in (1, 2, 4):
            raise InputError(f"a pixel has 1, 2 or 4 channels, not {channels}")
        return super().entry(formula) | {
            "MemoryType": "Image",
            "Type": _number_type(array.dtype, channels),
            "Size": array.shape[axes - 1::-1],
            "ImageType": self.kind,
            "Normalized": self.normalized,
            "ChannelOrder": self.channel_order,
        }


@dataclass(frozen=True)
class Sampler:
    addressing: Literal["none", "clamp_to_edge", "clamp", "repeat", "mirrored_repeat"] = (
        "clamp_to_edge"
    )
    filter: Literal["nearest", "linear"] = "nearest"
    normalized: bool = False

    def entry(self, formula: Formula) -> Entry:
        return {
            "MemoryType": "Sampler",
            "Addressing": self.addressing.replace("_", ""),
            "Filter": self.filter,
            "Normalized": self.normalized,
        }


@dataclass(frozen=True)
class Local:
    """Local memory. The count of elements may be an expression or a function of the parameters."""

    count: int | str | Callable[[Any], int]
    dtype: DTypeLike = np.uint8

    def entry(self, formula: Formula) -> Entry:
        size = formula(self.count)
        return {"MemoryType": "Local", "Size": size, **_type_entry(np.dtype(self.dtype))}


@dataclass(frozen=True, eq=False)
class Scalar:
    """A value: a number, a struct, or a vector's list. A number may be an expression or a function
    of the parameters, and `type` names a parameter that gives its type."""

    value: Any
    dtype: DTypeLike | None = None
    _: KW_ONLY
    type: str | None = None

    def _numbers(self) -> list[Any]:
        return list(self.value) if isinstance(self.value, (list, tuple)) else [self.value]

    def follows_parameters(self) -> bool:
        return any(isinstance(each, str) or callable(each) for each in self._numbers())

    def data(self) -> NDArray[Any]:
        """A vector of three is padded to four."""
        array = _native(np.array(self.value, self.dtype)).ravel()
        return np.append(array, np.zeros(1, array.dtype)) if array.size == 3 else array

    def entry(self, formula: Formula) -> Entry:
        entry: Entry = {"MemoryType": "Scalar", **_FROM_ARRAY}
        if self.follows_parameters():
            if self.dtype is None and self.type is None:
                raise InputError("a Scalar that follows a parameter needs its dtype")
            numbers = [formula(each) for each in self._numbers()]
            entry = {"MemoryType": "Scalar", "FillValue": numbers}
            dtype, width = np.dtype(self.dtype), len(numbers)
        else:
            array = np.array(self.value, self.dtype)
            dtype, width = array.dtype, array.size
        if self.type:
            return entry | {"Type": self.type}
        if dtype.names or width == 1:
            return entry | _type_entry(dtype)
        return entry | {"Type": _number_type(dtype, width)}


Argument = Buffer | Sampler | Local | Scalar


def as_argument(given: Any) -> Argument:
    if isinstance(given, (Buffer, Sampler, Local, Scalar)):
        return given
    if isinstance(given, np.generic):
        return Scalar(given)
    if isinstance(given, int):
        if not -(2**31) <= given < 2**31:
            raise InputError(f"{given} is no int32; give its type, as in numpy.int64({given})")
        return Scalar(given, np.int32)
    if isinstance(given, float):
        return Scalar(given, np.float32)
    if hasattr(given, "__array__"):
        return Buffer(given)
    raise InputError(f"a {type(given).__name__} is no NumPy array or number")


def plain(given: Any) -> Any:
    """Without its wrapper, as `answer` and `verify` get it."""
    return given.array if isinstance(given, Buffer) else given


def to_bytes(argument: Buffer | Scalar, array: NDArray[Any], number_type: str) -> bytes:
    """`number_type` is the one in which the engine keeps a type that follows a parameter."""
    if argument.type:
        dtype = np.dtype({"float": "float32"}.get(number_type, number_type))
        if isinstance(argument, Buffer) and dtype.kind != array.dtype.kind:
            raise InputError(f"an array of {array.dtype} cannot be passed as {number_type}")
        array = array.astype(dtype)
    return array.tobytes(argument.order() if isinstance(argument, Buffer) else "C")


def from_bytes(argument: Buffer, content: bytes) -> NDArray[Any]:
    like = argument.data()
    dtype = like.dtype
    if argument.type:
        dtype = np.dtype(f"{dtype.kind}{len(content) // like.size}")
    array = np.frombuffer(content, dtype).reshape(like.shape, order=argument.order())
    return array.astype(like.dtype)


def expected_array(argument: Argument, answer: Any) -> NDArray[Any]:
    """In the argument's shape and type."""
    if not isinstance(argument, Buffer):
        raise InputError("only an array can have an answer; give None for the other arguments")
    like, expected = argument.data(), np.asarray(plain(answer))
    if expected.size != like.size:
        raise InputError(f"its answer has {expected.size} elements, and it has {like.size}")
    if expected.shape != like.shape and argument.order() == "F":
        raise InputError(f"it is in Fortran's order, so give its answer the shape {like.shape}")
    if (expected.dtype.kind == "c") > (like.dtype.kind == "c"):
        raise InputError(f"its answer is complex, and it is {like.dtype}")
    converted = expected.astype(like.dtype, copy=False)
    if like.dtype.kind in "biu" and not np.array_equal(converted, expected):
        raise InputError(f"its answer has values that are no {like.dtype}")
    return converted.reshape(like.shape)
