"""What NumPy, pickle, joblib and PyTorch files hold, as dictionaries, lists and arrays."""

import io
import tokenize
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from ...errors import KinetiqError
from ..reading import refusing_damage
from .pickles import count_of, unpickle, wrap

MAX_ARRAY_BYTES = 256 * 2**20

_MOST_MEMBERS = 20_000
_ZIP, _ZIP_MEMBER, _PICKLE = b"PK", b"PK\x01\x02", b"\x80"
_DEFLATED = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda", b"\x1f\x8b")
_TORCH_INDEX = "/data.pkl"
_OLD_TORCH = b"\x80\x02\x8a\x0a\x6c\xfc\x9c\x46"
_CHUNK_BYTES = 2**22


def load(data: bytes) -> Any:
    """As with numpy.load, the first bytes say what the file is."""
    with _refusing_damage():
        if data.startswith(np.lib.format.MAGIC_PREFIX):
            return _load_npy(data)
        if data.startswith(_ZIP):
            return _Archive(data).content()
        if data.startswith(_OLD_TORCH):
            raise KinetiqError("It is in the format of PyTorch before 1.6. Load it and save it again with a later one.")
        if data.startswith(_DEFLATED):
            return unpickle(_inflated(data))
        if data.startswith((_PICKLE, b"(dp", b"}q")):
            return unpickle(data)
    raise KinetiqError("It is not a NumPy, pickle or PyTorch file. Save it with numpy.save or numpy.savez.")


def _refusing_damage() -> AbstractContextManager[None]:
    failures = (EOFError, OSError, RuntimeError, SyntaxError, tokenize.TokenError, zipfile.BadZipFile, zlib.error)
    return refusing_damage("a file of arrays", *failures)


def _load_npy(data: bytes) -> Any:
    file = io.BytesIO(data)
    major, _ = np.lib.format.read_magic(file)
    read_header = np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0
    shape, fortran, dtype = read_header(file)
    if dtype.hasobject:
        return unpickle(data[file.tell() :])
    _check_bytes(count_of(shape) * dtype.itemsize)
    return wrap(memoryview(data)[file.tell() :], dtype, shape, fortran)


def _inflated(data: bytes) -> bytes:
    """A pickle as joblib compresses it."""
    inflater, whole = zlib.decompressobj(zlib.MAX_WBITS | 32), io.BytesIO()
    while not inflater.eof:
        if not whole.write(inflater.decompress(data, _CHUNK_BYTES)) and not inflater.eof:
            raise ValueError("it is cut short")
        _check_bytes(whole.tell(), "more than ")
        data = inflater.unconsumed_tail
    return whole.getvalue()


def _check_bytes(size: int, more: str = "") -> None:
    if size > MAX_ARRAY_BYTES:
        raise KinetiqError(
            f"Its arrays take {more}{size >> 20:,} MB, and the limit is {MAX_ARRAY_BYTES >> 20} MB. "
            "Split it, or save it without vertices."
        )


class _Archive(Mapping[str, Any]):
    """The arrays of a .npz. Each is unpacked when it is first asked for, so those of no use cost nothing."""

    def __init__(self, data: bytes) -> None:
        if data.count(_ZIP_MEMBER) > _MOST_MEMBERS:
            raise KinetiqError(f"It holds over {_MOST_MEMBERS:,} files. Save the motion as a few arrays.")
        self._zip = zipfile.ZipFile(io.BytesIO(data))
        self._members = {name.removesuffix(".npy"): name for name in self._zip.namelist() if name.endswith(".npy")}
        self._unpacked: dict[str, bytes] = {}
        self._loaded: dict[str, Any] = {}
        self._bytes = 0

    def content(self) -> Any:
        """Itself, unless PyTorch wrote it."""
        if index := next((name for name in self._zip.namelist() if name.endswith(_TORCH_INDEX)), None):
            folder = index.removesuffix(_TORCH_INDEX)
            return unpickle(self._unpack(index), lambda key: self._unpack(f"{folder}/data/{key}"))
        if not self._members:
            raise KinetiqError("It is a zip archive with no arrays. Unpack it, and open what is in it.")
        return self

    def __getitem__(self, key: str) -> Any:
        name = self._members[key]
        if key not in self._loaded:
            with _refusing_damage():
                self._loaded[key] = _load_npy(self._unpack(name))
        return self._loaded[key]

    def __contains__(self, key: object) -> bool:
        return key in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def _unpack(self, name: str) -> bytes:
        if name not in self._unpacked:
            member = self._zip.getinfo(name)
            self._bytes += member.file_size
            _check_bytes(self._bytes)
            if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
                raise ValueError("NumPy does not compress files this way")
            with self._zip.open(member) as file:
                self._unpacked[name] = file.read(member.file_size)
        return self._unpacked[name]
