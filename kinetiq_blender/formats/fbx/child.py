"""ufbx in a child process, so that a file which crashes or stalls it takes nothing else down."""

from array import array
from collections.abc import Callable, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from ...errors import KinetiqError
from ...jobs.child import Child, ChildStoppedError
from ...jobs.steps import Result, complete
from ..reading import refusing_damage
from ..registry import use_fbx_reader
from .reader import reader_with
from .scene import Parser, Scene, scene_from_plain

_MODULE = "kinetiq_backend.ufbx_dump"
_TIMEOUT_S = 120.0


def parser_in_child(command: Sequence[str]) -> Parser:
    """`command` starts a Child that can import ufbx."""

    def parse(data: bytes) -> Scene:
        return scene_from_plain(_dump(command, data, None), lambda stack: _dump(command, data, stack))

    return parse


def with_ufbx(command: Sequence[str], task: Callable[..., Result], *arguments: Any) -> Result:
    """Runs a task that may read FBX, in whichever process this is."""
    use_fbx_reader(reader_with(parser_in_child(command)))
    return task(*arguments)


def _dump(command: Sequence[str], data: bytes, stack: int | None) -> Any:
    try:
        with closing(Child([*command, _MODULE])) as child:
            plain = complete(child.call("Reading", "dump", data, stack, timeout_s=_TIMEOUT_S))
    except ChildStoppedError as error:
        raise KinetiqError(
            f"It is damaged, or too large: the FBX reader stopped{error.detail}. Export it again."
        ) from None
    with refusing_damage("FBX"):
        return _with_numpy(plain)


def _with_numpy(value: Any) -> Any:
    if isinstance(value, array):
        return np.frombuffer(value, value.typecode)
    if isinstance(value, list | tuple):
        return list(map(_with_numpy, value))
    if not isinstance(value, dict):
        return value
    value = {key: _with_numpy(member) for key, member in value.items()}
    if "$rows" in value:
        return value["$rows"].reshape(-1, value["width"]).take(value["at"].astype(np.intp), axis=0, mode="clip")
    return value
