"""ufbx in a child process, so that a file which crashes or stalls it takes nothing else down."""

import json
import subprocess
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ...errors import KinetiqError
from ..reading import refusing_damage
from .scene import Parser, Plain, Scene, scene_from_plain

_PATIENCE_S = 120.0
_NO_WINDOW = getattr(subprocess, "CREATE_NO_WINDOW", 0)


def parser_in_child(command: Sequence[str | Path]) -> Parser:
    """`command` runs the backend's `fbx/dump.py`, and may end with the folders in which to look for ufbx."""

    def parse(data: bytes) -> Scene:
        return scene_from_plain(_ask(command, "scene", data), lambda take: _ask(command, str(take), data))

    return parse


def _ask(command: Sequence[str | Path], request: str, data: bytes) -> Any:
    try:
        done = subprocess.run(
            [*command, request], input=data, capture_output=True, timeout=_PATIENCE_S, creationflags=_NO_WINDOW
        )
    except subprocess.TimeoutExpired as error:
        raise KinetiqError(f"Reading it took over {_PATIENCE_S:g} s. Export it again, with less in it.") from error
    except OSError as error:
        raise KinetiqError(f"The FBX reader cannot be started: {error.strerror}. Use a .glb.") from error
    if done.returncode:
        raise KinetiqError(f"It is damaged (the FBX reader stopped with status {done.returncode}). Export it again.")
    text, _, blobs = done.stdout.partition(b"\n")

    def resolved(value: Plain) -> Any:
        if "$array" in value:
            blob = blobs[value["start"] : value["stop"]]
            return blob if value["$array"] == "bytes" else np.frombuffer(blob, value["$array"])
        if "$rows" in value:
            return value["$rows"].reshape(-1, value["width"]).take(value["at"].astype(np.intp), axis=0, mode="clip")
        return value

    with refusing_damage("FBX"):
        answer = json.loads(text, object_hook=resolved)
    if "error" in answer:
        raise KinetiqError(answer["error"])
    return answer
