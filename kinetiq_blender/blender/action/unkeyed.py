"""The pose of properties that an action leaves unkeyed, kept with a revised copy that keys them.

Blender leaves a property at the last value that any action gave it. Without this, the original would play
differently once its copy had been played.
"""

import json

import bpy

from .fcurves import FCurves, rest_value

_KEY = "kinetiq_unkeyed"
_VERSION = 1


def remember_unkeyed(armature: bpy.types.Object, original: FCurves, copy: FCurves) -> None:
    """Call it before the copy has been played."""
    paths = {curve.data_path for curve in copy.all()} - {curve.data_path for curve in original.all()}
    values = {path: list(armature.path_resolve(path)) for path in sorted(paths) if rest_value(path)} | _stored(
        copy.action
    )
    if values:
        copy.action[_KEY] = json.dumps({"version": _VERSION, "values": values})


def restore_unkeyed(armature: bpy.types.Object) -> None:
    """Call it before the active action is exchanged for another."""
    action = armature.animation_data.action
    for path, values in _stored(action).items() if action else ():
        try:
            armature.path_resolve(path)[:] = values
        except ValueError:  # the bone has since been renamed or removed
            continue


def _stored(action: bpy.types.Action) -> dict[str, list[float]]:
    stored = json.loads(action.get(_KEY, "{}"))
    return stored["values"] if stored.get("version") == _VERSION else {}
