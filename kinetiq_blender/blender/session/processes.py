"""This Blender's child processes, and checks that the scene is still as it was when their work began."""

import bpy
import numpy as np

from ...errors import KinetiqError
from ...jobs.child import wait_for_cancelled
from ...jobs.pool import Workers
from ...jobs.server import Server
from ...protocol.local_backend import Link
from ..action.read import SampledAction
from ..metadata import refinement
from ..rig.armature import check_writable, still_there
from ..rig.bones import Bones, read_bones
from .backend import PYTHON_COMMAND

link = Link(PYTHON_COMMAND)
web_editor = Server([*PYTHON_COMMAND, "kinetiq_backend.editor.local"], "web editor's server")
workers = Workers(PYTHON_COMMAND)
"""A child stays between jobs, and so remembers the characters that it has prepared."""


def close() -> None:
    for owner in (link, web_editor, workers):
        owner.close()
    wait_for_cancelled()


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
