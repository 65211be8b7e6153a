"""Running the engine's long work: in this process for a script, and in a child while the animator goes on working."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import bpy
import numpy as np

from ..batch.workers import Workers
from ..errors import KinetiqError
from ..protocol.link import Call, Progress
from . import record
from .armature import check_writable
from .backend import python_command
from .bones import read_bones
from .rig import Rig

Result = TypeVar("Result")

workers = Workers(python_command, 1)
"""The child stays between jobs, and so remembers the characters that it has prepared."""


class Runner(Protocol):
    """`here`, or `workers.run`."""

    def __call__(self, stage: str, function: Callable[..., Result], /, *arguments: Any) -> Call[Result]: ...


def here(stage: str, function: Callable[..., Result], /, *arguments: Any) -> Call[Result]:
    yield Progress(stage)
    return function(*arguments)


def still_there(context: bpy.types.Context, session_uid: int) -> bpy.types.Object:
    """Meanwhile the animator may have renamed or deleted the rig, or pressed undo."""
    armature = next((each for each in context.scene.objects if each.session_uid == session_uid), None)
    if armature is None:
        raise KinetiqError("The character is no longer in this scene. Select one and try again.")
    return armature


def check_same_bones(context: bpy.types.Context, armature: bpy.types.Object, rig: Rig) -> None:
    check_writable(context, armature)
    now, then = read_bones(armature), rig.bones
    if (now.names, now.rotation_modes) != (then.names, then.rotation_modes) or not np.allclose(now.rest, then.rest):
        raise KinetiqError(f"The bones of '{armature.name}' changed meanwhile. Try again.")


def same_action(armature: bpy.types.Object, name: str, checksum: str) -> bpy.types.Action:
    """The action of that name, if its keys are as they were."""
    action = bpy.data.actions.get(name)
    if not action or record.checksum(action, armature) != checksum:
        raise KinetiqError(f"The action '{name}' changed meanwhile. Try again.")
    return action
