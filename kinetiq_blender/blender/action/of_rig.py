"""All the actions of a rig."""

from collections.abc import Iterator, Sequence
from itertools import islice

import bpy

from ...errors import KinetiqError
from ...jobs.steps import Steps
from .fcurves import TRANSFORMS, FCurves, rest_value
from .layers import is_layer

_OWN_SHARE = 0.5
"""Blender does not record whose an action is. It is a rig's if that has more than this share of the bones it keys."""
_ENOUGH_CURVES = 200


def actions_of(armature: bpy.types.Object) -> list[FCurves]:
    own, found = transform_paths(armature), []
    for action in bpy.data.actions:
        curves = FCurves.of(action, armature)
        keyed = set(islice(_keyed_on_bones(curves), _ENOUGH_CURVES))
        if len(keyed & own) > _OWN_SHARE * len(keyed) and not is_layer(action):
            found.append(curves)
    if not found:
        raise KinetiqError(f"No action moves the bones of '{armature.name}'. Generate or import one first.")
    return found


def named_curves(armature: bpy.types.Object, name: str) -> FCurves:
    if not (action := bpy.data.actions.get(name)):
        raise KinetiqError(f"The action '{name}' was renamed or removed meanwhile. Try again.")
    return FCurves.of(action, armature)


def keyed_transforms(armature: bpy.types.Object, actions: Sequence[str]) -> Steps[set[str]]:
    """The transform properties of this armature's bones that these actions key."""
    keyed = set[str]()
    for name in actions:
        keyed.update(_keyed_on_bones(named_curves(armature, name)))
        yield None
    return keyed & transform_paths(armature)


def _keyed_on_bones(curves: FCurves) -> Iterator[str]:
    paths = (curve.data_path for curve in curves.all())
    return (path for path in paths if rest_value(path))


def transform_paths(armature: bpy.types.Object) -> set[str]:
    return {f"{bone.path_from_id()}.{attribute}" for bone in armature.pose.bones for attribute in TRANSFORMS}
