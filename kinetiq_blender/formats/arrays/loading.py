"""Arrays from .npy and .npz bytes, without running anything that they hold.

A pickle builds its objects by calling whatever it names. Here the few names that numpy's arrays need lead to
stand-ins that only ever wrap bytes, and every other name is refused.
"""

import io
import math
import pickle
import pickletools
import tokenize
import zipfile
import zlib
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from ...errors import KinetiqError
from ...motion.arrays import Array
from ..reading import refusing_damage

MAX_ARRAY_BYTES = 256 * 2**20

_MAX_PICKLE_STEPS = 1_000_000
_PLAIN_KINDS = "biufUS"
_NUMPY_MODULES = {"numpy"} | {
    f"numpy.{core}.{part}" for core in ("core", "_core") for part in ("multiarray", "numeric")
}


def load_npy(data: bytes) -> Array | dict[str, Any]:
    """A plain array, or a pickled dictionary of them."""
    if not data.startswith(np.lib.format.MAGIC_PREFIX):
        raise KinetiqError("It is not a .npy file. Save it with numpy.save.")
    with refusing_damage("a .npy file", EOFError, SyntaxError, pickle.UnpicklingError, tokenize.TokenError):
        file = io.BytesIO(data)
        major, _ = np.lib.format.read_magic(file)
        read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
        shape, fortran, dtype = read_header(file)
        if not dtype.hasobject:
            _check_bytes(math.prod(shape) * dtype.itemsize)
            return _wrap(memoryview(data)[file.tell() :], dtype, shape, fortran)
        content = _unpickle(data[file.tell() :])
        content = content.value if isinstance(content, _Array) else content
        content = content[0] if isinstance(content, list) and len(content) == 1 else content
        if not isinstance(content, dict):
            raise KinetiqError("It holds pickled objects other than a dictionary. Save the motion as a plain array.")
        return {key: value.value if isinstance(value, _Array) else value for key, value in content.items()}


def load_npz(data: bytes, keys: Iterable[str]) -> tuple[dict[str, Any], list[str]]:
    """Those of the keys that the archive has, and the names of all its arrays. Nothing else is unpacked."""
    failures = (EOFError, OSError, RuntimeError, zipfile.BadZipFile, zlib.error)
    with refusing_damage("a .npz file", *failures), zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {member.filename.removesuffix(".npy"): member for member in archive.infolist()}
        wanted = {key: members[key] for key in keys if key in members}
        _check_bytes(sum(member.file_size for member in wanted.values()))
        arrays = {}
        for key, member in wanted.items():
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("numpy does not compress files this way")
            with archive.open(member) as file:
                arrays[key] = load_npy(file.read(member.file_size))
        return arrays, list(members)


def _check_bytes(size: int) -> None:
    if size > MAX_ARRAY_BYTES:
        raise KinetiqError(f"Its arrays take {size >> 20:,} MB, and the limit is {MAX_ARRAY_BYTES >> 20} MB. Split it.")


def _wrap(data: bytes | memoryview, dtype: np.dtype[Any], shape: tuple[int, ...], fortran: bool) -> Array:
    if dtype.kind not in _PLAIN_KINDS:
        raise ValueError(f"arrays of type {dtype} are not read")
    return np.frombuffer(data, dtype, math.prod(shape)).reshape(shape, order="F" if fortran else "C")


class _Dtype:
    def __init__(self, code: str, *_: object) -> None:
        self.value = np.dtype(code if isinstance(code, str) else "V1")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.value = self.value.newbyteorder(state[1])


class _Array:
    """`value` is an array, or a list if the array held objects."""

    def __init__(self, *_: object) -> None:
        self.value: Any = None

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        shape, dtype, fortran, content = state[-4:]
        self.value = content if dtype.value.hasobject else _wrap(content, dtype.value, shape, fortran)


_NUMPY_STAND_INS: dict[str, Callable[..., Any]] = {
    "_reconstruct": _Array,
    "ndarray": _Array,
    "dtype": _Dtype,
    "scalar": lambda dtype, data: _wrap(data, dtype.value, (), False).item(),
    "_frombuffer": lambda data, dtype, shape, order: _wrap(bytes(memoryview(data)), dtype.value, shape, order == "F"),
}
_OTHER_STAND_INS: dict[tuple[str, str], Callable[..., Any]] = {
    ("_codecs", "encode"): lambda text, _: str.encode(text, "latin-1"),  # how old pickles hold bytes
    ("collections", "OrderedDict"): lambda: {},
}


class _Unpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        build = _NUMPY_STAND_INS.get(name) if module in _NUMPY_MODULES else _OTHER_STAND_INS.get((module, name))
        if build is None:
            raise KinetiqError(
                f"It is a pickle that calls {f'{module}.{name}'[:80]!r}, and only arrays and plain values are read. "
                "Save the motion as a plain array."
            )
        return lambda *arguments: build(*arguments)  # a pickle can set attributes on whatever it is handed


def _unpickle(data: bytes) -> Any:
    # A dry run proves each stated length against the data, before any memory is set aside for it.
    for step, (opcode, argument, _) in enumerate(pickletools.genops(data)):
        if step > _MAX_PICKLE_STEPS:
            raise KinetiqError(f"It pickles over {_MAX_PICKLE_STEPS:,} values. Save the motion as a plain array.")
        if opcode.name.endswith("PUT") and int(argument or 0) > step:
            raise ValueError("its pickle is out of order")
    return _Unpickler(io.BytesIO(data)).load()
