"""The action that was sampled, which the animator may edit or delete while a job runs."""

from contextlib import ExitStack

import bpy
import numpy as np

from ...errors import KinetiqError
from ...jobs.steps import Steps, complete
from ..metadata import refinement
from ..rig.armature import check_writable, still_there
from ..rig.bones import Bones, read_bones
from ..scene import temp_data
from .fcurves import FCurves
from .flatten import stack_checksum
from .read import SampledAction


def check_same_bones(context: bpy.types.Context, armature: bpy.types.Object, then: Bones) -> None:
    check_writable(context, still_there(context, armature.session_uid))
    now = read_bones(armature)
    if (now.names, now.rotation_modes) != (then.names, then.rotation_modes) or not np.allclose(now.rest, then.rest):
        raise KinetiqError(f"The bones of '{armature.name}' changed meanwhile. Try again.")


def check_unchanged(context: bpy.types.Context, armature: bpy.types.Object, sampled: SampledAction) -> None:
    check_same_bones(context, armature, sampled.rig.bones)
    check_same_keys(armature, sampled)


def check_same_keys(armature: bpy.types.Object, sampled: SampledAction) -> None:
    if not sampled.flattened:
        same_action(armature, sampled.action_name, sampled.checksum)
    elif stack_checksum(armature) != sampled.checksum:
        raise KinetiqError(f"The NLA layers of '{armature.name}' changed meanwhile. Try again.")


def same_action(armature: bpy.types.Object, name: str, checksum: str) -> bpy.types.Action:
    """The action of that name, if its keys are as they were."""
    action = bpy.data.actions.get(name)
    if not action or refinement.checksum(action, armature) != checksum:
        raise KinetiqError(f"The action '{name}' changed meanwhile. Try again.")
    return action


def curves_of(armature: bpy.types.Object, sampled: SampledAction, scratch: ExitStack) -> Steps[FCurves]:
    """The curves that were sampled, not to be changed. Those of an NLA stack last until `scratch` closes."""
    if not sampled.flattened:
        return FCurves.of(same_action(armature, sampled.action_name, sampled.checksum), armature)
    curves = yield from sampled.flattened.as_action(armature, ".Kinetiq Layers")
    scratch.callback(temp_data.discard, temp_data.hold(curves.action))
    return curves


def kept_original(armature: bpy.types.Object, sampled: SampledAction) -> bpy.types.Action:
    """An action to compare a result with. For an NLA stack it is new, so call this once nothing more can fail."""
    if not sampled.flattened:
        return same_action(armature, sampled.action_name, sampled.checksum)
    action = complete(sampled.flattened.as_action(armature, f"{sampled.action_name} (baked)")).action
    action.use_fake_user = True
    return action
