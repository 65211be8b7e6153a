"""Running the engine's long work: in this process for a script, and in a child while the animator goes on working."""

from collections.abc import Callable
from typing import Any, Protocol, TypeVar

import bpy
import numpy as np

from ...errors import KinetiqError
from ...jobs.pool import Workers
from ...protocol.local_backend import Call, Link, Progress
from ..action.read import SampledAction
from ..metadata import refinement
from ..rig.armature import check_writable, still_there
from ..rig.bones import Bones, read_bones
from .backend import python_command
from .web_editor import server

Result = TypeVar("Result")

link = Link(python_command)
workers = Workers(python_command, 1)
"""The child stays between jobs, and so remembers the characters that it has prepared."""


class Runner(Protocol):
    """`here`, or `workers.run`."""

    def __call__(self, stage: str, function: Callable[..., Result], /, *arguments: Any) -> Call[Result]: ...


def here(stage: str, function: Callable[..., Result], /, *arguments: Any) -> Call[Result]:
    yield Progress(stage)
    return function(*arguments)


def close() -> None:
    """End the child processes."""
    link.close()
    server.close()
    workers.close()


def check_same_bones(context: bpy.types.Context, armature: bpy.types.Object, then: Bones) -> None:
    check_writable(context, still_there(context, armature.session_uid))
    now = read_bones(armature)
    if (now.names, now.rotation_modes) != (then.names, then.rotation_modes) or not np.allclose(now.rest, then.rest):
        raise KinetiqError(f"The bones of '{armature.name}' changed meanwhile. Try again.")


def unchanged_action(context: bpy.types.Context, armature: bpy.types.Object, take: SampledAction) -> bpy.types.Action:
    """The take's action, if it and the bones are as they were read."""
    check_same_bones(context, armature, take.rig.bones)
    return same_action(armature, take.action_name, take.checksum)


def same_action(armature: bpy.types.Object, name: str, checksum: str) -> bpy.types.Action:
    """The action of that name, if its keys are as they were."""
    action = bpy.data.actions.get(name)
    if not action or refinement.checksum(action, armature) != checksum:
        raise KinetiqError(f"The action '{name}' changed meanwhile. Try again.")
    return action
