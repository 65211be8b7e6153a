"""All the actions of a rig."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import bpy

from ..errors import KinetiqError
from .action import TRANSFORMS
from .curves import Curves
from .unkeyed import restore_unkeyed

_OWN_SHARE = 0.5
"""Blender does not record whose an action is. It is a rig's if that has more than this share of the bones it keys."""
_BLENDING = ("action_blend_type", "action_influence", "action_extrapolation")


def actions_of(armature: bpy.types.Object) -> list[Curves]:
    own, found = _transforms(armature), []
    for action in bpy.data.actions:
        curves = Curves.of(action, armature)
        keyed = {curve.data_path for curve in curves.all() if curve.data_path.rpartition("].")[2] in TRANSFORMS}
        keyed -= set(TRANSFORMS)
        if len(keyed & own) > _OWN_SHARE * len(keyed):
            found.append(curves)
    if not found:
        raise KinetiqError(f"No action moves the bones of '{armature.name}'. Generate or import one first.")
    return found


def named_curves(armature: bpy.types.Object, name: str) -> Curves:
    if not (action := bpy.data.actions.get(name)):
        raise KinetiqError(f"The action '{name}' was renamed or removed meanwhile. Try again.")
    return Curves.of(action, armature)


def keyed_transforms(armature: bpy.types.Object, actions: Sequence[Curves]) -> set[str]:
    """The transform properties of this armature's bones that these actions key."""
    return _transforms(armature) & {curve.data_path for curves in actions for curve in curves.all()}


@contextmanager
def playing_kept(armature: bpy.types.Object) -> Iterator[None]:
    """After the block the armature plays what it did before, in the same way."""
    data = armature.animation_data_create()
    before, blending = Curves.used_by(data), {name: getattr(data, name) for name in _BLENDING}
    solo = [track for track in data.nla_tracks if track.is_solo]
    try:
        yield
    finally:
        restore_unkeyed(armature)
        if before:
            before.assign_to(data)
        else:
            data.action = None
        for name, value in blending.items():
            setattr(data, name, value)
        for track in solo:
            track.is_solo = True


def _transforms(armature: bpy.types.Object) -> set[str]:
    return {f"{bone.path_from_id()}.{attribute}" for bone in armature.pose.bones for attribute in TRANSFORMS}
