"""Pickles, read without running anything that they name.

A pickle is a program that builds its objects by calling whatever it likes, so Python's own loader is not used. This
one knows the steps that make plain values, and stand-ins for the few names that arrays and tensors need, which only
ever wrap bytes. It also reads joblib's pickles, which hold raw arrays between their steps.
"""

import io
import math
import pickletools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...errors import KinetiqError
from ...motion.arrays import Array

_MOST_STEPS = 2_000_000
_PLAIN_KINDS = "biufUS"
_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False}
_LITERALS = ("INT", "LONG", "FLOAT", "STRING", "UNICODE", "BYTE")
_TUPLES = {"EMPTY_TUPLE": 0, "TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_STORAGES = {"Double": "f8", "Float": "f4", "Half": "f2", "Long": "i8", "Int": "i4", "Short": "i2", "Byte": "u1"}
_STORAGES |= {"Char": "i1", "Bool": "?"}

Storage = Callable[[str], bytes]
"""Gives the bytes that a PyTorch file keeps under a key."""


def wrap(data: bytes | memoryview, dtype: np.dtype[Any], shape: tuple[int, ...], fortran: bool) -> Array:
    if dtype.kind not in _PLAIN_KINDS:
        raise ValueError(f"arrays of type {dtype} are not read")
    count = count_of(shape)
    if count * dtype.itemsize > len(data):
        raise ValueError(f"an array of shape {shape} ends after {len(data):,} bytes")
    return np.frombuffer(data, dtype, count).reshape(shape, order="F" if fortran else "C")


def count_of(shape: tuple[int, ...]) -> int:
    if len(shape) > 32 or not all(isinstance(size, int) and 0 <= size < 2**63 for size in shape):
        raise ValueError("an array has no proper shape")
    return math.prod(shape)


@dataclass
class _Built:
    """Something that a later step fills in. `value` is then a dtype, an array, or what an array of objects held."""

    kind: str
    value: Any = None


@dataclass(frozen=True)
class _Name:
    """A name that the pickle may call, or hand to another."""

    name: str
    call: Callable[..., Any] | None = None


def _bytes(content: Any) -> bytes:
    return content.encode("latin-1") if isinstance(content, str) else bytes(memoryview(content))


def _dtype(code: str, *_: object) -> _Built:
    return _Built("dtype", np.dtype(code if isinstance(code, str) and code.isalnum() else "V1"))


def _tensor(storage: Array, start: int, shape: tuple[int, ...], strides: tuple[int, ...], *_: object) -> Array:
    """The constructor checks that the strides keep within the storage."""
    count_of(shape), count_of(strides)
    size = storage.itemsize
    return np.ndarray(shape, storage.dtype, storage, start * size, tuple(stride * size for stride in strides))


_NUMPY: dict[str, Callable[..., Any]] = {
    "_reconstruct": lambda *_: _Built("array"),
    "ndarray": lambda *_: _Built("array"),
    "dtype": _dtype,
    "scalar": lambda dtype, data: wrap(_bytes(data), dtype.value, (), False).item(),
    "_frombuffer": lambda data, dtype, shape, order: wrap(data, dtype.value, shape, order == "F"),
}
_NUMPY_MODULES = (
    "numpy",
    *(f"numpy.{core}.{part}" for core in ("core", "_core") for part in ("multiarray", "numeric")),
)
_STAND_INS: dict[str, Callable[..., Any] | None] = {
    **{f"{module}.{name}": call for module in _NUMPY_MODULES for name, call in _NUMPY.items()},
    **{f"{module}.{name}": None for module in ("builtins", "__builtin__") for name in ("dict", "list")},
    **{f"torch.{name}Storage": None for name in _STORAGES},
    "_codecs.encode": lambda text, _: str.encode(text, "latin-1"),  # how old pickles hold bytes
    "__builtin__.bytes": lambda: b"",
    "collections.OrderedDict": lambda: {},
    "collections.defaultdict": lambda *_: {},
    "joblib.numpy_pickle.NumpyArrayWrapper": lambda: _Built("joblib"),
    "torch._utils._rebuild_tensor_v2": _tensor,
    "torch._utils._rebuild_parameter": lambda tensor, *_: tensor,
}


def unpickle(data: bytes, storage: Storage | None = None) -> Any:
    """Dictionaries, lists, tuples, arrays and plain values. They may share parts, and may hold themselves."""
    return _Machine(io.BytesIO(data), storage).run()


def _plain(value: Any) -> Any:
    return value.value if isinstance(value, _Built) and value.kind != "dtype" else value


class _Machine:
    def __init__(self, file: io.BytesIO, storage: Storage | None) -> None:
        self.file, self.storage, self.steps = file, storage, 0

    def run(self) -> Any:
        stack: list[Any] = []
        marks: list[int] = []
        memo: dict[Any, Any] = {}

        def taken(count: int | None = None) -> list[Any]:
            start = marks.pop() if count is None else len(stack) - count
            values, stack[start:] = stack[start:], []
            return [_plain(value) for value in values]

        for opcode, argument, _ in pickletools.genops(self.file):
            self.steps += 1
            if self.steps > _MOST_STEPS:
                raise KinetiqError(f"It pickles over {_MOST_STEPS:,} values. Save the motion as plain arrays.")
            match name := opcode.name:
                case "MEMOIZE" | "PUT" | "BINPUT" | "LONG_BINPUT":
                    memo[len(memo) if argument is None else argument] = stack[-1]
                case "GET" | "BINGET" | "LONG_BINGET":
                    stack.append(memo[argument])
                case "MARK":
                    marks.append(len(stack))
                case "TUPLE" | "TUPLE1" | "TUPLE2" | "TUPLE3" | "EMPTY_TUPLE" | "FROZENSET":
                    stack.append(tuple(taken(_TUPLES.get(name))))
                case "LIST" | "EMPTY_LIST" | "EMPTY_SET":
                    stack.append(taken(None if name == "LIST" else 0))
                case "APPEND" | "APPENDS" | "ADDITEMS":
                    values = taken(1 if name == "APPEND" else None)
                    list.extend(stack[-1], values)
                case "DICT" | "EMPTY_DICT":
                    stack.append(_items(taken(None if name == "DICT" else 0)))
                case "SETITEM" | "SETITEMS":
                    values = taken(2 if name == "SETITEM" else None)
                    dict.update(stack[-1], _items(values))
                case "GLOBAL" | "STACK_GLOBAL" | "INST":
                    stack.append(_named(".".join(taken(2) if argument is None else str(argument).split(" "))))
                case "REDUCE" | "NEWOBJ":
                    called, arguments = taken(2)
                    stack.append(called.call(*arguments))
                case "BUILD":
                    state = stack.pop()
                    self._fill(stack[-1], state)
                case "BINPERSID":
                    stack.append(self._stored(*stack.pop()))
                case "POP" | "POP_MARK":
                    taken(1 if name == "POP" else None)
                case "PROTO" | "FRAME" | "STOP" | "READONLY_BUFFER":
                    pass
                case _ if name in _CONSTANTS or any(word in name for word in _LITERALS):
                    stack.append(_CONSTANTS.get(name, argument))
                case _:
                    raise ValueError(f"its pickle has the step {name}")
        return _plain(stack.pop())

    def _fill(self, built: Any, state: Any) -> None:
        if isinstance(built, dict):  # the attributes of an OrderedDict
            return
        if built.kind == "dtype":
            built.value = built.value.newbyteorder(state[1])
            if built.value.kind in "US":
                built.value = np.dtype((built.value.type, state[5] // (4 if built.value.kind == "U" else 1)))
        elif built.kind == "joblib":
            built.value = self._inline(state)
        else:
            shape, dtype, fortran, content = state[-4:]
            if dtype.value.hasobject:
                built.value = content if shape else content[0]
            else:
                built.value = wrap(_bytes(content), dtype.value, shape, fortran)

    def _inline(self, state: dict[str, Any]) -> Any:
        dtype, shape = state["dtype"].value, state["shape"]
        if dtype.hasobject:
            return self.run()
        if state.get("numpy_array_alignment_bytes") is not None:
            self.file.read(self.file.read(1)[0])
        return wrap(self.file.read(count_of(shape) * dtype.itemsize), dtype, shape, state["order"] == "F")

    def _stored(self, _: str, kind: _Name, key: str, *__: object) -> Array:
        if self.storage is None or not isinstance(key, str):
            raise ValueError("it refers to tensors that it does not hold")
        code = _STORAGES[kind.name.removeprefix("torch.").removesuffix("Storage")]
        return np.frombuffer(self.storage(key), f"<{code}")


def _named(name: str) -> _Name:
    if name not in _STAND_INS:
        remedy = "Save its tensors as NumPy arrays." if name.startswith("torch") else "Save the motion as plain arrays."
        raise KinetiqError(
            f"It is a pickle that calls {name[:80]!r}, and only arrays and plain values are read. {remedy}"
        )
    return _Name(name, _STAND_INS[name])


def _items(values: list[Any]) -> dict[str, Any]:
    """Keys become text, so that none can be slow to hash. Those that name nothing are dropped."""
    pairs = zip(values[::2], values[1::2], strict=True)
    return {_key(key): value for key, value in pairs if isinstance(key, str | bytes | int | float)}


def _key(key: str | bytes | float) -> str:
    return key.decode("latin-1") if isinstance(key, bytes) else str(key)
